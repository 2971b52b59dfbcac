; Heap allocations: failure, families and alignment. The verdicts are model-labelled.

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare ptr @_Znam(i64)
declare ptr @_ZnwmRKSt9nothrow_t(i64, ptr)
declare void @_ZdlPv(ptr)
declare void @_ZdaPv(ptr)
declare void @_ZdlPvm(ptr, i64)
declare ptr @__rust_alloc(i64, i64)
declare void @__rust_dealloc(ptr, i64, i64)
declare ptr @pool_take(i64) allockind("alloc,zeroed") allocsize(0) "alloc-family"="pool" memory(inaccessiblemem: readwrite) nounwind willreturn
declare void @pool_give(ptr allocptr) allockind("free") "alloc-family"="pool" memory(argmem: readwrite, inaccessiblemem: readwrite) nounwind willreturn
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @takes(ptr)
declare i32 @personality(...)

; An allocation that stays may fail, so its test has to stay too.
; EXPECT llvm: refuted
define i1 @src.null_test(ptr noundef %out) {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %out
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt.null_test(ptr noundef %out) {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %out
  %c = icmp eq ptr %p, null
  ret i1 false
}

; One that the target drops has succeeded.
; EXPECT llvm: holds
define i1 @src.dropped() {
  %p = call ptr @malloc(i64 8)
  %c = icmp eq ptr %p, null
  call void @free(ptr %p)
  ret i1 %c
}
define i1 @tgt.dropped() {
  ret i1 false
}

; It has not failed.
; EXPECT llvm: refuted
define i1 @src.dropped_as_failed() {
  %p = call ptr @malloc(i64 8)
  %c = icmp eq ptr %p, null
  call void @free(ptr %p)
  ret i1 %c
}
define i1 @tgt.dropped_as_failed() {
  ret i1 true
}

; The one that stays fails on both sides, though it is now the first.
; EXPECT llvm: holds
define ptr @src.first_dropped() {
  %a = call ptr @malloc(i64 8)
  %b = call ptr @malloc(i64 8)
  call void @free(ptr %a)
  ret ptr %b
}
define ptr @tgt.first_dropped() {
  %b = call ptr @malloc(i64 8)
  ret ptr %b
}

; Their order is not observable.
; EXPECT llvm: holds
define ptr @src.swapped(ptr noundef %out) {
  %a = call ptr @malloc(i64 8)
  %b = call ptr @malloc(i64 4)
  store ptr %a, ptr %out
  ret ptr %b
}
define ptr @tgt.swapped(ptr noundef %out) {
  %b = call ptr @malloc(i64 4)
  %a = call ptr @malloc(i64 8)
  store ptr %a, ptr %out
  ret ptr %b
}

; One that the target adds may fail.
; EXPECT llvm: refuted
define i8 @src.added(i8 noundef %x) {
  ret i8 %x
}
define i8 @tgt.added(i8 noundef %x) {
  %p = call ptr @malloc(i64 1)
  store i8 %x, ptr %p
  %v = load i8, ptr %p
  call void @free(ptr %p)
  ret i8 %v
}

; The source cannot get out of it by failing elsewhere.
; EXPECT llvm: refuted
define i8 @src.other_handler() {
  %a = call ptr @malloc(i64 1)
  store i8 0, ptr %a
  %b = call ptr @malloc(i64 1)
  %c = icmp eq ptr %b, null
  %r = select i1 %c, i8 1, i8 0
  ret i8 %r
}
define i8 @tgt.other_handler() {
  %a = call ptr @malloc(i64 1)
  store i8 0, ptr %a
  %b = call ptr @malloc(i64 1)
  %c = icmp eq ptr %b, null
  %r = select i1 %c, i8 2, i8 0
  ret i8 %r
}

; malloc and memset are calloc.
; EXPECT llvm: holds
define ptr @src.to_calloc() {
  %p = call ptr @malloc(i64 16)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 16, i1 false)
  ret ptr %p
}
define ptr @tgt.to_calloc() {
  %p = call ptr @calloc(i64 1, i64 16)
  ret ptr %p
}

; A realloc that fails leaves the old block, so a store to it is not dead.
; EXPECT llvm: refuted
define ptr @src.realloc_keeps(ptr noundef %p) {
  store i8 1, ptr %p
  %q = call ptr @realloc(ptr %p, i64 0)
  ret ptr %q
}
define ptr @tgt.realloc_keeps(ptr noundef %p) {
  %q = call ptr @realloc(ptr %p, i64 0)
  ret ptr %q
}

; operator new throws rather than give null.
; EXPECT llvm: holds
define ptr @src.new_is_nonnull() {
  %p = call ptr @_Znwm(i64 8)
  ret ptr %p
}
define ptr @tgt.new_is_nonnull() {
  %p = call nonnull ptr @_Znwm(i64 8)
  ret ptr %p
}

; The nothrow form gives null.
; EXPECT llvm: refuted
define ptr @src.nothrow_new(ptr noundef %tag) {
  %p = call ptr @_ZnwmRKSt9nothrow_t(i64 8, ptr %tag)
  ret ptr %p
}
define ptr @tgt.nothrow_new(ptr noundef %tag) {
  %p = call nonnull ptr @_ZnwmRKSt9nothrow_t(i64 8, ptr %tag)
  ret ptr %p
}

; The caller sees memory as it is at the throw.
; EXPECT llvm: refuted
define ptr @src.store_sunk_past_new(ptr noundef %flag) {
  store i8 1, ptr %flag
  %p = call ptr @_Znwm(i64 8)
  ret ptr %p
}
define ptr @tgt.store_sunk_past_new(ptr noundef %flag) {
  %p = call ptr @_Znwm(i64 8)
  store i8 1, ptr %flag
  ret ptr %p
}

; new[] and new are two families.
; EXPECT llvm: refuted
define void @src.array_delete(ptr noundef %p) {
  call void @_ZdaPv(ptr %p)
  ret void
}
define void @tgt.array_delete(ptr noundef %p) {
  call void @_ZdlPv(ptr %p)
  ret void
}

; The caller frees the result with the family that it expects.
; EXPECT llvm: refuted
define ptr @src.other_family() {
  %p = call ptr @_Znam(i64 8)
  ret ptr %p
}
define ptr @tgt.other_family() {
  %p = call ptr @_Znwm(i64 8)
  ret ptr %p
}

; A sized delete may lose its size,
; EXPECT llvm: holds
define void @src.unsized_delete(ptr noundef %p) {
  call void @_ZdlPvm(ptr %p, i64 8)
  ret void
}
define void @tgt.unsized_delete(ptr noundef %p) {
  call void @_ZdlPv(ptr %p)
  ret void
}

; but not gain one.
; EXPECT llvm: refuted
define void @src.sized_delete(ptr noundef %p) {
  call void @_ZdlPv(ptr %p)
  ret void
}
define void @tgt.sized_delete(ptr noundef %p) {
  call void @_ZdlPvm(ptr %p, i64 8)
  ret void
}

; Rust's deallocator needs the alignment that the block was made with.
; EXPECT llvm: refuted
define void @src.rust_alignment(ptr noundef %p) {
  call void @__rust_dealloc(ptr %p, i64 8, i64 8)
  ret void
}
define void @tgt.rust_alignment(ptr noundef %p) {
  call void @__rust_dealloc(ptr %p, i64 8, i64 4)
  ret void
}

; The alignment need not be a constant.
; EXPECT llvm: holds
define i64 @src.rust_any_alignment(i64 noundef %align) {
  %p = call ptr @__rust_alloc(i64 8, i64 %align)
  %a = ptrtoaddr ptr %p to i64
  %mask = sub i64 %align, 1
  %low = and i64 %a, %mask
  ret i64 %low
}
define i64 @tgt.rust_any_alignment(i64 noundef %align) {
  ret i64 0
}

; allockind makes any function an allocator.
; EXPECT llvm: holds
define i8 @src.pool_zeroed() {
  %p = call ptr @pool_take(i64 2)
  %v = load i8, ptr %p
  call void @pool_give(ptr %p)
  ret i8 %v
}
define i8 @tgt.pool_zeroed() {
  ret i8 0
}

; Its blocks end when they are given back.
; EXPECT llvm: refuted
define i8 @src.pool_used_late(ptr noundef nonnull %p) {
  %v = load i8, ptr %p
  call void @pool_give(ptr %p)
  ret i8 %v
}
define i8 @tgt.pool_used_late(ptr noundef nonnull %p) {
  call void @pool_give(ptr %p)
  %v = load i8, ptr %p
  ret i8 %v
}

; An allocator has memory of its own.
; EXPECT llvm: refuted
define void @src.free_touches_state(ptr noundef %p) {
  call void @free(ptr %p)
  ret void
}
define void @tgt.free_touches_state(ptr noundef %p) memory(argmem: readwrite) {
  call void @free(ptr %p)
  ret void
}

; realloc reads the old block through its argument.
; EXPECT llvm: holds
define ptr @src.realloc_reads_argument(ptr noundef %p) {
  %q = call ptr @realloc(ptr %p, i64 8)
  ret ptr %q
}
define ptr @tgt.realloc_reads_argument(ptr noundef %p) memory(write, argmem: readwrite, inaccessiblemem: readwrite) {
  %q = call ptr @realloc(ptr %p, i64 8)
  ret ptr %q
}
