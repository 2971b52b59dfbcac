; check
define i8 @src(i8 %x) {
  %r = sdiv i8 %x, 2
  %s = add i8 %r, 1
  ret i8 %s
}

define i8 @tgt(i8 %x) {
  %r = ashr i8 %x, 1
  %s = add i8 %r, 1
  ret i8 %s
}
