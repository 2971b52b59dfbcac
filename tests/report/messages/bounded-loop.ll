; check --loop-bound 2 --inputs values
define i8 @src(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %done = icmp eq i8 %i, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %i
}

define i8 @tgt(i8 %n) {
  ret i8 %n
}
