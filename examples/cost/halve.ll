; return n & 1 ? 0 : n >> 1;
define i8 @halve(i8 %n) {
  %low = and i8 %n, 1
  %odd = icmp ne i8 %low, 0
  br i1 %odd, label %none, label %half
none:
  ret i8 0
half:
  %result = lshr i8 %n, 1
  ret i8 %result
}
