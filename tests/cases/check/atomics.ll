; Atomics, fences, and what other threads can tell. The verdicts are model-labelled.

@data = global i8 0
@more = global i8 0
@lock = global i8 0

declare void @any()
declare void @publish(ptr)

; An ordering may be strengthened.
; EXPECT llvm: holds
define i8 @src.stronger-load() {
  %f = load atomic i8, ptr @lock monotonic, align 1
  %v = load i8, ptr @data
  %r = add i8 %f, %v
  ret i8 %r
}
define i8 @tgt.stronger-load() {
  %f = load atomic i8, ptr @lock seq_cst, align 1
  %v = load i8, ptr @data
  %r = add i8 %f, %v
  ret i8 %r
}

; So may a plain store.
; EXPECT llvm: holds
define void @src.plain-made-atomic() {
  store i8 1, ptr @data
  ret void
}
define void @tgt.plain-made-atomic() {
  store atomic i8 1, ptr @data seq_cst, align 1
  ret void
}

; A fence may be added.
; EXPECT llvm: holds
define i8 @src.fence-added() {
  %a = load i8, ptr @data
  ret i8 %a
}
define i8 @tgt.fence-added() {
  fence seq_cst
  %a = load i8, ptr @data
  ret i8 %a
}

; Two fences in a row do no more than one.
; EXPECT llvm: holds
define i8 @src.fences-merged() {
  fence acquire
  fence seq_cst
  fence release
  %a = load i8, ptr @data
  ret i8 %a
}
define i8 @tgt.fences-merged() {
  fence seq_cst
  %a = load i8, ptr @data
  ret i8 %a
}

; Only a seq_cst fence orders a store before a load.
; EXPECT llvm: refuted
define void @src.seq-cst-fence-weakened() {
  fence seq_cst
  ret void
}
define void @tgt.seq-cst-fence-weakened() {
  fence acq_rel
  ret void
}

; A signal handler is another thread.
; EXPECT llvm: refuted
define void @src.signal-fence-dropped() {
  fence syncscope("singlethread") seq_cst
  ret void
}
define void @tgt.signal-fence-dropped() {
  ret void
}

; A fence after a monotonic load acquires as much.
; EXPECT llvm: holds
define i8 @src.acquire-to-fence() {
  %f = load atomic i8, ptr @lock acquire, align 1
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.acquire-to-fence() {
  %f = load atomic i8, ptr @lock monotonic, align 1
  fence acquire
  %v = load i8, ptr @data
  ret i8 %v
}

; An acquire load does not acquire through earlier loads.
; EXPECT llvm: refuted
define i8 @src.fence-to-acquire() {
  %f = load atomic i8, ptr @lock monotonic, align 1
  fence acquire
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.fence-to-acquire() {
  %f = load atomic i8, ptr @lock acquire, align 1
  %v = load i8, ptr @data
  ret i8 %v
}

; A fence before a monotonic store releases as much.
; EXPECT llvm: holds
define void @src.release-to-fence() {
  store i8 1, ptr @data
  store atomic i8 1, ptr @lock release, align 1
  ret void
}
define void @tgt.release-to-fence() {
  store i8 1, ptr @data
  fence release
  store atomic i8 1, ptr @lock monotonic, align 1
  ret void
}

; After the store it does not.
; EXPECT llvm: refuted
define void @src.fence-below-store() {
  fence release
  store atomic i8 1, ptr @lock monotonic, align 1
  ret void
}
define void @tgt.fence-below-store() {
  store atomic i8 1, ptr @lock monotonic, align 1
  fence release
  ret void
}

; A scope may not be narrowed.
; EXPECT llvm: refuted
define void @src.scope-narrowed() {
  store atomic i8 1, ptr @lock syncscope("agent") monotonic, align 1
  ret void
}
define void @tgt.scope-narrowed() {
  store atomic i8 1, ptr @lock syncscope("workgroup") monotonic, align 1
  ret void
}

; It may be widened.
; EXPECT llvm: holds
define void @src.scope-widened() {
  store atomic i8 1, ptr @lock syncscope("workgroup") release, align 1
  ret void
}
define void @tgt.scope-widened() {
  store atomic i8 1, ptr @lock syncscope("agent") release, align 1
  ret void
}

; Monotonic stores to two locations have no order.
; EXPECT llvm: holds
define void @src.monotonic-swapped() {
  store atomic i8 1, ptr @data monotonic, align 1
  store atomic i8 1, ptr @more monotonic, align 1
  ret void
}
define void @tgt.monotonic-swapped() {
  store atomic i8 1, ptr @more monotonic, align 1
  store atomic i8 1, ptr @data monotonic, align 1
  ret void
}

; A seq_cst load may not pass a seq_cst store.
; EXPECT llvm: refuted
define i8 @src.seq-cst-swapped() {
  store atomic i8 1, ptr @data seq_cst, align 1
  %v = load atomic i8, ptr @more seq_cst, align 1
  ret i8 %v
}
define i8 @tgt.seq-cst-swapped() {
  %v = load atomic i8, ptr @more seq_cst, align 1
  store atomic i8 1, ptr @data seq_cst, align 1
  ret i8 %v
}

; No store may sink below a release.
; EXPECT llvm: refuted
define void @src.monotonic-below-release() {
  store atomic i8 1, ptr @data monotonic, align 1
  store atomic i8 1, ptr @lock release, align 1
  ret void
}
define void @tgt.monotonic-below-release() {
  store atomic i8 1, ptr @lock release, align 1
  store atomic i8 1, ptr @data monotonic, align 1
  ret void
}

; No load may rise above an acquire.
; EXPECT llvm: refuted
define i8 @src.monotonic-above-acquire() {
  %f = load atomic i8, ptr @lock acquire, align 1
  %v = load atomic i8, ptr @data monotonic, align 1
  ret i8 %v
}
define i8 @tgt.monotonic-above-acquire() {
  %v = load atomic i8, ptr @data monotonic, align 1
  %f = load atomic i8, ptr @lock acquire, align 1
  ret i8 %v
}

; Two loads of one location see writes in order.
; EXPECT llvm: refuted
define i8 @src.loads-swapped(ptr %p) {
  %a = load atomic i8, ptr %p monotonic, align 1
  %b = load atomic i8, ptr %p monotonic, align 1
  ret i8 %b
}
define i8 @tgt.loads-swapped(ptr %p) {
  %b = load atomic i8, ptr %p monotonic, align 1
  %a = load atomic i8, ptr %p monotonic, align 1
  ret i8 %b
}

; A second load may see another value.
; EXPECT llvm: refuted
define i8 @src.load-repeated(ptr %p) {
  %a = load atomic i8, ptr %p monotonic, align 1
  ret i8 0
}
define i8 @tgt.load-repeated(ptr %p) {
  %a = load atomic i8, ptr %p monotonic, align 1
  %b = load atomic i8, ptr %p monotonic, align 1
  %r = sub i8 %a, %b
  ret i8 %r
}

; Both may read the same store.
; EXPECT llvm: holds XFAIL
define i8 @src.loads-merged(ptr %p) {
  %a = load atomic i8, ptr %p monotonic, align 1
  %b = load atomic i8, ptr %p monotonic, align 1
  %r = sub i8 %a, %b
  ret i8 %r
}
define i8 @tgt.loads-merged(ptr %p) {
  %a = load atomic i8, ptr %p monotonic, align 1
  ret i8 0
}

; Other threads see each atomic store.
; EXPECT llvm: refuted
define void @src.other-value(ptr %p) {
  store atomic i8 1, ptr %p monotonic, align 1
  ret void
}
define void @tgt.other-value(ptr %p) {
  store atomic i8 7, ptr %p monotonic, align 1
  store atomic i8 1, ptr %p monotonic, align 1
  ret void
}

; A plain load after an atomic one sees the same, or races.
; EXPECT llvm: holds
define i8 @src.forwarded-to-plain(ptr %p) {
  %a = load atomic i8, ptr %p seq_cst, align 1
  %b = load i8, ptr %p
  ret i8 %b
}
define i8 @tgt.forwarded-to-plain(ptr %p) {
  %a = load atomic i8, ptr %p seq_cst, align 1
  ret i8 %a
}

; Unordered accesses may be forwarded.
; EXPECT llvm: holds
define i8 @src.unordered-forwarded(ptr %p) {
  store atomic i8 1, ptr %p unordered, align 1
  %a = load atomic i8, ptr %p unordered, align 1
  ret i8 %a
}
define i8 @tgt.unordered-forwarded(ptr %p) {
  store atomic i8 1, ptr %p unordered, align 1
  ret i8 1
}

; A plain load would race.
; EXPECT llvm: refuted
define i8 @src.unordered-load-made-plain(ptr %p) {
  %a = load atomic i8, ptr %p unordered, align 1
  ret i8 %a
}
define i8 @tgt.unordered-load-made-plain(ptr %p) {
  %a = load i8, ptr %p
  ret i8 %a
}

; So would a plain store.
; EXPECT llvm: refuted
define void @src.unordered-store-made-plain(ptr %p) {
  store atomic i8 1, ptr %p unordered, align 1
  ret void
}
define void @tgt.unordered-store-made-plain(ptr %p) {
  store i8 1, ptr %p
  ret void
}

; No other thread knows this slot.
; EXPECT llvm: holds
define i8 @src.private-slot() {
  %s = alloca i8
  store atomic i8 1, ptr %s seq_cst, align 1
  %a = load atomic i8, ptr %s seq_cst, align 1
  ret i8 %a
}
define i8 @tgt.private-slot() {
  ret i8 1
}

; Another may know this one.
; EXPECT llvm: refuted
define void @src.escaped-slot() {
  %s = alloca i8
  call void @publish(ptr %s)
  store atomic i8 1, ptr %s monotonic, align 1
  call void @any()
  ret void
}
define void @tgt.escaped-slot() {
  %s = alloca i8
  call void @publish(ptr %s)
  store i8 1, ptr %s
  call void @any()
  ret void
}

; A cmpxchg need not fail spuriously.
; EXPECT llvm: holds
define i1 @src.weak-made-strong(ptr %p) {
  %r = cmpxchg weak ptr %p, i8 0, i8 1 acq_rel acquire
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}
define i1 @tgt.weak-made-strong(ptr %p) {
  %r = cmpxchg ptr %p, i8 0, i8 1 acq_rel acquire
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}

; It may not begin to.
; EXPECT llvm: refuted
define i1 @src.strong-made-weak(ptr %p) {
  %r = cmpxchg ptr %p, i8 0, i8 1 acq_rel acquire
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}
define i1 @tgt.strong-made-weak(ptr %p) {
  %r = cmpxchg weak ptr %p, i8 0, i8 1 acq_rel acquire
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}

; A failed cmpxchg is a load with its own ordering.
; EXPECT llvm: refuted
define i1 @src.failure-weakened(ptr %p) {
  %r = cmpxchg ptr %p, i8 0, i8 1 acquire acquire
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}
define i1 @tgt.failure-weakened(ptr %p) {
  %r = cmpxchg ptr %p, i8 0, i8 1 acquire monotonic
  %ok = extractvalue { i8, i1 } %r, 1
  ret i1 %ok
}

; A write between would race with the store.
; EXPECT llvm: holds
define i8 @src.forwarded-over-acquire() {
  store i8 1, ptr @data
  %f = load atomic i8, ptr @lock acquire, align 1
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.forwarded-over-acquire() {
  store i8 1, ptr @data
  %f = load atomic i8, ptr @lock acquire, align 1
  ret i8 1
}

; Or with the load.
; EXPECT llvm: holds
define i8 @src.forwarded-over-release() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.forwarded-over-release() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  ret i8 1
}

; After a release and an acquire it would not.
; EXPECT llvm: refuted
define i8 @src.forwarded-over-both() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  %f = load atomic i8, ptr @lock acquire, align 1
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.forwarded-over-both() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  %f = load atomic i8, ptr @lock acquire, align 1
  ret i8 1
}

; A store may sink into a critical section.
; EXPECT llvm: holds
define void @src.store-below-acquire() {
  store i8 1, ptr @data
  %f = load atomic i8, ptr @lock acquire, align 1
  ret void
}
define void @tgt.store-below-acquire() {
  %f = load atomic i8, ptr @lock acquire, align 1
  store i8 1, ptr @data
  ret void
}

; It may not rise out of one.
; EXPECT llvm: refuted
define void @src.store-above-acquire() {
  %f = load atomic i8, ptr @lock acquire, align 1
  store i8 1, ptr @data
  ret void
}
define void @tgt.store-above-acquire() {
  store i8 1, ptr @data
  %f = load atomic i8, ptr @lock acquire, align 1
  ret void
}

; It may rise into one.
; EXPECT llvm: holds
define void @src.store-above-release() {
  store atomic i8 0, ptr @lock release, align 1
  store i8 1, ptr @data
  ret void
}
define void @tgt.store-above-release() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  ret void
}

; It may not sink out of one.
; EXPECT llvm: refuted
define void @src.store-below-release() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  ret void
}
define void @tgt.store-below-release() {
  store atomic i8 0, ptr @lock release, align 1
  store i8 1, ptr @data
  ret void
}

; Nor may a load.
; EXPECT llvm: refuted
define i8 @src.load-below-release() {
  %v = load i8, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  ret i8 %v
}
define i8 @tgt.load-below-release() {
  store atomic i8 0, ptr @lock release, align 1
  %v = load i8, ptr @data
  ret i8 %v
}

; A load may rise into one.
; EXPECT llvm: holds
define i8 @src.load-above-release() {
  store atomic i8 0, ptr @lock release, align 1
  %v = load i8, ptr @data
  ret i8 %v
}
define i8 @tgt.load-above-release() {
  %v = load i8, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  ret i8 %v
}

; No thread can read the first value without a race.
; EXPECT llvm: holds
define void @src.dead-over-release() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  store i8 2, ptr @data
  ret void
}
define void @tgt.dead-over-release() {
  store atomic i8 0, ptr @lock release, align 1
  store i8 2, ptr @data
  ret void
}

; With an acquire between, one can.
; EXPECT llvm: refuted
define void @src.dead-over-both() {
  store i8 1, ptr @data
  store atomic i8 0, ptr @lock release, align 1
  %f = load atomic i8, ptr @lock acquire, align 1
  store i8 2, ptr @data
  ret void
}
define void @tgt.dead-over-both() {
  store atomic i8 0, ptr @lock release, align 1
  %f = load atomic i8, ptr @lock acquire, align 1
  store i8 2, ptr @data
  ret void
}

; Another thread may use bytes that the source leaves alone.
; EXPECT llvm: refuted
define void @src.store-introduced(i1 noundef %c) {
entry:
  br i1 %c, label %then, label %end
then:
  store i8 1, ptr @data
  br label %end
end:
  ret void
}
define void @tgt.store-introduced(i1 noundef %c) {
  %old = load b8, ptr @data
  %one = bitcast i8 1 to b8
  %v = select i1 %c, b8 %one, b8 %old
  store b8 %v, ptr @data
  ret void
}

; It may not use those that the source writes.
; EXPECT llvm: holds
define void @src.store-repeated(ptr %p, i1 noundef %c) {
entry:
  store i8 0, ptr %p
  br i1 %c, label %then, label %end
then:
  store i8 1, ptr %p
  br label %end
end:
  ret void
}
define void @tgt.store-repeated(ptr %p, i1 noundef %c) {
  store i8 0, ptr %p
  %v = zext i1 %c to i8
  store i8 %v, ptr %p
  ret void
}

; A callee may hand them to it.
; EXPECT llvm: refuted
define void @src.store-repeated-after-call(ptr %p) {
  store i8 1, ptr %p
  call void @any()
  ret void
}
define void @tgt.store-repeated-after-call(ptr %p) {
  store i8 1, ptr %p
  call void @any()
  %v = load b8, ptr %p
  store b8 %v, ptr %p
  ret void
}

; noalias and writable keep it away.
; EXPECT llvm: holds
define void @src.store-to-unshared(ptr noalias writable dereferenceable(1) %p) {
  fence seq_cst
  ret void
}
define void @tgt.store-to-unshared(ptr noalias writable dereferenceable(1) %p) {
  fence seq_cst
  %v = load b8, ptr %p
  store b8 %v, ptr %p
  ret void
}

; A fence counts as a write.
; EXPECT llvm: refuted
define void @src.fence-memread() {
  fence release
  ret void
}
define void @tgt.fence-memread() memory(read) {
  fence release
  ret void
}

; A monotonic load may be speculated.
; EXPECT llvm: holds
define void @src.spec-load(i1 noundef %c) {
entry:
  br i1 %c, label %then, label %end
then:
  %v = load atomic i8, ptr @data monotonic, align 1
  store i8 %v, ptr @more
  br label %end
end:
  ret void
}
define void @tgt.spec-load(i1 noundef %c) {
  %v = load atomic i8, ptr @data monotonic, align 1
  br i1 %c, label %then, label %end
then:
  store i8 %v, ptr @more
  br label %end
end:
  ret void
}

; An unordered store is one step.
; EXPECT llvm: refuted
define void @src.unordered-split(ptr %p) {
  store atomic i16 0, ptr %p unordered, align 2
  ret void
}
define void @tgt.unordered-split(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 1
  store atomic i8 0, ptr %p unordered, align 1
  store atomic i8 0, ptr %q unordered, align 1
  ret void
}

; Other threads may see its value.
; EXPECT llvm: refuted
define void @src.unordered-other(ptr %p) {
  store atomic i8 1, ptr %p unordered, align 1
  ret void
}
define void @tgt.unordered-other(ptr %p) {
  store atomic i8 7, ptr %p unordered, align 1
  store atomic i8 1, ptr %p unordered, align 1
  ret void
}

; A load of an escaped slot may not sink below a release.
; EXPECT llvm: refuted
define i8 @src.local-load-below() {
  %s = alloca i8
  store i8 0, ptr %s
  call void @publish(ptr %s)
  %v = load i8, ptr %s
  store atomic i8 0, ptr @lock release, align 1
  call void @any()
  ret i8 %v
}
define i8 @tgt.local-load-below() {
  %s = alloca i8
  store i8 0, ptr %s
  call void @publish(ptr %s)
  store atomic i8 0, ptr @lock release, align 1
  %v = load i8, ptr %s
  call void @any()
  ret i8 %v
}

; Nor may a store to one be introduced.
; EXPECT llvm: refuted
define void @src.local-introduced() {
  %s = alloca i8
  store i8 0, ptr %s
  call void @publish(ptr %s)
  call void @any()
  ret void
}
define void @tgt.local-introduced() {
  %s = alloca i8
  store i8 0, ptr %s
  call void @publish(ptr %s)
  %v = load b8, ptr %s
  store b8 %v, ptr %s
  call void @any()
  ret void
}

; A monotonic load may sink below an acquire.
; EXPECT llvm: holds
define i8 @src.mono-load-sunk-acq() {
  %a = load atomic i8, ptr @data monotonic, align 1
  %b = load atomic i8, ptr @lock acquire, align 1
  ret i8 %a
}
define i8 @tgt.mono-load-sunk-acq() {
  %b = load atomic i8, ptr @lock acquire, align 1
  %a = load atomic i8, ptr @data monotonic, align 1
  ret i8 %a
}

; An access that no other thread can see does not synchronise.
; EXPECT llvm: holds
define i8 @src.private-nosync() {
  %s = alloca i8
  %v = atomicrmw xchg ptr %s, i8 1 seq_cst
  ret i8 0
}
define i8 @tgt.private-nosync() nosync memory(none) {
  %s = alloca i8
  %v = atomicrmw xchg ptr %s, i8 1 seq_cst
  ret i8 0
}

; To read the first byte in between would be a race, so nobody sees its first value.
; EXPECT llvm: holds
define void @src.byte-merged(ptr %p) {
  store atomic i16 0, ptr %p unordered, align 2
  store i8 1, ptr %p, align 1
  ret void
}
define void @tgt.byte-merged(ptr %p) {
  store atomic i16 1, ptr %p unordered, align 2
  ret void
}

; EXPECT llvm: refuted
define void @src.other-byte-seen(ptr %p) {
  store atomic i16 0, ptr %p unordered, align 2
  store i8 1, ptr %p, align 1
  ret void
}
define void @tgt.other-byte-seen(ptr %p) {
  store atomic i16 256, ptr %p unordered, align 2
  store atomic i16 1, ptr %p unordered, align 2
  ret void
}
