; A load is narrowed to the lane that is used, which does not fill its byte.

define <2 x i3> @f(ptr %p) {
  %both = load <2 x i3>, ptr %p, align 1
  %r = shufflevector <2 x i3> %both, <2 x i3> poison, <2 x i32> zeroinitializer
  ret <2 x i3> %r
}
