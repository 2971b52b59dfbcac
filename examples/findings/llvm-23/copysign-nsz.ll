; nsz moves to an fneg, which may flip the sign that copysign had fixed.

declare float @llvm.copysign.f32(float, float)

define float @f(float %x1) {
entry:
  %v1 = call nsz float @llvm.copysign.f32(float %x1, float -1.000000e+00)
  ret float %v1
}
