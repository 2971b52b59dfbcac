; The unused ptrtoint is deleted, and with it what exposes the pointer.

define i8 @f(ptr %p, i64 %address) {
  %exposed = ptrtoint ptr %p to i64
  %q = inttoptr i64 %address to ptr
  %r = load i8, ptr %q
  ret i8 %r
}
