; InstCombine does not reach a fixpoint in one iteration.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

define void @f(ptr %p1) {
entry:
  %s1 = alloca [4 x i8], align 4
  store i32 0, ptr %s1, align 4
  %v1 = getelementptr i8, ptr %s1, i64 1
  store i16 0, ptr %v1, align 2
  call void @llvm.memmove.p0.p0.i64(ptr %p1, ptr %v1, i64 2, i1 false)
  ret void
}
