; check
declare void @log(i8)

define void @src(i8 noundef %x) {
  call void @log(i8 %x)
  ret void
}

define void @tgt(i8 noundef %x) {
  call void @log(i8 0)
  ret void
}
