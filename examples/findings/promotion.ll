; LICM promotes a store that never runs, and so adds a load and a store.

target datalayout = "e-i64:64-n8:16:32:64"

define void @f(ptr noalias writable dereferenceable(4) align 4 %p1) {
entry:
  br label %b1

b1:
  br i1 false, label %b2, label %b3

b2:
  store i16 0, ptr %p1, align 2
  br label %b3

b3:
  br i1 false, label %b1, label %b4

b4:
  ret void
}
