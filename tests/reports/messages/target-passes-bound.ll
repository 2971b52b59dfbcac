; check --loop-bound 2
define void @src() {
  ret void
}

define void @tgt() {
entry:
  br label %loop
loop:
  br label %loop
}
