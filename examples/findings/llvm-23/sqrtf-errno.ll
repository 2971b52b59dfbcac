; A sqrt that touches no memory is narrowed to a sqrtf that sets errno.

declare double @sqrt(double) memory(none)

define float @f(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %r = fptrunc double %root to float
  ret float %r
}
