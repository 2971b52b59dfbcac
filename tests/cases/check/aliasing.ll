; Alias metadata and invariant memory. The verdicts are model-labelled.

@table = global [8 x i8] zeroinitializer

declare void @any()

; Unrelated types do not alias.
; EXPECT llvm: holds
define i8 @src.types-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !11
  %v = load i8, ptr %p, !tbaa !10
  ret i8 %v
}
define i8 @tgt.types-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !11
  ret i8 1
}

; A type aliases its parent.
; EXPECT llvm: refuted
define i8 @src.type-and-parent(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !12
  %v = load i8, ptr %p, !tbaa !10
  ret i8 %v
}
define i8 @tgt.type-and-parent(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !12
  ret i8 1
}

; Two fields of one type do not alias.
; EXPECT llvm: holds
define i8 @src.fields-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  store i8 2, ptr %q, !tbaa !14
  %v = load i8, ptr %p, !tbaa !13
  ret i8 %v
}
define i8 @tgt.fields-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  store i8 2, ptr %q, !tbaa !14
  ret i8 1
}

; A field aliases its type.
; EXPECT llvm: refuted
define i8 @src.field-and-type(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  store i8 2, ptr %q, !tbaa !10
  %v = load i8, ptr %p, !tbaa !13
  ret i8 %v
}
define i8 @tgt.field-and-type(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  store i8 2, ptr %q, !tbaa !10
  ret i8 1
}

; Nothing is known across roots.
; EXPECT llvm: refuted
define i8 @src.other-root(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !15
  %v = load i8, ptr %p, !tbaa !10
  ret i8 %v
}
define i8 @tgt.other-root(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !15
  ret i8 1
}

; Nodes with the same operands are one type.
; EXPECT llvm: refuted
define i8 @src.same-type-twice(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !17
  %v = load i8, ptr %p, !tbaa !10
  ret i8 %v
}
define i8 @tgt.same-type-twice(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !17
  ret i8 1
}

; Tags may not be added.
; EXPECT llvm: refuted
define i8 @src.types-added(ptr %p, ptr %q) {
  store i8 1, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt.types-added(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !10
  %v = load i8, ptr %q, !tbaa !11
  ret i8 %v
}

; Nor made more exact.
; EXPECT llvm: refuted
define i8 @src.type-narrowed(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  %v = load i8, ptr %q, !tbaa !10
  ret i8 %v
}
define i8 @tgt.type-narrowed(ptr %p, ptr %q) {
  store i8 1, ptr %p, !tbaa !13
  %v = load i8, ptr %q, !tbaa !14
  ret i8 %v
}

; Two reads do not conflict.
; EXPECT llvm: holds
define i8 @src.two-reads(ptr %p, ptr %q) {
  %w = load i8, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt.two-reads(ptr %p, ptr %q) {
  %w = load i8, ptr %p, !tbaa !10
  %v = load i8, ptr %q, !tbaa !11
  ret i8 %v
}

; A call's tag covers all that the callee does.
; EXPECT llvm: holds
define i8 @src.type-on-call(ptr %p) {
  %a = load i8, ptr %p, !tbaa !11
  call void @any(), !tbaa !10
  %b = load i8, ptr %p, !tbaa !11
  ret i8 %b
}
define i8 @tgt.type-on-call(ptr %p) {
  %a = load i8, ptr %p, !tbaa !11
  call void @any(), !tbaa !10
  ret i8 %a
}

; A gap in !tbaa.struct need not be copied.
; EXPECT llvm --inputs values: holds
; EXPECT llvm: holds XFAIL
define void @src.padding-skipped(ptr noalias %p, ptr noalias %q) {
  store i8 0, ptr %p
  %gap = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %gap
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 3, i1 false), !tbaa.struct !18
  ret void
}
define void @tgt.padding-skipped(ptr noalias %p, ptr noalias %q) {
  %gap = getelementptr i8, ptr %p, i64 1
  store i8 0, ptr %gap
  %q0 = getelementptr i8, ptr %q, i64 0
  %p0 = getelementptr i8, ptr %p, i64 0
  %v0 = load b8, ptr %q0
  store b8 %v0, ptr %p0
  %q2 = getelementptr i8, ptr %q, i64 2
  %p2 = getelementptr i8, ptr %p, i64 2
  %v2 = load b8, ptr %q2
  store b8 %v2, ptr %p2
  ret void
}

; So a gap may not be added.
; EXPECT llvm: refuted
define void @src.padding-claimed(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 3, i1 false)
  ret void
}
define void @tgt.padding-claimed(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 3, i1 false), !tbaa.struct !18
  ret void
}

; !noalias sets an access apart from a scope.
; EXPECT llvm: holds
define i8 @src.scopes-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !22
  store i8 2, ptr %q, !noalias !22
  %v = load i8, ptr %p, !alias.scope !22
  ret i8 %v
}
define i8 @tgt.scopes-apart(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !22
  store i8 2, ptr %q, !noalias !22
  ret i8 1
}

; It has to name every scope of the domain.
; EXPECT llvm: refuted
define i8 @src.half-a-domain(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !24
  store i8 2, ptr %q, !noalias !22
  %v = load i8, ptr %p, !alias.scope !24
  ret i8 %v
}
define i8 @tgt.half-a-domain(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !24
  store i8 2, ptr %q, !noalias !22
  ret i8 1
}

; One domain is enough.
; EXPECT llvm: holds
define i8 @src.one-domain(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !27
  store i8 2, ptr %q, !noalias !22
  %v = load i8, ptr %p, !alias.scope !27
  ret i8 %v
}
define i8 @tgt.one-domain(ptr %p, ptr %q) {
  store i8 1, ptr %p, !alias.scope !27
  store i8 2, ptr %q, !noalias !22
  ret i8 1
}

; A scope that is declared in a loop holds for one iteration.
; EXPECT llvm: holds
define void @src.scope-each-iteration(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @tgt.scope-each-iteration(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  %v = load i8, ptr %from, !alias.scope !22
  store i8 %v, ptr %to, !noalias !22
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}

; Outside, it holds for all.
; EXPECT llvm: refuted
define void @src.scope-hoisted(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  %v = load i8, ptr %from, !alias.scope !22
  store i8 %v, ptr %to, !noalias !22
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @tgt.scope-hoisted(ptr %p) {
entry:
  call void @llvm.experimental.noalias.scope.decl(metadata !22)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %from, !alias.scope !22
  store i8 %v, ptr %to, !noalias !22
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}

; A callee leaves the scope's bytes alone.
; EXPECT llvm: holds
define i8 @src.scope-on-call(ptr %p) {
  store i8 1, ptr %p, !alias.scope !22
  call void @any(), !noalias !22
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.scope-on-call(ptr %p) {
  store i8 1, ptr %p, !alias.scope !22
  call void @any(), !noalias !22
  ret i8 1
}

; It may write the next byte.
; EXPECT llvm: refuted
define i8 @src.beside-scope-on-call(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %q
  %w = load i8, ptr %p, !alias.scope !22
  call void @any(), !noalias !22
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt.beside-scope-on-call(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %q
  call void @any(), !noalias !22
  ret i8 1
}

; Each iteration reads what the last one wrote.
; EXPECT llvm: refuted
define void @src.parallel-dependent(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %from
  store i8 %v, ptr %to
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @tgt.parallel-dependent(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %from, !llvm.access.group !32
  store i8 %v, ptr %to, !llvm.access.group !32
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end, !llvm.loop !30
end:
  ret void
}

; Here none does.
; EXPECT llvm: holds
define void @src.parallel-independent(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %to
  store i8 %v, ptr %to
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end
end:
  ret void
}
define void @tgt.parallel-independent(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i8, ptr %p, i64 %i
  %to = getelementptr i8, ptr %p, i64 %next
  %v = load i8, ptr %to, !llvm.access.group !32
  store i8 %v, ptr %to, !llvm.access.group !32
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %end, !llvm.loop !30
end:
  ret void
}

; No callee changes what an invariant load reads.
; EXPECT llvm: holds
define i8 @src.invariant-hoisted(ptr dereferenceable(1) %p) {
  call void @any()
  %v = load i8, ptr %p, !invariant.load !{}
  ret i8 %v
}
define i8 @tgt.invariant-hoisted(ptr dereferenceable(1) %p) {
  %v = load i8, ptr %p
  call void @any()
  ret i8 %v
}

; The caller may change the next byte.
; EXPECT llvm: refuted
define i8 @src.invariant-spreads(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %w = load i8, ptr %p, !invariant.load !{}
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt.invariant-spreads(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q, !invariant.load !{}
  ret i8 %v
}

; A constant tag is an invariant load.
; EXPECT llvm: refuted
define i8 @src.constant-tag(ptr %p) {
  %v = load i8, ptr %p, !tbaa !10
  ret i8 %v
}
define i8 @tgt.constant-tag(ptr %p) {
  %v = load i8, ptr %p, !tbaa !19
  ret i8 %v
}

; No callee changes bytes between the markers.
; EXPECT llvm: holds
define i8 @src.started(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @any()
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt.started(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @any()
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  ret i8 %a
}

; After the end it may.
; EXPECT llvm: refuted
define i8 @src.ended(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  call void @any()
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt.ended(ptr %p) {
  %a = load i8, ptr %p
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  call void @any()
  ret i8 %a
}

; So may the caller.
; EXPECT llvm: refuted
define void @src.never-ended(ptr %p) {
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  call void @llvm.invariant.end.p0(ptr %t, i64 1, ptr %p)
  ret void
}
define void @tgt.never-ended(ptr %p) {
  %t = call ptr @llvm.invariant.start.p0(i64 1, ptr %p)
  ret void
}

; One pointer has one value in the group.
; EXPECT llvm: holds
define i8 @src.group-forwarded(ptr %p) {
  store i8 1, ptr %p, !invariant.group !{}
  call void @any()
  %v = load i8, ptr %p, !invariant.group !{}
  ret i8 %v
}
define i8 @tgt.group-forwarded(ptr %p) {
  store i8 1, ptr %p, !invariant.group !{}
  call void @any()
  ret i8 1
}

; A laundered pointer is another.
; EXPECT llvm: refuted
define i8 @src.group-laundered(ptr %p) {
  store i8 1, ptr %p, !invariant.group !{}
  call void @any()
  %q = call ptr @llvm.launder.invariant.group.p0(ptr %p)
  %v = load i8, ptr %q, !invariant.group !{}
  ret i8 %v
}
define i8 @tgt.group-laundered(ptr %p) {
  store i8 1, ptr %p, !invariant.group !{}
  call void @any()
  ret i8 1
}

; So is another parameter.
; EXPECT llvm: refuted
define void @src.group-of-other-parameter(ptr %p, ptr %q) {
  store i8 1, ptr %p, !invariant.group !{}
  store i8 2, ptr %q, !invariant.group !{}
  ret void
}
define void @tgt.group-of-other-parameter(ptr %p, ptr %q) {
  store i8 2, ptr %q, !invariant.group !{}
  store i8 1, ptr %p, !invariant.group !{}
  ret void
}

; An access must be in range.
; EXPECT llvm: refuted
define i8 @src.range-narrowed() {
  %p = getelementptr i8, ptr getelementptr inrange(-2, 4) (i8, ptr @table, i64 2), i64 2
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.range-narrowed() {
  %p = getelementptr i8, ptr getelementptr inrange(-2, 2) (i8, ptr @table, i64 2), i64 2
  %v = load i8, ptr %p
  ret i8 %v
}

; This one is.
; EXPECT llvm: holds
define i8 @src.range-added() {
  %p = getelementptr i8, ptr getelementptr (i8, ptr @table, i64 2), i64 2
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.range-added() {
  %p = getelementptr i8, ptr getelementptr inrange(0, 3) (i8, ptr @table, i64 2), i64 2
  %v = load i8, ptr %p
  ret i8 %v
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!"other root"}
!6 = !{!"float", !5, i64 0}
!7 = !{!"int", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!6, !6, i64 0}
!17 = !{!7, !7, i64 0}
!18 = !{i64 0, i64 1, !12, i64 2, i64 1, !12}
!19 = !{!2, !2, i64 0, i64 1}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
!22 = !{!21}
!23 = distinct !{!23, !20}
!24 = !{!21, !23}
!25 = distinct !{!25}
!26 = distinct !{!26, !25}
!27 = !{!21, !26}
!30 = distinct !{!30, !31}
!31 = !{!"llvm.loop.parallel_accesses", !32}
!32 = distinct !{}
