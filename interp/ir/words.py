"""LLVM's vocabulary, as the parser, the verifier and the printer share it."""


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


INTEGER_BINARY = _set("add sub mul udiv sdiv urem srem shl lshr ashr and or xor")
FLOAT_BINARY = _set("fadd fsub fmul fdiv frem")
BINARY = INTEGER_BINARY | FLOAT_BINARY
CASTS = _set(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr "
    "bitcast addrspacecast"
)
CALLS = _set("call invoke callbr")
FUNCLETS = _set("catchswitch catchpad cleanuppad catchret cleanupret")
TERMINATORS = _set(
    "ret br switch indirectbr invoke callbr resume unreachable catchswitch catchret cleanupret"
)

FAST_MATH = _words("reassoc nnan ninf nsz arcp contract afn")
TAIL_KINDS = _words("tail musttail notail")
# The flags that may follow each opcode, in the order that LLVM wants.
FLAGS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_words("add sub mul shl trunc"), ("nuw", "nsw")),
    **dict.fromkeys(_words("udiv sdiv lshr ashr"), ("exact",)),
    **dict.fromkeys([*FLOAT_BINARY, *_words("fneg fcmp fptrunc fpext sitofp")], FAST_MATH),
    **dict.fromkeys(_words("phi select call"), FAST_MATH),
    **dict.fromkeys(_words("load store"), ("atomic", "volatile")),
    "or": ("disjoint",),
    "zext": ("nneg",),
    "uitofp": ("nneg", *FAST_MATH),
    "icmp": ("samesign",),
    "getelementptr": ("inbounds", "nusw", "nuw"),
    "alloca": ("inalloca", "swifterror"),
    "cmpxchg": ("weak", "volatile"),
    "atomicrmw": ("volatile", "elementwise"),
}

PREDICATES = {
    "icmp": _set("eq ne ugt uge ult ule sgt sge slt sle"),
    "fcmp": _set("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
    "atomicrmw": _set(
        "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat "
        "fadd fsub fmax fmin fmaximum fminimum fmaximumnum fminimumnum"
    ),
}
ORDERINGS = _set("unordered monotonic acquire release acq_rel seq_cst")

LINKAGES = _set(
    "private internal available_externally linkonce weak common appending extern_weak "
    "linkonce_odr weak_odr external"
)
OLD_LINKAGES = {
    "linker_private": "private",
    "linker_private_weak": "private",
    "linker_private_weak_def_auto": "linkonce_odr",
    "linkonce_odr_auto_hide": "linkonce_odr",
}
QUALIFIERS = _set("dso_local dso_preemptable default hidden protected dllimport dllexport")
SANITIZER_FLAGS = _set(
    "no_sanitize_address no_sanitize_hwaddress sanitize_memtag sanitize_address_dyninit"
)
# Calling conventions, beside those that end in `cc`.
CONVENTIONS = _set(
    "ptx_kernel ptx_device spir_kernel spir_func amdgpu_vs amdgpu_ls amdgpu_hs amdgpu_es amdgpu_gs "
    "amdgpu_ps amdgpu_cs amdgpu_cs_chain amdgpu_cs_chain_preserve amdgpu_kernel amdgpu_gfx "
    "amdgpu_gfx_whole_wave aarch64_vector_pcs aarch64_sve_vector_pcs "
    "aarch64_sme_preservemost_from_x0 aarch64_sme_preservemost_from_x1 "
    "aarch64_sme_preservemost_from_x2"
)

TYPE_ATTRIBUTES = _set("byval byref sret inalloca preallocated elementtype")
PARAMETER_ATTRIBUTES = TYPE_ATTRIBUTES | _set(
    "align alignstack allocalign allocptr captures dead_on_return dead_on_unwind dereferenceable "
    "dereferenceable_or_null immarg initializes inreg nest noalias nocapture noext nofpclass "
    "nofree nofreeobj nonnull noundef range readnone readonly returned signext swiftasync "
    "swifterror swiftself writable writeonly zeroext"
)
ATTRIBUTES_WITH_TEXT = _set("allockind dead_on_return denormal_fpenv uwtable vscale_range")
FUNCTION_ATTRIBUTES = _set(
    "align alignstack allockind allocsize alwaysinline argmemonly builtin cold convergent "
    "coro_elide_safe coro_only_destroy_when_complete denormal_fpenv "
    "disable_sanitizer_instrumentation flatten fn_ret_thunk_extern hot hybrid_patchable "
    "inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize "
    "mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource "
    "noduplicate nofree noimplicitfloat noinline noipa nomerge nonlazybind nooutline noprofile "
    "norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind "
    "null_pointer_is_valid optdebug optforfuzzing optnone optsize preallocated presplitcoroutine "
    "readnone readonly returns_twice safestack sanitize_address sanitize_alloc_token "
    "sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability "
    "sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack "
    "skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable "
    "vscale_range willreturn writeonly"
)
ACCESS_KINDS = _words("none read write readwrite")  # Bit 0 is reading, and bit 1 writing.
MEMORY_LOCATIONS = _set("argmem inaccessiblemem errnomem target_mem target_mem0 target_mem1")
CAPTURE_COMPONENTS = _words("address address_is_null provenance read_provenance")
# Wider classes come first, so that a greedy printer picks the shortest spelling.
FLOAT_CLASSES = {
    "all": 0x3FF,
    "nan": 0x3,
    "snan": 0x1,
    "qnan": 0x2,
    "inf": 0x204,
    "ninf": 0x4,
    "pinf": 0x200,
    "zero": 0x60,
    "nzero": 0x20,
    "pzero": 0x40,
    "sub": 0x90,
    "nsub": 0x10,
    "psub": 0x80,
    "norm": 0x108,
    "nnorm": 0x8,
    "pnorm": 0x100,
}
