; DSE deletes a store of undef to memory that was never written.

target datalayout = "e-i64:64-n8:16:32:64"

define i8 @f() {
entry:
  %s1 = alloca i8, align 1
  store i8 undef, ptr %s1, align 1
  %v1 = load i8, ptr %s1, align 1
  ret i8 %v1
}
