; GVN takes a byte from an earlier, wider load.

target datalayout = "e-i64:64-n8:16:32:64"

define { i64, i8 } @f(ptr %p1, ptr %p2) {
entry:
  %v1 = load i64, ptr %p1, align 8
  %v2 = load i8, ptr %p1, align 1
  store i8 %v2, ptr %p2, align 1
  %v3 = insertvalue { i64, i8 } zeroinitializer, i64 %v1, 0
  ret { i64, i8 } %v3
}
