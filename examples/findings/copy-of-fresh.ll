; MemCpyOpt deletes a copy from memory that was never written.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(ptr %p1) {
entry:
  %s1 = alloca { i8, i16 }, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %p1, ptr %s1, i64 2, i1 false)
  ret void
}
