; A pointer that equals a global is replaced by it, though it may point past another object.

@gv = internal constant i8 7

define ptr @f(ptr %p1) {
entry:
  %v1 = icmp eq ptr %p1, @gv
  br i1 %v1, label %b2, label %b1

b1:
  ret ptr null

b2:
  ret ptr %p1
}
