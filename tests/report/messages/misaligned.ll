; check
define i16 @src(ptr %p) {
  %v = load i16, ptr %p, align 1
  ret i16 %v
}

define i16 @tgt(ptr %p) {
  %v = load i16, ptr %p, align 2
  ret i16 %v
}
