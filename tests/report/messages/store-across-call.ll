; check
declare void @look(ptr)

define void @src(ptr %p) {
  store i8 1, ptr %p
  call void @look(ptr %p)
  store i8 2, ptr %p
  ret void
}

define void @tgt(ptr %p) {
  call void @look(ptr %p)
  store i8 2, ptr %p
  ret void
}
