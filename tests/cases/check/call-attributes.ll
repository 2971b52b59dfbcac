; Attributes of calls, declarations and definitions. The verdicts are model-labelled.

@kept = external global ptr
@seven = constant i32 7
declare void @any()
declare void @takes(ptr)
declare void @borrows(ptr captures(none))
declare void @notes(ptr captures(address))
declare void @reads_later(ptr captures(address, read_provenance))
declare void @fills(ptr initializes((0, 4)) captures(none)) memory(argmem: readwrite) nounwind
declare void @takes_byte(i8)
declare ptr @gives(ptr)
declare ptr @gives_back(ptr returned)
declare ptr @sized(i64)
declare double @sets_errno(double) memory(errnomem: write) nounwind willreturn
declare i32 @peek(ptr captures(none)) memory(argmem: read) nounwind willreturn
declare i64 @strlen(ptr)
declare { ptr, i64 } @spans(ptr)
declare i64 @numbers(ptr)
declare void @asm_helper()
declare i32 @sums(ptr) memory(argmem: read) nounwind willreturn
define weak i32 @replaceable() {
  ret i32 1
}
define linkonce_odr i32 @one_definition() {
  ret i32 1
}

; A callee that keeps only the address cannot write later.
; EXPECT llvm: holds
define i32 @src.address_only() {
  %s = alloca i32
  call void @notes(ptr %s)
  store i32 1, ptr %s
  call void @any()
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.address_only() {
  %s = alloca i32
  call void @notes(ptr %s)
  store i32 1, ptr %s
  call void @any()
  %v = load i32, ptr %s
  ret i32 1
}

; Nor can one that keeps it only for reading,
; EXPECT llvm: holds
define i32 @src.read_provenance() {
  %s = alloca i32
  call void @reads_later(ptr %s)
  store i32 1, ptr %s
  call void @any()
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.read_provenance() {
  %s = alloca i32
  call void @reads_later(ptr %s)
  store i32 1, ptr %s
  call void @any()
  %v = load i32, ptr %s
  ret i32 1
}

; but that one may read later.
; EXPECT llvm: refuted
define void @src.read_later() {
  %s = alloca i32
  call void @reads_later(ptr %s)
  store i32 1, ptr %s
  call void @any()
  ret void
}
define void @tgt.read_later() {
  %s = alloca i32
  call void @reads_later(ptr %s)
  call void @any()
  ret void
}

; A call site cannot say more than the declaration does.
; EXPECT llvm: refuted
define void @src.captures_added(ptr %p) {
  call void @notes(ptr %p)
  ret void
}
define void @tgt.captures_added(ptr %p) {
  call void @notes(ptr captures(none) %p)
  ret void
}

; A comparison captures the address.
; EXPECT llvm: refuted
define i1 @src.compared(ptr %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  ret i1 %c
}
define i1 @tgt.compared(ptr captures(none) %p, ptr %q) {
  %c = icmp eq ptr %p, %q
  ret i1 %c
}

; So does a number that is made of it and returned.
; EXPECT llvm: refuted
define i64 @src.returned_as_number(ptr %p) {
  %a = ptrtoaddr ptr %p to i64
  ret i64 %a
}
define i64 @tgt.returned_as_number(ptr captures(none) %p) {
  %a = ptrtoaddr ptr %p to i64
  ret i64 %a
}

; A test for null captures only that.
; EXPECT llvm: holds
define i1 @src.null_test(ptr %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt.null_test(ptr captures(address_is_null) %p) {
  %c = icmp eq ptr %p, null
  ret i1 %c
}

; A store to bytes that the callee initializes is dead.
; EXPECT llvm: holds
define void @src.dead_before_fill(ptr noalias noundef %p) {
  store i32 1, ptr %p
  call void @fills(ptr %p)
  ret void
}
define void @tgt.dead_before_fill(ptr noalias noundef %p) {
  call void @fills(ptr %p)
  ret void
}

; One beside them is not.
; EXPECT llvm: refuted
define void @src.live_beside_fill(ptr noalias noundef %p) {
  store i64 -1, ptr %p
  call void @fills(ptr %p)
  ret void
}
define void @tgt.live_beside_fill(ptr noalias noundef %p) {
  call void @fills(ptr %p)
  ret void
}

; The attribute may be dropped from a call,
; EXPECT llvm: holds
define i32 @src.initializes_dropped(ptr noundef %p) {
  store i32 1, ptr %p
  call void @takes(ptr initializes((0, 4)) %p)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.initializes_dropped(ptr noundef %p) {
  store i32 1, ptr %p
  call void @takes(ptr %p)
  %v = load i32, ptr %p
  ret i32 %v
}

; but not added.
; EXPECT llvm: refuted
define void @src.initializes_added(ptr noundef %p) {
  store i32 1, ptr %p
  call void @takes(ptr %p)
  ret void
}
define void @tgt.initializes_added(ptr noundef %p) {
  store i32 1, ptr %p
  call void @takes(ptr initializes((0, 4)) %p)
  ret void
}

; The result is the argument that is marked returned.
; EXPECT llvm: holds
define ptr @src.returned_used(ptr noundef %p) {
  %r = call ptr @gives_back(ptr %p)
  ret ptr %r
}
define ptr @tgt.returned_used(ptr noundef %p) {
  %r = call ptr @gives_back(ptr %p)
  ret ptr %p
}

; An unknown callee may return something else.
; EXPECT llvm: refuted
define ptr @src.returned_added(ptr noundef %p) {
  %r = call ptr @gives(ptr %p)
  ret ptr %r
}
define ptr @tgt.returned_added(ptr noundef %p) {
  %r = call ptr @gives(ptr returned %p)
  ret ptr %r
}

; The caller has the pointer too, so the result is not noalias.
; EXPECT llvm: refuted
define ptr @src.noalias_result(ptr noundef %p) {
  ret ptr %p
}
define noalias ptr @tgt.noalias_result(ptr noundef %p) {
  ret ptr %p
}

; Nothing says that the result is so large.
; EXPECT llvm: refuted
define ptr @src.allocsize_added() {
  %r = call ptr @sized(i64 64)
  ret ptr %r
}
define ptr @tgt.allocsize_added() {
  %r = call ptr @sized(i64 64) allocsize(0)
  ret ptr %r
}

; The callee relies on how a narrow argument is extended,
; EXPECT llvm: refuted
define void @src.extension_changed(i8 %x) {
  call void @takes_byte(i8 signext %x)
  ret void
}
define void @tgt.extension_changed(i8 %x) {
  call void @takes_byte(i8 zeroext %x)
  ret void
}

; A callee that writes only errno leaves a slot alone,
; EXPECT llvm: holds
define i32 @src.errno_only(double %x) {
  %s = alloca i32
  store ptr %s, ptr @kept
  store i32 1, ptr %s
  call double @sets_errno(double %x)
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.errno_only(double %x) {
  %s = alloca i32
  store ptr %s, ptr @kept
  store i32 1, ptr %s
  call double @sets_errno(double %x)
  %v = load i32, ptr %s
  ret i32 1
}

; but any int of the caller's may be errno.
; EXPECT llvm: refuted
define i32 @src.errno_may_alias(ptr noundef %p, double %x) {
  store i32 1, ptr %p
  call double @sets_errno(double %x)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.errno_may_alias(ptr noundef %p, double %x) {
  store i32 1, ptr %p
  call double @sets_errno(double %x)
  %v = load i32, ptr %p
  ret i32 1
}

; A nobuiltin call is an ordinary one.
; EXPECT llvm: refuted
define void @src.nobuiltin(ptr noundef %p) {
  call i64 @strlen(ptr %p) nobuiltin
  ret void
}
define void @tgt.nobuiltin(ptr noundef %p) {
  ret void
}

; The linker may replace a weak definition,
; EXPECT llvm: refuted
define i32 @src.weak_inlined() {
  %v = call i32 @replaceable()
  ret i32 %v
}
define i32 @tgt.weak_inlined() {
  ret i32 1
}

; but one that is linkonce_odr only by an equivalent.
; EXPECT llvm: holds
define i32 @src.odr_inlined() {
  %v = call i32 @one_definition()
  ret i32 %v
}
define i32 @tgt.odr_inlined() {
  ret i32 1
}

; An unknown callee may call back.
; EXPECT llvm: refuted
define void @src.norecurse_added() {
  call void @any()
  ret void
}
define void @tgt.norecurse_added() norecurse {
  call void @any()
  ret void
}

; Which slot a callee reads is not observable.
; EXPECT llvm: holds
define i32 @src.slot_for_reader(i32 noundef %x) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %x, ptr %b
  %v = call i32 @peek(ptr %a)
  %w = call i32 @peek(ptr %b)
  %r = add i32 %v, %w
  ret i32 %r
}
define i32 @tgt.slot_for_reader(i32 noundef %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %v = call i32 @peek(ptr %a)
  %w = call i32 @peek(ptr %a)
  %r = add i32 %v, %w
  ret i32 %r
}

; What it reads there is.
; EXPECT llvm: refuted
define i32 @src.slot_contents(i32 noundef %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %v = call i32 @peek(ptr %a)
  ret i32 %v
}
define i32 @tgt.slot_contents(i32 noundef %x) {
  %a = alloca i32
  store i32 0, ptr %a
  %v = call i32 @peek(ptr %a)
  ret i32 %v
}

; The call site alone may limit the callee to errno.
; EXPECT llvm: refuted
define i32 @src.errno_at_call_site(ptr noundef %p) {
  store i32 1, ptr %p
  call void @any() memory(errnomem: write)
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @tgt.errno_at_call_site(ptr noundef %p) {
  store i32 1, ptr %p
  call void @any() memory(errnomem: write)
  %v = load i32, ptr %p
  ret i32 1
}

; And it may read errno.
; EXPECT llvm: refuted
define void @src.errno_read(ptr noundef %p) {
  store i32 1, ptr %p
  call void @any() nounwind willreturn memory(errnomem: read, inaccessiblemem: write)
  store i32 2, ptr %p
  ret void
}
define void @tgt.errno_read(ptr noundef %p) {
  call void @any() nounwind willreturn memory(errnomem: read, inaccessiblemem: write)
  store i32 2, ptr %p
  ret void
}

; A callee that unwinds need not have initialized anything.
; EXPECT llvm: refuted
define void @src.unwinds_before_fill(ptr noundef %p) {
  store i32 1, ptr %p
  call void @takes(ptr initializes((0, 4)) %p) memory(argmem: readwrite)
  ret void
}
define void @tgt.unwinds_before_fill(ptr noundef %p) {
  call void @takes(ptr initializes((0, 4)) %p) memory(argmem: readwrite)
  ret void
}

; A tail call leaves even an escaped slot alone,
; EXPECT llvm: holds
define i32 @src.tail_spares_slot() {
  %s = alloca i32
  call void @takes(ptr %s)
  store i32 1, ptr %s
  tail call void @any()
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.tail_spares_slot() {
  %s = alloca i32
  call void @takes(ptr %s)
  store i32 1, ptr %s
  tail call void @any()
  %v = load i32, ptr %s
  ret i32 1
}

; though it may read other memory.
; EXPECT llvm: refuted
define void @src.tail_reads_others(ptr noundef %p) {
  %s = alloca i32
  call void @takes(ptr %s)
  store i32 1, ptr %p
  tail call void @any()
  store i32 2, ptr %p
  ret void
}
define void @tgt.tail_reads_others(ptr noundef %p) {
  %s = alloca i32
  call void @takes(ptr %s)
  tail call void @any()
  store i32 2, ptr %p
  ret void
}

; So the marker cannot be added while one has escaped.
; EXPECT llvm: refuted
define void @src.tail_added() {
  %s = alloca i32
  store ptr %s, ptr @kept
  call void @any()
  ret void
}
define void @tgt.tail_added() {
  %s = alloca i32
  store ptr %s, ptr @kept
  tail call void @any()
  ret void
}

; Where null is valid, it may be dereferenceable.
; EXPECT llvm: refuted
define i1 @src.dereferenceable_null(ptr dereferenceable(4) %p) null_pointer_is_valid {
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @tgt.dereferenceable_null(ptr dereferenceable(4) %p) null_pointer_is_valid {
  %c = icmp eq ptr %p, null
  ret i1 false
}

; Whether another pointer is null tells more than address_is_null.
; EXPECT llvm: refuted
define i1 @src.near_null(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 -64
  %c = icmp eq ptr %q, null
  ret i1 %c
}
define i1 @tgt.near_null(ptr captures(address_is_null) %p) {
  %q = getelementptr i8, ptr %p, i64 -64
  %c = icmp eq ptr %q, null
  ret i1 %c
}

; The call site may say that a reader does not capture the address.
; EXPECT llvm: holds
define i32 @src.copy_for_reader() {
  %s = alloca i32
  store i32 7, ptr %s
  %v = call i32 @sums(ptr captures(none) %s)
  ret i32 %v
}
define i32 @tgt.copy_for_reader() {
  %v = call i32 @sums(ptr captures(none) @seven)
  ret i32 %v
}

; A callee that must make progress and writes nothing ends.
; EXPECT llvm: holds
define void @src.progress_without_writes() {
  call void @any() memory(read) nounwind mustprogress
  ret void
}
define void @tgt.progress_without_writes() {
  ret void
}

; An indirect call is as pure as its call site says,
; EXPECT llvm: holds
define void @src.indirect_dead(ptr noundef %f) {
  call void %f() memory(none) nounwind willreturn
  ret void
}
define void @tgt.indirect_dead(ptr noundef %f) {
  ret void
}

; but it still matters which function it calls.
; EXPECT llvm: refuted
define i32 @src.indirect_other(ptr noundef %f, ptr noundef %g) {
  %a = call i32 %f() memory(none) nounwind willreturn
  %b = call i32 %g() memory(none) nounwind willreturn
  ret i32 %b
}
define i32 @tgt.indirect_other(ptr noundef %f, ptr noundef %g) {
  %a = call i32 %f() memory(none) nounwind willreturn
  %b = call i32 %g() memory(none) nounwind willreturn
  ret i32 %a
}

; What the pointer is called does not.
; EXPECT llvm: holds
define i32 @src.indirect_renamed(ptr noundef %f) {
  %a = call i32 %f() memory(read) nounwind willreturn
  ret i32 %a
}
define i32 @tgt.indirect_renamed(ptr noundef %f) {
  %g = getelementptr i8, ptr %f, i64 0
  %a = call i32 %g() memory(read) nounwind willreturn
  ret i32 %a
}

; returned on a call site gives the very pointer.
; EXPECT llvm: holds
define ptr @src.returned_at_call_site(ptr %p) {
  %r = call ptr @gives(ptr returned %p)
  ret ptr %r
}
define ptr @tgt.returned_at_call_site(ptr %p) {
  %r = call ptr @gives(ptr returned %p)
  ret ptr %p
}

; And allockind may stand there too.
; EXPECT llvm: holds
define i8 @src.zeroed_at_call_site() {
  %p = call ptr @sized(i64 8) allocsize(0) allockind("alloc,zeroed")
  %v = load i8, ptr %p
  ret i8 %v
}
define i8 @tgt.zeroed_at_call_site() {
  %p = call ptr @sized(i64 8) allocsize(0) allockind("alloc,zeroed")
  %v = load i8, ptr %p
  ret i8 0
}

; Nobody writes what is noalias and readonly, whoever keeps the pointer.
; EXPECT llvm: holds
define i32 @src.shared_reference(ptr noalias readonly %p) {
  call void @takes(ptr %p)
  %a = load i32, ptr %p
  call void @any()
  %b = load i32, ptr %p
  ret i32 %b
}
define i32 @tgt.shared_reference(ptr noalias readonly %p) {
  call void @takes(ptr %p)
  %a = load i32, ptr %p
  call void @any()
  %b = load i32, ptr %p
  ret i32 %a
}

; Without readonly, a callee that kept it may.
; EXPECT llvm: refuted
define i32 @src.unique_reference(ptr noalias %p) {
  call void @takes(ptr %p)
  %a = load i32, ptr %p
  call void @any()
  %b = load i32, ptr %p
  ret i32 %b
}
define i32 @tgt.unique_reference(ptr noalias %p) {
  call void @takes(ptr %p)
  %a = load i32, ptr %p
  call void @any()
  %b = load i32, ptr %p
  ret i32 %a
}

; A callee that cannot write has nowhere to keep a pointer,
; EXPECT llvm: holds
define i32 @src.reader_keeps_nothing() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read) nounwind willreturn
  call void @any()
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.reader_keeps_nothing() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read) nounwind willreturn
  call void @any()
  %v = load i32, ptr %s
  ret i32 1
}

; even if it may unwind.
; EXPECT llvm: holds
define i32 @src.thrower_keeps_nothing() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read)
  call void @any()
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.thrower_keeps_nothing() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read)
  call void @any()
  %v = load i32, ptr %s
  ret i32 1
}

; One callee may be called in both ways.
; EXPECT llvm: holds
define i32 @src.reader_and_writer() {
  %s = alloca i32
  %t = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read) nounwind willreturn
  call void @takes(ptr %t)
  %v = load i32, ptr %s
  ret i32 %v
}
define i32 @tgt.reader_and_writer() {
  %s = alloca i32
  %t = alloca i32
  store i32 1, ptr %s
  call void @takes(ptr %s) memory(read) nounwind willreturn
  call void @takes(ptr %t)
  %v = load i32, ptr %s
  ret i32 1
}

; A field of the result may point to the slot that was passed,
; EXPECT llvm: refuted
define i8 @src.slot_in_result() {
  %s = alloca i8
  %pair = call { ptr, i64 } @spans(ptr %s)
  %r = extractvalue { ptr, i64 } %pair, 0
  store i8 1, ptr %s
  store i8 2, ptr %r
  %v = load i8, ptr %s
  ret i8 %v
}
define i8 @tgt.slot_in_result() {
  %s = alloca i8
  %pair = call { ptr, i64 } @spans(ptr %s)
  %r = extractvalue { ptr, i64 } %pair, 0
  store i8 1, ptr %s
  store i8 2, ptr %r
  %v = load i8, ptr %s
  ret i8 1
}

; and a number may be its address.
; EXPECT llvm: refuted
define i8 @src.slot_as_number() {
  %s = alloca i8
  %n = call i64 @numbers(ptr %s)
  %r = inttoptr i64 %n to ptr
  store i8 1, ptr %s
  store i8 2, ptr %r
  %v = load i8, ptr %s
  ret i8 %v
}
define i8 @tgt.slot_as_number() {
  %s = alloca i8
  %n = call i64 @numbers(ptr %s)
  %r = inttoptr i64 %n to ptr
  store i8 1, ptr %s
  store i8 2, ptr %r
  %v = load i8, ptr %s
  ret i8 1
}

; Spaces between the parts of inline assembly mean nothing.
; EXPECT llvm: holds
define void @src.assembly_respaced() {
  call void asm sideeffect "nop","~{memory}"()
  ret void
}
define void @tgt.assembly_respaced() {
  call void asm sideeffect "nop" ,"~{memory}"()
  ret void
}

; A function whose name starts with asm is an ordinary one.
; EXPECT llvm: refuted
define void @src.named_like_assembly() {
  call void @asm_helper()
  ret void
}
define void @tgt.named_like_assembly() nounwind {
  call void @asm_helper()
  ret void
}

declare void @undescribed()

; To unwind would be UB here, so nothing of the call is left to observe.
; EXPECT llvm: holds
define void @src.dropped_in_nounwind() nounwind {
  call void @undescribed() willreturn memory(none)
  ret void
}
define void @tgt.dropped_in_nounwind() nounwind {
  ret void
}

; EXPECT llvm: refuted
define void @src.dropped_though_it_may_unwind() {
  call void @undescribed() willreturn memory(none)
  ret void
}
define void @tgt.dropped_though_it_may_unwind() {
  ret void
}

; The exception is caught, so `nounwind` says nothing of the callee.
; EXPECT llvm: refuted
define i8 @src.caught_in_nounwind() nounwind personality ptr @undescribed {
  invoke void @undescribed() willreturn memory(none) to label %next unwind label %pad
next:
  ret i8 0
pad:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i8 1
}
define i8 @tgt.caught_in_nounwind() nounwind {
  ret i8 0
}

; The second call must not be taken for the first.
; EXPECT llvm: unknown
define void @src.dropped_before_its_like() {
  call void @undescribed() nounwind willreturn memory(none)
  call void @undescribed() noreturn
  ret void
}
define void @tgt.dropped_before_its_like() {
  call void @undescribed() noreturn
  unreachable
}

declare void @idle()

; An indirect call may reach @idle, so not every call to that is free to go.
; EXPECT llvm: unknown
define void @src.beside-indirect(ptr %p, ptr %f) {
  call void @idle() nounwind willreturn memory(none)
  call void %f(ptr %p)
  ret void
}
define void @tgt.beside-indirect(ptr %p, ptr %f) {
  call void %f(ptr %p)
  ret void
}

; Poison may become any pointer, even one that may not be captured.
; EXPECT llvm: unknown
define ptr @src.poison-is-captured(ptr captures(none) %p) {
  ret ptr poison
}
define ptr @tgt.poison-is-captured(ptr captures(none) %p) {
  ret ptr %p
}

declare void @may_keep(ptr)

; So may one that is passed or stored, and undef too.
; EXPECT llvm: unknown
define void @src.poison-is-passed(ptr captures(none) %p, ptr %q) {
  call void @may_keep(ptr poison)
  ret void
}
define void @tgt.poison-is-passed(ptr captures(none) %p, ptr %q) {
  call void @may_keep(ptr %p)
  ret void
}

; EXPECT llvm: unknown
define void @src.undef-is-stored(ptr noundef captures(none) %p, ptr %q) {
  store ptr undef, ptr %q
  ret void
}
define void @tgt.undef-is-stored(ptr noundef captures(none) %p, ptr %q) {
  store ptr %p, ptr %q
  ret void
}

; That excuses nothing else.
; EXPECT llvm: refuted
define void @src.undef-is-poisoned(ptr noundef captures(none) %p, ptr %q) {
  store ptr undef, ptr %q
  ret void
}
define void @tgt.undef-is-poisoned(ptr noundef captures(none) %p, ptr %q) {
  store ptr poison, ptr %q
  ret void
}
