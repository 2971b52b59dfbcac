; The store is deleted, though a pointer with address 0 frees nothing.

declare void @free(ptr captures(none))

define void @f(ptr %p1) {
entry:
  %v1 = getelementptr { i32, i32 }, ptr %p1, i32 0, i32 1
  store i32 0, ptr %v1
  call void @free(ptr %p1)
  ret void
}
