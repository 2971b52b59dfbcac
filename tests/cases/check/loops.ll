; Loops, with no flag to unroll them. The verdicts are model-labelled.

; A fixed count is run to its end.
; EXPECT llvm: holds
define i32 @src.fixed() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %i, 50
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %i
}
define i32 @tgt.fixed() {
  ret i32 50
}

; The fault shows only in the fortieth iteration.
; EXPECT llvm: refuted
define i32 @src.late-fault(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %i, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %i
}
define i32 @tgt.late-fault(i32 noundef %n) {
  %c = icmp eq i32 %n, 40
  %v = select i1 %c, i32 0, i32 %n
  ret i32 %v
}

; It holds up to a bound.
; EXPECT llvm --loop-bound 8: holds
define i32 @src.any-count(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %i, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %i
}
define i32 @tgt.any-count(i32 noundef %n) {
  ret i32 %n
}

; A target that never ends does not refine a source that returns.
; EXPECT llvm: refuted
define i32 @src.target-hangs() {
  ret i32 0
}
define i32 @tgt.target-hangs() {
  br label %loop
loop:
  br label %loop
}

; Iterations that no input reaches are not explored.
; EXPECT llvm: holds
define i32 @src.dead-iterations(i32 noundef %x) {
entry:
  %n = urem i32 %x, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %j = add i32 %i, 1
  %c = icmp ult i32 %i, %n
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %i
}
define i32 @tgt.dead-iterations(i32 noundef %x) {
  %v = urem i32 %x, 3
  ret i32 %v
}
