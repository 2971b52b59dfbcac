; check --max-steps 100 --timeout 20
define i8 @src() {
entry:
  br label %loop
loop:
  br label %loop
}

define i8 @tgt() {
entry:
  br label %loop
loop:
  br label %loop
}
