"""Whether the target keeps the source's atomics. No other thread runs, so no result shows it."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Instruction
from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access
from semantics.terms import FALSE, Term, any_of

_MONOTONIC = frozenset({"unordered", "monotonic"})
_IMPLIED = {
    "unordered": frozenset({"unordered"}),
    "monotonic": _MONOTONIC,
    "acquire": _MONOTONIC | {"acquire"},
    "release": _MONOTONIC | {"release"},
    "acq_rel": _MONOTONIC | {"acquire", "release"},
    "seq_cst": _MONOTONIC | {"acquire", "release", "seq_cst"},
}


@dataclass(frozen=True, slots=True)
class Atomic:
    """An atomic access, or without one a fence."""

    when: Term
    promises: frozenset[str]
    scope: str
    access: Access | None = None

    def stands_for(self, other: Atomic) -> Term:
        is_as_wide = self.scope in ("", other.scope) or other.scope == "singlethread"
        if not is_as_wide or not self.promises >= other.promises:
            return FALSE
        if self.access is None or other.access is None:
            return self.when & (self.access is other.access)
        ours, theirs = self.access, other.access
        same = ours.allocation.number.eq(theirs.allocation.number) & ours.offset.eq(theirs.offset)
        return self.when & same & ours.count.eq(theirs.count)


class Atomics(Watcher):
    """Those on the function's own allocations are left out."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.seen: list[Atomic] = []

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if access.atomic and not access.allocation.is_local and machine.instruction is not None:
            self._add(machine.instruction, machine.state.guard & access.when, access)

    def fenced(
        self,
    ) -> None:
        machine = self.machine
        assert machine.instruction is not None
        self._add(machine.instruction, machine.state.guard, None)

    def weakened_in(self, target: Atomics) -> Term:
        return any_of(
            ours.when & ~any_of(theirs.stands_for(ours) for theirs in target.seen)
            for ours in self.seen
        )

    def _add(self, instruction: Instruction, when: Term, access: Access | None) -> None:
        promises = frozenset[str]().union(*(_IMPLIED[each] for each in instruction.orderings))
        if access is not None and access.writing:
            is_update = instruction.opcode != "store"
            promises = promises - {"acquire"} | {"writes", *["updates"] * is_update}
        elif access is not None:
            promises -= {"release"}
        self.seen.append(Atomic(when, promises, instruction.syncscope or "", access))
