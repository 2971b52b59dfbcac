; SROA copies two bytes as an i16.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(ptr %p1, ptr %p2) {
entry:
  %s1 = alloca [8 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %s1, ptr %p1, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p2, ptr %s1, i64 2, i1 false)
  ret void
}
