"""The attributes of parameters, results and functions."""

from semantics.langref.rows import ABI, ADDABLE, DROPPABLE, KEPT, MODELLED, NO_MEANING, Row, Touches

PARAMETER_ATTRIBUTES = (
    Row("noundef", MODELLED, "UB if any bit is poison or undef."),
    Row("nonnull align range nofpclass", MODELLED, "A value that violates it is poison."),
    Row(
        "dereferenceable dereferenceable_or_null",
        MODELLED,
        "UB unless the bytes can be read at the entry, call or return. Implies `noundef`.",
    ),
    Row(
        "noalias",
        MODELLED,
        "UB if bytes written during the call are accessed both through it and otherwise. "
        "A result is a new object.",
    ),
    Row("captures nocapture", MODELLED, "Limits what outlives the call, by component."),
    Row("readnone readonly writeonly nofree", MODELLED, "Limits what is done through the pointer."),
    Row("returned", MODELLED, "The result is this argument."),
    Row("writable", MODELLED, "The dereferenceable bytes are stored back on entry."),
    Row(
        "initializes", MODELLED, "The bytes are poison until written, and undef if they never are."
    ),
    Row("dead_on_return dead_on_unwind", MODELLED, "What was written through it becomes poison."),
    Row("allocalign", MODELLED, "The result is so aligned, or null."),
    Row("allocptr", DROPPABLE, "The block that an allocator frees. The source's is followed."),
    Row("byval", ABI, "The callee gets a copy.", builtin=KEPT),
    Row("sret byref", ABI, "The pointer is dereferenceable for the type.", builtin=KEPT),
    Row(
        "zeroext signext inreg alignstack nest swiftself swiftasync",
        ABI,
        "How the value is passed.",
        builtin=NO_MEANING,
    ),
    Row(
        "inalloca preallocated swifterror",
        ABI,
        "How the value is passed. Making the call is unsupported.",
        builtin=KEPT,
    ),
    Row("nofreeobj", DROPPABLE, "The object is not freed during the call.", Touches.PATH),
    Row("elementtype", KEPT, "The type that an intrinsic or inline assembly accesses."),
    Row("noext immarg", NO_MEANING, "For the verifier."),
)

FUNCTION_ATTRIBUTES = (
    Row(
        "memory readnone readonly writeonly argmemonly inaccessiblememonly "
        "inaccessiblemem_or_argmemonly",
        MODELLED,
        "Limits the memory that is read and written.",
    ),
    Row(
        "nofree nosync nounwind noreturn norecurse",
        MODELLED,
        "UB in a body that does it; code without a body does not.",
    ),
    Row("willreturn mustprogress", MODELLED, "Running for ever is UB."),
    Row(
        "nocallback",
        DROPPABLE,
        "The callee does not enter this module. The source's declaration is followed.",
        definition=NO_MEANING,
        builtin=NO_MEANING,
    ),
    Row("nocreateundeforpoison", MODELLED, "UB if defined arguments give an undefined result."),
    Row("allocsize", MODELLED, "The result has that many bytes, or is null."),
    Row(
        'allockind "alloc-family"',
        DROPPABLE,
        "The function allocates or frees. The source's declaration is followed.",
    ),
    Row("nobuiltin builtin", MODELLED, "Whether a library function is known by its name."),
    Row("convergent", MODELLED, "One event for the threads that reach the call together."),
    Row("null_pointer_is_valid", MODELLED, "An object may lie at address 0."),
    Row(
        '"denormal-fp-math" "denormal-fp-math-f32" denormal_fpenv',
        MODELLED,
        "Subnormal operands and results may be flushed to zero.",
    ),
    Row("vscale_range", MODELLED, "Bounds `vscale`."),
    Row("align", MODELLED, "The alignment of the function's address."),
    Row(
        "speculatable",
        DROPPABLE,
        "The function has no UB. Calls may be added where the source declares it so.",
        builtin=NO_MEANING,
    ),
    Row("nodivergencesource", DROPPABLE, "Uniform arguments give a uniform result.", Touches.PATH),
    Row(
        '"no-nans-fp-math" "no-infs-fp-math" "no-signed-zeros-fp-math" "unsafe-fp-math" '
        '"approx-func-fp-math"',
        DROPPABLE,
        "Fast-math flags for a whole function.",
        Touches.FLOATS,
        declaration=NO_MEANING,
        call=NO_MEANING,
        builtin=NO_MEANING,
    ),
    Row(
        '"alloc-variant-zeroed" "modular-format"',
        DROPPABLE,
        "Names a function that may be called instead.",
        Touches.VARIANT,
    ),
    Row(
        '"vector-function-abi-variant"',
        NO_MEANING,
        "Names vector forms of the callee, which `opt` adds from its own tables.",
        Touches.VARIANT,
    ),
    Row("returns_twice", ADDABLE, "In `check`, making the call is unsupported."),
    Row("strictfp", ADDABLE, "The float environment may not be the default one."),
    Row("noduplicate", ADDABLE, "The target may not have more calls of it than the source."),
    Row(
        "noipa alignstack noredzone noimplicitfloat speculative_load_hardening",
        ADDABLE,
        "Restricts the optimiser or the code generator.",
        call=NO_MEANING,
        builtin=NO_MEANING,
    ),
    Row(
        'naked jumptable nocf_check fn_ret_thunk_extern hybrid_patchable "patchable-function" '
        '"thunk" preallocated',
        KEPT,
        "Changes how the function is entered or left. Running a `naked` one is unsupported.",
    ),
    Row(
        "presplitcoroutine coro_elide_safe coro_only_destroy_when_complete",
        KEPT,
        "For the coroutine passes.",
    ),
    Row(
        "alwaysinline cold flatten hot inlinehint minsize noinline nomerge nooutline optdebug "
        'optforfuzzing optnone optsize "nooutline" "no-jump-tables" "no-inline-line-tables"',
        NO_MEANING,
        "Hints.",
    ),
    Row(
        "disable_sanitizer_instrumentation noprofile nosanitize_bounds nosanitize_coverage "
        "safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory "
        "sanitize_memtag sanitize_numerical_stability sanitize_realtime "
        "sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile "
        "ssp sspreq sspstrong",
        NO_MEANING,
        "Instrumentation, which a program without UB does not notice.",
    ),
    Row(
        'nonlazybind uwtable "frame-pointer" "indirect-tls-seg-refs" "probe-stack" '
        '"stack-probe-size" "no-stack-arg-probe" "warn-stack-size" "dontcall-error" '
        '"dontcall-warn"',
        NO_MEANING,
        "Code generation and diagnostics.",
    ),
)
