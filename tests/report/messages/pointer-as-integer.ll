; check --inputs pointers
define void @src(ptr noalias %to, ptr noalias %from) {
  %v = load ptr, ptr %from
  store ptr %v, ptr %to
  ret void
}

define void @tgt(ptr noalias %to, ptr noalias %from) {
  %v = load i64, ptr %from, align 8
  store i64 %v, ptr %to, align 8
  ret void
}
