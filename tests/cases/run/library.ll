; Masked accesses, relative tables, variable arguments and Rust's allocator.
declare ptr @_RNvCs0_7___rustc19___rust_alloc_zeroed(i64, i64)
declare ptr @__rust_realloc(ptr, i64, i64, i64)
declare void @__rust_dealloc(ptr, i64, i64)
@text = private constant [2 x i8] c"hi"
@table = private constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @table to i64)) to i32)]

; CALL @masked '[01 00]' '<1, 0>'
; GIVES all: <2 x i16> <i16 1, i16 9>
; CALL @masked '[01 00]' '<0, 1>'
; GIVES all: ub
; CALL @masked '[00 01 00]+1' '<1, 0>'
; GIVES all: ub
; CALL @masked poison '<0, 0>'
; GIVES all: <2 x i16> splat (i16 9)
; CALL @masked '[01 00 02 00]' '<1, undef>'
; GIVES all: unsupported
; CALL @masked '[01 00 __ __]' '<1, 1>'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: partly-poison
define <2 x i16> @masked(ptr %p, <2 x i1> %m) {
  %r = call <2 x i16> @llvm.masked.load.v2i16.p0(ptr align 2 %p, <2 x i1> %m, <2 x i16> splat (i16 9))
  ret <2 x i16> %r
}

; CALL @gathered_before_22 '<[05 00], null>'
; GIVES all: <2 x i16> <i16 5, i16 0>
; CALL @gathered_before_22 '<[00 05 00]+1, null>'
; GIVES all: ub
define <2 x i16> @gathered_before_22(<2 x ptr> %p) {
  %r = call <2 x i16> @llvm.masked.gather.v2i16.v2p0(<2 x ptr> %p, i32 0, <2 x i1> <i1 true, i1 false>, <2 x i16> zeroinitializer)
  ret <2 x i16> %r
}

; Lanes are written from the first to the last.
; CALL @scattered '[00]' true
; GIVES all: i8 2
; CALL @scattered '[00]' false
; GIVES all: i8 1
; CALL @scattered '[00]' poison
; GIVES all: arbitrary
define i8 @scattered(ptr %p, i1 %c) {
  %f = freeze i1 %c
  %m = insertelement <2 x i1> splat (i1 true), i1 %f, i32 1
  %all = getelementptr i8, ptr %p, <2 x i64> zeroinitializer
  call void @llvm.masked.scatter.v2i8.v2p0(<2 x i8> <i8 1, i8 2>, <2 x ptr> %all, <2 x i1> %m)
  %r = load i8, ptr %p
  ret i8 %r
}

; CALL @compressed '[00 00]'
; GIVES all: <3 x i8> <i8 1, i8 3, i8 0>
; CALL @compressed '[00]'
; GIVES all: ub
define <3 x i8> @compressed(ptr %p) {
  call void @llvm.masked.compressstore.v3i8(<3 x i8> <i8 1, i8 2, i8 3>, ptr %p, <3 x i1> <i1 true, i1 false, i1 true>)
  %r = call <3 x i8> @llvm.masked.expandload.v3i8(ptr %p, <3 x i1> <i1 true, i1 true, i1 false>, <3 x i8> zeroinitializer)
  ret <3 x i8> %r
}

; CALL @relative 0
; GIVES all: i8 104
; CALL @relative 4
; GIVES all: ub
define i8 @relative(i32 %at) {
  %p = call ptr @llvm.load.relative.i32(ptr @table, i32 %at)
  %r = load i8, ptr %p
  ret i8 %r
}

define internal i32 @first(...) {
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %r = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  ret i32 %r
}

; CALL @variadic 7
; GIVES all: i32 7
define i32 @variadic(i32 %x) {
  %r = call i32 (...) @first(i32 %x)
  ret i32 %r
}

; CALL @too_few_arguments
; GIVES all: ub
define i32 @too_few_arguments() {
  %r = call i32 (...) @first()
  ret i32 %r
}

; CALL @grown_by_rust 0
; GIVES all: i8 0
; CALL @grown_by_rust 1
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
; CALL @grown_by_rust 2
; GIVES all: ub
define i8 @grown_by_rust(i64 %at) {
  %p = call ptr @_RNvCs0_7___rustc19___rust_alloc_zeroed(i64 1, i64 1)
  %q = call ptr @__rust_realloc(ptr %p, i64 1, i64 1, i64 2)
  %byte = getelementptr i8, ptr %q, i64 %at
  %r = load i8, ptr %byte
  call void @__rust_dealloc(ptr %q, i64 2, i64 1)
  ret i8 %r
}
