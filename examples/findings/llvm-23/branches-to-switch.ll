; Two comparisons become a switch, which is UB on undef bits that neither comparison minds.

define i1 @f(i8 %x, i1 %otherwise) {
entry:
  %is.first = icmp eq i8 %x, 62
  br i1 %is.first, label %done, label %second
second:
  %is.second = icmp eq i8 %x, 0
  br i1 %is.second, label %done, label %neither
neither:
  br label %done
done:
  %r = phi i1 [ true, %entry ], [ true, %second ], [ %otherwise, %neither ]
  ret i1 %r
}
