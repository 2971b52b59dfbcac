; A cast of a narrow undef becomes undef, though its high bits are zero.

define ptr @f() {
  %r = inttoptr i8 undef to ptr
  ret ptr %r
}
