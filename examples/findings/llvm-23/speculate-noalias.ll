; A load through a noalias parameter is speculated, though another pointer may write its bytes.

define i32 @f(ptr noalias align 4 dereferenceable(4) %p, ptr %q, i1 %c) nofree nosync {
entry:
  store i32 1, ptr %q, align 4
  br i1 %c, label %read, label %done
read:
  %v = load i32, ptr %p, align 4
  br label %done
done:
  %r = phi i32 [ %v, %read ], [ 0, %entry ]
  ret i32 %r
}
