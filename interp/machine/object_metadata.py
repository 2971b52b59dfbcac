"""Metadata that says something of the object behind a pointer."""

from __future__ import annotations

from interp.ir import Instruction, Number
from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access
from semantics.terms import Term, any_of
from semantics.undef import fill_undefs

KINDS = frozenset({"nofree", "noalias.addrspace"})


class ObjectMetadata(Watcher):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._never_freed: list[tuple[Term, Term]] = []  # a path, and an address in the object

    def cast_to_pointer(self, cast: Instruction, address: Term) -> None:
        if "nofree" in cast.metadata:
            self._never_freed.append((self.machine.state.guard, fill_undefs([address])[0]))

    def accessed(self, access: Access) -> None:
        machine, allocation = self.machine, access.allocation
        if access.frees:
            is_kept = any_of(
                guard & allocation.offset_of(address).ult(allocation.size)
                for guard, address in self._never_freed
            )
            machine.ub_if(access.when & is_kept, "an object is freed, against !nofree")
        elif machine.target == "gpu":
            # On a call it covers all that the callee does.
            running = (each.instruction for each in machine.site.stack() if each.instruction)
            is_excluded = any_of(self._excludes(each, allocation.space) for each in running)
            reason = "an access is to a space that !noalias.addrspace rules out"
            machine.ub_if(access.when & is_excluded, reason)

    def _excludes(self, instruction: Instruction, space: Term) -> Term:
        node = self.machine.module.resolve(instruction.metadata.get("noalias.addrspace"))
        ends = [each.bits for each in getattr(node, "members", ()) if isinstance(each, Number)]
        return any_of(
            (space.zext(32) - low).ult((high - low) % (1 << 32))
            for low, high in zip(ends[::2], ends[1::2], strict=False)
        )
