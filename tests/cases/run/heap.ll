; The malloc family, mappings, lifetimes and the string functions.

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare i32 @memcmp(ptr, ptr, i64)
declare i64 @strlen(ptr)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)
declare i32 @munmap(ptr, i64)

; CALL @release null
; GIVES all: void
; CALL @release '[00]:heap'
; GIVES all: void
; CALL @release '[00]'
; GIVES all: ub
; CALL @release '[00 00]:heap+1'
; GIVES all: ub
; CALL @release '[00]:heap:freed'
; GIVES all: ub
define void @release(ptr %p) {
  call void @free(ptr %p)
  ret void
}

; CALL @wrong_allocator
; GIVES all: ub
define void @wrong_allocator() {
  %p = call ptr @_Znwm(i64 4)
  call void @free(ptr %p)
  ret void
}

; CALL @grow 1
; GIVES all: i8 0
; CALL @grow 2
; GIVES llvm: undef
; GIVES freeze-poison freezing-load: arbitrary
; GIVES others: poison
; CALL @grow 4
; GIVES all: ub
define i8 @grow(i64 %at) {
  %p = call ptr @calloc(i64 1, i64 2)
  %q = call ptr @realloc(ptr %p, i64 4)
  %r = getelementptr i8, ptr %q, i64 %at
  %v = load i8, ptr %r
  ret i8 %v
}

; CALL @maybe_freed false
; GIVES all: i8 0
; CALL @maybe_freed 0b?
; GIVES all: ub
define i8 @maybe_freed(i1 %c) {
  %p = call ptr @calloc(i64 1, i64 1)
  br i1 %c, label %drop, label %use
drop:
  call void @free(ptr %p)
  br label %use
use:
  %v = load i8, ptr %p
  ret i8 %v
}

; CALL @undecided_size 0b000001??
; GIVES all: i8 9
; CALL @undecided_size 0b00000???
; GIVES all: ub
define i8 @undecided_size(i8 %n) {
  %p = alloca i8, i8 %n
  %q = getelementptr i8, ptr %p, i64 3
  store i8 9, ptr %q
  %v = load i8, ptr %q
  ret i8 %v
}

; CALL @pages 0
; GIVES all: i8 1
; CALL @pages 4096
; GIVES all: ub
; CALL @pages 8192
; GIVES all: ub
define i8 @pages(i64 %at) {
  %p = call ptr @mmap(ptr null, i64 12288, i32 3, i32 34, i32 -1, i64 0)
  %second = getelementptr i8, ptr %p, i64 4096
  %third = getelementptr i8, ptr %p, i64 8192
  call i32 @mprotect(ptr %second, i64 4096, i32 1)
  call i32 @munmap(ptr %third, i64 4096)
  %q = getelementptr i8, ptr %p, i64 %at
  %old = load i8, ptr %q
  %new = add i8 %old, 1
  store i8 %new, ptr %q
  ret i8 %new
}

; CALL @is_less '[01 02]' '[01 03]'
; GIVES all: i1 true
; CALL @is_less '[01 ff]' '[01 03]'
; GIVES all: i1 false
; CALL @is_less '[01 pp]' '[01 03]'
; GIVES all: poison
; CALL @is_less '[01]' '[02 03]'
; GIVES all: ub
define i1 @is_less(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 2)
  %less = icmp slt i32 %order, 0
  ret i1 %less
}

; CALL @length '[61 62 00 pp]'
; GIVES all: i64 2
; CALL @length '[61 ?? 00]'
; GIVES all: arbitrary
; CALL @length '[61 ??]'
; GIVES all: ub
; CALL @length '[61 uu 00]'
; GIVES all: ub
; CALL @length '[61 62]'
; GIVES all: ub
define i64 @length(ptr %s) {
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

; CALL @restored_stack
; GIVES all: ub
define void @restored_stack() {
  %saved = call ptr @llvm.stacksave()
  %p = alloca i8
  call void @llvm.stackrestore(ptr %saved)
  store i8 0, ptr %p
  ret void
}

; CALL @exchange '[05]' 5
; GIVES all: i8 7
; CALL @exchange '[05]' 6
; GIVES all: i8 5
; CALL @exchange '[05]' poison
; GIVES all: ub
; CALL @exchange '[05]:readonly' 6
; GIVES all: ub
define i8 @exchange(ptr %p, i8 %expected) {
  %pair = cmpxchg ptr %p, i8 %expected, i8 7 seq_cst seq_cst
  %v = load atomic volatile i8, ptr %p acquire, align 1
  ret i8 %v
}

; CALL @by_address 0x2000 'b=[2a]:at=0x2000:exposed'
; GIVES all: i8 42
; CALL @by_address 0x2000 'b=[2a]:at=0x2000'
; GIVES all: ub
; CALL @by_address 0x2001 'b=[2a]:at=0x2000:exposed'
; GIVES all: ub
define i8 @by_address(i64 %address, ptr %unused) {
  %p = inttoptr i64 %address to ptr
  %v = load i8, ptr %p
  ret i8 %v
}
