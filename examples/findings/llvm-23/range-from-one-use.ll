; What a comparison shows of one use of undef is taken to hold for another.

define i8 @f(i8 %x, i8 %y) {
  %greater = icmp ugt i8 %x, %y
  %chosen = select i1 %greater, i8 %x, i8 1
  %r = call i8 @llvm.ctpop.i8(i8 %chosen)
  ret i8 %r
}
