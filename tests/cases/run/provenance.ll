; What a pointer may reach, and what an allocation's lifetime allows.
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
@padded = global { i8, i32 } { i8 1, i32 2 }
@unset = global i8 undef
@table = constant [2 x ptr] [ptr @unset, ptr getelementptr (i8, ptr @padded, i64 4)]

; CALL @bytes_give_the_address '[2a]'
; GIVES all: i1 true
define i1 @bytes_give_the_address(ptr %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %a = load i64, ptr %s
  %b = ptrtoaddr ptr %p to i64
  %r = icmp eq i64 %a, %b
  ret i1 %r
}

; CALL @load_exposes_nothing '[2a]'
; GIVES all: ub
define i8 @load_exposes_nothing(ptr %p) {
  %x = alloca i8
  store i8 1, ptr %x
  %s = alloca ptr
  store ptr %x, ptr %s
  %a = load i64, ptr %s
  %q = inttoptr i64 %a to ptr
  %r = load i8, ptr %q
  ret i8 %r
}

; CALL @ptrtoaddr_exposes_nothing false
; GIVES all: ub
; CALL @ptrtoaddr_exposes_nothing true
; GIVES all: i8 1
define i8 @ptrtoaddr_exposes_nothing(i1 %exposes) {
  %x = alloca i8
  store i8 1, ptr %x
  %a = ptrtoaddr ptr %x to i64
  %q = inttoptr i64 %a to ptr
  br i1 %exposes, label %expose, label %use
expose:
  %unused = ptrtoint ptr %x to i64
  br label %use
use:
  %again = inttoptr i64 %a to ptr
  %r = load i8, ptr %again
  ret i8 %r
}

; CALL @pieces_of_two '[01]' '[02]'
; GIVES all: ub
define i8 @pieces_of_two(ptr %p, ptr %q) {
  %a = alloca ptr
  %b = alloca ptr
  store ptr %p, ptr %a
  store ptr %q, ptr %b
  call void @llvm.memcpy(ptr %a, ptr %b, i64 4, i1 false)
  %m = load ptr, ptr %a
  %r = load i8, ptr %m
  ret i8 %r
}

; CALL @copied_in_halves '[01]'
; GIVES all: i8 1
define i8 @copied_in_halves(ptr %p) {
  %a = alloca ptr
  %b = alloca ptr
  store ptr %p, ptr %a
  %a4 = getelementptr i8, ptr %a, i64 4
  %b4 = getelementptr i8, ptr %b, i64 4
  call void @llvm.memmove(ptr %b4, ptr %a4, i64 4, i1 false)
  call void @llvm.memcpy(ptr %b, ptr %a, i64 4, i1 false)
  %m = load ptr, ptr %b
  %r = load i8, ptr %m
  ret i8 %r
}

; CALL @same_address_other_object '[01]' '[02]'
; GIVES all: ub
define i8 @same_address_other_object(ptr %p, ptr %q) {
  %a = ptrtoint ptr %p to i64
  %b = ptrtoint ptr %q to i64
  %d = sub i64 %b, %a
  %m = getelementptr i8, ptr %p, i64 %d
  %r = load i8, ptr %m
  ret i8 %r
}

; CALL @there_and_back '[01 02]' 2
; GIVES all: i8 2
; CALL @there_and_back '[01 02]' 3
; GIVES all: ub
define i8 @there_and_back(ptr %p, i64 %n) {
  %far = getelementptr inbounds i8, ptr %p, i64 %n
  %back = sub i64 1, %n
  %m = getelementptr inbounds i8, ptr %far, i64 %back
  %r = load i8, ptr %m
  ret i8 %r
}

; CALL @in_bounds null 0
; GIVES all: ptr null
; CALL @in_bounds null 1
; GIVES all: poison
; CALL @in_bounds '[00]' -1
; GIVES all: poison
; CALL @in_bounds '[00]' undef
; GIVES all: poison
define ptr @in_bounds(ptr %p, i64 %n) {
  %r = getelementptr inbounds i8, ptr %p, i64 %n
  ret ptr %r
}

; CALL @dangling_is_still_an_address
; GIVES all: i1 false
define i1 @dangling_is_still_an_address() {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %r = icmp eq ptr %q, %p
  ret i1 %r
}

define internal ptr @slot() {
  %p = alloca i8
  store i8 1, ptr %p
  ret ptr %p
}

; CALL @after_return
; GIVES all: ub
define i8 @after_return() {
  %p = call ptr @slot()
  %r = load i8, ptr %p
  ret i8 %r
}

; CALL @before_lifetime
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @before_lifetime() {
  %p = alloca i8
  %r = load i8, ptr %p
  call void @llvm.lifetime.start(ptr %p)
  ret i8 %r
}

; CALL @store_before_lifetime
; GIVES all: ub
define void @store_before_lifetime() {
  %p = alloca i8
  store i8 1, ptr %p
  call void @llvm.lifetime.start(ptr %p)
  ret void
}

; CALL @second_lifetime
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
define i8 @second_lifetime() {
  %p = alloca i8
  call void @llvm.lifetime.start(ptr %p)
  store i8 1, ptr %p
  call void @llvm.lifetime.start(ptr %p)
  %r = load i8, ptr %p
  ret i8 %r
}

; CALL @defined_after_lifetime
; GIVES all: ub
define i8 @defined_after_lifetime() {
  %p = alloca i8
  store i8 1, ptr %p
  call void @llvm.lifetime.end(ptr %p)
  %r = load i8, ptr %p, !noundef !{}
  ret i8 %r
}

; CALL @copied_after_lifetime '[00*100]' 1
; GIVES freezing-load: arbitrary
; GIVES others: poison
; CALL @copied_after_lifetime '[00*100]' 100
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i8 @copied_after_lifetime(ptr %to, i64 %n) {
  %p = alloca [100 x i8]
  call void @llvm.memset(ptr %p, i8 1, i64 100, i1 false)
  call void @llvm.lifetime.end(ptr %p)
  call void @llvm.memcpy(ptr %to, ptr %p, i64 %n, i1 false)
  %r = load i8, ptr %to
  ret i8 %r
}

; CALL @copied poison undef 0
; GIVES all: void
; CALL @copied null null 1
; GIVES all: ub
; CALL @copied 'b=[01 02]' '&b' 2
; GIVES all: void
; CALL @copied 'b=[01 02 03]' '&b+1' 2
; GIVES all: ub
; CALL @copied 'b=[01 02]' '&b+1' 1
; GIVES all: void
define void @copied(ptr %to, ptr %from, i64 %n) {
  call void @llvm.memcpy(ptr align 1 %to, ptr align 1 %from, i64 %n, i1 false)
  ret void
}

; CALL @filled '[00 00]' undef
; GIVES freezing-load: arbitrary
; GIVES others: undef
; CALL @filled '[00 00]' poison
; GIVES freezing-load: arbitrary
; GIVES others: poison
define i16 @filled(ptr %p, i8 %x) {
  call void @llvm.memset(ptr %p, i8 %x, i64 2, i1 false)
  %r = load i16, ptr %p
  ret i16 %r
}

; CALL @from_malloc
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
define i8 @from_malloc() {
  %p = call ptr @malloc(i64 1)
  %r = load i8, ptr %p
  ret i8 %r
}

; CALL @from_calloc
; GIVES all: ptr null
define ptr @from_calloc() {
  %p = call ptr @calloc(i64 2, i64 4)
  %r = load ptr, ptr %p
  ret ptr %r
}

; CALL @through_initialiser
; GIVES all: i32 2
define i32 @through_initialiser() {
  %at = getelementptr [2 x ptr], ptr @table, i64 0, i64 1
  %p = load ptr, ptr %at
  %r = load i32, ptr %p
  ret i32 %r
}

; CALL @undef_initialiser
; GIVES freezing-load: arbitrary
; GIVES others: undef
define i8 @undef_initialiser() {
  %r = load i8, ptr @unset
  ret i8 %r
}

; CALL @dereferenceable_too_far '[01 __ 03 04]'
; GIVES all: ub
define i8 @dereferenceable_too_far(ptr dereferenceable(5) %p) {
  ret i8 0
}

; CALL @dereferenceable_then_freed '[00]:heap'
; GIVES all: i8 0
; CALL @dereferenceable_then_freed undef
; GIVES all: ub
define i8 @dereferenceable_then_freed(ptr dereferenceable(1) %p) {
  call void @free(ptr %p)
  ret i8 0
}

; CALL @claimed null
; GIVES all: poison
; CALL @claimed '[00*8]+2'
; GIVES all: poison
; CALL @claimed '[00*8]'
; GIVES all: i1 false
define i1 @claimed(ptr nonnull align 4 %p) {
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; CALL @by_value_keeps_state '[01 __]'
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
define i8 @by_value_keeps_state(ptr %p) {
  %r = call i8 @second(ptr byval([2 x i8]) %p)
  ret i8 %r
}

define internal i8 @second(ptr byval([2 x i8]) %p) {
  %q = getelementptr i8, ptr %p, i64 1
  %r = load i8, ptr %q
  ret i8 %r
}

; CALL @structure_result
; GIVES all: i32 7
define i32 @structure_result() personality ptr null {
  %p = alloca i32
  invoke void @make(ptr sret(i32) %p) to label %done unwind label %pad
done:
  %r = load i32, ptr %p
  ret i32 %r
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

define internal void @make(ptr noalias sret(i32) %p) {
  store i32 7, ptr %p
  ret void
}
