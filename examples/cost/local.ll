; int next = n + 1; return next;
define i32 @next(i32 noundef %n) {
  %next = alloca i32, align 4
  %sum = add nsw i32 %n, 1
  store i32 %sum, ptr %next, align 4
  %result = load i32, ptr %next, align 4
  ret i32 %result
}
