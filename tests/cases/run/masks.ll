; Partly poison values: what keeps the mask, and what sees a wholly poison scalar.

define internal i16 @same(i16 %x) {
  ret i16 %x
}

; CALL @moved '[07 pp]'
; GIVES llvm poison-on-uninit freeze-poison: poison
; GIVES others: i8 7
define i8 @moved(ptr %p) {
entry:
  %v = load i16, ptr %p
  br label %next
next:
  %a = phi i16 [ %v, %entry ]
  %b = call i16 @same(i16 %a)
  %c = insertelement <2 x i16> poison, i16 %b, i32 0
  %d = shufflevector <2 x i16> %c, <2 x i16> poison, <2 x i32> zeroinitializer
  %e = extractelement <2 x i16> %d, i32 1
  %f = insertvalue {i16} poison, i16 %e, 0
  %g = extractvalue {i16} %f, 0
  store i16 %g, ptr %p
  %r = load i8, ptr %p
  ret i8 %r
}

; CALL @added '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i16 @added(ptr %p) {
  %v = load i16, ptr %p
  %r = add i16 %v, 0
  ret i16 %r
}

; CALL @compared '[07 pp]'
; GIVES freezing-load: i1 true
; GIVES others: poison
define i1 @compared(ptr %p) {
  %v = load i16, ptr %p
  %r = icmp ne i16 %v, 0
  ret i1 %r
}

; CALL @ones_win '[07 pp]' 0xff00
; GIVES freezing-load bitwise-logic: i16 -249
; GIVES others: poison
; CALL @ones_win '[07 pp]' 0x0f00
; GIVES freezing-load: arbitrary
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
; CALL @ones_win '[pp pp]' -1
; GIVES freezing-load bitwise-logic: i16 -1
; GIVES others: poison
; CALL @ones_win '[ff ff]' poison
; GIVES bitwise-logic: i16 -1
; GIVES others: poison
define i16 @ones_win(ptr %p, i16 %x) {
  %v = load i16, ptr %p
  %r = or i16 %v, %x
  ret i16 %r
}

; CALL @zeros_win poison 0
; GIVES bitwise-logic: i8 0
; GIVES others: poison
; CALL @zeros_win poison undef
; GIVES all: poison
; CALL @zeros_win poison 15
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i8 @zeros_win(i8 %a, i8 %b) {
  %r = and i8 %a, %b
  ret i8 %r
}

; CALL @flagged_or '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i16 @flagged_or(ptr %p) {
  %v = load i16, ptr %p
  %r = or disjoint i16 %v, 8
  ret i16 %r
}

; CALL @joined '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i16 @joined(ptr %p) {
  %v = load i16, ptr %p
  %r = xor i16 %v, 1
  ret i16 %r
}

; CALL @shifted_out '[07 pp]' 8
; GIVES freezing-load bitwise-logic: i16 1792
; GIVES others: poison
; CALL @shifted_out '[07 pp]' 16
; GIVES all: poison
; CALL @shifted_out '[07 pp]' poison
; GIVES all: poison
define i16 @shifted_out(ptr %p, i16 %n) {
  %v = load i16, ptr %p
  %r = shl i16 %v, %n
  ret i16 %r
}

; CALL @sign_shifted '[pp 80]'
; GIVES freezing-load bitwise-logic: i16 -128
; GIVES others: poison
; CALL @sign_shifted '[00 p0000000]'
; GIVES freezing-load: arbitrary
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i16 @sign_shifted(ptr %p) {
  %v = load i16, ptr %p
  %r = ashr i16 %v, 8
  ret i16 %r
}

; CALL @exactly_shifted '[pp 01]'
; GIVES all: poison
define i16 @exactly_shifted(ptr %p) {
  %v = load i16, ptr %p
  %r = lshr exact i16 %v, 8
  ret i16 %r
}

; CALL @widened poison
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i16 @widened(i8 %x) {
  %r = zext i8 %x to i16
  ret i16 %r
}

; CALL @sign_widened poison
; GIVES all: poison
define i16 @sign_widened(i8 %x) {
  %r = sext i8 %x to i16
  ret i16 %r
}

; CALL @cast_to_lanes '[07 pp]'
; GIVES freezing-load bitwise-logic: i8 7
; GIVES others: poison
define i8 @cast_to_lanes(ptr %p) {
  %v = load i16, ptr %p
  %l = bitcast i16 %v to <2 x i8>
  %r = extractelement <2 x i8> %l, i32 0
  ret i8 %r
}

; CALL @cast_from_lanes '<i8 1, i8 poison>'
; GIVES bitwise-logic: partly-poison
; GIVES others: poison
define i16 @cast_from_lanes(<2 x i8> %v) {
  %r = bitcast <2 x i8> %v to i16
  ret i16 %r
}

; CALL @swapped '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i16 @swapped(ptr %p) {
  %v = load i16, ptr %p
  %r = call i16 @llvm.bswap(i16 %v)
  ret i16 %r
}

; CALL @switched '[07 pp]'
; GIVES freezing-load: i8 1
; GIVES others: ub
define i8 @switched(ptr %p) {
  %v = load i16, ptr %p
  switch i16 %v, label %other [ i16 0, label %zero ]
zero:
  ret i8 0
other:
  ret i8 1
}

; CALL @returned_as_defined '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: ub
define noundef i16 @returned_as_defined(ptr %p) {
  %v = load i16, ptr %p
  ret i16 %v
}

; CALL @as_divisor '[07 pp]'
; GIVES freezing-load: arbitrary
; GIVES others: ub
define i16 @as_divisor(ptr %p) {
  %v = load i16, ptr %p
  %r = udiv i16 1000, %v
  ret i16 %r
}
