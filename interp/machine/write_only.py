"""`writeonly` and `memory(write)`: such bytes read as poison until they are written."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from interp.machine.access import Access
from interp.machine.watching import Scope
from memory.footprint import Extent, Footprint
from semantics.terms import FALSE, TRUE, Term, concat, const

if TYPE_CHECKING:
    from interp.machine.machine import Machine


class WriteOnlyScope(Scope):
    """`covers` gives the condition under which an access falls under the promise."""

    def __init__(self, name: str, covers: Callable[[Machine, Access], Term]) -> None:
        self.name, self.covers = name, covers
        self.written = Footprint()

    def accessed(self, machine: Machine, access: Access) -> None:
        if access.writing:
            self.written.add(access.extent(machine.state.guard))
        elif access.is_external and (when := self.covers(machine, access)) is not FALSE:
            # What unknown code would make of poison is not modelled, so it may not read at all.
            has_written = self.written.meets(access.extent(when))
            machine.unchecked(f"a callee's read of write-only {self.name}", has_written)
            reason = f"a callee reads {self.name}, which may only be written"
            machine.ub_if(access.when & when & ~has_written, reason)

    def unreadable(self, machine: Machine, access: Access, count: int) -> Term | None:
        if (when := self.covers(machine, access)) is FALSE:
            return None
        number, one = access.allocation.number, const(access.offset.width, 1)
        places = (Extent(TRUE, number, access.offset + index, one) for index in range(count))
        return concat([(when & ~self.written.meets(each)).sext(8) for each in places])

    def minds_copy(self, machine: Machine, source: Access) -> Term:
        return self.covers(machine, source)
