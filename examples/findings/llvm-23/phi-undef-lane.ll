; A minimum is dropped, because the undef lane of its operand is taken to be small.

define <2 x i8> @f(i1 %again) {
entry:
  br label %loop
loop:
  %v = phi <2 x i8> [ <i8 2, i8 undef>, %entry ], [ zeroinitializer, %loop ]
  %r = call <2 x i8> @llvm.umin.v2i8(<2 x i8> %v, <2 x i8> <i8 2, i8 2>)
  br i1 %again, label %loop, label %done
done:
  ret <2 x i8> %r
}
