; A disjoint or of two lanes becomes one of their whole, so one lane's poison spoils the other.

define <2 x i16> @f(i32 %whole) {
  %lanes = bitcast i32 %whole to <2 x i16>
  %r = or disjoint <2 x i16> %lanes, <i16 4, i16 4>
  ret <2 x i16> %r
}
