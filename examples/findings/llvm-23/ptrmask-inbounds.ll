; The offset is rounded to the alignment, and keeps an inbounds that it may not meet.

define ptr @f(ptr align 2 %p) {
  %before = getelementptr inbounds i8, ptr %p, i64 -1
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %before, i64 -64)
  ret ptr %r
}
