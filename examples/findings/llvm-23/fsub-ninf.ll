; ninf moves to the inner subtraction, but infinity less infinity is a NaN.

define half @f(half %x, half %y) {
  %difference = fsub half %x, %y
  %negated = fsub ninf half 0.0, %difference
  ret half %negated
}
