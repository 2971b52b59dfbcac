"""Which of the newer flags and attributes a release of LLVM reads."""

from __future__ import annotations

from interp.check.opt import reads, run_on_text
from interp.ir import Attributes, Module, words
from interp.rewrites.pairing import subject

Dialect = frozenset[str]
"""What the release lacks: attributes, and flags after their opcode."""

_FLAGS = {
    ("icmp samesign",): "icmp samesign ult i8 %n, 1",
    ("getelementptr nuw", "getelementptr nusw"): "getelementptr nusw nuw i8, ptr %p, i8 1",
    ("trunc nuw", "trunc nsw"): "trunc nuw nsw i8 %n to i1",
    ("or disjoint",): "or disjoint i8 %n, 1",
    ("zext nneg",): "zext nneg i8 %n to i16",
    ("uitofp nneg",): "uitofp nneg i8 %n to float",
    **{
        tuple(f"{opcode} {flag}" for flag in words.FAST_MATH): f"{opcode} nnan {rest}"
        for opcode, rest in (
            ("fptrunc", "float %f to half"),
            ("fpext", "float %f to double"),
        )
    },
}
_ATTRIBUTES = {
    "range": "i8 range(i8 0, 2)",
    "nofpclass": "float nofpclass(nan)",
    "writable": "ptr writable",
    "initializes": "ptr initializes((0, 1))",
    "dead_on_unwind": "ptr dead_on_unwind",
    "dead_on_return": "ptr dead_on_return",
    "captures": "ptr captures(address)",
}
_PROBES = {names: (f"  %v{n} = {text}\n", "") for n, (names, text) in enumerate(_FLAGS.items())}
_PROBES |= {(name,): ("", f", {text} %{name}") for name, text in _ATTRIBUTES.items()}
_NO_CAPTURE = frozenset[str](), frozenset[str]()


def _probe(*parts: tuple[str, str]) -> str:
    body, parameters = ("".join(part[side] for part in parts) for side in (0, 1))
    return f"define void @src(i8 %n, float %f, ptr %p{parameters}) {{\n{body}  ret void\n}}\n"


def dialect_of(command: str, seconds: float) -> Dialect:
    """A command that fails on anything is a mistake of usage, and raises its error here."""
    run_on_text(command, _probe(), seconds)
    if reads(command, _probe(*_PROBES.values()), seconds):
        return frozenset()
    lacking = (
        names for names, part in _PROBES.items() if not reads(command, _probe(part), seconds)
    )
    return frozenset(name for names in lacking for name in names)


def conform(program: Module, dialect: Dialect) -> Module:
    """Drops what the release lacks, in place. That only makes the function more defined."""
    if not dialect:
        return program
    everywhere: list[Attributes] = []
    for function in program.functions.values():
        everywhere += (function.result_attributes, *(p.attributes for p in function.parameters))
    for each in subject(program).instructions():
        if each.flags:
            each.flags = frozenset(f for f in each.flags if f"{each.opcode} {f}" not in dialect)
        if each.call:
            everywhere += (each.call.result_attributes, *each.call.argument_attributes)
    for attributes in filter(None, everywhere):
        for name in dialect.intersection(attributes):
            if attributes[name] != _NO_CAPTURE:  # which has an older spelling
                del attributes[name]
    return program
