; The outer maximum is dropped, though the inner one may give minus zero.

define half @f(half %x) {
  %inner = call nsz half @llvm.maximum.f16(half 0.0, half %x)
  %r = call half @llvm.maximum.f16(half %inner, half 0.0)
  ret half %r
}
