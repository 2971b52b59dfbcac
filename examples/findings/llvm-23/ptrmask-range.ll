; Two masks are joined, and the new one keeps the range of the old.

define ptr @f(ptr %p, i64 %mask) {
  %inner = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 255)
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %inner, i64 range(i64 16, 1024) %mask)
  ret ptr %r
}
