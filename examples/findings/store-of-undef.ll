; InstCombine deletes a store of undef.

target datalayout = "e-i64:64-n8:16:32:64"

define void @f(ptr %p1) {
entry:
  store i16 undef, ptr %p1, align 2
  ret void
}
