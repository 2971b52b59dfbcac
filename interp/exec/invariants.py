"""`!invariant.load` in a program. Native code makes such a load only from a constant."""

from __future__ import annotations

from interp.exec.linking import Program
from interp.exec.records import Records
from interp.ir.nodes import is_parsed
from interp.machine.approximations import Approximation
from interp.machine.invariants import Invariants
from memory.access import Access
from semantics.terms import FALSE

_EARLIER_WRITES = Approximation(
    "!invariant.load of a global is not checked against what compiled code wrote before it"
)


class ExecInvariants(Invariants):
    """From the first such load on, the machine sees every access to the allocation."""

    def accessed(self, access: Access) -> None:
        super().accessed(access)
        allocation, records = access.allocation, self.machine.state.memory.allocations
        assert isinstance(records, Records)
        if access.writing or allocation.writable is FALSE or not self._is_invariant_load():
            return
        if allocation.number.ones not in records.closed:
            records.closed[allocation.number.ones] += 1
            if records.were_shared and not allocation.is_local:
                self.machine.approximate(_EARLIER_WRITES)


def has_invariant_loads(program: Program) -> bool:
    """It parses no function for this."""
    modules = {id(each): each for each in (program.first, *program.sources.values())}.values()
    return any("!invariant.load" in each.text for each in modules) or any(
        "invariant.load" in each.metadata
        for function in filter(is_parsed, program.module.functions.values())
        for each in function.instructions()
    )
