"""For the names of the LangRef table, modules with a § where the name may stand."""

from collections.abc import Iterator
from dataclasses import dataclass

from semantics.langref import TABLE, Position, Section, Treatment, row_of

DEFINITION, DECLARATION, CALL, BUILTIN = Position


@dataclass(frozen=True)
class Probe:
    section: Section
    name: str
    position: Position
    module: str
    text: str  # what § becomes
    adding: str  # the verdicts that are right, between spaces
    dropping: str = "holds"
    without: str = ""  # what § is on the other side


def define(body, parameters="ptr %p", result="void", name="f", after="", head=""):
    lines = body.split("; ") if body else []
    lines += ["ret void"] * (result.endswith("void") and not body.endswith(("void", "unreachable")))
    return f"define {head} {result} @{name}({parameters}) {after} {{\n" + "\n".join(lines) + "\n}\n"


def unreached(call):
    return f"br i1 false, label %a, label %b; a:; {call}; br label %b; b:"


LOAD = "%v = load i8, ptr %p; store i8 %v, ptr @x"
STORE, KEEP = "store i8 1, ptr %p", "store ptr %p, ptr @y"
FREE, SPIN = "call void @free(ptr %p)", "br label %l; l:; br i1 true, label %l, label %e; e:"
WORLD = """@x = global i8 0
@y = global ptr null
declare void @free(ptr)
declare ptr @malloc(i64)
declare void @ext()
"""
COPY = "call void @llvm.memcpy.p0.p0.i64(ptr {} %p, ptr {} @x, i64 1, i1 false) {}"

# Name -> its spelling, a body that violates it on some input, and one that does on none.
POINTER_PARAMETERS = {
    "noundef": ("noundef", "", STORE),
    "nonnull": ("nonnull", KEEP, STORE),
    "align": ("align 4", KEEP, "store i32 0, ptr %p, align 4"),
    "dereferenceable": ("dereferenceable(4)", STORE, "store i32 0, ptr %p"),
    "dereferenceable_or_null": ("dereferenceable_or_null(4)", STORE, "store i32 0, ptr %p"),
    "noalias": ("noalias", LOAD, STORE),
    "captures": ("captures(none)", KEEP, STORE),
    "nocapture": ("nocapture", KEEP, STORE),
    "readnone": ("readnone", LOAD, ""),
    "readonly": ("readonly", STORE, LOAD),
    "writeonly": ("writeonly", LOAD, STORE),
    "nofree": ("nofree", FREE, STORE),
    "writable": ("writable dereferenceable(1)", LOAD, STORE),
    "initializes": ("initializes((0, 1))", LOAD, STORE),
    "dead_on_return": ("dead_on_return", STORE, LOAD),
    "dead_on_unwind": ("dead_on_unwind", f"{STORE}; call void @ext()", STORE),
}
FUNCTIONS = {
    "memory": ("memory(read)", STORE, ""),
    "readnone": ("readnone", STORE, ""),
    "readonly": ("readonly", STORE, ""),
    "writeonly": ("writeonly", LOAD, STORE),
    "argmemonly": ("argmemonly", LOAD, STORE),
    "inaccessiblememonly": ("inaccessiblememonly", STORE, ""),
    "inaccessiblemem_or_argmemonly": ("inaccessiblemem_or_argmemonly", LOAD, STORE),
    "nofree": ("nofree", FREE, STORE),
    "nosync": ("nosync", "fence seq_cst", STORE),
    "nounwind": ("nounwind", "call void @ext()", STORE),
    "noreturn": ("noreturn", "", "unreachable"),
    "willreturn": ("willreturn", SPIN, STORE),
    "mustprogress": ("mustprogress", SPIN, STORE),
}
# Name -> its spelling, the type, a result that violates it on some input, and one that does not.
RESULTS = {
    "noundef": ("noundef", "i8", "%x", "0"),
    "nonnull": ("nonnull", "ptr", "%x", "@x"),
    "align": ("align 4", "ptr", "%x", "null"),
    "range": ("range(i8 0, 4)", "i8", "%x", "3"),
    "nofpclass": ("nofpclass(nan)", "half", "%x", "1.0"),
    "dereferenceable": ("dereferenceable(1)", "ptr", "%x", "@x"),
    "dereferenceable_or_null": ("dereferenceable_or_null(1)", "ptr", "%x", "null"),
    "noalias": ("noalias", "ptr", "%x", "null"),
}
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
ARGUMENTS = {
    **dict.fromkeys(["byval", "byref", "sret", "inalloca", "preallocated", "elementtype"], "(i8)"),
    "alignstack": "(8)",
    "allockind": '("alloc")',
    "prefalign": "(8)",
    **dict.fromkeys(("section", "partition", "gc"), ' "s"'),
    **dict.fromkeys(("prefix", "prologue"), " i8 0"),
    "personality": " ptr @ext",
    "code_model": ' "large"',
}
NODES = """
!0 = !{!"root"}
!1 = !{!"int", !0}
!2 = !{!"float", !0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
!8 = distinct !{}
!9 = distinct !{!9, !{!"llvm.loop.parallel_accesses", !8}}
!10 = distinct !{!10, !{!"llvm.loop.mustprogress"}}
"""


def pair_of(section, name, position, text, matters, harmless=None, **verdicts):
    verdicts.setdefault("adding", "refuted")
    yield Probe(section, name, position, matters, text, **verdicts)
    if harmless is not None:
        yield Probe(
            section, name, position, harmless, text, "holds", without=verdicts.get("without", "")
        )


def attributes() -> Iterator[Probe]:
    for section, table in (Section.PARAMETER, POINTER_PARAMETERS), (Section.FUNCTION, FUNCTIONS):
        own, whole = ("§", "") if section is Section.PARAMETER else ("", "§")
        site = f"call void @g(ptr {own} %p) {whole}"
        for name, (text, *bodies) in table.items():
            direct = [define(each, f"ptr {own} %p", after=whole) for each in bodies]
            yield from pair_of(section, name, DEFINITION, text, *direct)
            if name == "mustprogress":  # It speaks only of a body's own loops.
                continue
            called = [define(each, name="g") + define(site) for each in bodies]
            yield from pair_of(section, name, CALL, text, *called)
            external = ["declare void @g(ptr)\n" + define(each) for each in (site, unreached(site))]
            yield from pair_of(section, name, CALL, text, *external)
            plain, head = "call void @g(ptr %p)", f"declare void @g(ptr {own}) {whole}\n"
            declared = [head + define(each) for each in (plain, unreached(plain))]
            yield from pair_of(section, name, DECLARATION, text, *declared)
    for name in ("readnone", "readonly", "align", "dereferenceable", "dead_on_return"):
        text = POINTER_PARAMETERS[name][0]
        yield from pair_of(Section.PARAMETER, name, BUILTIN, text, define(COPY.format("§", "", "")))
    for name in ("noundef", "nonnull", "captures", "writeonly", "nofree", "initializes"):
        text, module = POINTER_PARAMETERS[name][0], define(COPY.format("§", "", ""))
        yield Probe(Section.PARAMETER, name, BUILTIN, module, text, "holds")
    for name in ("memory", "readnone", "noreturn", "nofree", "nosync", "nounwind", "willreturn"):
        verdict = "refuted" if name in ("memory", "readnone", "noreturn") else "holds"
        yield Probe(
            Section.FUNCTION,
            name,
            BUILTIN,
            define(COPY.format("", "", "§")),
            FUNCTIONS[name][0],
            verdict,
        )
    for name, (text, type, *values) in RESULTS.items():
        direct = [define(f"ret {type} {each}", f"{type} %x", f"§ {type}") for each in values]
        yield from pair_of(Section.PARAMETER, name, DEFINITION, text, *direct)
        for position, declared, site in (DECLARATION, "§", ""), (CALL, "", "§"):
            body = f"%r = call {site} {type} @g(); ret {type} %r"
            module = f"declare {declared} {type} @g()\n" + define(body, "", type)
            yield from pair_of(Section.PARAMETER, name, position, text, module)


def single_attributes() -> Iterator[Probe]:
    """Those that need a function of their own shape."""
    parameter, function = Section.PARAMETER, Section.FUNCTION
    gives = [define(f"ret i8 {each}", "i8 § %x", "i8") for each in ("0", "%x")]
    yield from pair_of(parameter, "returned", DEFINITION, "returned", *gives)
    made = "%r = call ptr @g(i64 {} 16) {}; ret ptr %r"
    for position, declared, site in (DECLARATION, ("§", ""), ("", "")), (CALL, ("", ""), ("§", "")):
        for section, name, text in (
            (parameter, "allocalign", "allocalign"),
            (function, "allocsize", "allocsize(0)"),
            (function, "nocreateundeforpoison", "nocreateundeforpoison"),
        ):
            step = 1 if section is parameter else -1
            module = "declare ptr @g(i64 {}) {}\n".format(*declared[::step])
            module += define(made.format(*site[::step]), "", "ptr")
            yield from pair_of(section, name, position, text, module, dropping="holds unknown")
    sums = [
        define(f"%r = add {flag} i8 %x, 1; ret i8 %r", "i8 %x", "i8", after="§")
        for flag in ("nsw", "")
    ]
    yield from pair_of(
        function, "nocreateundeforpoison", DEFINITION, "nocreateundeforpoison", *sums
    )
    again = "br i1 %c, label %a, label %b; a:; call void @f(i1 false); br label %b; b:"
    bodies = [define(each, "i1 %c", after="§") for each in (again, "")]
    yield from pair_of(function, "norecurse", DEFINITION, "norecurse", *bodies)
    module = define("call void @ext()", after="§")
    yield Probe(function, "norecurse", DEFINITION, module, "norecurse", "refuted unknown")
    plain = "call void @g()"
    module = "declare void @g() §\n" + define(plain)
    yield Probe(function, "norecurse", DECLARATION, module, "norecurse", "refuted unknown")
    module = "declare void @g() §\n" + define(plain, after="convergent")
    yield Probe(
        function,
        "convergent",
        DECLARATION,
        module,
        "convergent",
        "holds refuted unknown",
        "refuted unknown",
    )
    unused = "%m = call ptr @malloc(i64 1) {}; call void @free(ptr %m)"
    yield Probe(
        function,
        "nobuiltin",
        CALL,
        define(unused.format("§")),
        "nobuiltin",
        "holds refuted unknown",
        "refuted unknown",
    )
    module = "declare ptr @_Znwm(i64) nobuiltin\n" + define("%m = call ptr @_Znwm(i64 1) §")
    yield Probe(
        function, "builtin", CALL, module, "builtin", "refuted unknown", "holds refuted unknown"
    )
    stores = [define(each, after="§") for each in (STORE, "")]
    name = "null_pointer_is_valid"
    yield from pair_of(
        function, name, DEFINITION, name, *stores, adding="holds", dropping="refuted"
    )
    halves = [
        define(f"%r = {each}; ret float %r", "float %x", "float", after="§")
        for each in ("fmul float %x, 0.5", "fneg float %x")
    ]
    for name in ('"denormal-fp-math"', '"denormal-fp-math-f32"', "denormal_fpenv"):
        text = f'{name}="preserve-sign"' if name[0] == '"' else f"{name}(preservesign)"
        yield from pair_of(function, name, DEFINITION, text, *halves, dropping="refuted")
    scale = [
        define(f"%r = {each}; ret i32 %r", "", "i32", after="§")
        for each in ("call i32 @llvm.vscale.i32()",)
    ]
    yield from pair_of(function, "vscale_range", DEFINITION, "vscale_range(1, 1)", *scale)
    yield Probe(
        function, "align", DEFINITION, define("", after="§"), "align 16", "holds", "refuted"
    )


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
    yield Probe(flag, "musttail", CALL, module, "musttail", "holds refuted", "refuted")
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


def carriers(section: Section, name: str) -> dict[Position, tuple[str, str]]:
    """For a name whose row says it all: by position, a module and the name's spelling there."""
    text = name + ('="true"' if name[0] == '"' else ARGUMENTS.get(name, ""))
    site, declared = "call void @g(ptr %p)", "declare void @g(ptr)\n"
    if section is Section.PARAMETER:
        if name in ("immarg", "elementtype"):
            return (
                {
                    BUILTIN: (
                        define("call void @llvm.prefetch.p0(ptr § %p, i32 0, i32 0, i32 1)"),
                        "elementtype(i8)",
                    )
                }
                if name[0] == "e"
                else {DEFINITION: (define("", "i8 § %x"), text)}
            )
        value = "i8" if name.endswith("ext") else "ptr"
        call = define(f"call void %f({value} § %p)", f"ptr %f, {value} %p")
        return {DEFINITION: (define("", f"{value} § %p"), text), CALL: (call, text)}
    if section is Section.FUNCTION:
        return {
            DEFINITION: (define(STORE, after="§"), text),
            DECLARATION: ("declare void @g(ptr) §\n" + define(site), text),
            CALL: (declared + define(f"{site} §"), text),
            BUILTIN: (define(COPY.format("", "", "§")), text),
        }
    if section is Section.METADATA:
        node = f"!{name} !{{}}"
        return {
            DEFINITION: (define("", after="§"), node),
            CALL: (declared + define(f"{site} §"), f", {node}"),
        }
    if name == "...":
        module = define("musttail call void (ptr, ...) %p(ptr %p §)", "ptr %p, ...")
        return {CALL: (module, ", ...")}
    if name == "caller":  # No instruction has it as an option, and funclets are unsupported.
        return {}
    if section is Section.FLAG:
        bodies = {
            "notail": f"§ {site}",
            "elementwise": "%v = atomicrmw § add ptr %p, <2 x i8> zeroinitializer monotonic",
        }
        return {CALL: (declared + define(bodies.get(name, "%s = alloca § ptr")), name)}
    if section is Section.BUNDLE:
        return {CALL: (define("call void @llvm.assume(i1 true) §"), f'["{name}"()]')}
    if section is Section.MODULE:
        return {
            DEFINITION: (
                "§\n" + define(""),
                'module asm "nop"' if name == "asm" else f"!{name} = !{{!0}}",
            )
        }
    if name in ("localdynamic", "initialexec", "localexec"):
        return {DEFINITION: ("@g = thread_local§ global i8 0\n" + define(""), f"({name})")}
    if name == "code_model" or "sanitize" in name:
        return {DEFINITION: ("@g = global i8 0 §\n" + define(""), f", {text}")}
    if name in ARGUMENTS or name == "comdat":
        return {DEFINITION: ("$f = comdat any\n" + define("", after="§"), text)}
    return {DEFINITION: (define("", head="§"), name)}


def by_row(section: Section, name: str) -> Iterator[Probe]:
    for position, (module, text) in carriers(section, name).items():
        treatment = row_of(section, name).at(position)
        fault = "refuted" if treatment is Treatment.ABI else "unknown unsupported"
        fault += " refuted" * (name == "speculatable")  # It implies nounwind and willreturn.
        verdicts = [
            "holds" if may else fault for may in (treatment.may_be_added, treatment.may_be_dropped)
        ]
        yield Probe(section, name, position, module, text, *verdicts)


def all_probes() -> list[Probe]:
    probes = [*attributes(), *single_attributes(), *instructions(), *symbols()]
    written = {(each.section, each.name) for each in probes}
    for section, rows in TABLE.items():
        for row in (each for each in rows if each.treatment is not Treatment.MODELLED):
            names = (name for name in row.names if (section, name) not in written)
            probes += [probe for name in names for probe in by_row(section, name)]
    convention = {"adding": "refuted", "dropping": "refuted", "text": "fastcc", "name": "fastcc"}
    for position, module in (DEFINITION, define("", head="§")), (CALL, define("call § void %p()")):
        probes.append(Probe(Section.CONVENTION, position=position, module=module, **convention))
    return probes
