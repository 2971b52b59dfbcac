; One use of the argument becomes two, which may differ if it is undef.

define i8 @f(i8 %x) {
  %thrice = mul nuw i8 %x, 3
  %r = lshr i8 %thrice, 1
  ret i8 %r
}
