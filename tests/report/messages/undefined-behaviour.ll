; check
define i8 @src(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt(ptr %p) {
  %wide = load <2 x i8>, ptr %p, align 1
  %v = extractelement <2 x i8> %wide, i32 0
  ret i8 %v
}
