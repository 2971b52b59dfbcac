; The nnan of a later use is pushed through a call whose result is noundef.

define float @f(float %x, float %y) {
  %difference = fsub float 1.0, %x
  %signed = call noundef float @llvm.copysign.f32(float %difference, float %y)
  %r = fmul nnan float %signed, 3.0
  ret float %r
}
