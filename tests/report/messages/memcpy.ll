; check -m all
define void @src(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %to, ptr align 4 %from, i64 4, i1 false)
  ret void
}

define void @tgt(ptr %to, ptr %from) {
  %v = load i32, ptr %from, align 4
  store i32 %v, ptr %to, align 4
  ret void
}
