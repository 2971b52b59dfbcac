; check --max-steps 100 --timeout 20
define void @src() {
  ret void
}

define void @tgt() {
entry:
  br label %loop
loop:
  br label %loop
}
