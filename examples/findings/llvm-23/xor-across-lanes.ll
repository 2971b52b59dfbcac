; An xor of two lanes becomes one of their whole, so one lane's poison spoils the other.

define <2 x float> @f(i64 %whole, <2 x float> %y) {
  %a = bitcast i64 %whole to <2 x i32>
  %b = bitcast <2 x float> %y to <2 x i32>
  %both = xor <2 x i32> %b, %a
  %r = bitcast <2 x i32> %both to <2 x float>
  ret <2 x float> %r
}
