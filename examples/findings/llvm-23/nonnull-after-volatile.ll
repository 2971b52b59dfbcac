; A volatile store is taken to show that its pointer is not null.

define i1 @f(ptr %p) {
  store volatile i8 0, ptr %p
  %r = icmp eq ptr %p, null
  ret i1 %r
}
