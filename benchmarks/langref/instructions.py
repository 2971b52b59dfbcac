"""Probes of the flags, metadata, orderings and linkages that are modelled."""

from collections.abc import Iterator

from benchmarks.langref.probes import (
    BUILTIN,
    CALL,
    COPY,
    DECLARATION,
    DEFINITION,
    FREE,
    KEEP,
    LOAD,
    SPIN,
    STORE,
    Probe,
    define,
    pair_of,
)
from semantics.langref import TABLE, Section

# Name -> an instruction on %x whose type is %r's, and a value of %x that keeps to the flag.
POISON_FLAGS = {
    "nuw": ("add § i8 %x, 1", "i8", "i8", "1"),
    "nsw": ("add § i8 %x, 1", "i8", "i8", "1"),
    "exact": ("lshr § i8 %x, 1", "i8", "i8", "2"),
    "disjoint": ("or § i8 %x, 1", "i8", "i8", "2"),
    "nneg": ("zext § i8 %x to i16", "i8", "i16", "1"),
    "samesign": ("icmp § ult i8 %x, 1", "i8", "i1", "1"),
    "inbounds": ("getelementptr § i8, ptr %x, i64 1", "ptr", "ptr", "@x"),
    "nusw": ("getelementptr § i8, ptr %x, i64 1", "ptr", "ptr", "@x"),
    "nnan": ("fneg § half %x", "half", "half", "1.0"),
    "ninf": ("fneg § half %x", "half", "half", "1.0"),
    "nsz": ("fadd § half %x, 0.0", "half", "half", "1.0"),
    "fast": ("fneg § half %x", "half", "half", None),
    "reassoc": ("fmul § half %x, 3.0", "half", "half", None),
    "arcp": ("fdiv § half %x, 3.0", "half", "half", None),
    "contract": ("fmul § half %x, 3.0", "half", "half", None),
    "afn": ("call § half @llvm.sqrt.f16(half %x)", "half", "half", None),
}
# Name -> its node, the type that is loaded, and a value that keeps to it.
LOADED = {
    "noundef": ("!{}", "i8", "0"),
    "nonnull": ("!{}", "ptr", "@x"),
    "align": ("!{i64 4}", "ptr", "null"),
    "range": ("!{i8 0, i8 4}", "i8", "3"),
    "nofpclass": ("!{i32 3}", "half", "1.0"),
    "dereferenceable": ("!{i64 1}", "ptr", "@x"),
    "dereferenceable_or_null": ("!{i64 1}", "ptr", "null"),
}


def instructions() -> Iterator[Probe]:
    flag, metadata = Section.FLAG, Section.METADATA
    for name, (instruction, type, result, value) in POISON_FLAGS.items():
        body = f"%r = {instruction}; ret {result} %r"
        harmless = (
            define(body.replace("%x", value), "", result)
            if value
            else define(f"%r = {instruction}", f"{type} %x")
        )
        yield from pair_of(flag, name, CALL, name, define(body, f"{type} %x", result), harmless)
    for name, (node, type, value) in LOADED.items():
        body = f"%r = load {type}, ptr %p §; ret {type} %r"
        bodies = [
            define(each, result=type) for each in (body, f"store {type} {value}, ptr %p; {body}")
        ]
        yield from pair_of(metadata, name, CALL, f", !{name} {node}", *bodies)
    unwinds = "invoke void @ext() to label %e unwind label %l; l:; "
    unwinds += "%x = landingpad {ptr, i32} § catch ptr @y; "
    module = define(f"{unwinds}{STORE}; resume {{ptr, i32}} %x; e:", after="personality ptr @ext")
    yield Probe(flag, "cleanup", CALL, module, "cleanup", "refuted", "refuted")
    module = define("%v = load i8, ptr getelementptr § (i8, ptr @y, i64 1)")
    yield from pair_of(flag, "inrange", CALL, "inrange(1, 2)", module)
    yield Probe(flag, "inrange", CALL, module, "inrange(0, 2)", "holds")
    yield Probe(
        flag, "volatile", CALL, define("store § i8 1, ptr %p"), "volatile", "refuted", "refuted"
    )
    exchange = "%c = cmpxchg § ptr %p, i8 0, i8 1 monotonic monotonic"
    yield from pair_of(flag, "weak", CALL, "weak", define(exchange))
    slots = [define(f"%s = alloca i8; § call void @g(ptr {each})") for each in ("%s", "%p")]
    yield from pair_of(
        flag, "tail", CALL, "tail", *("declare void @g(ptr)\n" + each for each in slots)
    )
    module = "declare void @g(ptr)\n" + define("§ call void @g(ptr %p)")
    yield Probe(flag, "musttail", CALL, module, "musttail", "holds", "refuted")
    stronger = {"adding": "holds", "dropping": "refuted"}
    module = define("§, align 1; ret i8 %v", result="i8")
    yield Probe(
        flag,
        "atomic",
        CALL,
        module,
        "%v = load atomic i8, ptr %p unordered",
        **stronger,
        without="%v = load i8, ptr %p",
    )
    yield Probe(
        Section.ORDERING,
        "unordered",
        CALL,
        module,
        "%v = load atomic i8, ptr %p unordered",
        **stronger,
        without="%v = load i8, ptr %p",
    )
    module = define("store atomic i8 1, ptr %p § release, align 1")
    yield from pair_of(flag, "syncscope", CALL, 'syncscope("singlethread")', module)
    module = define("store atomic i8 1, ptr %p §, align 1")
    yield Probe(
        Section.ORDERING, "monotonic", CALL, module, "monotonic", **stronger, without="unordered"
    )
    module = define("%v = atomicrmw add ptr %p, i8 1 §")
    for name, weaker in (
        ("acquire", "monotonic"),
        ("release", "monotonic"),
        ("acq_rel", "release"),
        ("seq_cst", "acq_rel"),
    ):
        yield Probe(Section.ORDERING, name, CALL, module, name, **stronger, without=weaker)
    two = "store i8 1, ptr %p, {}; %v = load i8, ptr {} §; ret i8 %v"
    for name, first, second in (
        ("tbaa", "!tbaa !3", "!tbaa !4"),
        ("alias.scope", "!noalias !7", "!alias.scope !7"),
        ("noalias", "!alias.scope !7", "!noalias !7"),
    ):
        bodies = [define(two.format(first, "@x"), result="i8"), define("%v = load i8, ptr %p §")]
        yield from pair_of(metadata, name, CALL, f", {second}", *bodies)
    bodies = [
        define(f"{each}" + COPY.format("", "", "§"))
        for each in ("store i8 1, ptr @x, !tbaa !3; ", "")
    ]
    yield from pair_of(
        metadata, "tbaa.struct", BUILTIN, ", !tbaa.struct !{i64 0, i64 1, !4}", *bodies
    )
    bodies = [define(f"%v = load i8, ptr %p §{each}") for each in (f"; {STORE}", "")]
    yield from pair_of(metadata, "invariant.load", CALL, ", !invariant.load !{}", bodies[0])
    group = "%u = load i8, ptr %p, !invariant.group !{}; STORE%v = load i8, ptr %p §; ret i8 %v"
    bodies = [define(group.replace("STORE", each), result="i8") for each in (f"{STORE}; ",)]
    yield from pair_of(metadata, "invariant.group", CALL, ", !invariant.group !{}", *bodies)
    yield from pair_of(metadata, "captures", CALL, ', !captures !{!"address"}', define(f"{KEEP} §"))
    bodies = [
        define(f"%p = inttoptr i64 %a to ptr §; {each}", "i64 noundef %a") for each in (FREE, STORE)
    ]
    yield from pair_of(metadata, "nofree", CALL, ", !nofree !{}", *bodies)
    gpu = 'target triple = "amdgcn-amd-amdhsa"\n'
    bodies = [gpu + define(f"store i8 1, ptr {each} §") for each in ("%p", "@x")]
    text = ", !noalias.addrspace !{i32 5, i32 6}"
    yield from pair_of(metadata, "noalias.addrspace", CALL, text, *bodies)
    yield from pair_of(
        metadata, "callees", CALL, ", !callees !{ptr @ext}", define("call void %p() §")
    )
    bodies = [
        define(f"%r = fdiv half %x, 3.0 §; ret half {each}", "half %x", "half")
        for each in ("%r", "%x")
    ]
    yield from pair_of(metadata, "fpmath", CALL, ", !fpmath !{float 2.5}", *bodies)
    spin = define(SPIN.replace("label %e;", "label %e §;"))
    for section, name in (metadata, "llvm.loop"), (Section.LOOP, "llvm.loop.mustprogress"):
        yield from pair_of(
            section, name, CALL, ", !llvm.loop !10", spin, spin.replace("true", "false")
        )
    loop = "br label %l; l:; %c = phi i1 [true, %0], [false, %l]; store i1 %c, ptr %p {}; "
    loop += "br i1 %c, label %l, label %e {}; e:"
    yield from pair_of(
        metadata,
        "llvm.access.group",
        CALL,
        ", !llvm.access.group !8",
        define(loop.format("§", ", !llvm.loop !9")),
    )
    yield from pair_of(
        Section.LOOP,
        "llvm.loop.parallel_accesses",
        CALL,
        ", !llvm.loop !9",
        define(loop.format(", !llvm.access.group !8", "§")),
    )
    for name, operands in {
        "align": "ptr %p, i64 4",
        "nonnull": "ptr %p",
        "noundef": "ptr %p",
        "dereferenceable": "ptr %p, i64 4",
        "separate_storage": "ptr %p, ptr @x",
    }.items():
        bodies = [
            define(
                f"{each}call void @llvm.assume(i1 true) §; {LOAD * (name[0] == 's')}".removesuffix(
                    "; "
                )
            )
            for each in ("", "store i32 0, ptr %p; ")
        ]
        yield from pair_of(
            Section.BUNDLE,
            name,
            BUILTIN,
            f'["{name}"({operands})]',
            *bodies[: 1 + (name[0] != "s")],
        )
    for name in TABLE[Section.BUNDLE][0].names:
        module = define("call void %p() §")
        yield Probe(Section.BUNDLE, name, CALL, module, f'["{name}"(i32 1)]', "refuted", "refuted")


def symbols() -> Iterator[Probe]:
    read = define("%v = load i8, ptr @g; ret i8 %v", "", "i8")
    for name in (each for row in TABLE[Section.LINKAGE] for each in row.names):
        if name in ("external", "extern_weak"):
            other = "extern_weak" if name == "external" else "external"
            yield Probe(
                Section.LINKAGE,
                name,
                DECLARATION,
                f"@g = § global i8\n{read}",
                name,
                "refuted",
                "refuted",
                other,
            )
        else:
            module = f"@g = § global [1 x i8] zeroinitializer\n{read}"
            yield Probe(Section.LINKAGE, name, DEFINITION, module, name, "refuted", "refuted")
    for name, template, text, adding, dropping, without in (
        ("constant", "§ i8 0", "constant", "refuted", "holds", "global"),
        ("align", "global i8 0 §", ", align 8", "holds", "refuted", ", align 1"),
        ("thread_local", "§ global i8 0", "thread_local", "refuted", "refuted", ""),
        (
            "externally_initialized",
            "§ global i8 0",
            "externally_initialized",
            "holds",
            "refuted",
            "",
        ),
        ("unnamed_addr", "§ constant i8 0", "unnamed_addr", "refuted", "holds", ""),
        ("local_unnamed_addr", "§ constant i8 0", "local_unnamed_addr", "holds", "holds", ""),
        ("default", "§ global i8 0", "default", "holds", "holds", ""),
    ):
        yield Probe(
            Section.SYMBOL,
            name,
            DEFINITION,
            f"@g = {template}\n{read}",
            text,
            adding,
            dropping,
            without,
        )
    module = "@g = external global i8 §\n" + define("ret ptr @g", "", "ptr")
    yield from pair_of(
        Section.METADATA,
        "absolute_symbol",
        DECLARATION,
        ", !absolute_symbol !{i64 0, i64 256}",
        module,
    )
    for name in ("uninit_is_poison", "freeze_bits"):
        module = define("%v = load i8, ptr %p §; ret i8 %v", result="i8")
        verdict = "refuted" if name == "freeze_bits" else "holds"
        yield Probe(Section.METADATA, name, CALL, module, f", !{name} !{{}}", "holds", verdict)
