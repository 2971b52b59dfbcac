; The load of one member gets its type's alignment, which the load of the whole did not have.

define i64 @f(ptr %p) {
  %whole = load { i8, i64 }, ptr %p, align 1
  %r = extractvalue { i8, i64 } %whole, 1
  ret i64 %r
}
