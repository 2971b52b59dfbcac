"""`!invariant.load`: the bytes that such a load reads are the same throughout the run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.machine.access import Access
from interp.machine.watching import Watcher
from memory.footprint import Footprint
from semantics.terms import TRUE

if TYPE_CHECKING:
    from interp.machine.machine import Machine

_REASON = "bytes that an !invariant.load reads are also written"


class Invariants(Watcher):
    """Any write counts as a change, but for one that fills a local before the first such load."""

    def __init__(self) -> None:
        self.invariant, self.written = Footprint(), Footprint()

    def accessed(self, machine: Machine, access: Access) -> None:
        if access.writing:
            machine.ub_if(self.invariant.meets(access.extent(TRUE)), _REASON, access.touched)
            if not access.allocation.is_local:
                self.written.add(access.extent(machine.state.guard))

    def loaded_invariant(self, machine: Machine, accesses: list[Access]) -> None:
        for access in accesses:
            machine.ub_if(self.written.meets(access.extent(TRUE)), _REASON, access.touched)
            self.invariant.add(access.extent(machine.state.guard))
