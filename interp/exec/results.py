"""What running a whole program comes to, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

from interp.exec.linking import Program
from interp.ir import GlobalVariable, Metadata, MetadataRecord, Module
from interp.machine.outcome import Site
from interp.run.results import Involved, Location

UB_STATUS, STOP_STATUS = 125, 126
_MOST_INLINED = 32


@dataclass(frozen=True, slots=True)
class SourceLine:
    """A place in the program that the IR was compiled from."""

    function: str
    file: str
    line: int
    column: int


@dataclass(frozen=True, slots=True)
class ProgramLocation(Location):
    """`source` is empty without debug information, and has a further line for each inlining."""

    path: str = ""
    source: tuple[SourceLine, ...] = ()


@dataclass(slots=True)
class Execution:
    """One execution of a program under one model.

    `kind` is exit if the program ended by itself, and otherwise ub, unsupported or limit. Those
    three, and an abort, come with `reason` and `stack`, innermost call first.
    """

    model: str
    kind: str = "exit"
    status: int = 0  # what a shell would see: 125 for ub, and 126 for the other two
    stdout: bytes = b""
    stderr: bytes = b""
    reason: str = ""
    stack: tuple[ProgramLocation, ...] = ()
    depth: int = 0  # of the whole stack, of which `stack` may hold only the innermost calls
    involved: Involved | None = None
    notes: list[str] = field(default_factory=list)
    warnings: tuple[str, ...] = ()  # from reading the IR
    digest: int = 0  # of standard output, whether or not it was kept
    compiled: tuple[str, ...] = ()  # the functions of which some part was compiled


def place_of(program: Program, where: object) -> ProgramLocation | None:
    if isinstance(where, GlobalVariable):
        word = "constant" if where.constant else "global"
        text = f"@{where.name} = {word} {where.value_type}"
        return ProgramLocation("", where.span.line, text, program.source_of(where).path)
    if not isinstance(where, Site):
        return None
    module, location = program.source_of(where.function), Location.of(where)
    attached = (where.instruction or where.function).metadata.get("dbg")
    return ProgramLocation(
        location.function, location.line, location.text, module.path, _lines(module, attached)
    )


def _lines(module: Module, location: Metadata) -> tuple[SourceLine, ...]:
    lines: list[SourceLine] = []
    while (fields := _fields(module, location)) and len(lines) < _MOST_INLINED:
        file = _fields(module, _inherited(module, fields, "file")).get("filename")
        function = _inherited(module, fields, "name")
        line, column = _number(fields.get("line")), _number(fields.get("column"))
        if isinstance(file, bytes) and line:
            name = function.decode(errors="replace") if isinstance(function, bytes) else ""
            lines.append(SourceLine(name, file.decode(errors="replace"), line, column))
        location = fields.get("inlinedAt")
    return tuple(lines)


def _fields(module: Module, node: Metadata) -> dict[str, Metadata]:
    record = module.resolve(node)
    return dict(record.fields) if isinstance(record, MetadataRecord) else {}


def _inherited(module: Module, fields: dict[str, Metadata], key: str) -> Metadata:
    """From the innermost scope that has it. Malformed scopes may form a cycle."""
    for _ in range(len(module.metadata)):
        if key in fields or not fields:
            break
        fields = _fields(module, fields.get("scope"))
    return fields.get(key)


def _number(field: Metadata) -> int:
    return int(field) if isinstance(field, str) and field.isdecimal() and len(field) < 20 else 0
