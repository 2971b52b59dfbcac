"""Probes whose verdicts follow from their rows, and the list of all probes."""

from collections.abc import Iterator

from benchmarks.langref.attributes import attributes, single_attributes
from benchmarks.langref.instructions import instructions, symbols
from benchmarks.langref.probes import (
    BUILTIN,
    CALL,
    COPY,
    DECLARATION,
    DEFINITION,
    STORE,
    Probe,
    define,
)
from semantics.langref import TABLE, Position, Section, Treatment, row_of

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
    if section is Section.BUNDLE and row_of(section, name).treatment.is_opaque:
        return {CALL: (define("call void %p() §"), f'["{name}"(i32 1)]')}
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
