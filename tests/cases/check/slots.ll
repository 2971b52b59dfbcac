; Stack slots that callees are given, and addresses. The verdicts are model-labelled.

declare void @any()
declare void @takes(ptr)
declare void @takes_two(ptr, ptr)
declare void @borrows(ptr captures(none))
declare void @makes(ptr dead_on_unwind writable sret([16 x i8]) align 8)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

; A result may be made where it is wanted.
; EXPECT llvm: holds
define void @src.result_forwarded(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out) {
  %s = alloca [16 x i8], align 8
  call void @makes(ptr sret([16 x i8]) align 8 %s)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 16, i1 false)
  ret void
}
define void @tgt.result_forwarded(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out) {
  call void @makes(ptr nonnull sret([16 x i8]) align 8 %out)
  ret void
}

; Not if the callee can get at that place in another way.
; EXPECT llvm: refuted
define void @src.result_forwarded_to_shared(ptr noundef dereferenceable(16) align 8 %out) {
  %s = alloca [16 x i8], align 8
  call void @makes(ptr sret([16 x i8]) align 8 %s)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %s, i64 16, i1 false)
  ret void
}
define void @tgt.result_forwarded_to_shared(ptr noundef dereferenceable(16) align 8 %out) {
  call void @makes(ptr sret([16 x i8]) align 8 %out)
  ret void
}

; Slots whose lifetimes do not overlap may be one.
; EXPECT llvm: holds
define void @src.merged() {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @takes(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  store i32 0, ptr %b
  call void @takes(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}
define void @tgt.merged() {
  %a = alloca i32
  call void @takes(ptr %a)
  store i32 0, ptr %a
  call void @takes(ptr %a)
  ret void
}

; Two that a callee has at once may not.
; EXPECT llvm: refuted
define void @src.merged_while_live() {
  %a = alloca i32
  %b = alloca i32
  call void @takes_two(ptr %a, ptr %b)
  ret void
}
define void @tgt.merged_while_live() {
  %a = alloca i32
  %b = alloca i32
  call void @takes_two(ptr %a, ptr %a)
  ret void
}

; A slot may become part of a larger one.
; EXPECT llvm: holds
define i32 @src.made_a_field() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @takes(ptr %a)
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt.made_a_field() {
  %all = alloca [4 x i32]
  %a = getelementptr i8, ptr %all, i64 8
  store i32 1, ptr %a
  call void @takes(ptr %a)
  %v = load i32, ptr %a
  ret i32 %v
}

; The callee may use all of it.
; EXPECT llvm: refuted
define void @src.shrunk() {
  %a = alloca i64
  call void @borrows(ptr %a)
  ret void
}
define void @tgt.shrunk() {
  %a = alloca i32, align 8
  call void @borrows(ptr %a)
  ret void
}

; And it may rely on the alignment.
; EXPECT llvm: refuted
define void @src.less_aligned() {
  %a = alloca i64, align 16
  call void @borrows(ptr %a)
  ret void
}
define void @tgt.less_aligned() {
  %a = alloca i64, align 8
  call void @borrows(ptr %a)
  ret void
}

; What the callee writes is followed.
; EXPECT llvm: refuted
define i32 @src.written_by_callee() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @borrows(ptr %a)
  %v = load i32, ptr %a
  ret i32 %v
}
define i32 @tgt.written_by_callee() {
  %a = alloca i32
  store i32 1, ptr %a
  call void @borrows(ptr %a)
  %v = load i32, ptr %a
  ret i32 1
}

; Objects of no bytes need not have addresses of their own.
; EXPECT llvm: refuted
define i1 @src.empty_slots() {
  ret i1 false
}
define i1 @tgt.empty_slots() {
  %a = alloca [0 x i8]
  %b = alloca [0 x i8]
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

; Nor need slots whose lifetimes do not overlap.
; EXPECT llvm: refuted
define i1 @src.one_after_another() {
  ret i1 false
}
define i1 @tgt.one_after_another() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

; A pointer that was accessed is not null,
; EXPECT llvm: holds
define i1 @src.loaded_so_nonnull(ptr noundef %p) {
  load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt.loaded_so_nonnull(ptr noundef %p) {
  load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 false
}

; unless it is in another address space,
; EXPECT llvm: refuted
define i1 @src.null_in_other_space(ptr addrspace(1) noundef %p) {
  load i8, ptr addrspace(1) %p
  %c = icmp eq ptr addrspace(1) %p, null
  ret i1 %c
}
define i1 @tgt.null_in_other_space(ptr addrspace(1) noundef %p) {
  load i8, ptr addrspace(1) %p
  %c = icmp eq ptr addrspace(1) %p, null
  ret i1 false
}

; or null is valid in this function.
; EXPECT llvm: refuted
define i1 @src.null_is_valid(ptr noundef %p) null_pointer_is_valid {
  load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt.null_is_valid(ptr noundef %p) null_pointer_is_valid {
  load i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 false
}

declare void @update(ptr captures(none)) nounwind willreturn memory(argmem: readwrite)
declare i8 @inspect(ptr captures(none)) nounwind memory(argmem: read)

; EXPECT llvm: holds
define void @src.call-on-slot-dropped(ptr %p) {
  %slot = alloca i8
  call void @update(ptr %slot)
  call void @update(ptr %p)
  ret void
}
define void @tgt.call-on-slot-dropped(ptr %p) {
  call void @update(ptr %p)
  ret void
}

; EXPECT llvm: refuted
define i8 @src.call-on-read-slot-dropped() {
  %slot = alloca i8
  store i8 1, ptr %slot
  call void @update(ptr %slot)
  %v = load i8, ptr %slot
  ret i8 %v
}
define i8 @tgt.call-on-read-slot-dropped() {
  ret i8 1
}

; EXPECT llvm: holds XFAIL
define i8 @src.reader-given-original(ptr %p) {
  %copy = alloca [2 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 2, i1 false)
  %v = call i8 @inspect(ptr %copy)
  ret i8 %v
}
define i8 @tgt.reader-given-original(ptr %p) {
  %v = call i8 @inspect(ptr %p)
  ret i8 %v
}

; EXPECT llvm: refuted
define void @src.reader-given-another(ptr dereferenceable(2) %p, ptr dereferenceable(2) %q) {
  %copy = alloca [2 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %p, i64 2, i1 false)
  call i8 @inspect(ptr %copy)
  ret void
}
define void @tgt.reader-given-another(ptr dereferenceable(2) %p, ptr dereferenceable(2) %q) {
  call i8 @inspect(ptr %q)
  ret void
}

; EXPECT llvm: holds
define void @src.poison-lends-nothing(i64 %i) {
  %slot = alloca i8, align 1
  %zero = lshr exact i64 %i, 63
  %far = shl nuw i64 %zero, 3
  %p = getelementptr inbounds i8, ptr %slot, i64 %far
  call void @takes(ptr %p)
  ret void
}
define void @tgt.poison-lends-nothing(i64 %i) {
  %slot = alloca i8, align 1
  call void @takes(ptr %slot)
  ret void
}

; EXPECT llvm: refuted
define void @src.poison-for-slot(i64 %i) {
  %slot = alloca i8, align 1
  call void @takes(ptr %slot)
  ret void
}
define void @tgt.poison-for-slot(i64 %i) {
  %slot = alloca i8, align 1
  %p = getelementptr inbounds i8, ptr %slot, i64 poison
  call void @takes(ptr %p)
  ret void
}

declare void @is.given(ptr)

; The source may give the callee null, and then lends it nothing.
; EXPECT llvm: unknown
define void @src.slot-or-null() {
  %slot = alloca i32
  %p = select i1 undef, ptr null, ptr %slot
  call void @is.given(ptr %p)
  ret void
}
define void @tgt.slot-or-null() {
  call void @is.given(ptr null)
  ret void
}

declare void @takes_bit(i1)

; The sign of an address does not lead a callee to the slot.
; EXPECT llvm: holds
define void @src.sign-of-address() {
  %slot = alloca i8
  %address = ptrtoint ptr %slot to i64
  %is_low = icmp sge i64 %address, 0
  call void @takes_bit(i1 %is_low)
  ret void
}
define void @tgt.sign-of-address() {
  %slot = alloca i8
  %is_low = icmp sgt ptr %slot, inttoptr (i64 -1 to ptr)
  call void @takes_bit(i1 %is_low)
  ret void
}
