declare i32 @personality(...)
declare void @may_throw()

define i8 @shift(i8 %x) personality ptr @personality {
  invoke void @may_throw() to label %fine unwind label %thrown
fine:
  %y = xor i8 %x, 3
  ret i8 %y
thrown:
  %pad = landingpad { ptr, i32 } cleanup
  ret i8 0
}
