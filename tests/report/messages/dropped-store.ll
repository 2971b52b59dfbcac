; check
@flag = global i8 0

define void @src() {
  store i8 1, ptr @flag
  ret void
}

define void @tgt() {
  ret void
}
