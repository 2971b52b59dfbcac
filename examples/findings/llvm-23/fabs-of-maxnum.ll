; The fabs is dropped, though a signalling NaN may give a NaN of either sign.

declare float @llvm.fabs.f32(float)

declare float @llvm.maxnum.f32(float, float)

define float @f(float %x1) {
entry:
  %v1 = call float @llvm.maxnum.f32(float %x1, float 0x3810000000000000)
  %v2 = call float @llvm.fabs.f32(float %v1)
  ret float %v2
}
