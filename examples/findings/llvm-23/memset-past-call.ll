; Two stores become a memset after a call that may unwind.

declare void @effect() memory(none)

define void @f(ptr %p) {
  store double 0.0, ptr %p, align 8
  call void @effect()
  %next = getelementptr double, ptr %p, i64 1
  store double 0.0, ptr %next, align 8
  ret void
}
