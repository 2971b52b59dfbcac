; willreturn is inferred, though a callee without mustprogress may run for ever.

declare void @effect()

define void @f() mustprogress {
entry:
  call void @effect() memory(none)
  ret void
}
