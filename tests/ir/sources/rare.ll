; What compilers seldom emit. LLVM 22 accepts all of it.
source_filename = "rare \22one\22.c"
target datalayout = "e-p1:32:32-ni:2-A0"
module asm "nop"

%late = type { %early, [2 x %"with space"] }
%early = type <{ i8, ptr }>
%"with space" = type {}
%0 = type opaque
%word = type i32
$group = comdat largest
$own = comdat any

@0 = private unnamed_addr constant [3 x i8] c"\\\00\FF"
@own = weak_odr hidden global %late zeroinitializer, section "s", partition "p", comdat, align 8, !note !0, !note !1 #1
@"7" = extern_weak dllimport addrspace(1) global %0
@"größe" = thread_local(initialexec) externally_initialized global %early <{ i8 u0xFF, ptr @0 }>, no_sanitize_address
@"a\22\FFb" = global %word s0x7F, code_model "large"
@floats = global { half, bfloat, float, float, double, x86_fp80, fp128, ppc_fp128 } { half 1.5, bfloat 0xR3F81, float 0x7FF4000000000000, float 0x36A0000000000000, double 0.1, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C00000000000000 }
@sums = global [2 x i64] [i64 add nuw (i64 ptrtoint (ptr @0 to i64), i64 1), i64 ptrtoaddr (ptr @0 to i64)]
@inside = global ptr getelementptr inbounds nuw inrange(-1, 2) (i8, ptr @0, i64 1)
@others = global [3 x ptr] [ptr dso_local_equivalent @leaf, ptr no_cfi @leaf, ptr blockaddress(@control, %5)]
@empty = global [0 x i8] []
@1 = internal alias i8, getelementptr (i8, ptr @0, i64 1)
@again = alias i8, ptr @1
@chosen = ifunc void (), ptr @resolver

declare !note !0 cc 10 void @leaf() "key"="a\22b" "bare" alignstack(16) uwtable(sync)
declare noalias align(8) dereferenceable_or_null(8) ptr @allocate(i64, i64 allocalign) allocsize(0, 1) allockind("alloc,zeroed") memory(read, argmem: none, errnomem: write)
declare range(i8 -3, 4) <2 x i8> @marks(ptr captures(address_is_null, ret: address, provenance) initializes((-4, 0), (8, 12)), float nofpclass(nan pinf nzero sub), ptr byval(%early), ptr captures(ret: address))
declare void @old_a() argmemonly readonly
declare void @old_b(ptr nocapture readnone) inaccessiblememonly writeonly
declare void @old_c() inaccessiblemem_or_argmemonly "null-pointer-is-valid"="true"
declare void @types(target("spirv.Image", void, 1), <vscale x 2 x i8>, ptr addrspace("G"))
declare i32 @personality(...)

define ptr @resolver() #0 section "t" comdat($group) gc "shadow-stack" prefix i8 1 prologue i8 2 !note !{} {
  ret ptr @leaf
}

define i32 @forward(i32, ...) {
  %2 = musttail call i32 (i32, ...) @forward(i32 %0, ...)
  ret i32 %2
}

define void @values(ptr %p, <2 x ptr> %ps, i8 %"0", float %f, <vscale x 2 x i8> %s) {
b1:
  /* a block
     comment */
  %slot = alloca inalloca i8, i16 3, align 2
  %far = alloca i8, addrspace(1)
  or disjoint i8 %"0", 1
  %7 = trunc nsw nuw i8 %0 to i1
  %8 = icmp samesign ult i8 %0, -128
  %9 = uitofp nneg i8 %0 to half
  %10 = fneg fast float %f
  %11 = select nnan nsz i1 %7, float %f, float -0.0
  %12 = fcmp ninf true float %f, 1.0e+10
  %13 = getelementptr nusw %late, <2 x ptr> %ps, i8 1, <2 x i32> splat (i32 1)
  %14 = shufflevector <2 x ptr> %ps, <2 x ptr> undef, <3 x i32> <i32 3, i32 poison, i32 0>
  %15 = insertvalue %late poison, i8 1, 0, 0
  %16 = extractvalue %late %15, 1, 1
  %17 = va_arg ptr %p, i32
  %18 = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !2
  %19 = cmpxchg weak volatile ptr %p, i32 0, i32 1 syncscope("singlethread") release monotonic
  %20 = atomicrmw volatile fmaximum ptr %p, float %f seq_cst
  %21 = freeze <vscale x 2 x i8> %s
  %22 = call i8 @llvm.umax(i8 %0, i8 1)
  %23 = notail call i8 @llvm.abs.i8(i8 %0, i1 true)
  store atomic i8 1, ptr %p unordered, align 1
  fence acq_rel
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 8), "cold"() ]
  ret void
}

define i32 @control(i32 %x, ptr %to) personality ptr @personality {
  switch i32 %x, label %5 [ i32 1, label %5 i32 -1, label %"two words" ]
5:
  %same = phi i32 [ 1, %0 ], [ 1, %0 ], [ %got, %"two words" ], [ 2, %5 ]
  indirectbr ptr %to, [label %5]
"two words":
  %got = invoke fastcc i32 %to() cold to label %5 unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
dead:
  %loop = add i32 %loop, 1
  unreachable
}

attributes #0 = { align=16 alignstack=8 nounwind }
attributes #1 = { "bss-section"="b" }
!listed = !{!0, !1}
!0 = distinct !{!0, null, !"text\0A", ptr @0, !{double 1.0}}
!1 = !GenericDINode(tag: DW_TAG_entry_point, header: "h", operands: {!0, null})
!2 = !{i32 0, i32 2, i32 5, i32 -7}
