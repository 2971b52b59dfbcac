"""What running a whole program comes to, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field

from interp.exec.linking import Program
from interp.ir import GlobalVariable
from interp.ir.debug_info import SourceLine, location_of, source_lines
from interp.machine.outcome import Site
from interp.run.results import Cause, Involved, Location

UB_STATUS, STOP_STATUS = 125, 126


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
    origin: tuple[Cause, ...] = ()  # of the poison or undef that it stopped for, from its making on
    difference: Cause | None = None  # where the models first differ, and what this one has there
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
    attached = location_of(module, where.function, where.instruction)
    return ProgramLocation(
        location.function, location.line, location.text, module.path, source_lines(module, attached)
    )
