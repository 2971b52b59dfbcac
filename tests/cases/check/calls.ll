; Functions without a body. The verdicts are model-labelled.

declare void @any()
declare void @other()
declare void @takes(ptr)
declare void @borrows(ptr captures(none))
declare void @reads() memory(read)
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @total(i32) memory(none) nounwind willreturn speculatable
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare i32 @ffs(i32)

define i32 @twice(i32 %x) {
  %v = shl i32 %x, 1
  ret i32 %v
}

; A call that may write is observable.
; EXPECT llvm: refuted
define void @src.drop() {
  call void @any()
  ret void
}
define void @tgt.drop() {
  ret void
}

; So is the order of such calls.
; EXPECT llvm: refuted
define void @src.reorder() {
  call void @any()
  call void @other()
  ret void
}
define void @tgt.reorder() {
  call void @other()
  call void @any()
  ret void
}

; One that returns and writes nothing is not.
; EXPECT llvm: holds
define i32 @src.drop-pure(i32 %x) {
  %v = call i32 @pure(i32 %x)
  ret i32 0
}
define i32 @tgt.drop-pure(i32 %x) {
  ret i32 0
}

; But it may have UB.
; EXPECT llvm: refuted
define i32 @src.add-pure(i32 %x) {
  ret i32 0
}
define i32 @tgt.add-pure(i32 %x) {
  %v = call i32 @pure(i32 %x)
  ret i32 0
}

; Unless it is speculatable.
; EXPECT llvm: holds
define i32 @src.add-speculatable(i32 %x) {
  ret i32 0
}
define i32 @tgt.add-speculatable(i32 %x) {
  %v = call i32 @total(i32 %x)
  ret i32 0
}

; The same arguments give the same result.
; EXPECT llvm: holds
define i32 @src.merge(i32 noundef %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %v = xor i32 %a, %b
  ret i32 %v
}
define i32 @tgt.merge(i32 noundef %x) {
  ret i32 0
}

; The memory that it reads is an argument too.
; EXPECT llvm: refuted
define i32 @src.merge-over-store(ptr %p) {
  %a = call i32 @peek(ptr %p)
  store i8 1, ptr %p
  %b = call i32 @peek(ptr %p)
  %v = xor i32 %a, %b
  ret i32 %v
}
define i32 @tgt.merge-over-store(ptr %p) {
  %a = call i32 @peek(ptr %p)
  store i8 1, ptr %p
  ret i32 0
}

; A callee may write the caller's memory.
; EXPECT llvm: refuted
define i32 @src.clobber(ptr %p) {
  %a = load i32, ptr %p
  call void @any()
  %b = load i32, ptr %p
  %v = sub i32 %a, %b
  ret i32 %v
}
define i32 @tgt.clobber(ptr %p) {
  call void @any()
  ret i32 0
}

; One that writes nothing cannot let another thread do so either.
; EXPECT llvm: holds
define i32 @src.no-clobber(ptr %p) {
  %a = load i32, ptr %p
  call void @reads()
  %b = load i32, ptr %p
  %v = sub i32 %a, %b
  ret i32 %v
}
define i32 @tgt.no-clobber(ptr %p) {
  call void @reads()
  ret i32 0
}

; A callee may read what is later overwritten.
; EXPECT llvm: refuted
define void @src.dead-store(ptr %p) {
  store i32 1, ptr %p
  call void @reads()
  store i32 2, ptr %p
  ret void
}
define void @tgt.dead-store(ptr %p) {
  call void @reads()
  store i32 2, ptr %p
  ret void
}

; It cannot reach a slot that never escaped.
; EXPECT llvm: holds
define i32 @src.private-slot() {
  %p = alloca i32
  store i32 1, ptr %p
  call void @any()
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.private-slot() {
  call void @any()
  ret i32 1
}

; It can reach one that an earlier call kept.
; EXPECT llvm: refuted
define i32 @src.escaped-slot() {
  %p = alloca i32
  call void @takes(ptr %p)
  store i32 1, ptr %p
  call void @any()
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.escaped-slot() {
  %p = alloca i32
  call void @takes(ptr %p)
  store i32 1, ptr %p
  call void @any()
  ret i32 1
}

; captures(none) says that it was not kept.
; EXPECT llvm: holds
define i32 @src.borrowed-slot() {
  %p = alloca i32
  call void @borrows(ptr %p)
  store i32 1, ptr %p
  call void @any()
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.borrowed-slot() {
  %p = alloca i32
  call void @borrows(ptr %p)
  call void @any()
  ret i32 1
}

; A callee sees what its argument points to.
; EXPECT llvm: refuted
define void @src.slot-contents() {
  %p = alloca i32
  store i32 1, ptr %p
  call void @takes(ptr %p)
  ret void
}
define void @tgt.slot-contents() {
  %p = alloca i32
  store i32 2, ptr %p
  call void @takes(ptr %p)
  ret void
}

; UB may not move above a call that may not return.
; EXPECT llvm: refuted
define i32 @src.ub-before-exit(i32 noundef %x) {
  call void @any()
  %v = udiv i32 1, %x
  ret i32 %v
}
define i32 @tgt.ub-before-exit(i32 noundef %x) {
  %v = udiv i32 1, %x
  call void @any()
  ret i32 %v
}

; A function with a body just runs.
; EXPECT llvm: holds
define i32 @src.inline(i32 %x) {
  %v = call i32 @twice(i32 %x)
  ret i32 %v
}
define i32 @tgt.inline(i32 %x) {
  %v = mul i32 %x, 2
  ret i32 %v
}

; LLVM folds ffs.
; EXPECT llvm: holds
define i32 @src.library() {
  %v = call i32 @ffs(i32 8)
  ret i32 %v
}
define i32 @tgt.library() {
  ret i32 4
}
