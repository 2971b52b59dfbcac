; The call is put under a branch on its argument, which may be poison.

declare double @sqrt(double)

define void @f(double %x) {
  %twice = fadd ninf double %x, %x
  %root = call double @sqrt(double %twice)
  ret void
}
