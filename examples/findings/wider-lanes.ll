; SROA passes a <8 x i8> through a <4 x i16>.

target datalayout = "e-i64:64-n8:16:32:64"

define <8 x i8> @f(<8 x i8> %x1) {
entry:
  %s1 = alloca [8 x i8], align 8
  %v1 = load i16, ptr %s1, align 2
  store <8 x i8> %x1, ptr %s1, align 8
  %v2 = load <8 x i8>, ptr %s1, align 8
  ret <8 x i8> %v2
}
