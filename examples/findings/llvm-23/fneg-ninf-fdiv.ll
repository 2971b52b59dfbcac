; ninf moves to the operands, but one over infinity is finite.

define half @f(half %x, half %y) {
  %quotient = fdiv half %x, %y
  %negated = fneg ninf half %quotient
  ret half %negated
}
