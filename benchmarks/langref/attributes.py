"""Probes of the attributes that are modelled."""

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
    unreached,
)
from semantics.langref import Section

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
            yield from pair_of(section, name, position, text, module)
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
    yield Probe(function, "norecurse", DEFINITION, module, "norecurse", "refuted")
    plain = "call void @g()"
    module = "declare void @g() §\n" + define(plain)
    yield Probe(function, "norecurse", DECLARATION, module, "norecurse", "refuted")
    module = "declare void @g() §\n" + define(plain, after="convergent")
    yield Probe(function, "convergent", DECLARATION, module, "convergent", "holds", "refuted")
    unused = "%m = call ptr @malloc(i64 1) {}; call void @free(ptr %m)"
    yield Probe(
        function, "nobuiltin", CALL, define(unused.format("§")), "nobuiltin", "refuted", "refuted"
    )
    module = "declare ptr @_Znwm(i64) nobuiltin\n" + define("%m = call ptr @_Znwm(i64 1) §")
    yield Probe(function, "builtin", CALL, module, "builtin", "refuted", "refuted")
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
