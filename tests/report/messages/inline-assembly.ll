; check
define i32 @src() {
  %r = call i32 asm "rdtsc", "={eax}"()
  ret i32 %r
}

define i32 @tgt() {
  ret i32 0
}
