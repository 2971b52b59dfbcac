; The parameter becomes captures(address_is_null), though samesign shows its top bit.

define i1 @f(ptr %p1) {
entry:
  %v1 = icmp samesign ne ptr %p1, null
  ret i1 %v1
}
