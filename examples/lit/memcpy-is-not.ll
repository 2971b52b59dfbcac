; A known bug. This test will fail on the day that InstCombine stops making an integer of the bytes.
;
; RUN: not llpoison check %s --opt 'opt -passes=instcombine' | FileCheck %s

; CHECK:      @copy: refuted under llvm: the target leaves memory more poisonous than the source
; CHECK:      target %to [pp pp pp pp]
; CHECK:      load i32, ptr %from
; CHECK-SAME: is poison, so all of
define void @copy(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret void
}
