; ModuleID = 'padded.c'
source_filename = "padded.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%struct.item = type { i8, i32 }

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite) uwtable
define dso_local void @copy(ptr noundef writeonly captures(none) initializes((0, 8)) %to, ptr noundef readonly captures(none) %from) local_unnamed_addr #0 {
entry:
  %0 = load i64, ptr %from, align 4
  store i64 %0, ptr %to, align 4
  ret void
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable
define dso_local i32 @count_of_copy(i32 noundef %count) local_unnamed_addr #1 {
entry:
  %first = alloca %struct.item, align 4
  %second = alloca %struct.item, align 4
  call void @llvm.lifetime.start.p0(ptr nonnull %first) #3
  call void @llvm.lifetime.start.p0(ptr nonnull %second) #3
  store i8 97, ptr %first, align 4, !tbaa !9
  %count1 = getelementptr inbounds nuw i8, ptr %first, i64 4
  store i32 %count, ptr %count1, align 4, !tbaa !11
  call void @copy(ptr noundef nonnull %second, ptr noundef nonnull %first)
  %count2 = getelementptr inbounds nuw i8, ptr %second, i64 4
  %0 = load i32, ptr %count2, align 4, !tbaa !11
  call void @llvm.lifetime.end.p0(ptr nonnull %second) #3
  call void @llvm.lifetime.end.p0(ptr nonnull %first) #3
  ret i32 %0
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #2

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #3 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.errno.tbaa = !{!5}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!"Debian clang version 22.1.8 (1~deb12u1)"}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !{!10, !7, i64 0}
!10 = !{!"item", !7, i64 0, !6, i64 4}
!11 = !{!10, !6, i64 4}
