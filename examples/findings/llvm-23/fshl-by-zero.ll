; A lane that is shifted by nothing becomes a shift by the whole width.

define <2 x i32> @f(<2 x i32> %x) {
  %v = call <2 x i32> @llvm.fshl.v2i32(<2 x i32> zeroinitializer, <2 x i32> %x, <2 x i32> <i32 0, i32 2>)
  ret <2 x i32> %v
}
