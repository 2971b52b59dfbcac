; The select is dropped, though it keeps out the poison lane of the second comparison.

define <2 x i1> @f(<2 x i2> %x) {
  %is.zero = icmp eq <2 x i2> %x, zeroinitializer
  %is.least = icmp slt <2 x i2> %x, <i2 -1, i2 poison>
  %r = select <2 x i1> %is.zero, <2 x i1> zeroinitializer, <2 x i1> %is.least
  ret <2 x i1> %r
}
