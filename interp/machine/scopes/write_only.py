"""`writeonly` and `memory(write)`: such bytes read as poison until they are written."""

from __future__ import annotations

from collections.abc import Callable

from interp.machine.approximations import unchecked
from interp.machine.machine import Machine
from interp.machine.watching import Scope
from memory.access import Access
from memory.footprint import Extent, Footprint
from semantics.terms import FALSE, TRUE, Term, concat, const


class WriteOnlyScope(Scope):
    """`covers` gives the condition under which the attribute applies to an access."""

    def __init__(self, machine: Machine, name: str, covers: Callable[[Access], Term]) -> None:
        self.machine, self.name, self.covers = machine, name, covers
        self.written = Footprint()

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if access.writing:
            self.written.add(access.extent(machine.state.guard))
        elif access.is_external and (when := self.covers(access)) is not FALSE:
            # What external code would make of poison is not modelled, so it may not read at all.
            has_written = self.written.meets(access.extent(when))
            machine.approximate(
                unchecked(f"a callee's read of write-only {self.name}"), has_written
            )
            reason = f"a callee reads {self.name}, which may only be written"
            machine.ub_if(access.when & when & ~has_written, reason)

    def poisoned_bits(self, access: Access, count: int) -> Term | None:
        if (when := self.covers(access)) is FALSE:
            return None
        number, one = access.allocation.number, const(access.offset.width, 1)
        places = (Extent(TRUE, number, access.offset + index, one) for index in range(count))
        return concat([(when & ~self.written.meets(each)).sext(8) for each in places])

    def watches_copy(self, source: Access) -> Term:
        return self.covers(source)
