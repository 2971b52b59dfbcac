"""The smallest function on which each built-in transformation shows what it does."""

_OWN = "ptr noalias writable dereferenceable(4) align 4 %p"

COPY = """
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @src(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}"""

NOTHING = f"""
define void @src({_OWN}) {{
  ret void
}}"""

LOAD_STORE = f"""
define void @src({_OWN}) {{
  %v = load i32, ptr %p, align 4
  store i32 %v, ptr %p, align 4
  ret void
}}"""

GUARDED_STORE = f"""
define void @src({_OWN}, i1 noundef %c, i32 noundef %x) {{
entry:
  br i1 %c, label %then, label %exit
then:
  store i32 %x, ptr %p, align 4
  br label %exit
exit:
  ret void
}}"""

STORE_IN_LOOP = f"""
define void @src({_OWN}, i1 noundef %c, i32 noundef %x) {{
entry:
  br label %loop
loop:
  %again = phi i1 [ true, %entry ], [ false, %latch ]
  br i1 %c, label %then, label %latch
then:
  store i32 %x, ptr %p, align 4
  br label %latch
latch:
  br i1 %again, label %loop, label %exit
exit:
  ret void
}}"""

STORE_UNDEF = """
define void @src(ptr %p) {
  store i32 undef, ptr %p, align 4
  ret void
}"""

STORE_LOAD = """
define i32 @src(ptr %p, i32 %x) {
  store i32 %x, ptr %p, align 4
  %v = load i32, ptr %p, align 4
  ret i32 %v
}"""

TWO_USES = """
define i32 @src(ptr %p) {
  %a = load i32, ptr %p, align 4
  %d = xor i32 %a, %a
  ret i32 %d
}"""

TWO_LOADS = """
define i32 @src(ptr %p) {
  %a = load i32, ptr %p, align 4
  %b = load i32, ptr %p, align 4
  %d = xor i32 %a, %b
  ret i32 %d
}"""

FRESH_LOAD = """
define i32 @src() {
  %p = alloca i32, align 4
  %v = load i32, ptr %p, align 4
  ret i32 %v
}"""

HALF_ASSIGNED = """
define i32 @src(i1 noundef %c, i32 %x) {
entry:
  %p = alloca i32, align 4
  br i1 %c, label %then, label %exit
then:
  store i32 %x, ptr %p, align 4
  br label %exit
exit:
  %v = load i32, ptr %p, align 4
  ret i32 %v
}"""

NARROW_LOAD = """
define i16 @src(ptr dereferenceable(4) align 4 %p) {
  %v = load i16, ptr %p, align 4
  ret i16 %v
}"""

VECTOR_IDIOM = """
define i32 @src(ptr %p) {
  %bytes = load <4 x i8>, ptr %p, align 4
  %f = freeze <4 x i8> %bytes
  %v = bitcast <4 x i8> %f to i32
  ret i32 %v
}"""

GUARDED_LOAD = """
define i32 @src(ptr dereferenceable(4) align 4 %p, i1 noundef %c) {
entry:
  br i1 %c, label %then, label %exit
then:
  %v = load i32, ptr %p, align 4, !noundef !{}
  br label %exit
exit:
  %r = phi i32 [ 0, %entry ], [ %v, %then ]
  ret i32 %r
}"""

FIVE = """
define i32 @src() {
  ret i32 5
}"""

MASK = """
define i32 @src(i32 %x) {
  %r = and i32 %x, 255
  ret i32 %r
}"""

SHIFT = """
define i32 @src(i32 %x) {
  %r = shl i32 %x, 8
  ret i32 %r
}"""
