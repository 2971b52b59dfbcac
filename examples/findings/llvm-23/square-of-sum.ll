; The sum is squared, and its two uses of undef give what the source cannot.

define i8 @f(i8 %x, i8 %y) {
  %xx = mul i8 %x, %x
  %twice = shl i8 %x, 1
  %xy = mul i8 %twice, %y
  %yy = mul i8 %y, %y
  %part = add i8 %xy, %xx
  %r = add i8 %part, %yy
  ret i8 %r
}
