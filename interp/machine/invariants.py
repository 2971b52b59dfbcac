"""`!invariant.load`: the bytes that such a load reads are the same throughout the run."""

from __future__ import annotations

from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Footprint
from semantics.bytes import fragments_of
from semantics.terms import TRUE, Term, concat
from semantics.values import Bytes

_REASON = "bytes that an !invariant.load reads are also changed"


class Invariants(Watcher):
    """A local may be filled before the first such load. Any write but a `store` is a change."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.invariant, self.written = Footprint(), Footprint()

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if access.writing and not access.frees and (access.is_external or not _is_store(machine)):
            self._changed(machine, access, TRUE)

    def storing(self, access: Access, data: Bytes, when: Term) -> None:
        machine = self.machine
        if _is_store(machine):
            contents = access.allocation.contents
            old = contents.read(access.place(data.bits.width // 8), machine.choices)
            differs = old.bits.ne(data.bits) | (old.poison ^ data.poison).any()
            differs |= (old.unwritten ^ data.unwritten).any()
            if old.fragments or data.fragments:
                differs |= concat(fragments_of(old)).ne(concat(fragments_of(data)))
            self._changed(machine, access, when & differs)

    def loaded_invariant(self, accesses: list[Access]) -> None:
        machine = self.machine
        for access in accesses:
            machine.ub_if(self.written.meets(access.extent(TRUE)), _REASON, access)
            self.invariant.add(access.extent(machine.state.guard))

    def _changed(self, machine: Machine, access: Access, when: Term) -> None:
        machine.ub_if(self.invariant.meets(access.extent(when)), _REASON, access)
        if not access.allocation.is_local:
            self.written.add(access.extent(when & machine.state.guard))


def _is_store(machine: Machine) -> bool:
    return machine.instruction is not None and machine.instruction.opcode == "store"
