"""The addresses of a function's own allocations. None is picked: each is that side's choice."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from interp.check.inputs.caller import Caller, disjoint, fits
from interp.machine.approximations import Approximation
from interp.machine.machine import Machine
from memory.allocation import Allocation
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.terms import CHOICE, FALSE, TRUE, Term, const, implies, ite, variable
from semantics.terms.linear import split_constant

_TWO_OBJECTS = Approximation(
    "a pointer made from an integer accesses two objects", only_widens=True
)


@dataclass(frozen=True, slots=True)
class Placement:
    """One of the function's own allocations, whose address is the function's to choose."""

    choice: Term
    allocation: Allocation
    size: Term  # zero on the paths that do not make it
    address_bits: int
    neighbours: list[tuple[Term, Allocation]]  # those whose lifetimes overlap its own, and when


class Addresses:
    def __init__(self, machine: Machine, caller: Caller, side: str) -> None:
        self.machine, self.caller, self.side = machine, caller, side
        self.placements: dict[Term, Placement] = {}
        self.choice_of: dict[int, Term] = {}  # by allocation number
        self._first_near: dict[Term | None, tuple[Term, Term]] = {}  # a guard and a block

    def place(self, allocation: Allocation, address_bits: int) -> Term:
        machine = self.machine
        if not allocation.is_local:
            self.caller.fixed.setdefault(allocation.number.ones, allocation)
            return self.caller.facts(allocation.number.trunc(CALLER_BITS)).base
        ordinal = len(self.placements)
        # Above the caller's usual addresses, and no better aligned than it must be.
        usual = (1 << address_bits - 2) + (ordinal << self.caller.shift) | allocation.align
        name = f"{self.side}:address#{ordinal}"
        choice = variable(name, address_bits, CHOICE, (usual, usual, usual ^ allocation.align))
        is_made = machine.state.guard & allocation.size.ult(1 << address_bits - 2)
        size = allocation.size
        if size.value is None:
            size = ite(is_made, size, const(size.width, 0))
        self.placements[choice] = Placement(choice, allocation, size, address_bits, [])
        self.choice_of[allocation.number.ones] = choice
        if allocation.in_lifetime is not FALSE:
            self.keep_apart(allocation)
        return (choice & -allocation.align).zext(machine.offset_bits)

    def keep_apart(self, allocation: Allocation) -> None:
        """From all the others that are in their lifetimes now."""
        state, number = self.machine.state, allocation.number.ones
        neighbours = self.placements[self.choice_of[number]].neighbours
        for each in state.memory.live():
            is_new = each.is_local and each.number.ones != number
            if is_new and not any(when is TRUE and each is known for when, known in neighbours):
                neighbours.append((each.alive & each.in_lifetime, each))

    def allocations_at(self, address: Term) -> Iterable[Allocation]:
        memory, block = self.machine.state.memory, self.caller.owner(address)
        found = list(memory.live())
        if self.side == "source":
            self._note_second_object(address, block)
        if block.value != 0:
            other = memory.non_local_allocation(block.zext(NUMBER_BITS))
            for each in found:
                other.alive &= block.zext(NUMBER_BITS).ne(each.number)
            other.alive &= block.any()
            found.append(other)
        return found

    def _note_second_object(self, address: Term, block: Term) -> None:
        """Addresses at a fixed distance may come from one pointer, which has one provenance."""
        guard = self.machine.state.guard
        then, first = self._first_near.setdefault(split_constant(address)[0], (guard, block))
        self.machine.approximate(_TWO_OBJECTS, then & first.any() & block.any() & first.ne(block))

    def constraints(self, present: set[Term]) -> list[Term]:
        """What must be true of those addresses that matter, as separate conditions."""
        conditions = []
        for placement in self.placements.values():
            if placement.choice not in present:
                continue
            base, size = placement.allocation.base, placement.size
            is_made = ~placement.allocation.has_failed
            conditions.append(implies(is_made, fits(base, size, placement.address_bits)))
            if _is_empty_slot(placement.allocation):
                continue
            others = [(alive, facts.base, facts.size) for alive, _, facts in self.caller.live()]
            for alive, neighbour in placement.neighbours:
                other = self.placements[self.choice_of[neighbour.number.ones]]
                if other.choice in present and not _is_empty_slot(neighbour):
                    others.append((alive, neighbour.base, other.size))
            conditions += [
                implies(is_made & alive, disjoint(base, size, *extent))
                for alive, *extent in others
                if alive is not FALSE
            ]
        return conditions


def _is_empty_slot(allocation: Allocation) -> bool:
    """Such a one need not have an address of its own."""
    return allocation.is_on_stack and allocation.size.value == 0
