; Attributes, and calls of every kind.

@counter = global i8 0
@table = constant [2 x ptr] [ptr @one, ptr @counter]
@other_name = alias i8, ptr @counter

declare i8 @opaque(i8) memory(none) willreturn nounwind
declare i8 @reader(i8) memory(read) willreturn nounwind
declare void @anything()

; CALL @restrict 'a=[00 00]' &a+1
; GIVES all: i8 0
; CALL @restrict 'a=[00 00]' &a
; GIVES all: ub
define i8 @restrict(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @writes_readonly '[00]'
; GIVES all: ub
define void @writes_readonly(ptr readonly %p) {
  store i8 1, ptr %p
  ret void
}

; CALL @only_arguments '[00]' false
; GIVES all: void
; CALL @only_arguments &@counter false
; GIVES all: void
; CALL @only_arguments &@counter true
; GIVES all: ub
define void @only_arguments(ptr %p, i1 %direct) memory(argmem: write) {
  %q = select i1 %direct, ptr @counter, ptr %p
  store i8 1, ptr %q
  ret void
}

; CALL @enough '[00*4]'
; GIVES all: void
; CALL @enough '[00*4]+1'
; GIVES all: ub
; CALL @enough null
; GIVES all: void
; CALL @enough poison
; GIVES all: ub
define void @enough(ptr dereferenceable_or_null(4) %p) {
  ret void
}

; CALL @in_range 3
; GIVES all: i8 3
; CALL @in_range 4
; GIVES all: poison
; CALL @in_range 0b000000uu
; GIVES all: undef
define i8 @in_range(i8 range(i8 0, 4) %x) {
  ret i8 %x
}

define void @spoil(ptr byval(i8) %copy) {
  store i8 0, ptr %copy
  ret void
}

; CALL @by_value '[07]'
; GIVES all: i8 7
define i8 @by_value(ptr %p) {
  call void @spoil(ptr byval(i8) %p)
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @one(i32 %ignored) {
  ret i8 1
}

; CALL @indirect 0
; GIVES all: i8 1
; CALL @indirect 1
; GIVES all: ub
; CALL @indirect 0b0000000?
; GIVES all: ub
define i8 @indirect(i8 %index) personality ptr null {
  %slot = getelementptr ptr, ptr @table, i8 %index
  %callee = load ptr, ptr %slot
  %v = invoke i8 %callee(i32 0) to label %done unwind label %pad
done:
  ret i8 %v
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; A mismatch in what the callee never looks at is allowed, and any other is not.
; CALL @unused_mismatch
; GIVES all: i8 1
define i8 @unused_mismatch() {
  %v = call i8 @one(i64 0, ptr null)
  ret i8 %v
}

; CALL @used_mismatch
; GIVES all: ub
define i8 @used_mismatch() {
  %v = call i8 @in_range(i64 0)
  ret i8 %v
}

; CALL @other_convention
; GIVES all: ub
define i8 @other_convention() {
  %v = call fastcc i8 @one(i32 0)
  ret i8 %v
}

; CALL @through_alias
; GIVES all: i8 4
define i8 @through_alias() {
  store i8 4, ptr @other_name
  %v = load i8, ptr @counter
  ret i8 %v
}

; CALL @same_answer 3
; GIVES all: i1 true
; CALL @same_answer 4
; GIVES all: arbitrary
; CALL @same_answer undef
; GIVES all: unsupported
define i1 @same_answer(i8 %x) {
  %a = call i8 @opaque(i8 3)
  %b = call i8 @opaque(i8 %x)
  %same = icmp eq i8 %a, %b
  ret i1 %same
}

; CALL @may_read
; GIVES all: unsupported
define i8 @may_read() {
  %v = call i8 @reader(i8 0)
  ret i8 %v
}

; An unsupported call counts only if some execution reaches it without undefined behaviour.
; CALL @divide_then_call 1
; GIVES all: void
; CALL @divide_then_call 0b0000000?
; GIVES all: ub
; CALL @divide_then_call 0b000000??
; GIVES all: unsupported
define void @divide_then_call(i8 %x) {
  %q = udiv i8 1, %x
  %is_one = icmp eq i8 %x, 1
  br i1 %is_one, label %done, label %other
other:
  call void @anything()
  br label %done
done:
  ret void
}

; CALL @flagged_phi 1.5
; GIVES all: float 1.500000e+00
; CALL @flagged_phi nan
; GIVES all: poison
define float @flagged_phi(float %x) {
entry:
  br label %next
next:
  %y = phi nnan float [ %x, %entry ]
  ret float %y
}

; CALL @may_flush 0x36A0000000000000
; GIVES all: float 0.000000e+00
define float @may_flush(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %y = fadd float %x, %x
  ret float %y
}

; CALL @flushes_only_floats -1
; GIVES all: double -2.000000e+00
define double @flushes_only_floats(double %x) "denormal-fp-math-f32"="preserve-sign" {
  %y = fadd double %x, %x
  ret double %y
}

; CALL @computed_goto true
; GIVES all: i8 1
; CALL @computed_goto 0b?
; GIVES all: arbitrary
define i8 @computed_goto(i1 %c) {
  %to = select i1 %c, ptr blockaddress(@computed_goto, %a), ptr blockaddress(@computed_goto, %b)
  indirectbr ptr %to, [label %a, label %b]
a:
  ret i8 1
b:
  ret i8 2
}

; CALL @changes_invariant '[00]'
; GIVES all: ub
define i8 @changes_invariant(ptr %p) {
  %v = load i8, ptr %p, !invariant.load !{}
  store i8 1, ptr %p
  ret i8 %v
}

@unsized = external global [0 x i8]
@bit = global i1 undef

; CALL @reads_back '[01 02]' 0
; GIVES all: i8 7
; CALL @reads_back '[01 02]' 1
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @reads_back(ptr writeonly %p, i64 %at) {
  store i8 7, ptr %p
  %q = getelementptr i8, ptr %p, i64 %at
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @copies_unwritten '[01*72]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @copies_unwritten(ptr initializes((70, 72)) %p) {
  %t = alloca [72 x i8]
  call void @llvm.memcpy(ptr %t, ptr %p, i64 72, i1 false)
  %q = getelementptr i8, ptr %t, i64 70
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @stores_invariant '[01]' 1
; GIVES all: i8 1
; CALL @stores_invariant '[01]' 2
; GIVES all: ub
define i8 @stores_invariant(ptr %p, i8 %x) {
  %v = load i8, ptr %p, !invariant.load !{}
  store i8 %x, ptr %p
  ret i8 %v
}

; CALL @through_integer '[05]'
; GIVES all: i8 5
define i8 @through_integer(ptr %p) memory(argmem: read) {
  %x = ptrtoint ptr %p to i64
  %q = inttoptr i64 %x to ptr
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @recurs_on_global '[00]' true
; GIVES all: ub
; CALL @recurs_on_global '[00]' false
; GIVES all: void
define void @recurs_on_global(ptr %p, i1 %again) memory(argmem: write) {
  br i1 %again, label %more, label %end
more:
  call void @recurs_on_global(ptr @counter, i1 false)
  ret void
end:
  store i8 1, ptr %p
  ret void
}

; CALL @tail_far_above 20
; GIVES all: ub
define void @tail_far_above(i8 %n) {
  %slot = alloca i8
  tail call void @descend(ptr %slot, i8 %n)
  ret void
}

define void @descend(ptr %p, i8 %n) {
  %done = icmp eq i8 %n, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i8 %n, 1
  call void @descend(ptr %p, i8 %less)
  ret void
end:
  store i8 1, ptr %p
  ret void
}

; CALL @device
; GIVES all: unsupported
define void @device() {
  store volatile i8 1, ptr inttoptr (i64 1073741824 to ptr)
  ret void
}

; CALL @past_declaration 1
; GIVES all: unsupported
; CALL @past_declaration -1
; GIVES all: ub
define void @past_declaration(i64 %at) {
  %p = getelementptr inbounds i8, ptr @unsized, i64 %at
  store i8 1, ptr %p
  ret void
}

; CALL @undef_bit
; GIVES freezing-load: arbitrary
; GIVES others: undef
define i1 @undef_bit() {
  %v = load i1, ptr @bit
  ret i1 %v
}
