; More sets of values, and the uses that allow only one member.

; CALL @branches undef
; GIVES all: ub
; CALL @branches poison
; GIVES all: ub
define i8 @branches(i1 %c) {
  br i1 %c, label %yes, label %yes
yes:
  ret i8 1
}

; CALL @switch_on_one_member undef
; GIVES all: i8 1
define i8 @switch_on_one_member(i8 %x) {
  %m = mul i8 %x, 0
  switch i8 %m, label %other [ i8 0, label %zero ]
zero:
  ret i8 1
other:
  ret i8 2
}

; CALL @switch_on_two_members undef
; GIVES all: ub
define i8 @switch_on_two_members(i8 %x) {
  %m = and i8 %x, 1
  switch i8 %m, label %other [ i8 9, label %nine ]
nine:
  ret i8 1
other:
  ret i8 2
}

; CALL @two_addresses '[07 07]' undef
; GIVES all: ub
define i8 @two_addresses(ptr %p, i1 %i) {
  %n = zext i1 %i to i64
  %q = getelementptr i8, ptr %p, i64 %n
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @frozen_address '[07 07]' undef
; GIVES all: i8 7
; CALL @frozen_address '[07 08]' poison
; GIVES all: arbitrary
; CALL @frozen_address '[07]' poison
; GIVES all: ub
; CALL @frozen_address '[07 pp]' poison
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @frozen_address(ptr %p, i1 %i) {
  %f = freeze i1 %i
  %n = zext i1 %f to i64
  %q = getelementptr i8, ptr %p, i64 %n
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @two_lengths '[00]' undef
; GIVES all: ub
; CALL @two_lengths null 0
; GIVES all: void
; CALL @two_lengths poison 0
; GIVES all: void
; CALL @two_lengths '[00]' poison
; GIVES all: ub
define void @two_lengths(ptr %p, i1 %n) {
  %count = zext i1 %n to i64
  call void @llvm.memset(ptr %p, i8 0, i64 %count, i1 false)
  ret void
}

; CALL @frozen_member undef
; GIVES all: i1 true
define i1 @frozen_member(i8 %x) {
  %m = urem i8 %x, 3
  %f = freeze i8 %m
  %r = icmp ult i8 %f, 3
  ret i1 %r
}

; A set that includes poison is poison, so freezing it may give anything.
; CALL @frozen_may_be_poison undef
; GIVES all: arbitrary
define i8 @frozen_may_be_poison(i8 %x) {
  %m = shl nuw i8 %x, 1
  %f = freeze i8 %m
  %r = and i8 %f, 1
  ret i8 %r
}

; CALL @set_is_no_mask undef
; GIVES all: undef
define i1 @set_is_no_mask(i8 %x) {
  %m = urem i8 %x, 3
  %r = icmp eq i8 %m, %m
  ret i1 %r
}

; CALL @set_through_memcpy undef
; GIVES all: i1 true
define i1 @set_through_memcpy(i16 %x) {
  %a = alloca i16
  %b = alloca i16
  %m = urem i16 %x, 300
  store i16 %m, ptr %a
  call void @llvm.memcpy(ptr %b, ptr %a, i64 2, i1 false)
  %v = load i16, ptr %b
  %r = icmp ult i16 %v, 300
  ret i1 %r
}

; CALL @set_through_byte_type undef
; GIVES all: i1 true
define i1 @set_through_byte_type(i16 %x) {
  %a = alloca i16
  %m = urem i16 %x, 300
  store i16 %m, ptr %a
  %b = load b16, ptr %a
  store b16 %b, ptr %a
  %v = load i16, ptr %a
  %r = icmp ult i16 %v, 300
  ret i1 %r
}

; CALL @set_loaded_once undef
; GIVES freezing-load: i8 0
; GIVES others: undef
define i8 @set_loaded_once(i8 %x) {
  %a = alloca i8
  %m = urem i8 %x, 3
  store i8 %m, ptr %a
  %v = load i8, ptr %a
  %r = sub i8 %v, %v
  ret i8 %r
}

; CALL @signed_division -128 -1
; GIVES all: ub
; CALL @signed_division poison -1
; GIVES all: ub
; CALL @signed_division undef -1
; GIVES all: ub
; CALL @signed_division poison 2
; GIVES all: poison
; CALL @signed_division 1 undef
; GIVES all: ub
; CALL @signed_division 0 2
; GIVES all: i8 0
define i8 @signed_division(i8 %a, i8 %b) {
  %r = sdiv i8 %a, %b
  ret i8 %r
}

; CALL @lane_divisor '<i8 1, i8 undef>'
; GIVES all: ub
; CALL @lane_divisor '<i8 1, i8 poison>'
; GIVES all: ub
; CALL @lane_divisor '<i8 1, i8 2>'
; GIVES all: <2 x i8> <i8 0, i8 1>
define <2 x i8> @lane_divisor(<2 x i8> %b) {
  %r = urem <2 x i8> <i8 3, i8 3>, %b
  ret <2 x i8> %r
}

; CALL @shift 0 undef
; GIVES all: poison
; CALL @shift undef 7
; GIVES all: undef
; CALL @shift undef 0
; GIVES all: undef
define i8 @shift(i8 %a, i8 %n) {
  %r = lshr i8 %a, %n
  ret i8 %r
}

; CALL @lane_index undef
; GIVES all: poison
; CALL @lane_index 1
; GIVES all: i8 2
; CALL @lane_index 2
; GIVES all: poison
define i8 @lane_index(i32 %i) {
  %r = extractelement <2 x i8> <i8 1, i8 2>, i32 %i
  ret i8 %r
}

; CALL @frozen_lane '<i8 1, i8 poison>' 0
; GIVES all: i8 1
; CALL @frozen_lane '<i8 1, i8 poison>' 1
; GIVES all: arbitrary
define i8 @frozen_lane(<2 x i8> %v, i32 %i) {
  %f = freeze <2 x i8> %v
  %r = extractelement <2 x i8> %f, i32 %i
  ret i8 %r
}

; CALL @frozen_pointer poison
; GIVES all: ub
define i8 @frozen_pointer(ptr %p) {
  %f = freeze ptr %p
  %v = load i8, ptr %f
  ret i8 %v
}

; CALL @each_freeze_chooses
; GIVES all: arbitrary
define i8 @each_freeze_chooses() {
  %a = freeze i8 poison
  %b = freeze i8 poison
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @counts_down
; GIVES all: i8 0
define i8 @counts_down() {
entry:
  %f = freeze i4 poison
  %n = zext i4 %f to i8
  br label %loop
loop:
  %i = phi i8 [ %n, %entry ], [ %less, %body ]
  %done = icmp eq i8 %i, 0
  br i1 %done, label %exit, label %body
body:
  %less = sub nuw i8 %i, 1
  br label %loop
exit:
  ret i8 %i
}

; Poison in one execution comes before undef in another.
; CALL @mixed
; GIVES all: poison
define i8 @mixed() {
  %c = freeze i1 undef
  br i1 %c, label %a, label %b
a:
  ret i8 undef
b:
  ret i8 poison
}

; CALL @assumed undef
; GIVES all: ub
; CALL @assumed poison
; GIVES all: ub
; CALL @assumed false
; GIVES all: ub
; CALL @assumed true
; GIVES all: void
define void @assumed(i1 %c) {
  call void @llvm.assume(i1 %c)
  ret void
}

; CALL @nan_bits 0.0 0.0
; GIVES all: arbitrary
; CALL @nan_bits 1.0 0.0
; GIVES all: i32 2139095040
define i32 @nan_bits(float %a, float %b) {
  %q = fdiv float %a, %b
  %r = bitcast float %q to i32
  ret i32 %r
}

; CALL @is_nan 0.0 0.0
; GIVES all: i1 true
; CALL @is_nan undef 1.0
; GIVES all: undef
define i1 @is_nan(float %a, float %b) {
  %q = fdiv float %a, %b
  %r = fcmp uno float %q, %q
  ret i1 %r
}

; CALL @fast undef
; GIVES all: poison
; CALL @fast +inf
; GIVES all: poison
; CALL @fast 1.5
; GIVES all: half 0xH4200
define half @fast(half %a) {
  %r = fadd nnan ninf half %a, %a
  ret half %r
}

; CALL @to_integer 300.0
; GIVES all: poison
; CALL @to_integer -0.5
; GIVES all: i8 0
; CALL @to_integer undef
; GIVES all: poison
define i8 @to_integer(double %a) {
  %r = fptoui double %a to i8
  ret i8 %r
}

; CALL @bounded_by_intrinsic undef
; GIVES all: i1 true
define i1 @bounded_by_intrinsic(i32 %x) {
  %c = call i32 @llvm.ctpop(i32 %x)
  %r = icmp ule i32 %c, 32
  ret i1 %r
}

; CALL @zero_is_poison 0
; GIVES all: poison
; CALL @zero_is_poison undef
; GIVES all: poison
define i8 @zero_is_poison(i8 %x) {
  %r = call i8 @llvm.ctlz(i8 %x, i1 true)
  ret i8 %r
}

; CALL @overflow 200 100
; GIVES all: { i8, i1 } { i8 44, i1 true }
; CALL @overflow poison 0
; GIVES all: poison
define {i8, i1} @overflow(i8 %a, i8 %b) {
  %r = call {i8, i1} @llvm.uadd.with.overflow(i8 %a, i8 %b)
  ret {i8, i1} %r
}

; CALL @argument_chooses_again undef
; GIVES all: undef
define i8 @argument_chooses_again(i8 %x) {
  %r = call i8 @difference(i8 %x)
  ret i8 %r
}

define internal i8 @difference(i8 %x) {
  %r = sub i8 %x, %x
  ret i8 %r
}
