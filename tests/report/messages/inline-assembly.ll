; check
define i32 @src() {
  callbr void asm "", "!i"() to label %a [label %a]
a:
  ret i32 0
}

define i32 @tgt() {
  ret i32 0
}
