; check
define ptr @src(ptr %p) {
  ret ptr %p
}

define ptr @tgt(ptr %p) {
  %address = ptrtoaddr ptr %p to i64
  %q = getelementptr i8, ptr null, i64 %address
  ret ptr %q
}
