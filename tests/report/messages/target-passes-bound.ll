; check --max-steps 100 --timeout 20
define void @src() {
  ret void
}

define void @tgt() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 1000
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
