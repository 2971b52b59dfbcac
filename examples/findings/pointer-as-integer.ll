; SROA loads a pointer as an i64, and makes it anew with inttoptr.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(ptr %p1) {
entry:
  %s1 = alloca i128, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %s1, ptr %p1, i64 8, i1 false)
  %v1 = load ptr, ptr %s1, align 8
  %v2 = load i16, ptr %v1, align 2
  %v3 = load i64, ptr %s1, align 8
  ret void
}
