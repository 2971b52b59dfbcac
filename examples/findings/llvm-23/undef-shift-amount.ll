; A lane that is zero for every shift amount becomes undef.

declare <4 x i32> @llvm.x86.avx2.psrlv.d(<4 x i32>, <4 x i32>) nounwind memory(none)

define <4 x i32> @f() {
entry:
  %v1 = call <4 x i32> @llvm.x86.avx2.psrlv.d(<4 x i32> zeroinitializer, <4 x i32> <i32 32, i32 100, i32 -255, i32 undef>)
  ret <4 x i32> %v1
}
