; One use of an fneg nsz goes round it, so two uses see different zeros.

declare void @use(double)

define double @f(double %x) {
  %negated = fneg nsz double %x
  call void @use(double %negated)
  %r = fneg double %negated
  ret double %r
}
