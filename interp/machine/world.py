"""What surrounds a run: the addresses of allocations, and code that has no body."""

from __future__ import annotations

from bisect import bisect_right, insort
from collections.abc import Iterable
from typing import TYPE_CHECKING

from interp.ir import CallSite, Instruction
from interp.run.external_calls import call_without_effects
from memory.allocation import Allocation
from memory.provenance import EXPOSED
from semantics.errors import LimitReached
from semantics.layout import align_up
from semantics.terms import TRUE, Term, const
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.calls import Call
    from interp.machine.machine import Machine
    from interp.machine.state import Frame

_FIRST_ADDRESS = 0x1000


class World:
    """The world of `run` and `exec`, which picks addresses. `check` leaves them open instead."""

    largest_dense = 1 << 64  # bytes; a larger allocation keeps a log of writes and no planes

    def __init__(self) -> None:
        self._cursor = 0
        self._bases: list[int] = []  # sorted, and may still list some that were vacated
        self._occupants: dict[int, tuple[int, int]] = {}  # base -> number and end

    def place(self, machine: Machine, allocation: Allocation, address_bits: int) -> Term:
        """An address that is no better aligned than was asked for, so that luck hides no fault."""
        if allocation.size.value is None:
            size = min(allocation.size.mask & ~allocation.size.zeros, 1 << address_bits - 8)
            machine.stop_if("limit", allocation.size.ugt(size), "an undecided size is too large")
        else:
            size = allocation.size.value
        for start in (self._cursor, 0):
            start = max(start, min(_FIRST_ADDRESS, 1 << address_bits // 2))
            base = self._first_gap(start, size, allocation.align)
            if not (base + size) >> address_bits:
                self._cursor = base + size + 1
                return self.occupy(machine, allocation, base, size)
        raise LimitReached(f"no room for {size} bytes in a {address_bits}-bit address space")

    def occupy(self, machine: Machine, allocation: Allocation, base: int, size: int) -> Term:
        at = bisect_right(self._bases, base)
        if not at or self._bases[at - 1] != base:
            insort(self._bases, base, lo=at)
        self._occupants[base] = allocation.number.ones, base + size
        return const(machine.offset_bits, base)

    def vacate(self, allocation: Allocation) -> None:
        self._occupants.pop(allocation.base.ones, None)
        if len(self._bases) > 2 * len(self._occupants) + 64:
            self._bases = [base for base in self._bases if base in self._occupants]

    def allocations_at(self, machine: Machine, address: Term) -> Iterable[Allocation]:
        """At least those that may hold the address."""
        memory = machine.state.memory
        if address.value is None:
            return memory.live()
        occupant = self._last_before(address.value + 1)
        found = occupant and memory.allocations.get(occupant[0])
        return [found] if found else []

    def reach_of_cast(self, cast: Instruction, address: Term) -> int:
        """Which allocations the result of an `inttoptr` may reach."""
        return EXPOSED

    def assumptions(self) -> Term:
        return TRUE

    def vouches_for(self, frame: Frame, site: CallSite | None) -> bool:
        """Whether a new frame is sure to keep its promises, so that they need no watching."""
        return False

    def call_unknown(self, machine: Machine, call: Call) -> Value | None:
        return call_without_effects(machine, call)

    def _first_gap(self, start: int, size: int, align: int) -> int:
        while True:
            base = align_up(start, align) | align
            occupant = self._last_before(base + size + 1)
            if occupant is None or occupant[1] < base:
                return base
            start = occupant[1] + 1

    def _last_before(self, end: int) -> tuple[int, int] | None:
        for index in range(bisect_right(self._bases, end - 1) - 1, -1, -1):
            if occupant := self._occupants.get(self._bases[index]):
                return occupant
        return None
