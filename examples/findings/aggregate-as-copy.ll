; MemCpyOpt copies the padding, where a store of the struct writes undef.

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memmove.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i1 immarg) nocallback nofree nounwind willreturn memory(argmem: readwrite)

define void @f(ptr %p1, ptr %p2) {
entry:
  %v1 = load { i32, i8, i8 }, ptr %p2, align 1
  store { i32, i8, i8 } %v1, ptr %p1, align 1
  ret void
}
