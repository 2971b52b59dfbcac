; The byte type holds raw memory, and ignores the load switch.

; CALL @raw '[01 pp]'
; GIVES all: partly-poison
; CALL @raw '[pp pp]'
; GIVES all: poison
; CALL @raw '[01 uu]'
; GIVES all: undef
; CALL @raw '[01 02]'
; GIVES all: b16 513
define b16 @raw(ptr %p) {
  %v = load b16, ptr %p
  ret b16 %v
}

; CALL @stays_unwritten '[__ 01]'
; GIVES freeze-poison freezing-load: arbitrary
; GIVES llvm: undef
; GIVES others: poison
define i8 @stays_unwritten(ptr %p) {
  %q = alloca i16
  store i16 0, ptr %q
  %v = load b16, ptr %p
  store b16 %v, ptr %q
  %a = load i8, ptr %q
  %b = load i8, ptr %q
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @as_integer '[01 __]'
; GIVES llvm: undef
; GIVES freeze-poison: arbitrary
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
; CALL @as_integer '[01 pp]'
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i16 @as_integer(ptr %p) {
  %v = load b16, ptr %p
  %r = bitcast b16 %v to i16
  ret i16 %r
}

; CALL @as_lanes '[01 pp]'
; GIVES all: i8 1
; CALL @as_lanes '[01 __]'
; GIVES all: i8 1
define i8 @as_lanes(ptr %p) {
  %v = load b16, ptr %p
  %l = bitcast b16 %v to <2 x i8>
  %r = extractelement <2 x i8> %l, i32 0
  ret i8 %r
}

; CALL @each_cast_chooses '[__]'
; GIVES llvm: undef
; GIVES freeze-poison: arbitrary
; GIVES others: poison
define i8 @each_cast_chooses(ptr %p) {
  %v = load b8, ptr %p
  %a = bitcast b8 %v to i8
  %b = bitcast b8 %v to i8
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @frozen_once '[__]'
; GIVES all: i8 0
; CALL @frozen_once '[uu]'
; GIVES all: i8 0
define i8 @frozen_once(ptr %p) {
  %v = load b8, ptr %p
  %f = freeze b8 %v
  %a = bitcast b8 %f to i8
  %b = bitcast b8 %f to i8
  %r = sub i8 %a, %b
  ret i8 %r
}

; CALL @defined '[01 __]'
; GIVES all: ub
define b16 @defined(ptr %p) {
  %v = load b16, ptr %p, !noundef !{}
  ret b16 %v
}

; The mark sets the load switch, which the byte type ignores.
; CALL @marked_to_freeze '[01 pp]'
; GIVES all: partly-poison
define b16 @marked_to_freeze(ptr %p) {
  %v = load b16, ptr %p, !freeze_bits !{}
  ret b16 %v
}

; CALL @extracted '[01 pp 03 __]' 0
; GIVES all: i8 1
; CALL @extracted '[01 pp 03 __]' 8
; GIVES all: poison
; CALL @extracted '[01 pp 03 __]' 16
; GIVES all: i8 3
; CALL @extracted '[01 pp 03 __]' 24
; GIVES llvm: undef
; GIVES freeze-poison: arbitrary
; GIVES others: poison
; CALL @extracted '[01 02 03 04]' 25
; GIVES all: poison
; CALL @extracted '[01 02 03 04]' 4
; GIVES all: i8 32
define i8 @extracted(ptr %p, i32 %at) {
  %v = load b32, ptr %p
  %r = bitextract i8, b32 %v, i32 %at
  ret i8 %r
}

; CALL @inserted 5
; GIVES all: i3 -3
; CALL @inserted poison
; GIVES all: poison
define i3 @inserted(i3 %x) {
  %p = alloca i8
  %old = load b8, ptr %p
  %new = bitinsert b8 %old, i3 %x, i32 2
  store b8 %new, ptr %p
  %v = load b8, ptr %p
  %r = bitextract i3, b8 %v, i32 2
  ret i3 %r
}

; CALL @pointer_by_cast '[2a]'
; GIVES all: i8 42
define i8 @pointer_by_cast(ptr %p) {
  %b = bitcast ptr %p to b64
  %f = freeze b64 %b
  %q = bitcast b64 %f to ptr
  %r = load i8, ptr %q
  ret i8 %r
}

; CALL @integer_by_cast '[2a]'
; GIVES all: ub
define i8 @integer_by_cast(ptr %p) {
  %b = bitcast ptr %p to b64
  %i = bitcast b64 %b to i64
  %c = bitcast i64 %i to b64
  %q = bitcast b64 %c to ptr
  %r = load i8, ptr %q
  ret i8 %r
}

; CALL @pointer_as_byte_lanes '[2a]'
; GIVES all: i8 42
define i8 @pointer_as_byte_lanes(ptr %p) {
  %a = alloca ptr
  %b = alloca ptr
  store ptr %p, ptr %a
  %v = load <8 x b8>, ptr %a
  store <8 x b8> %v, ptr %b
  %q = load ptr, ptr %b
  %r = load i8, ptr %q
  ret i8 %r
}

; CALL @label_like_a_type true
; GIVES all: i8 1
define i8 @label_like_a_type(i1 %c) {
  br i1 %c, label %b1, label %b8
b1:
  ret i8 1
b8:
  ret i8 8
}
