; struct cursor { int *at; } is copied, and then used. InstCombine makes the copy an i64 load and
; store, and the pointer in it loses its provenance.

define i32 @bump(ptr %counter, i32 %step) {
  %first = alloca { ptr }
  %second = alloca { ptr }
  store ptr %counter, ptr %first
  call void @copy(ptr %second, ptr %first)
  %at = load ptr, ptr %second
  %old = load i32, ptr %at
  %new = add i32 %old, %step
  store i32 %new, ptr %at
  ret i32 %new
}

define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)
  ret void
}
