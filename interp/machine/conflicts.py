"""Sets of accesses, for the metadata that says that two such sets are independent."""

from __future__ import annotations

from collections.abc import Iterator

from interp.ir import Instruction
from interp.machine.frame import Frame
from interp.machine.machine import Machine
from interp.machine.watching import ExternalAccesses
from memory.access import Access
from memory.footprint import Extent, Footprint
from semantics.terms import Term, any_of


class Conflicts:
    """Two accesses conflict if they overlap and at least one of them writes."""

    def __init__(self) -> None:
        self.read, self.written = Footprint(), Footprint()
        self.external: list[tuple[Term, ExternalAccesses]] = []

    def add(self, extent: Extent, writing: bool) -> None:
        (self.written if writing else self.read).add(extent)

    def add_external(self, accesses: ExternalAccesses, guard: Term) -> None:
        self.external.append((guard, accesses))

    def with_access(self, extent: Extent, writing: bool) -> Term:
        found = [self.written.meets(extent), *([self.read.meets(extent)] if writing else ())]
        found += [guard & _meets(each, extent, writing) for guard, each in self.external]
        return any_of(found)

    def with_external(self, accesses: ExternalAccesses) -> Term:
        sides = (self.read, False), (self.written, True)
        return any_of(_meets(accesses, e, writing) for each, writing in sides for e in each)


def made_by(
    machine: Machine, access: Access | None, with_calls: bool
) -> Iterator[tuple[Frame, Instruction]]:
    """The instructions whose metadata covers an access: the current one, and the calls above."""
    for frame in reversed(machine.state.frames):
        is_top = frame is machine.state.frames[-1]
        instruction = machine.instruction if is_top else frame.block.instructions[frame.index]
        if instruction is not None and instruction.metadata:
            yield frame, instruction
        if not with_calls or access and access.allocation.number.value in frame.slots:
            return


def _meets(accesses: ExternalAccesses, extent: Extent, writing: bool) -> Term:
    return accesses.writes(extent) | accesses.reads(extent) if writing else accesses.writes(extent)
