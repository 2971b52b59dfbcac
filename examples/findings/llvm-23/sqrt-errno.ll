; With nnan, the write of errno is dropped.

declare double @sqrt(double)

define double @f(double %x1) {
entry:
  %v1 = call nnan double @sqrt(double %x1)
  ret double 0.000000e+00
}
