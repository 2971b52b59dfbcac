; The steps of a load, in their order: !noundef, uninit, padding, load, and then the other marks.

; CALL @flag '[01]'
; GIVES all: i1 true
; CALL @flag '[02]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
; CALL @flag '[__]'
; GIVES llvm poison-on-uninit bitwise-poison bitwise-logic: poison
; GIVES others: arbitrary
; CALL @flag '[uu]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
; CALL @flag '[0000000u]'
; GIVES freezing-load: arbitrary
; GIVES others: undef
; CALL @flag '[p0000001]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i1 @flag(ptr %p) {
  %v = load i1, ptr %p
  ret i1 %v
}

; CALL @odd '[ff 0f]'
; GIVES all: i12 -1
; CALL @odd '[ff 1f]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
; CALL @odd '[ff __]'
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
; CALL @odd '[pp 01]'
; GIVES freezing-load: arbitrary
; GIVES bitwise-poison bitwise-logic: partly-poison
; GIVES others: poison
define i12 @odd(ptr %p) {
  %v = load i12, ptr %p, align 1
  ret i12 %v
}

; CALL @defined_flag '[02]'
; GIVES all: ub
; CALL @defined_flag '[01]'
; GIVES all: i1 true
; CALL @defined_flag '[__]'
; GIVES all: ub
define i1 @defined_flag(ptr %p) {
  %v = load i1, ptr %p, !noundef !0
  ret i1 %v
}

; CALL @frozen_flag '[02]'
; GIVES all: arbitrary
define i1 @frozen_flag(ptr %p) {
  %v = load i1, ptr %p, !freeze_bits !0
  ret i1 %v
}

; CALL @stored_zero_extended -1
; GIVES all: i8 7
; CALL @stored_zero_extended poison
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @stored_zero_extended(i3 %x) {
  %p = alloca i8
  store i8 -1, ptr %p
  store i3 %x, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

; CALL @padding_of_undef undef
; GIVES all: i8 0
define i8 @padding_of_undef(i3 %x) {
  %p = alloca i8
  store i3 %x, ptr %p
  %v = load i8, ptr %p
  %r = lshr i8 %v, 3
  ret i8 %r
}

; The range applies after the load has frozen, so even a freezing load can give poison.
; CALL @ranged '[09]'
; GIVES all: i8 9
; CALL @ranged '[0a]'
; GIVES all: poison
; CALL @ranged '[pp]'
; GIVES all: poison
; CALL @ranged '[__]'
; GIVES all: poison
; CALL @ranged '[0000001u]'
; GIVES freezing-load: arbitrary
; GIVES others: undef
; CALL @ranged '[0000001p]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @ranged(ptr %p) {
  %v = load i8, ptr %p, !range !1
  ret i8 %v
}

; CALL @two_ranges '[ff]'
; GIVES all: i8 -1
; CALL @two_ranges '[05]'
; GIVES all: i8 5
; CALL @two_ranges '[03]'
; GIVES all: poison
define i8 @two_ranges(ptr %p) {
  %v = load i8, ptr %p, !range !2
  ret i8 %v
}

; CALL @ranged_lane '[01 00]'
; GIVES all: i8 1
; CALL @ranged_lane '[00 01]'
; GIVES all: poison
define i8 @ranged_lane(ptr %p) {
  %v = load <2 x i8>, ptr %p, !range !1
  %r = extractelement <2 x i8> %v, i32 0
  ret i8 %r
}

; CALL @not_null '[00*8]'
; GIVES all: poison
; CALL @not_null '[01 00*7]'
; GIVES all: i1 false
; CALL @not_null '[__*8]'
; GIVES all: poison
define i1 @not_null(ptr %p) {
  %v = load ptr, ptr %p, !nonnull !0
  %r = icmp eq ptr %v, null
  ret i1 %r
}

; CALL @aligned '[04 00*7]'
; GIVES all: poison
; CALL @aligned '[08 00*7]'
; GIVES all: i64 8
define i64 @aligned(ptr %p) {
  %v = load ptr, ptr %p, !align !3
  %r = ptrtoint ptr %v to i64
  ret i64 %r
}

; CALL @aligned_and_defined '[04 00*7]'
; GIVES all: ub
define void @aligned_and_defined(ptr %p) {
  %v = load ptr, ptr %p, !align !3, !noundef !0
  ret void
}

; CALL @not_nan '[00 00 c0 7f]'
; GIVES all: poison
; CALL @not_nan '[00 00 80 3f]'
; GIVES all: float 1.000000e+00
define float @not_nan(ptr %p) {
  %v = load float, ptr %p, !nofpclass !4
  ret float %v
}

; CALL @defined_before_freezing '[pp]'
; GIVES all: ub
; CALL @defined_before_freezing '[uu]'
; GIVES all: ub
; CALL @defined_before_freezing '[__]'
; GIVES all: ub
define i8 @defined_before_freezing(ptr %p) {
  %v = load i8, ptr %p, !noundef !0, !freeze_bits !0
  ret i8 %v
}

; CALL @both_proposals '[__]'
; GIVES all: arbitrary
define i8 @both_proposals(ptr %p) {
  %v = load i8, ptr %p, !uninit_is_poison !0, !freeze_bits !0
  ret i8 %v
}

; CALL @freeze_bits_is_fixed '[uu]'
; GIVES all: i8 0
; CALL @freeze_bits_is_fixed '[pp]'
; GIVES all: i8 0
define i8 @freeze_bits_is_fixed(ptr %p) {
  %v = load i8, ptr %p, !freeze_bits !0
  %r = xor i8 %v, %v
  ret i8 %r
}

; CALL @padding_is_not_loaded '[01 __ 02 00]'
; GIVES all: i16 2
; CALL @padding_is_not_loaded '[01 pp 02 00]'
; GIVES all: i16 2
; CALL @padding_is_not_loaded '[__ 00 02 00]'
; GIVES all: ub
define i16 @padding_is_not_loaded(ptr %p) {
  %v = load {i8, i16}, ptr %p, !noundef !0
  %r = extractvalue {i8, i16} %v, 1
  ret i16 %r
}

; CALL @each_field_alone '[pp 00 02 00]'
; GIVES all: i16 2
; CALL @each_field_alone '[01 00 02 pp]'
; GIVES freezing-load: arbitrary
; GIVES bitwise-poison bitwise-logic: partly-poison
; GIVES others: poison
define i16 @each_field_alone(ptr %p) {
  %v = load {i8, i16}, ptr %p
  %r = extractvalue {i8, i16} %v, 1
  ret i16 %r
}

; CALL @padding_is_stored '[00 00 00 00]'
; GIVES freezing-load: arbitrary
; GIVES others: undef
define i8 @padding_is_stored(ptr %p) {
  store {i8, i16} zeroinitializer, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @lanes '[01 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: partly-poison
; CALL @lanes '[pp pp]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
; CALL @lanes '[01 __]'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: partly-poison
; CALL @lanes '[01 02]'
; GIVES all: <2 x i8> <i8 1, i8 2>
define <2 x i8> @lanes(ptr %p) {
  %v = load <2 x i8>, ptr %p
  ret <2 x i8> %v
}

; CALL @packed_lanes '[05]'
; GIVES all: <4 x i1> <i1 true, i1 false, i1 true, i1 false>
; CALL @packed_lanes '[15]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define <4 x i1> @packed_lanes(ptr %p) {
  %v = load <4 x i1>, ptr %p
  ret <4 x i1> %v
}

; CALL @written_back '[__]'
; GIVES freeze-poison freezing-load: i8 0
; GIVES llvm: undef
; GIVES others: poison
define i8 @written_back(ptr %p) {
  %v = load i8, ptr %p
  store i8 %v, ptr %p
  %a = load i8, ptr %p
  %b = load i8, ptr %p
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @each_load_chooses '[uu]'
; GIVES freezing-load: arbitrary
; GIVES others: undef
define i8 @each_load_chooses(ptr %p) {
  %a = load i8, ptr %p
  %b = load i8, ptr %p
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @atomic '[01 __ 00 00]'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES poison-on-uninit: poison
; GIVES others: partly-poison
define i32 @atomic(ptr %p) {
  %v = load atomic volatile i32, ptr %p seq_cst, align 4
  ret i32 %v
}

; CALL @exchanged '[01 __]'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES poison-on-uninit: poison
; GIVES others: partly-poison
define i16 @exchanged(ptr %p) {
  %v = atomicrmw xchg ptr %p, i16 1 monotonic
  ret i16 %v
}

; CALL @real '[00 00 __ 3f]'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES poison-on-uninit: poison
; GIVES others: partly-poison
define float @real(ptr %p) {
  %v = load float, ptr %p
  ret float %v
}

; CALL @through_unwritten_pointer '[__*8]'
; GIVES all: ub
; CALL @through_unwritten_pointer '[pp*8]'
; GIVES all: ub
define i8 @through_unwritten_pointer(ptr %p) {
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  ret i8 %v
}

!0 = !{}
!1 = !{i8 1, i8 10}
!2 = !{i8 5, i8 7, i8 -2, i8 1}
!3 = !{i64 8}
!4 = !{i32 3}
