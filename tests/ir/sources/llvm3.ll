; The syntax of LLVM 3.3.
target datalayout = "e-p:64:64:64-i64:64:64-a0:0:64-s0:64:64-n8:16:32:64"
deplibs = [ "m" ]

%list = type { %list*, void (%holder)*, i32 }
%holder = type { %list }

@text = linker_private unnamed_addr constant [3 x i8] c"%d\00"
@same = alias weak [3 x i8]* @text

declare i32 @printf(i8* nocapture, ...) nounwind readonly
declare void @llvm.memcpy.p0i8.p0i8.i64(i8* nocapture, i8* nocapture, i64, i32, i1) nounwind
declare void @llvm.lifetime.start(i64, i8* nocapture)
declare i32 @llvm.ctlz.i32(i32)
declare i64 @llvm.objectsize.i64(i8*, i1)
declare void @llvm.dbg.declare(metadata, metadata) nounwind readnone

define i32 @walk(%list* byval %head, i32 addrspace(1)* %far) {
  %1 = alloca %list, align 0
  %2 = bitcast %list* %1 to i8*
  call void @llvm.dbg.declare(metadata !{%list* %1}, metadata !1), !dbg !1
  call void @llvm.lifetime.start(i64 24, i8* %2)
  %3 = bitcast %list* %head to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %2, i8* %3, i64 24, i32 8, i1 false)
  br label %4

; <label>:4
  %5 = getelementptr inbounds %list* %1, i64 0, i32 2
  %6 = load i32* %5, align 4, !range !0, !dbg !1
  %7 = cmpxchg i32 addrspace(1)* %far, i32 %6, i32 0 acq_rel
  %8 = call i32 @llvm.ctlz.i32(i32 %7)
  %9 = call i64 @llvm.objectsize.i64(i8* %2, i1 true)
  %10 = call i32 (i8*, ...)* @printf(i8* getelementptr inbounds ([3 x i8]* @text, i32 0, i32 0), i32 %8)
  ret i32 %10
}

!0 = metadata !{i32 0, i32 9}
!1 = metadata !{i32 4, i32 0, metadata !0, null, metadata !"walk"}
