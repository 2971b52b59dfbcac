; refuted under llvm: the target leaves memory more poisonous than the source
; Shrunk from program 2 of seed 0.
; Transformation: memcpy-to-integer
; Replay: llpoison check 001-memory.ll -m llvm

target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define void @src(ptr %p1, ptr %p2) {
entry:
  call void @llvm.memcpy.p0.p0.i64(ptr %p2, ptr %p1, i64 2, i1 false)
  ret void
}

define void @tgt(ptr %p1, ptr %p2) {
entry:
  %v = load i16, ptr %p1, align 1
  store i16 %v, ptr %p2, align 1
  ret void
}
