; SROA builds an i16 from two separate bytes with shl and or.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(i8 %x1, ptr %p1) {
entry:
  %s1 = alloca i32, align 4
  store i8 %x1, ptr %s1, align 1
  %v1 = load i16, ptr %s1, align 2
  call void @llvm.memcpy.p0.p0.i64(ptr %p1, ptr %s1, i64 4, i1 false)
  ret void
}
