; ModuleID = 'bitfield.c'
source_filename = "bitfield.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.flags = type { i16, [2 x i8] }

; Function Attrs: noinline nounwind optnone uwtable
define dso_local void @set_mode(ptr noundef %flags, i32 noundef %mode) #0 {
entry:
  %flags.addr = alloca ptr, align 8
  %mode.addr = alloca i32, align 4
  store ptr %flags, ptr %flags.addr, align 8
  store i32 %mode, ptr %mode.addr, align 4
  %0 = load i32, ptr %mode.addr, align 4
  %1 = load ptr, ptr %flags.addr, align 8
  %2 = trunc i32 %0 to i16
  %bf.load = load i16, ptr %1, align 4
  %bf.value = and i16 %2, 7
  %bf.clear = and i16 %bf.load, -8
  %bf.set = or i16 %bf.clear, %bf.value
  store i16 %bf.set, ptr %1, align 4
  %bf.result.cast = zext i16 %bf.value to i32
  ret void
}

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @mode_of_fresh(i32 noundef %mode) #0 {
entry:
  %mode.addr = alloca i32, align 4
  %flags = alloca %struct.flags, align 4
  store i32 %mode, ptr %mode.addr, align 4
  %0 = load i32, ptr %mode.addr, align 4
  call void @set_mode(ptr noundef %flags, i32 noundef %0)
  %bf.load = load i16, ptr %flags, align 4
  %bf.clear = and i16 %bf.load, 7
  %bf.cast = zext i16 %bf.clear to i32
  ret i32 %bf.cast
}

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.module.flags = !{!0, !1, !2, !3, !4}
!llvm.ident = !{!5}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{i32 7, !"frame-pointer", i32 2}
!5 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
