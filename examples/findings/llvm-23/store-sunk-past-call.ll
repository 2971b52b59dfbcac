; A store is sunk past a call that may unwind.

declare void @effect() memory(none)

define void @f(ptr %p, double %x, double %y) {
  %first = fmul double %x, 3.0
  store double %first, ptr %p, align 8
  call void @effect()
  %second = fmul double %y, 3.0
  %next = getelementptr double, ptr %p, i64 1
  store double %second, ptr %next, align 8
  ret void
}
