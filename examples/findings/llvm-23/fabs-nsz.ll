; fabs nsz of minus zero is folded to minus zero.

define bfloat @f() {
  %magnitude = call nsz bfloat @llvm.fabs.bf16(bfloat -0.0)
  ret bfloat %magnitude
}
