; Calls that instcombine folds. The test checks each function against what opt makes of it.
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@empty = constant [1 x i8] zeroinitializer
@hello = constant [6 x i8] c"hello\00"
@ell = constant [2 x i8] c"l\00"
@line = constant [4 x i8] c"hi\0A\00"
@s = constant [3 x i8] c"%s\00"
@sline = constant [4 x i8] c"%s\0A\00"
@c = constant [3 x i8] c"%c\00"
@d = constant [3 x i8] c"%d\00"
@number = constant [5 x i8] c" -42\00"

declare i64 @strlen(ptr)
declare i64 @strnlen(ptr, i64)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare ptr @memrchr(ptr, i32, i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strncpy(ptr, ptr, i64)
declare ptr @strcat(ptr, ptr)
declare ptr @strncat(ptr, ptr, i64)
declare ptr @strstr(ptr, ptr)
declare ptr @strpbrk(ptr, ptr)
declare i64 @strspn(ptr, ptr)
declare i64 @strcspn(ptr, ptr)
declare ptr @mempcpy(ptr, ptr, i64)
declare ptr @memccpy(ptr, ptr, i32, i64)
declare void @bcopy(ptr, ptr, i64)
declare i32 @atoi(ptr)
declare i64 @strtol(ptr, ptr, i32)
declare i32 @abs(i32)
declare i32 @ffs(i32)
declare i32 @isdigit(i32)
declare i32 @isascii(i32)
declare i32 @toascii(i32)
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @puts(ptr)
declare i32 @fputs(ptr, ptr)
declare i64 @fwrite(ptr, i64, i64, ptr)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare i32 @__sprintf_chk(ptr, i32, i64, ptr, ...)
declare float @powf(float, float)
declare float @cosf(float)
declare float @sinf(float)
declare float @sqrtf(float)
declare float @floorf(float)
declare float @fminf(float, float)
declare double @fabs(double)
declare double @exp(double)
declare float @fmodf(float, float)

define i1 @strlen_is_zero(ptr %p) {
  %r = call i64 @strlen(ptr %p)
  %t = icmp eq i64 %r, 0
  ret i1 %t
}

define i64 @strnlen_of_constant(i64 %n) {
  %r = call i64 @strnlen(ptr @hello, i64 %n)
  ret i64 %r
}

define ptr @strchr_of_terminator(ptr %p) {
  %r = call ptr @strchr(ptr %p, i32 0)
  ret ptr %r
}

define ptr @strchr_in_constant(i32 %i) {
  %r = call ptr @strchr(ptr @hello, i32 %i)
  ret ptr %r
}

define ptr @strrchr_in_constant(i32 %i) {
  %r = call ptr @strrchr(ptr @hello, i32 %i)
  ret ptr %r
}

define ptr @memchr_in_one_byte(ptr %p, i32 %i) {
  %r = call ptr @memchr(ptr %p, i32 %i, i64 1)
  ret ptr %r
}

define ptr @memchr_with_any_length(i64 %n) {
  %r = call ptr @memchr(ptr @hello, i32 108, i64 %n)
  ret ptr %r
}

define ptr @memrchr_with_any_length(i64 %n) {
  %r = call ptr @memrchr(ptr @hello, i32 101, i64 %n)
  ret ptr %r
}

define i32 @strcmp_with_empty(ptr %p) {
  %r = call i32 @strcmp(ptr %p, ptr @empty)
  ret i32 %r
}

define i32 @strcmp_of_constants() {
  %r = call i32 @strcmp(ptr @hello, ptr @ell)
  ret i32 %r
}

define i32 @strncmp_of_one_byte(ptr %p, ptr %q) {
  %r = call i32 @strncmp(ptr %p, ptr %q, i64 1)
  ret i32 %r
}

define i1 @memcmp_for_equality(ptr %p, ptr %q) {
  %r = call i32 @memcmp(ptr %p, ptr %q, i64 3)
  %t = icmp eq i32 %r, 0
  ret i1 %t
}

define ptr @strcpy_of_constant(ptr %p) {
  %r = call ptr @strcpy(ptr %p, ptr @hello)
  ret ptr %r
}

define void @stpcpy_unused(ptr %p, ptr %q) {
  call ptr @stpcpy(ptr %p, ptr %q)
  ret void
}

define ptr @strncpy_pads(ptr %p) {
  %r = call ptr @strncpy(ptr %p, ptr @ell, i64 5)
  ret ptr %r
}

define ptr @strcat_of_constant(ptr %p) {
  %r = call ptr @strcat(ptr %p, ptr @ell)
  ret ptr %r
}

define ptr @strncat_of_nothing(ptr %p, ptr %q) {
  %r = call ptr @strncat(ptr %p, ptr %q, i64 0)
  ret ptr %r
}

define ptr @strstr_of_one_byte(ptr %p) {
  %r = call ptr @strstr(ptr %p, ptr @ell)
  ret ptr %r
}

define ptr @strpbrk_of_one_byte(ptr %p) {
  %r = call ptr @strpbrk(ptr %p, ptr @ell)
  ret ptr %r
}

define i64 @strspn_of_nothing(ptr %p) {
  %r = call i64 @strspn(ptr %p, ptr @empty)
  ret i64 %r
}

define i64 @strcspn_of_nothing(ptr %p) {
  %r = call i64 @strcspn(ptr %p, ptr @empty)
  ret i64 %r
}

define ptr @mempcpy_to_memcpy(ptr noalias %p, ptr %q) {
  %r = call ptr @mempcpy(ptr %p, ptr %q, i64 1)
  ret ptr %r
}

define ptr @memccpy_of_constant(ptr %p) {
  %r = call ptr @memccpy(ptr %p, ptr @hello, i32 108, i64 5)
  ret ptr %r
}

define void @bcopy_to_memmove(ptr %p, ptr %q, i64 %n) {
  call void @bcopy(ptr %p, ptr %q, i64 %n)
  ret void
}

define i32 @atoi_of_constant() {
  %r = call i32 @atoi(ptr @number)
  ret i32 %r
}

define i64 @strtol_of_constant() {
  %r = call i64 @strtol(ptr @number, ptr null, i32 16)
  ret i64 %r
}

define i32 @abs_inline(i32 %i) {
  %r = call i32 @abs(i32 %i)
  ret i32 %r
}

define i32 @ffs_inline(i32 %i) {
  %r = call i32 @ffs(i32 %i)
  ret i32 %r
}

define i32 @isdigit_inline(i32 %i) {
  %r = call i32 @isdigit(i32 %i)
  ret i32 %r
}

define i32 @isascii_inline(i32 %i) {
  %r = call i32 @isascii(i32 %i)
  ret i32 %r
}

define i32 @toascii_inline(i32 %i) {
  %r = call i32 @toascii(i32 %i)
  ret i32 %r
}

define i32 @printf_of_nothing() {
  %r = call i32 (ptr, ...) @printf(ptr @empty)
  ret i32 %r
}

define void @printf_of_line() {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}

define void @printf_to_puts(ptr %p) {
  call i32 (ptr, ...) @printf(ptr @sline, ptr %p)
  ret void
}

define void @printf_to_putchar(i32 %i) {
  call i32 (ptr, ...) @printf(ptr @c, i32 %i)
  ret void
}

define i32 @printf_kept(i32 %i) {
  %j = mul i32 %i, 2
  %r = call i32 (ptr, ...) @printf(ptr @d, i32 %j)
  ret i32 %r
}

define void @puts_of_nothing() {
  call i32 @puts(ptr @empty)
  ret void
}

define void @fprintf_to_fwrite(ptr %p) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %p, ptr @hello)
  ret void
}

define void @fprintf_to_fputs(ptr %p, ptr %q) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %p, ptr @s, ptr %q)
  ret void
}

define void @fputs_to_fputc(ptr %p) {
  call i32 @fputs(ptr @ell, ptr %p)
  ret void
}

define void @fwrite_of_one_byte(ptr %p, ptr %q) {
  call i64 @fwrite(ptr %q, i64 1, i64 1, ptr %p)
  ret void
}

define i32 @sprintf_of_constant(ptr %p) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @hello)
  ret i32 %r
}

define i32 @sprintf_of_character(ptr %p, i32 %i) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @c, i32 %i)
  ret i32 %r
}

define i32 @sprintf_of_string(ptr %p, ptr %q) {
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @s, ptr %q)
  ret i32 %r
}

define i32 @sprintf_kept(ptr %p, i32 %i) {
  %j = mul i32 %i, 2
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @d, i32 %j)
  ret i32 %r
}

define i32 @snprintf_cut_short(ptr %p) {
  %r = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 3, ptr @s, ptr @hello)
  ret i32 %r
}

define ptr @memcpy_with_room(ptr %p) {
  %r = call ptr @__memcpy_chk(ptr %p, ptr @hello, i64 3, i64 8)
  ret ptr %r
}

define ptr @strcpy_with_room(ptr %p) {
  %r = call ptr @__strcpy_chk(ptr %p, ptr @hello, i64 8)
  ret ptr %r
}

define i32 @sprintf_without_limit(ptr %p) {
  %r = call i32 (ptr, i32, i64, ptr, ...) @__sprintf_chk(ptr %p, i32 0, i64 -1, ptr @hello)
  ret i32 %r
}

define float @pow_of_two(float noundef %x) {
  %r = call float @powf(float %x, float 2.0)
  ret float %r
}

define float @pow_of_minus_one(float %x) {
  %r = call float @powf(float %x, float -1.0)
  ret float %r
}

define float @pow_to_exp2(float %x) {
  %r = call float @powf(float 2.0, float %x)
  ret float %r
}

define float @pow_to_sqrt(float %x) {
  %r = call float @powf(float %x, float 0.5) memory(none)
  ret float %r
}

define float @cos_is_even(float %x) {
  %m = fneg float %x
  %r = call float @cosf(float %m)
  ret float %r
}

define float @sin_is_odd(float %x) {
  %m = fneg float %x
  %r = call float @sinf(float %m)
  ret float %r
}

define float @exp2_to_ldexp(i32 %i) {
  %m = sitofp i32 %i to float
  %r = call float @llvm.exp2.f32(float %m)
  ret float %r
}

define double @exp_of_constant() {
  %r = call double @exp(double 1.5)
  ret double %r
}

define i1 @exp_is_positive(double %w) {
  %r = call double @exp(double %w) memory(none)
  %t = fcmp olt double %r, 0.0
  ret i1 %t
}

define float @sqrt_of_constant() {
  %r = call float @sqrtf(float 2.0)
  ret float %r
}

define float @floor_to_intrinsic(float %x) {
  %r = call float @floorf(float %x)
  ret float %r
}

define float @fmin_to_intrinsic(float %x, float %y) {
  %r = call float @fminf(float %x, float %y)
  ret float %r
}

define double @fabs_to_intrinsic(double %w) {
  %r = call double @fabs(double %w)
  ret double %r
}

define i64 @objectsize_of_rest() {
  %slot = alloca [8 x i8]
  %rest = getelementptr i8, ptr %slot, i64 3
  %r = call i64 @llvm.objectsize.i64.p0(ptr %rest, i1 false, i1 true, i1 false)
  ret i64 %r
}
