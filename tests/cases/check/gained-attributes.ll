; Attributes and metadata, on either side. The verdicts are model-labelled.

declare ptr @malloc(i64)
declare void @any()

; A new noundef is UB on poison.
; EXPECT llvm: refuted
define i32 @src.gain-noundef(i32 %x) {
  ret i32 %x
}
define i32 @tgt.gain-noundef(i32 noundef %x) {
  ret i32 %x
}

; A new range makes poison.
; EXPECT llvm: refuted
define i32 @src.gain-range(i32 %x) {
  ret i32 %x
}
define i32 @tgt.gain-range(i32 range(i32 0, 9) %x) {
  ret i32 %x
}

; A pointer that is loaded from is not null.
; EXPECT llvm: holds
define i32 @src.gain-nonnull(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.gain-nonnull(ptr nonnull %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; A function that stores is not read-only.
; EXPECT llvm: refuted
define void @src.gain-readonly(ptr %p) {
  store i8 0, ptr %p
  ret void
}
define void @tgt.gain-readonly(ptr %p) memory(read) {
  store i8 0, ptr %p
  ret void
}

; It does touch only its arguments.
; EXPECT llvm: holds
define void @src.gain-argmem(ptr %p) {
  store i8 0, ptr %p
  ret void
}
define void @tgt.gain-argmem(ptr %p) memory(argmem: write) {
  store i8 0, ptr %p
  ret void
}

; An unknown callee may unwind.
; EXPECT llvm: refuted
define void @src.gain-nounwind() {
  call void @any()
  ret void
}
define void @tgt.gain-nounwind() nounwind {
  call void @any()
  ret void
}

; Two arguments may alias.
; EXPECT llvm: refuted
define i32 @src.gain-noalias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  ret i32 %v
}
define i32 @tgt.gain-noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  ret i32 %v
}

; Storing a pointer captures it.
; EXPECT llvm: refuted
define void @src.gain-nocapture(ptr %p, ptr %q) {
  store ptr %p, ptr %q
  ret void
}
define void @tgt.gain-nocapture(ptr captures(none) %p, ptr %q) {
  store ptr %p, ptr %q
  ret void
}

; Nothing else points to what malloc gave.
; EXPECT llvm: holds
define ptr @src.fresh-result() {
  %v = call ptr @malloc(i64 4)
  ret ptr %v
}
define noalias ptr @tgt.fresh-result() {
  %v = call ptr @malloc(i64 4)
  ret ptr %v
}

; The caller does point to its own argument.
; EXPECT llvm: refuted
define ptr @src.shared-result(ptr %p) {
  ret ptr %p
}
define noalias ptr @tgt.shared-result(ptr %p) {
  ret ptr %p
}

; A function without loops or calls returns.
; EXPECT llvm: holds
define i32 @src.gain-willreturn(i32 %x) {
  ret i32 %x
}
define i32 @tgt.gain-willreturn(i32 %x) willreturn {
  ret i32 %x
}

; An endless loop does not.
; EXPECT llvm: refuted
define void @src.endless-willreturn() {
  br label %loop
loop:
  br label %loop
}
define void @tgt.endless-willreturn() willreturn {
  br label %loop
loop:
  br label %loop
}

; A speculatable function has no UB.
; EXPECT llvm: refuted XFAIL
define i32 @src.gain-speculatable(i32 %x) {
  %v = udiv i32 1, %x
  ret i32 %v
}
define i32 @tgt.gain-speculatable(i32 %x) speculatable {
  %v = udiv i32 1, %x
  ret i32 %v
}

; Where they alias, the source violates its own !tbaa.
; EXPECT llvm: holds
define i32 @src.other-types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !5
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}
define i32 @tgt.other-types(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !5
  ret i32 1
}

; Accesses of one type may alias.
; EXPECT llvm: refuted
define i32 @src.same-type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}
define i32 @tgt.same-type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !4
  ret i32 1
}

; A character aliases every type.
; EXPECT llvm: refuted
define i32 @src.character-type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !6
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}
define i32 @tgt.character-type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !6
  ret i32 1
}

; An int may be a field of a struct.
; EXPECT llvm: refuted
define i32 @src.field-of-struct(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !8
  %v = load i32, ptr %p, !tbaa !4
  ret i32 %v
}
define i32 @tgt.field-of-struct(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %q, !tbaa !8
  ret i32 1
}

; Two fields of one struct do not alias.
; EXPECT llvm: holds
define i32 @src.two-fields(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !8
  store i32 2, ptr %q, !tbaa !9
  %v = load i32, ptr %p, !tbaa !8
  ret i32 %v
}
define i32 @tgt.two-fields(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !8
  store i32 2, ptr %q, !tbaa !9
  ret i32 1
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = !{!"pair", !2, i64 0, !2, i64 4}
!8 = !{!7, !2, i64 0}
!9 = !{!7, !2, i64 4}

; Equal pointers are one pointer, whatever each parameter promises.
; EXPECT llvm: holds
define i8 @src.either-view(ptr %p, ptr %q, i1 %c) {
  %a = load i8, ptr %p
  %b = load i8, ptr %q
  %s = select i1 %c, ptr %p, ptr %q
  %v = load i8, ptr %s
  ret i8 %v
}
define i8 @tgt.either-view(ptr readonly captures(none) %p, ptr readonly captures(none) %q, i1 %c) {
  %s = select i1 %c, ptr %p, ptr %q
  %v = load i8, ptr %s
  ret i8 %v
}

; EXPECT llvm: holds
define noundef ptr @src.either-view-returned(ptr %p, ptr %q, i1 %c) {
  %s = select i1 %c, ptr %p, ptr %q
  ret ptr %s
}
define noundef ptr @tgt.either-view-returned(ptr readnone %p, ptr readnone %q, i1 %c) {
  %s = select i1 %c, ptr %p, ptr %q
  ret ptr %s
}

; EXPECT llvm: holds
define void @src.either-view-stored(ptr %p, ptr %q, i1 %c, ptr %out) {
  %s = select i1 %c, ptr %p, ptr %q
  store ptr %s, ptr %out
  %t = load ptr, ptr %out, !noundef !{}
  ret void
}
define void @tgt.either-view-stored(ptr readnone %p, ptr readnone %q, i1 %c, ptr %out) {
  %s = select i1 %c, ptr %p, ptr %q
  store ptr %s, ptr %out
  %t = load ptr, ptr %out, !noundef !{}
  ret void
}

; But each of them is held to its own promise.
; EXPECT llvm: refuted
define void @src.either-view-writes(ptr %p, ptr %q) {
  %s = select i1 undef, ptr %p, ptr %q
  store i8 0, ptr %s
  ret void
}
define void @tgt.either-view-writes(ptr readonly %p, ptr %q) {
  %s = select i1 undef, ptr %p, ptr %q
  store i8 0, ptr %s
  ret void
}

; An argument that the result's range makes poison has still been returned.
; EXPECT llvm: holds
define range(i8 0, 2) i8 @src.returned-out-of-range(i8 %x) {
  ret i8 %x
}
define range(i8 0, 2) i8 @tgt.returned-out-of-range(i8 returned %x) {
  ret i8 %x
}

; A call that can write nothing does not synchronise.
; EXPECT llvm: holds
define void @src.gain-nosync() {
  call void @any() memory(none)
  ret void
}
define void @tgt.gain-nosync() nosync {
  call void @any() memory(none)
  ret void
}

; EXPECT llvm: refuted
define void @src.gain-nosync-wrongly() {
  call void @any()
  ret void
}
define void @tgt.gain-nosync-wrongly() nosync {
  call void @any()
  ret void
}

declare float @real(float)
declare void @free(ptr)

; What was written may be read back, so this source is not UB.
; EXPECT llvm: refuted
define i8 @src.write-only(ptr writeonly %p) {
  store i8 7, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.write-only(ptr writeonly %p) {
  store i8 7, ptr %p
  ret i8 8
}

; Reading back is not observable.
; EXPECT llvm: holds
define i8 @src.gain-write-only(ptr %p) {
  store i8 7, ptr %p
  ret i8 7
}
define i8 @tgt.gain-write-only(ptr %p) memory(write) {
  store i8 7, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

; A flag on a call makes poison.
; EXPECT llvm: refuted
define float @src.call-gains-nnan(float %x) {
  %r = call float @real(float %x)
  ret float %r
}
define float @tgt.call-gains-nnan(float %x) {
  %r = call nnan float @real(float %x)
  ret float %r
}

; So its result is no NaN.
; EXPECT llvm: holds
define i1 @src.call-has-nnan(float %x) {
  %r = call nnan float @real(float %x)
  %c = fcmp uno float %r, 0.0
  ret i1 %c
}
define i1 @tgt.call-has-nnan(float %x) {
  %r = call nnan float @real(float %x)
  ret i1 false
}

; Freeing changes no value.
; EXPECT llvm: refuted
define i8 @src.invariant-freed(ptr %p) {
  %v = load i8, ptr %p, !invariant.load !{}
  call void @free(ptr %p)
  ret i8 %v
}
define i8 @tgt.invariant-freed(ptr %p) {
  call void @free(ptr %p)
  ret i8 42
}

; A long copy captures as a short one does.
; EXPECT llvm: refuted
define void @src.long-capture(ptr %p, ptr %to) {
  %t = alloca [72 x i8], align 8
  store ptr %p, ptr %t
  call void @llvm.memcpy(ptr %to, ptr %t, i64 72, i1 false)
  ret void
}
define void @tgt.long-capture(ptr captures(none) %p, ptr %to) {
  %t = alloca [72 x i8], align 8
  store ptr %p, ptr %t
  call void @llvm.memcpy(ptr %to, ptr %t, i64 72, i1 false)
  ret void
}

; Metadata on inttoptr is a claim too.
; EXPECT llvm: refuted
define ptr @src.cast-gains-mark(i64 %x) {
  %p = inttoptr i64 %x to ptr
  ret ptr %p
}
define ptr @tgt.cast-gains-mark(i64 %x) {
  %p = inttoptr i64 %x to ptr, !dereferenceable !{i64 4}
  ret ptr %p
}

; An exact result cannot become an approximate one.
; EXPECT llvm: refuted
define float @src.gain-fpmath(float %x) {
  %r = fdiv float 1.0, %x
  ret float %r
}
define float @tgt.gain-fpmath(float %x) {
  %r = fdiv float 1.0, %x, !fpmath !{float 2.5}
  ret float %r
}

; Not even by a flag that another instruction had.
; EXPECT llvm: refuted
define float @src.flag-spreads(float %x) {
  %dead = fadd arcp float %x, %x
  %r = fdiv float 1.0, %x
  ret float %r
}
define float @tgt.flag-spreads(float %x) {
  %r = fdiv arcp float 1.0, %x
  ret float %r
}

; Callers count on how a result is extended.
; EXPECT llvm: refuted
define signext i8 @src.extension(i8 %x) {
  ret i8 %x
}
define zeroext i8 @tgt.extension(i8 %x) {
  ret i8 %x
}

; Another thread could tell a weaker ordering.
; EXPECT llvm: refuted
define i8 @src.weaker-load(ptr %p) {
  %v = load atomic i8, ptr %p acquire, align 1
  ret i8 %v
}
define i8 @tgt.weaker-load(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  ret i8 %v
}

; A stronger one is allowed.
; EXPECT llvm: holds
define i8 @src.stronger-load(ptr %p) {
  %v = load atomic i8, ptr %p unordered, align 1
  ret i8 %v
}
define i8 @tgt.stronger-load(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  ret i8 %v
}

; An update is one step.
; EXPECT llvm: refuted
define i8 @src.split-update(ptr %p) {
  %v = atomicrmw add ptr %p, i8 1 monotonic
  ret i8 %v
}
define i8 @tgt.split-update(ptr %p) {
  %v = load atomic i8, ptr %p monotonic, align 1
  %w = add i8 %v, 1
  store atomic i8 %w, ptr %p monotonic, align 1
  ret i8 %v
}

; A fence may not be weakened.
; EXPECT llvm: refuted
define void @src.weaker-fence() {
  fence seq_cst
  ret void
}
define void @tgt.weaker-fence() {
  fence acq_rel
  ret void
}

; Two in a row may be merged.
; EXPECT llvm: holds
define void @src.merged-fences() {
  fence acquire
  fence acquire
  ret void
}
define void @tgt.merged-fences() {
  fence acquire
  ret void
}

; What accesses no memory cannot synchronise either, whatever it calls.
; EXPECT llvm: holds
define void @src.no-memory-no-sync() memory(none) {
  call void @any()
  ret void
}
define void @tgt.no-memory-no-sync() nosync memory(none) {
  call void @any()
  ret void
}
