; A square is taken to be positive, though its two uses of undef may differ.

define half @f(half %x) {
  %square = fmul nnan half %x, %x
  %r = call half @llvm.fabs.f16(half %square)
  ret half %r
}
