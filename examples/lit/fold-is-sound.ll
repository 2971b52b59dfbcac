; The first RUN line pins what InstCombine makes, as any test of LLVM does. The second proves it.
;
; RUN: opt -passes=instcombine -S %s | FileCheck %s
; RUN: llpoison check %s --opt 'opt -passes=instcombine' | FileCheck %s --check-prefix=SOUND

; CHECK-LABEL: @low_bits(
; CHECK-NEXT:    %r = and i32 %x, 7
; SOUND:       @low_bits: holds under llvm: proved for every input
define i32 @low_bits(i32 %x) {
  %r = urem i32 %x, 8
  ret i32 %r
}

; A poison %b must not reach the result when %a is false, so this stays a select.
; CHECK-LABEL: @both(
; CHECK-NEXT:    %r = select i1 %a, i1 %b, i1 false
; SOUND:       @both: holds under llvm: proved for every input
define i1 @both(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 %a
  ret i1 %r
}
