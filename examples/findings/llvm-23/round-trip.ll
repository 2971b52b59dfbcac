; The cast to an integer and back is dropped.

define ptr @f(ptr %p1) {
entry:
  %v1 = ptrtoint ptr %p1 to i64
  %v2 = inttoptr i64 %v1 to ptr
  ret ptr %v2
}
