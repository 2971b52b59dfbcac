; The sign of a quotient is taken from its divisor, though the quotient may underflow to zero.

define i1 @f(float %x) {
  %quotient = fdiv ninf float 0x3810000000000000, %x
  %r = fcmp ninf olt float %quotient, 0.0
  ret i1 %r
}
