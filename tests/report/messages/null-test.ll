; check
define i8 @src(ptr %p) {
  %is.null = icmp eq ptr %p, null
  %r = select i1 %is.null, i8 0, i8 1
  ret i8 %r
}

define i8 @tgt(ptr %p) {
  ret i8 0
}
