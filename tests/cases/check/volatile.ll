; Volatile accesses. The verdicts are model-labelled.

@data = global i8 0

; They keep their order.
; EXPECT llvm: refuted
define void @src.swapped(ptr %p, ptr %q) {
  store volatile i8 1, ptr %p
  %v = load volatile i8, ptr %q
  ret void
}
define void @tgt.swapped(ptr %p, ptr %q) {
  %v = load volatile i8, ptr %q
  store volatile i8 1, ptr %p
  ret void
}

; A plain access may move past one.
; EXPECT llvm: holds
define i8 @src.plain-moved(ptr %p) {
  %v = load volatile i8, ptr %p
  %w = load i8, ptr @data
  ret i8 %w
}
define i8 @tgt.plain-moved(ptr %p) {
  %w = load i8, ptr @data
  %v = load volatile i8, ptr %p
  ret i8 %w
}

; A load need not see what was stored.
; EXPECT llvm: refuted
define i8 @src.value-assumed(ptr %p) {
  store i8 1, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 %v
}
define i8 @tgt.value-assumed(ptr %p) {
  store i8 1, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 1
}

; Bytes that are also accessed plainly are memory.
; EXPECT llvm: holds
define void @src.stored-back(ptr %p) {
  %v = load volatile i8, ptr %p
  store i8 %v, ptr %p
  ret void
}
define void @tgt.stored-back(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}

; The type is observable.
; EXPECT llvm: refuted
define void @src.type-changed(ptr %p) {
  store volatile i32 0, ptr %p
  ret void
}
define void @tgt.type-changed(ptr %p) {
  store volatile float 0.0, ptr %p
  ret void
}

; The pointer may be null.
; EXPECT llvm: refuted
define void @src.shows-nonnull(ptr noundef %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt.shows-nonnull(ptr noundef nonnull %p) {
  %v = load volatile i8, ptr %p
  ret void
}

; Or any number.
; EXPECT llvm: refuted
define void @src.to-device() {
  store volatile i8 1, ptr inttoptr (i64 4096 to ptr)
  ret void
}
define void @tgt.to-device() {
  store volatile i8 2, ptr inttoptr (i64 4096 to ptr)
  ret void
}

; A store may not return.
; EXPECT llvm: refuted
define i8 @src.divide-over-store(ptr %p, i8 noundef %x) {
  store volatile i8 1, ptr %p
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @tgt.divide-over-store(ptr %p, i8 noundef %x) {
  %r = udiv i8 1, %x
  store volatile i8 1, ptr %p
  ret i8 %r
}

; A load does.
; EXPECT llvm: holds
define i8 @src.divide-over-load(ptr %p, i8 noundef %x) {
  %v = load volatile i8, ptr %p
  %r = udiv i8 1, %x
  ret i8 %r
}
define i8 @tgt.divide-over-load(ptr %p, i8 noundef %x) {
  %r = udiv i8 1, %x
  %v = load volatile i8, ptr %p
  ret i8 %r
}

; It does not synchronise, since LLVM 23.
; EXPECT llvm: holds
define void @src.gains-nosync(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt.gains-nosync(ptr %p) nosync {
  %v = load volatile i8, ptr %p
  ret void
}

; It shows the address.
; EXPECT llvm: refuted
define void @src.gains-captures(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt.gains-captures(ptr captures(none) %p) {
  %v = load volatile i8, ptr %p
  ret void
}

; It touches inaccessible memory.
; EXPECT llvm: refuted
define void @src.gains-argmem(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt.gains-argmem(ptr %p) memory(argmem: readwrite) {
  %v = load volatile i8, ptr %p
  ret void
}

; And no more than that.
; EXPECT llvm: holds
define void @src.gains-inferred(ptr %p) {
  %v = load volatile i8, ptr %p
  ret void
}
define void @tgt.gains-inferred(ptr %p) willreturn memory(argmem: read, inaccessiblemem: readwrite) {
  %v = load volatile i8, ptr %p
  ret void
}

; Which slot it goes to is not observable.
; EXPECT llvm: holds
define void @src.slot-split() {
  %a = alloca [2 x i32]
  %p = getelementptr i8, ptr %a, i64 4
  store volatile i32 1, ptr %p
  ret void
}
define void @tgt.slot-split() {
  %p = alloca i32
  store volatile i32 1, ptr %p
  ret void
}

; That it happens is.
; EXPECT llvm: refuted
define void @src.slot-dropped() {
  %p = alloca i8
  store volatile i8 1, ptr %p
  ret void
}
define void @tgt.slot-dropped() {
  ret void
}

; A short memset may become a store.
; EXPECT llvm: holds
define void @src.fill-to-store(ptr %p) willreturn {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 2, i1 true)
  ret void
}
define void @tgt.fill-to-store(ptr %p) willreturn {
  store volatile i16 257, ptr %p, align 1
  ret void
}

; A store may not become a memset.
; EXPECT llvm: refuted
define void @src.store-to-fill(ptr %p) {
  store volatile i8 1, ptr %p
  ret void
}
define void @tgt.store-to-fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 1, i1 true)
  ret void
}

; A copy stays volatile.
; EXPECT llvm: refuted
define void @src.copy-made-plain(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 true)
  ret void
}
define void @tgt.copy-made-plain(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

; What a copy writes is observable.
; EXPECT llvm: refuted
define void @src.long-copy-changed(ptr noalias %p, ptr noalias %q) {
  store i8 1, ptr %q
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 100, i1 true)
  store i8 0, ptr %p
  store i8 0, ptr %q
  ret void
}
define void @tgt.long-copy-changed(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 100, i1 true)
  store i8 0, ptr %p
  store i8 0, ptr %q
  ret void
}

; A copy of no bytes is none.
; EXPECT llvm: holds
define void @src.empty-copy(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 0, i1 true)
  ret void
}
define void @tgt.empty-copy(ptr noalias %p, ptr noalias %q) {
  ret void
}

; SROA splits a copy as it does the slot.
; EXPECT llvm --inputs values,poison: holds
define i8 @src.copy-split(ptr %p) {
  %s = alloca [3 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 3, i1 true)
  %v = load i8, ptr %s
  ret i8 %v
}
define i8 @tgt.copy-split(ptr %p) {
  %first = alloca i8
  %rest = alloca [2 x i8]
  %v = load volatile i8, ptr %p
  store volatile i8 %v, ptr %first
  %q = getelementptr inbounds i8, ptr %p, i64 1
  call void @llvm.memcpy.p0.p0.i64(ptr %rest, ptr %q, i64 2, i1 true)
  ret i8 %v
}

; A load of a stack slot need not see what was stored.
; EXPECT llvm: refuted
define i8 @src.vol-slot-forward() {
  %p = alloca i8
  store i8 1, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 %v
}
define i8 @tgt.vol-slot-forward() {
  %p = alloca i8
  store i8 1, ptr %p
  %v = load volatile i8, ptr %p
  ret i8 1
}

; What a plain load may read is memory, so it gives what a volatile store left there.
; EXPECT llvm: holds
define i8 @src.forward-store(ptr %p) {
  store volatile i8 3, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.forward-store(ptr %p) {
  store volatile i8 3, ptr %p
  ret i8 3
}

; But that does not show that a plain store may write there.
; EXPECT llvm: refuted
define i8 @src.not-writable(ptr %p) {
  store volatile i8 3, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.not-writable(ptr %p) {
  store volatile i8 3, ptr %p
  store i8 3, ptr %p
  ret i8 3
}
