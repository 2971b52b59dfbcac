; Promotion loads through a parameter that was inferred to be writeonly.

define void @f(ptr noalias writable dereferenceable(4) align 4 %p1, i1 %c1, i1 %c2) {
entry:
  br label %b1

b1:
  br i1 %c1, label %b2, label %b3

b2:
  store i16 0, ptr %p1, align 2
  br label %b3

b3:
  br i1 %c2, label %b1, label %b4

b4:
  ret void
}
