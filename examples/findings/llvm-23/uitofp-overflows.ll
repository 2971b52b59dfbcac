; The number has few enough bits for a half, but is too large for one.

define float @f(i64 %x) {
  %top = shl i64 %x, 63
  %narrow = uitofp i64 %top to half
  %wide = fpext half %narrow to float
  ret float %wide
}
