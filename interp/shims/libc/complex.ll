; What a compiler calls to multiply and divide complex numbers, as x86-64 and AArch64 pass them.
; It calls the first only once the plain product has given NaN.

define internal double @complex.box(double %x) {
  %is_infinite = call i1 @llvm.is.fpclass.f64(double %x, i32 516)
  %size = uitofp i1 %is_infinite to double
  %boxed = call double @llvm.copysign.f64(double %size, double %x)
  ret double %boxed
}

; A factor whose product is worked out again: its direction if it is infinite, and 0 for NaN.
define internal double @complex.tame(double %x, i1 %is_infinite) {
  %is_nan = fcmp uno double %x, 0.0
  %boxed = call double @complex.box(double %x)
  %either = or i1 %is_nan, %is_infinite
  %tame = select i1 %either, double %boxed, double %x
  ret double %tame
}

define internal i1 @complex.is_infinite(double %x, double %y) {
  %one = call i1 @llvm.is.fpclass.f64(double %x, i32 516)
  %other = call i1 @llvm.is.fpclass.f64(double %y, i32 516)
  %either = or i1 %one, %other
  ret i1 %either
}

define internal {double, double} @complex.product(double %a, double %b, double %c, double %d, double %scale) {
  %ac = fmul double %a, %c
  %bd = fmul double %b, %d
  %ad = fmul double %a, %d
  %bc = fmul double %b, %c
  %x = fsub double %ac, %bd
  %y = fadd double %ad, %bc
  %real = fmul double %x, %scale
  %imaginary = fmul double %y, %scale
  %half = insertvalue {double, double} poison, double %real, 0
  %both = insertvalue {double, double} %half, double %imaginary, 1
  ret {double, double} %both
}

define internal i1 @complex.is_lost({double, double} %z) {
  %x = extractvalue {double, double} %z, 0
  %y = extractvalue {double, double} %z, 1
  %one = fcmp uno double %x, 0.0
  %other = fcmp uno double %y, 0.0
  %both = and i1 %one, %other
  ret i1 %both
}

; Annex G of C: a product with an infinity is one.
define weak {double, double} @__muldc3(double %a, double %b, double %c, double %d) {
  %plain = call {double, double} @complex.product(double %a, double %b, double %c, double %d, double 1.0)
  %is_lost = call i1 @complex.is_lost({double, double} %plain)
  %left = call i1 @complex.is_infinite(double %a, double %b)
  %right = call i1 @complex.is_infinite(double %c, double %d)
  %ac = fmul double %a, %c
  %bd = fmul double %b, %d
  %ad = fmul double %a, %d
  %bc = fmul double %b, %c
  %real = call i1 @complex.is_infinite(double %ac, double %bd)
  %imaginary = call i1 @complex.is_infinite(double %ad, double %bc)
  %given = or i1 %left, %right
  %made = or i1 %real, %imaginary
  %is_infinite = or i1 %given, %made
  %recovers = and i1 %is_lost, %is_infinite
  %a2 = call double @complex.tame(double %a, i1 %left)
  %b2 = call double @complex.tame(double %b, i1 %left)
  %c2 = call double @complex.tame(double %c, i1 %right)
  %d2 = call double @complex.tame(double %d, i1 %right)
  %again = call {double, double} @complex.product(double %a2, double %b2, double %c2, double %d2, double 0x7FF0000000000000)
  %result = select i1 %recovers, {double, double} %again, {double, double} %plain
  ret {double, double} %result
}

; Smith's method, as libgcc has it but for its scaling of extreme operands.
define weak {double, double} @__divdc3(double %a, double %b, double %c, double %d) {
entry:
  %size.c = call double @llvm.fabs.f64(double %c)
  %size.d = call double @llvm.fabs.f64(double %d)
  %is_steep = fcmp olt double %size.c, %size.d
  %large = select i1 %is_steep, double %d, double %c
  %small = select i1 %is_steep, double %c, double %d
  %ratio = fdiv double %small, %large
  %part = fmul double %small, %ratio
  %divisor = fadd double %part, %large
  %ar = fmul double %a, %ratio
  %br = fmul double %b, %ratio
  %steep.x = fadd double %ar, %b
  %steep.y = fsub double %br, %a
  %flat.x = fadd double %br, %a
  %flat.y = fsub double %b, %ar
  %top.x = select i1 %is_steep, double %steep.x, double %flat.x
  %top.y = select i1 %is_steep, double %steep.y, double %flat.y
  %x = fdiv double %top.x, %divisor
  %y = fdiv double %top.y, %divisor
  %half = insertvalue {double, double} poison, double %x, 0
  %plain = insertvalue {double, double} %half, double %y, 1
  %is_lost = call i1 @complex.is_lost({double, double} %plain)
  br i1 %is_lost, label %lost, label %done
done:
  ret {double, double} %plain
lost:
  %size = fadd double %size.c, %size.d
  %is_zero = fcmp oeq double %size, 0.0
  br i1 %is_zero, label %by_zero, label %infinite
by_zero:
  %infinity = call double @llvm.copysign.f64(double 0x7FF0000000000000, double %c)
  %far.x = fmul double %infinity, %a
  %far.y = fmul double %infinity, %b
  %far.half = insertvalue {double, double} poison, double %far.x, 0
  %far = insertvalue {double, double} %far.half, double %far.y, 1
  ret {double, double} %far
infinite:
  %left = call i1 @complex.is_infinite(double %a, double %b)
  %right = call i1 @complex.is_infinite(double %c, double %d)
  %is_one = xor i1 %left, %right
  br i1 %is_one, label %recover, label %done
recover:
  %a1 = call double @complex.box(double %a)
  %b1 = call double @complex.box(double %b)
  %c1 = call double @complex.box(double %c)
  %d1 = call double @complex.box(double %d)
  %a2 = select i1 %left, double %a1, double %a
  %b2 = select i1 %left, double %b1, double %b
  %c2 = select i1 %left, double %c, double %c1
  %d2 = select i1 %left, double %d, double %d1
  %conjugate = fneg double %d2
  %scale = select i1 %left, double 0x7FF0000000000000, double 0.0
  %again = call {double, double} @complex.product(double %a2, double %b2, double %c2, double %conjugate, double %scale)
  ret {double, double} %again
}

define weak double @cabs(double %x, double %y) {
  %size = call double @hypot(double %x, double %y)
  ret double %size
}

define weak double @carg(double %x, double %y) {
  %angle = call double @atan2(double %y, double %x)
  ret double %angle
}

declare double @hypot(double, double)
declare double @atan2(double, double)
