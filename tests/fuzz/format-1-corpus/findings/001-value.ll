; refuted under llvm: the target gives a result that the source cannot
; Shrunk from program 0 of seed 0, made from old.ll @shift.
; Transformation: sed s/xor/or/
; Replay: llpoison check 001-value.ll -m llvm

declare void @may_throw()

define i8 @src(i8 %x1) {
entry:
  invoke void @may_throw() to label %b1 unwind label %b2

b1:
  %v1 = xor i8 %x1, 1
  ret i8 %v1

b2:
  %v2 = landingpad { ptr, i32 }
  ret i8 0
}

define i8 @tgt(i8 %x1) {
entry:
  invoke void @may_throw() to label %b1 unwind label %b2

b1:
  %v1 = or i8 %x1, 1
  ret i8 %v1

b2:
  %v2 = landingpad { ptr, i32 }
  ret i8 0
}
