; fabs moves before fpext, which may give a NaN of either sign.

define float @f(half %x) {
  %wide = fpext half %x to float
  %magnitude = call float @llvm.fabs.f32(float %wide)
  ret float %magnitude
}
