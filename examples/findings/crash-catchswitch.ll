; The optimiser crashes on a loop of one invoke, whose handler uses a value from the loop.

declare i32 @__CxxFrameHandler3(...)

declare void @step()

define void @f(ptr %out, i32 %x) personality ptr @__CxxFrameHandler3 {
entry:
  br label %loop
loop:
  %fixed = freeze i32 %x
  invoke void @step() to label %loop unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 0, ptr null]
  store i32 %fixed, ptr %out, align 4
  catchret from %pad to label %done
done:
  ret void
}
