; The undef lanes of a vector go through fptosi, which may give poison.

define <4 x i32> @f(<4 x float> %x) {
  %a = extractelement <4 x float> %x, i32 0
  %b = extractelement <4 x float> %x, i32 1
  %i = fptosi float %a to i32
  %j = fptosi float %b to i32
  %half = insertelement <4 x i32> undef, i32 %i, i32 0
  %r = insertelement <4 x i32> %half, i32 %j, i32 1
  ret <4 x i32> %r
}
