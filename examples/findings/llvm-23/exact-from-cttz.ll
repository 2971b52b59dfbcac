; A shift by the trailing zeros becomes exact, though each use of undef may differ.

define i8 @f(i8 %x) {
  %zeros = call i8 @llvm.cttz.i8(i8 %x, i1 false)
  %r = lshr i8 %x, %zeros
  ret i8 %r
}
