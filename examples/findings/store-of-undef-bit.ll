; InstCombine deletes a store of undef that also clears seven bits of padding.

target datalayout = "e-i64:64-n8:16:32:64"

define void @f(ptr %p1) {
entry:
  store i1 undef, ptr %p1, align 1
  ret void
}
