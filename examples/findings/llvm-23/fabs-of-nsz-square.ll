; The fabs is dropped, though nsz lets the two zeros have different signs.

declare float @llvm.fabs.f32(float)

define float @f(float %x1) {
entry:
  %v1 = fmul nnan nsz float %x1, %x1
  %v2 = call float @llvm.fabs.f32(float %v1)
  ret float %v2
}
