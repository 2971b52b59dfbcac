; check
declare void @touch(ptr)

define i8 @src(ptr dereferenceable(1) %p) {
  call void @touch(ptr %p)
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  call void @touch(ptr %p)
  ret i8 %v
}
