; ModuleID = 'flags.c'
source_filename = "flags.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.flags = type { i8, [3 x i8] }

@.str = private unnamed_addr constant [9 x i8] c"mode %d\0A\00", align 1, !dbg !0

; Function Attrs: noinline nounwind optnone uwtable
define dso_local i32 @main(i32 noundef %argc, ptr noundef %argv) #0 !dbg !16 {
entry:
  %retval = alloca i32, align 4
  %argc.addr = alloca i32, align 4
  %argv.addr = alloca ptr, align 8
  %flags = alloca %struct.flags, align 4
  store i32 0, ptr %retval, align 4
  store i32 %argc, ptr %argc.addr, align 4
    #dbg_declare(ptr %argc.addr, !23, !DIExpression(), !24)
  store ptr %argv, ptr %argv.addr, align 8
    #dbg_declare(ptr %argv.addr, !25, !DIExpression(), !26)
    #dbg_declare(ptr %flags, !27, !DIExpression(), !33)
  %0 = load i32, ptr %argc.addr, align 4, !dbg !34
  %1 = trunc i32 %0 to i8, !dbg !35
  %bf.load = load i8, ptr %flags, align 4, !dbg !35
  %bf.value = and i8 %1, 7, !dbg !35
  %bf.clear = and i8 %bf.load, -8, !dbg !35
  %bf.set = or i8 %bf.clear, %bf.value, !dbg !35
  store i8 %bf.set, ptr %flags, align 4, !dbg !35
  %bf.result.cast = zext i8 %bf.value to i32, !dbg !35
  %bf.load1 = load i8, ptr %flags, align 4, !dbg !36
  %bf.clear2 = and i8 %bf.load1, 7, !dbg !36
  %bf.cast = zext i8 %bf.clear2 to i32, !dbg !36
  %call = call i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %bf.cast), !dbg !37
  ret i32 0, !dbg !38
}

declare i32 @printf(ptr noundef, ...) #1

attributes #0 = { noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!7}
!llvm.module.flags = !{!9, !10, !11, !12, !13, !14, !15}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 15, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "flags.c", directory: ".", checksumkind: CSK_MD5, checksum: "1d2c7d0d533b5c78b42be6c4dbcff89f")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 72, elements: !5)
!4 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!5 = !{!6}
!6 = !DISubrange(count: 9)
!7 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, globals: !8, splitDebugInlining: false, nameTableKind: None)
!8 = !{!0}
!9 = !{i32 7, !"Dwarf Version", i32 5}
!10 = !{i32 2, !"Debug Info Version", i32 3}
!11 = !{i32 1, !"wchar_size", i32 4}
!12 = !{i32 8, !"PIC Level", i32 2}
!13 = !{i32 7, !"PIE Level", i32 2}
!14 = !{i32 7, !"uwtable", i32 2}
!15 = !{i32 7, !"frame-pointer", i32 2}
!16 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 12, type: !17, scopeLine: 12, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !7, retainedNodes: !22)
!17 = !DISubroutineType(types: !18)
!18 = !{!19, !19, !20}
!19 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!20 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !21, size: 64)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !4, size: 64)
!22 = !{}
!23 = !DILocalVariable(name: "argc", arg: 1, scope: !16, file: !2, line: 12, type: !19)
!24 = !DILocation(line: 12, column: 14, scope: !16)
!25 = !DILocalVariable(name: "argv", arg: 2, scope: !16, file: !2, line: 12, type: !20)
!26 = !DILocation(line: 12, column: 27, scope: !16)
!27 = !DILocalVariable(name: "flags", scope: !16, file: !2, line: 13, type: !28)
!28 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "flags", file: !2, line: 7, size: 32, elements: !29)
!29 = !{!30, !32}
!30 = !DIDerivedType(tag: DW_TAG_member, name: "mode", scope: !28, file: !2, line: 8, baseType: !31, size: 3, flags: DIFlagBitField, extraData: i64 0)
!31 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!32 = !DIDerivedType(tag: DW_TAG_member, name: "level", scope: !28, file: !2, line: 9, baseType: !31, size: 5, offset: 3, flags: DIFlagBitField, extraData: i64 0)
!33 = !DILocation(line: 13, column: 18, scope: !16)
!34 = !DILocation(line: 14, column: 18, scope: !16)
!35 = !DILocation(line: 14, column: 16, scope: !16)
!36 = !DILocation(line: 15, column: 31, scope: !16)
!37 = !DILocation(line: 15, column: 5, scope: !16)
!38 = !DILocation(line: 16, column: 5, scope: !16)
