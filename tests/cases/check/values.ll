; Integers, undef, freeze and floats. The verdicts are model-labelled.

; Each use of undef chooses again, so a sum can be odd.
; EXPECT llvm: refuted
; EXPECT llvm --inputs poison: holds
define i32 @src.double(i32 %x) {
  %v = shl i32 %x, 1
  ret i32 %v
}
define i32 @tgt.double(i32 %x) {
  %v = add i32 %x, %x
  ret i32 %v
}

; The other way round only removes behaviours.
; EXPECT llvm: holds
define i32 @src.halve(i32 %x) {
  %v = add i32 %x, %x
  ret i32 %v
}
define i32 @tgt.halve(i32 %x) {
  %v = shl i32 %x, 1
  ret i32 %v
}

; Only one input of 2^64 shows it, which sampling misses.
; EXPECT llvm: refuted
define i1 @src.one-input(i64 noundef %x) {
  %m = mul i64 %x, 6364136223846793005
  %v = icmp eq i64 %m, 1442695040888963407
  ret i1 %v
}
define i1 @tgt.one-input(i64 noundef %x) {
  ret i1 false
}

; A frozen poison is a value.
; EXPECT llvm: refuted
; EXPECT llvm --inputs values: holds
define i32 @src.drop-freeze(i32 %x) {
  %v = freeze i32 %x
  ret i32 %v
}
define i32 @tgt.drop-freeze(i32 %x) {
  ret i32 %x
}

; Two freezes may disagree.
; EXPECT llvm: refuted
define i32 @src.split-freeze(i32 %x) {
  %f = freeze i32 %x
  %v = sub i32 %f, %f
  ret i32 %v
}
define i32 @tgt.split-freeze(i32 %x) {
  %f = freeze i32 %x
  %g = freeze i32 %x
  %v = sub i32 %f, %g
  ret i32 %v
}

; They may also agree.
; EXPECT llvm: holds
define i32 @src.join-freezes(i32 %x) {
  %f = freeze i32 %x
  %g = freeze i32 %x
  %v = sub i32 %f, %g
  ret i32 %v
}
define i32 @tgt.join-freezes(i32 %x) {
  ret i32 0
}

; A frozen value is one value, and undef is not.
; EXPECT llvm: refuted
define i32 @src.frozen-to-undef() {
  %v = freeze i32 undef
  ret i32 %v
}
define i32 @tgt.frozen-to-undef() {
  ret i32 undef
}

; urem undef, 3 is {0, 1, 2}.
; EXPECT llvm: holds
define i32 @src.in-set() {
  %v = urem i32 undef, 3
  ret i32 %v
}
define i32 @tgt.in-set() {
  ret i32 2
}

; No bit mask can say that 3 is not among them.
; EXPECT llvm: refuted
define i32 @src.beyond-set() {
  %v = urem i32 undef, 3
  ret i32 %v
}
define i32 @tgt.beyond-set() {
  ret i32 3
}

; A branch on poison is UB, and a select is not.
; EXPECT llvm: refuted
define i32 @src.select-to-branch(i1 %c) {
  %v = select i1 %c, i32 1, i32 2
  ret i32 %v
}
define i32 @tgt.select-to-branch(i1 %c) {
  br i1 %c, label %a, label %b
a:
  ret i32 1
b:
  ret i32 2
}

; A select shields the arm that it does not take.
; EXPECT llvm: refuted
; EXPECT bitwise-logic: holds
define i1 @src.select-to-and(i1 noundef %c, i1 %x) {
  %v = select i1 %c, i1 %x, i1 false
  ret i1 %v
}
define i1 @tgt.select-to-and(i1 noundef %c, i1 %x) {
  %v = and i1 %c, %x
  ret i1 %v
}

; The least integer over -1 is UB.
; EXPECT llvm: refuted
define i8 @src.signed-division(i8 noundef %x) {
  %v = sub i8 0, %x
  ret i8 %v
}
define i8 @tgt.signed-division(i8 noundef %x) {
  %v = sdiv i8 %x, -1
  ret i8 %v
}

; A lane that is shuffled away does not matter.
; EXPECT llvm: holds
define i8 @src.poison-lane(<2 x i8> %x) {
  %v = extractelement <2 x i8> %x, i32 0
  ret i8 %v
}
define i8 @tgt.poison-lane(<2 x i8> %x) {
  %s = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 0, i32 poison>
  %v = extractelement <2 x i8> %s, i32 0
  ret i8 %v
}

; A bitcast spreads the poison of the other lane.
; EXPECT llvm: refuted
define i8 @src.lanes-to-integer(<2 x i8> %x) {
  %v = extractelement <2 x i8> %x, i32 0
  ret i8 %v
}
define i8 @tgt.lanes-to-integer(<2 x i8> %x) {
  %w = bitcast <2 x i8> %x to i16
  %v = trunc i16 %w to i8
  ret i8 %v
}

; -0.0 + 0.0 is 0.0.
; EXPECT llvm: refuted
define float @src.add-zero(float noundef %x) {
  %v = fadd float %x, 0.0
  ret float %v
}
define float @tgt.add-zero(float noundef %x) {
  ret float %x
}

; A NaN may come through unchanged.
; EXPECT llvm: holds
define half @src.add-negative-zero(half noundef %x) {
  %v = fadd half %x, -0.0
  ret half %v
}
define half @tgt.add-negative-zero(half noundef %x) {
  ret half %x
}

; nnan makes poison of a NaN.
; EXPECT llvm: refuted
define float @src.gain-nnan(float noundef %x) {
  %v = fneg float %x
  ret float %v
}
define float @tgt.gain-nnan(float noundef %x) {
  %v = fneg nnan float %x
  ret float %v
}

; reassoc allows this.
; EXPECT llvm: holds XFAIL
define half @src.reassociate(half noundef %x, half noundef %y) {
  %s = fadd reassoc half %x, %y
  %v = fsub reassoc half %s, %y
  ret half %v
}
define half @tgt.reassociate(half noundef %x, half noundef %y) {
  ret half %x
}

; A new reassoc would let later passes change the result.
; EXPECT llvm: refuted
define half @src.gain-reassoc(half noundef %x) {
  %v = fadd half %x, 1.0
  ret half %v
}
define half @tgt.gain-reassoc(half noundef %x) {
  %v = fadd reassoc half %x, 1.0
  ret half %v
}

; What cannot be run is named, not passed over.
; EXPECT llvm: unsupported
define i32 @src.assembly() {
  callbr void asm "", "!i"() to label %next [label %next]
next:
  ret i32 0
}
define i32 @tgt.assembly() {
  ret i32 0
}

; An indirect branch can reach only a block whose address is taken.
; EXPECT llvm: holds
define i8 @src.untaken-block(ptr %p, i1 noundef %c) {
  br i1 %c, label %jump, label %a
jump:
  indirectbr ptr %p, [label %b]
a:
  ret i8 1
b:
  ret i8 2
}
define i8 @tgt.untaken-block(ptr %p, i1 noundef %c) {
  ret i8 1
}

; An even power of a constant does not depend on its sign.
; EXPECT llvm: holds
define float @src.powi-of-either-sign(float %x) {
  %two = call float @llvm.copysign.f32(float 2.0, float %x)
  %r = call float @llvm.powi.f32.i32(float %two, i32 4)
  ret float %r
}
define float @tgt.powi-of-either-sign(float %x) {
  ret float 16.0
}
