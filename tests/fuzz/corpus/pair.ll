%pair = type { i8, i16 }

@limit = global i32 7

define void @set(ptr noundef %0, i8 %1, i16 %2) {
  %4 = alloca %pair, align 2
  store i8 %1, ptr %4, align 2
  %5 = getelementptr inbounds %pair, ptr %4, i32 0, i32 1
  store i16 %2, ptr %5, align 2
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %0, ptr align 2 %4, i64 4, i1 false)
  ret void
}

define i32 @clamp(i32 noundef %x) {
entry:
  %limit = load i32, ptr @limit, align 4, !noundef !0
  %over = icmp sgt i32 %x, %limit
  br i1 %over, label %cut, label %done

cut:
  %half = ashr i32 %limit, 1
  br label %done

done:
  %r = phi i32 [ %x, %entry ], [ %half, %cut ]
  ret i32 %r
}

!0 = !{}
