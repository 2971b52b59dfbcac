; A pointer that equals null is replaced by null, which has no provenance.

define ptr @f(ptr %p1, ptr %p2) {
entry:
  %v1 = icmp eq ptr %p1, null
  br i1 %v1, label %b1, label %b2

b1:
  ret ptr %p1

b2:
  ret ptr %p2
}
