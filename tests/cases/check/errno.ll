; What libm does to errno. The verdicts are model-labelled.

declare double @sqrt(double)

; EXPECT llvm --inputs values: holds
define void @src.poison-argument(double %x) {
  call double @sqrt(double poison)
  ret void
}
define void @tgt.poison-argument(double %x) {
  call double @sqrt(double -1.0)
  ret void
}

; EXPECT llvm: refuted
define void @src.other-argument() {
  call double @sqrt(double 2.0)
  ret void
}
define void @tgt.other-argument() {
  call double @sqrt(double -1.0)
  ret void
}
