; qsort and bsearch. SIZE stands for size_t.
;
; A stable merge sort, as glibc's is, so that equal items end in the order that they do natively.
; Items move by memcpy, which keeps their poison, padding and provenance.

define weak void @qsort(ptr noundef %items, SIZE noundef %count, SIZE noundef %size, ptr noundef %compare) {
  call void @qsort.all(ptr %items, SIZE %count, SIZE %size, ptr %compare, i1 false, ptr null)
  ret void
}

define weak void @qsort_r(ptr noundef %items, SIZE noundef %count, SIZE noundef %size, ptr noundef %compare, ptr %context) {
  call void @qsort.all(ptr %items, SIZE %count, SIZE %size, ptr %compare, i1 true, ptr %context)
  ret void
}

define internal void @qsort.all(ptr %items, SIZE %count, SIZE %size, ptr %compare, i1 %has_context, ptr %context) {
  %bytes = mul SIZE %count, %size
  %spare = call ptr @malloc(SIZE %bytes)
  call void @qsort.merge(ptr noundef %items, SIZE noundef %count, SIZE noundef %size, ptr noundef %compare, ptr noundef %spare, i1 %has_context, ptr %context)
  call void @free(ptr %spare)
  ret void
}

define internal void @qsort.merge(ptr noundef %items, SIZE noundef %count, SIZE noundef %size, ptr noundef %compare, ptr noundef %spare, i1 %has_context, ptr %context) {
entry:
  %is_short = icmp ult SIZE %count, 2
  br i1 %is_short, label %done, label %split
split:
  %lower = lshr SIZE %count, 1
  %upper = sub SIZE %count, %lower
  %lower_bytes = mul SIZE %lower, %size
  %bytes = mul SIZE %count, %size
  %middle = getelementptr i8, ptr %items, SIZE %lower_bytes
  %end = getelementptr i8, ptr %items, SIZE %bytes
  call void @qsort.merge(ptr noundef %items, SIZE noundef %lower, SIZE noundef %size, ptr noundef %compare, ptr noundef %spare, i1 %has_context, ptr %context)
  call void @qsort.merge(ptr noundef %middle, SIZE noundef %upper, SIZE noundef %size, ptr noundef %compare, ptr noundef %spare, i1 %has_context, ptr %context)
  br label %merge
merge:
  %left = phi ptr [ %items, %split ], [ %next_left, %take ]
  %right = phi ptr [ %middle, %split ], [ %next_right, %take ]
  %merged = phi SIZE [ 0, %split ], [ %next_merged, %take ]
  br i1 %has_context, label %three, label %two
two:
  %of_two = call i32 %compare(ptr noundef %left, ptr noundef %right)
  br label %take
three:
  %of_three = call i32 %compare(ptr noundef %left, ptr noundef %right, ptr %context)
  br label %take
take:
  %order = phi i32 [ %of_two, %two ], [ %of_three, %three ]
  %takes_left = icmp sle i32 %order, 0
  %taken = select i1 %takes_left, ptr %left, ptr %right
  %to = getelementptr inbounds i8, ptr %spare, SIZE %merged
  call void @llvm.memcpy.p0.p0.SIZE(ptr %to, ptr %taken, SIZE %size, i1 false)
  %after = getelementptr inbounds i8, ptr %taken, SIZE %size
  %next_left = select i1 %takes_left, ptr %after, ptr %left
  %next_right = select i1 %takes_left, ptr %right, ptr %after
  %next_merged = add SIZE %merged, %size
  %has_left = icmp ult ptr %next_left, %middle
  %has_right = icmp ult ptr %next_right, %end
  %has_both = and i1 %has_left, %has_right
  br i1 %has_both, label %merge, label %finish
finish:
  %middle_address = ptrtoaddr ptr %middle to SIZE
  %left_address = ptrtoaddr ptr %next_left to SIZE
  %remaining = sub SIZE %middle_address, %left_address
  %tail = getelementptr i8, ptr %items, SIZE %next_merged
  call void @llvm.memmove.p0.p0.SIZE(ptr %tail, ptr %next_left, SIZE %remaining, i1 false)
  call void @llvm.memcpy.p0.p0.SIZE(ptr %items, ptr %spare, SIZE %next_merged, i1 false)
  br label %done
done:
  ret void
}

define weak ptr @bsearch(ptr noundef %key, ptr noundef %items, SIZE noundef %count, SIZE noundef %size, ptr noundef %compare) {
entry:
  br label %search
search:
  %low = phi SIZE [ 0, %entry ], [ %next_low, %narrow ]
  %high = phi SIZE [ %count, %entry ], [ %next_high, %narrow ]
  %is_open = icmp ult SIZE %low, %high
  br i1 %is_open, label %probe, label %missing
probe:
  %sum = add SIZE %low, %high
  %middle = lshr SIZE %sum, 1
  %offset = mul SIZE %middle, %size
  %item = getelementptr i8, ptr %items, SIZE %offset
  %order = call i32 %compare(ptr noundef %key, ptr noundef %item)
  %is_equal = icmp eq i32 %order, 0
  br i1 %is_equal, label %found, label %narrow
narrow:
  %is_before = icmp slt i32 %order, 0
  %above = add SIZE %middle, 1
  %next_low = select i1 %is_before, SIZE %low, SIZE %above
  %next_high = select i1 %is_before, SIZE %middle, SIZE %high
  br label %search
found:
  ret ptr %item
missing:
  ret ptr null
}

declare ptr @malloc(SIZE)
declare void @free(ptr)
