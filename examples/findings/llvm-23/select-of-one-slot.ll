; Either choice is the slot, but the load becomes UB.

define i8 @f() {
  %slot = alloca i8, align 1
  store i8 7, ptr %slot, align 1
  %same = select i1 true, ptr %slot, ptr %slot
  %either = select i1 undef, ptr %same, ptr %slot
  %v = load i8, ptr %either, align 1
  ret i8 %v
}
