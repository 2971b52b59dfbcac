; Alias metadata and invariant memory.

@table = global [4 x i8] zeroinitializer

; An int and a float do not alias.
; CALL @types 'a=[00 00]' &a+1
; GIVES all: i8 0
; CALL @types 'a=[00 00]' &a
; GIVES all: ub
define i8 @types(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !3
  %v = load i8, ptr %q, !tbaa !4
  ret i8 %v
}

; Nor do a scope and an access that is noalias of it.
; CALL @scopes 'a=[00 00]' &a+1
; GIVES all: i8 0
; CALL @scopes 'a=[00 00]' &a
; GIVES all: ub
define i8 @scopes(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !7
  %v = load i8, ptr %q, !noalias !7
  ret i8 %v
}

; A scope ends with its call.
; CALL @scopes_twice 'a=[00 00]' &a+1
; GIVES all: i8 1
define i8 @scopes_twice(ptr %p, ptr %q) {
  %v = call i8 @scopes(ptr %p, ptr %q)
  %w = call i8 @scopes(ptr %q, ptr %p)
  ret i8 %w
}

; Bytes stay the same until the end marker.
; CALL @started 'a=[00 00]' &a+1
; GIVES all: i8 0
; CALL @started 'a=[00 00]' &a
; GIVES all: ub
define i8 @started(ptr %p, ptr %q) {
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  store i8 1, ptr %q
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  store i8 2, ptr %p
  ret i8 0
}

; One pointer has one value in the group.
; CALL @group 'a=[00 00]' &a+1
; GIVES all: i8 0
; CALL @group 'a=[00 00]' &a
; GIVES all: ub
define i8 @group(ptr %p, ptr %q) {
  %v = load i8, ptr %p, !invariant.group !{}
  store i8 1, ptr %q
  %w = load i8, ptr %p, !invariant.group !{}
  ret i8 %w
}

; The range has two bytes.
; CALL @in_range 1
; GIVES all: i8 0
; CALL @in_range 2
; GIVES all: ub
define i8 @in_range(i64 %i) {
  %p = getelementptr i8, ptr getelementptr inrange(0, 2) (i8, ptr @table, i64 1), i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
