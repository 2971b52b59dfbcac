; The call becomes nounwind, though an exception that the pad does not take goes on unwinding.

@T1 = external constant i32

declare i32 @__gxx_personality_v0(i32, i64, ptr, ptr)

declare void @bar()

define void @f() personality ptr @__gxx_personality_v0 {
entry:
  invoke void @bar() to label %b1 unwind label %b2

b1:
  ret void

b2:
  %v1 = landingpad { ptr, i32 } filter [2 x ptr] [ptr @T1, ptr null]
  unreachable
}
