; A filter that never matches becomes a cleanup, which stops the exception.

@T1 = external constant i32

declare i32 @__objc_personality_v0(i32, i64, ptr, ptr)

declare void @bar()

define { ptr, i32 } @f() personality ptr @__objc_personality_v0 {
entry:
  invoke void @bar() to label %b1 unwind label %b2

b1:
  ret { ptr, i32 } zeroinitializer

b2:
  %v1 = landingpad { ptr, i32 } filter [2 x ptr] [ptr @T1, ptr null]
  ret { ptr, i32 } zeroinitializer
}
