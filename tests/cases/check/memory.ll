; Pointers, allocations and globals. The verdicts are model-labelled.

@counter = global i32 5
@fixed = constant i32 5
@two = constant [3 x i8] c"ab\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i64 @strlen$UNIX2003(ptr)

; Two arguments may point to the same bytes.
; EXPECT llvm: refuted
define i32 @src.alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; Unless one is noalias.
; EXPECT llvm: holds
define i32 @src.noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.noalias(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; They may also overlap in part.
; EXPECT llvm: refuted
define i1 @src.overlap(ptr %p, ptr %q) {
  store i16 257, ptr %p, align 1
  store i16 513, ptr %q, align 1
  %w = load i16, ptr %p, align 1
  %v = icmp ne i16 %w, 258
  ret i1 %v
}
define i1 @tgt.overlap(ptr %p, ptr %q) {
  store i16 257, ptr %p, align 1
  store i16 513, ptr %q, align 1
  ret i1 true
}

; The allocation may end after the first byte.
; EXPECT llvm: refuted
define i8 @src.short(ptr %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.short(ptr %p) {
  %w = load <2 x i8>, ptr %p, align 1
  %v = extractelement <2 x i8> %w, i32 0
  ret i8 %v
}

; dereferenceable says that it does not.
; EXPECT llvm: holds
define i8 @src.long-enough(ptr dereferenceable(2) %p) {
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.long-enough(ptr dereferenceable(2) %p) {
  %w = load <2 x i8>, ptr %p, align 1
  %v = extractelement <2 x i8> %w, i32 0
  ret i8 %v
}

; A pointer may be misaligned.
; EXPECT llvm: refuted
define i32 @src.misaligned(ptr %p) {
  %v = load i32, ptr %p, align 1
  ret i32 %v
}
define i32 @tgt.misaligned(ptr %p) {
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

; Memory that can be read may not be writable.
; EXPECT llvm: refuted
define b8 @src.read-only(ptr %p) {
  %v = load b8, ptr %p
  ret b8 %v
}
define b8 @tgt.read-only(ptr %p) {
  %v = load b8, ptr %p
  store b8 %v, ptr %p
  ret b8 %v
}

; Equal addresses need not have the same provenance.
; EXPECT llvm: refuted
define ptr @src.equal-addresses(ptr noundef %p, ptr noundef %q) {
  %c = icmp eq ptr %p, %q
  %v = select i1 %c, ptr %p, ptr %q
  ret ptr %v
}
define ptr @tgt.equal-addresses(ptr noundef %p, ptr noundef %q) {
  ret ptr %q
}

; A pointer made from an integer may reach other exposed allocations.
; EXPECT llvm: refuted
define i8 @src.round-trip(ptr noundef %p) {
  %i = ptrtoint ptr %p to i64
  %q = inttoptr i64 %i to ptr
  %v = load i8, ptr %q
  ret i8 %v
}
define i8 @tgt.round-trip(ptr noundef %p) {
  %v = load i8, ptr %p
  ret i8 %v
}

; An address may be computed out of bounds.
; EXPECT llvm: refuted
define ptr @src.gain-inbounds(ptr noundef %p) {
  %v = getelementptr i8, ptr %p, i64 8
  ret ptr %v
}
define ptr @tgt.gain-inbounds(ptr noundef %p) {
  %v = getelementptr inbounds i8, ptr %p, i64 8
  ret ptr %v
}

; A pointer may point into the middle of its allocation.
; EXPECT llvm: refuted
define i32 @src.before-pointer(ptr %p) {
  %q = getelementptr inbounds i32, ptr %p, i64 -1
  %v = load i32, ptr %q
  ret i32 %v
}
define i32 @tgt.before-pointer(ptr %p) {
  ret i32 0
}

; Two indices may be equal.
; EXPECT llvm: refuted
define i32 @src.index(ptr %p, i64 noundef %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %p
  store i32 2, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.index(ptr %p, i64 noundef %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

; memcpy does not allow an overlap.
; EXPECT llvm: refuted
define void @src.move-to-copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt.move-to-copy(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; A copy of any length is decided without a bound.
; EXPECT llvm: holds
define void @src.copy-to-move(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}
define void @tgt.copy-to-move(ptr %p, ptr %q, i64 %n) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 %n, i1 false)
  ret void
}

; One byte of a long fill is missing.
; EXPECT llvm: refuted
define void @src.last-byte(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 5000, i1 false)
  ret void
}
define void @tgt.last-byte(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4999, i1 false)
  ret void
}

; A global starts with any contents.
; EXPECT llvm: refuted
define i32 @src.global() {
  %v = load i32, ptr @counter
  ret i32 %v
}
define i32 @tgt.global() {
  ret i32 5
}

; A constant does not.
; EXPECT llvm: holds
define i32 @src.constant() {
  %v = load i32, ptr @fixed
  ret i32 %v
}
define i32 @tgt.constant() {
  ret i32 5
}

; An argument may point to a global.
; EXPECT llvm: refuted
define i32 @src.points-to-global(ptr %p) {
  store i32 1, ptr @counter
  store i32 2, ptr %p
  %v = load i32, ptr @counter
  ret i32 %v
}
define i32 @tgt.points-to-global(ptr %p) {
  store i32 1, ptr @counter
  store i32 2, ptr %p
  ret i32 1
}

; Allocation is not observable.
; EXPECT llvm: holds
define i32 @src.unused-heap(i32 %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
}
define i32 @tgt.unused-heap(i32 %x) {
  ret i32 %x
}

; The caller can read what a result points to.
; EXPECT llvm: refuted
define ptr @src.returned-heap() {
  %v = call ptr @malloc(i64 4)
  store i32 1, ptr %v
  ret ptr %v
}
define ptr @tgt.returned-heap() {
  %v = call ptr @malloc(i64 4)
  ret ptr %v
}

; A load moves below the free.
; EXPECT llvm: refuted
define i32 @src.use-after-free(ptr %p) {
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
}
define i32 @tgt.use-after-free(ptr %p) {
  call void @free(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}

; No verdict may depend on where a stack slot lies.
; EXPECT llvm: refuted
define i1 @src.any-address() {
  ret i1 false
}
define i1 @tgt.any-address() {
  %p = alloca i8, align 1
  %i = ptrtoint ptr %p to i64
  %v = icmp eq i64 %i, 12345
  ret i1 %v
}

; A volatile load is observable.
; EXPECT llvm: refuted
define i32 @src.volatile(ptr %p) {
  %v = load volatile i32, ptr %p
  ret i32 %v
}
define i32 @tgt.volatile(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; A string is empty if its first byte is zero.
; EXPECT llvm: holds
define i1 @src.first-character(ptr %p) {
  %n = call i64 @strlen(ptr %p)
  %v = icmp eq i64 %n, 0
  ret i1 %v
}
define i1 @tgt.first-character(ptr %p) {
  %b = load i8, ptr %p
  %v = icmp eq i8 %b, 0
  ret i1 %v
}

; LLVM aligns a large global to 16, and relies on that.
@large = global [3 x i64] zeroinitializer
@small = global [2 x i64] zeroinitializer

; EXPECT llvm: holds
define i8 @src.large-global() {
  %v = load i8, ptr @large
  ret i8 %v
}
define i8 @tgt.large-global() {
  %v = load i8, ptr @large, align 16
  ret i8 %v
}

; EXPECT llvm: refuted
define i8 @src.small-global() {
  %v = load i8, ptr @small
  ret i8 %v
}
define i8 @tgt.small-global() {
  %v = load i8, ptr @small, align 16
  ret i8 %v
}

; Bad padding makes every lane poison, and then the padding that is stored back is poison too.
; EXPECT llvm: holds
define void @src.odd_vector_written_back(ptr %p) {
  %v = load <2 x i7>, ptr %p
  store <2 x i7> %v, ptr %p
  ret void
}
define void @tgt.odd_vector_written_back(ptr %p) {
  ret void
}

; An address that may vary has no provenance, even if it is the same with every undef bit 0 or 1.
; EXPECT llvm: holds
define ptr @src.varying-address() {
  %odd = xor i1 undef, undef
  %low = zext i1 %odd to i64
  %n = or i64 %low, 2
  %p = inttoptr i64 %n to ptr
  ret ptr %p
}
define ptr @tgt.varying-address() {
  %low = zext i1 undef to i64
  %n = or i64 %low, 2
  %p = inttoptr i64 %n to ptr
  ret ptr %p
}

; Darwin's suffix names the same function.
; EXPECT llvm: holds
define i64 @src.unix2003() {
  %n = call i64 @strlen$UNIX2003(ptr @two)
  ret i64 %n
}
define i64 @tgt.unix2003() {
  ret i64 2
}

; Null in the default address space is empty, whatever it is cast to.
; EXPECT llvm: holds
define i32 @src.size-of-cast-null() {
  %p = addrspacecast ptr null to ptr addrspace(1)
  %n = call i32 @llvm.objectsize(ptr addrspace(1) %p, i1 false, i1 false, i1 false)
  ret i32 %n
}
define i32 @tgt.size-of-cast-null() {
  ret i32 0
}

; EXPECT llvm: refuted
define i32 @src.size-of-other-null() {
  %n = call i32 @llvm.objectsize(ptr addrspace(1) null, i1 false, i1 false, i1 false)
  ret i32 %n
}
define i32 @tgt.size-of-other-null() {
  ret i32 0
}
