"""What instructions carry: flags, markers, orderings, bundles and metadata."""

from semantics.langref.rows import ADDABLE, DROPPABLE, KEPT, MODELLED, NO_MEANING, Row, Touches

FLAGS = (
    Row(
        "nuw nsw exact disjoint nneg samesign inbounds nusw nnan ninf",
        MODELLED,
        "A result that violates it is poison.",
    ),
    Row("nsz", MODELLED, "The sign of a zero is a choice."),
    Row("reassoc arcp contract afn fast", MODELLED, "The result may be inexact."),
    Row("inrange", MODELLED, "UB to access outside the range."),
    Row("volatile", MODELLED, "The access is observable, in order, and may name a device."),
    Row("atomic syncscope", MODELLED, "The access does not race within its scope."),
    Row("weak", MODELLED, "The `cmpxchg` may fail although the values are equal."),
    Row("tail", MODELLED, "UB if the callee accesses the caller's stack slots."),
    Row("musttail", MODELLED, "As `tail`, and part of an observable call."),
    Row("cleanup", MODELLED, "The landing pad is entered for every exception."),
    Row("caller ...", KEPT, "A funclet unwinds to the caller; a thunk passes its arguments on."),
    Row("notail", ADDABLE, "The caller's frame stays."),
    Row("inalloca swifterror", KEPT, "The stack slot is for passing an argument."),
    Row("elementwise", KEPT, "The `atomicrmw` is atomic for each lane alone."),
)

ORDERINGS = (
    Row(
        "unordered monotonic acquire release acq_rel seq_cst",
        MODELLED,
        "When other threads see and change memory. The target may strengthen it.",
    ),
)

BUNDLES = (
    Row("kcfi cfguardtarget funclet", MODELLED, "Part of an indirect call.", builtin=KEPT),
    Row(
        "deopt gc-transition gc-live preallocated clang.arc.attachedcall ptrauth convergencectrl "
        "deactivation-symbol",
        KEPT,
        "Making the call is unsupported.",
    ),
    Row(
        "align nonnull noundef dereferenceable separate_storage",
        MODELLED,
        "On `llvm.assume`: UB if it is false.",
    ),
    Row("ignore cold", NO_MEANING, "On `llvm.assume`."),
)

METADATA = (
    Row(
        "noundef nonnull align range nofpclass dereferenceable dereferenceable_or_null",
        MODELLED,
        "As the attribute, for the result.",
    ),
    Row("uninit_is_poison freeze_bits", MODELLED, "Proposed for loads; see the models."),
    Row(
        "tbaa tbaa.struct alias.scope noalias",
        MODELLED,
        "UB if accesses that it sets apart overlap, and one writes. `exec` ignores it.",
    ),
    Row("invariant.load invariant.group", MODELLED, "UB if the bytes change."),
    Row("llvm.loop", MODELLED, "Holds the loop's properties."),
    Row("llvm.access.group", MODELLED, "Names accesses for `llvm.loop.parallel_accesses`."),
    Row("captures", MODELLED, "As the attribute, for a stored pointer."),
    Row("nofree", MODELLED, "UB if the object is freed later."),
    Row("callees", MODELLED, "UB if another function is called."),
    Row("fpmath", MODELLED, "The result may be off by that many units in the last place."),
    Row("absolute_symbol", MODELLED, "Bounds the symbol's address."),
    Row("noalias.addrspace", MODELLED, "On a GPU, UB if the object is in one of these spaces."),
    Row("mmra", DROPPABLE, "Relaxes the memory model.", Touches.PATH),
    Row(
        "llvm.mem.parallel_loop_access",
        DROPPABLE,
        "The old form of `llvm.access.group`.",
        Touches.PATH,
    ),
    Row("callback", DROPPABLE, "The callee only passes these arguments on.", Touches.PATH),
    Row(
        "type vcall_visibility kcfi_type func_sanitize associated exclude implicit.ref "
        "elf_section_properties",
        KEPT,
        "For the linker and for control-flow integrity.",
        declaration=NO_MEANING,
        call=NO_MEANING,
        builtin=NO_MEANING,
    ),
    Row("llvm.preserve.access.index", KEPT, "Relocates a BPF access."),
    Row(
        "dbg DIAssignID srcloc annotation heapallocsite pcsections call_target inline_history "
        "prof irr_loop unpredictable nontemporal make.implicit memprof callsite callee_type "
        "section_prefix alloc_token nosanitize stack-protector coro.outside.frame",
        NO_MEANING,
        "Debug information, profiles and hints.",
    ),
)

LOOP_PROPERTIES = (
    Row("llvm.loop.mustprogress", MODELLED, "Looping for ever without a side effect is UB."),
    Row("llvm.loop.parallel_accesses", MODELLED, "UB if iterations depend on each other."),
)
