; nsz moves to a select of the divisor, whose sign decides that of an infinity.

define half @f(i1 %c, half %x, half %y) {
  %quotient = fdiv half %x, %y
  %v = select nnan nsz i1 %c, half %quotient, half %x
  ret half %v
}
