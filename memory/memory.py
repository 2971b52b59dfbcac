"""All the allocations of one path. Forking shares them until one side changes something."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from memory.allocation import Allocation
from memory.cases import possible_values
from memory.contents import Contents, blank
from memory.provenance import CALLER_BITS, NUMBER_BITS, block_in
from semantics.choices import Choices
from semantics.terms import FALSE, TRUE, Term, any_of
from semantics.terms.cases import by_cases

_GONE = Contents(blank)


@dataclass(frozen=True, slots=True, eq=False)
class Change:
    """Some symbolic allocations were freed, exposed or hidden, on the path `guard`."""

    fact: str
    affects: Callable[[Term], Term]
    guard: Term
    where: object


class Memory:
    """The one interface to memory. `allocations` has those that are known one by one.

    Where the caller's memory is an input, its allocations are symbolic: `describe` makes a record
    for any number, and they share the contents `non_local`, whose places carry that number.
    """

    def __init__(self) -> None:
        self.allocations: dict[int, Allocation] = {}
        self.describe: Callable[[Term], Allocation] | None = None
        self.non_local = Contents(blank)
        self.changes: tuple[Change, ...] = ()
        self.shadowed: frozenset[int] = frozenset()  # an unknown number finds these as non_local
        self._token = object()

    def fork(self) -> Memory:
        twin = Memory()
        twin.allocations = self.allocations.copy()
        twin.describe, twin.changes, twin.shadowed = self.describe, self.changes, self.shadowed
        twin.non_local = self.non_local.copy()
        self._token = object()
        return twin

    def merge(self, condition: Term, other: Memory, choices: Choices) -> None:
        """Keeps this memory where the condition holds, and takes the other elsewhere."""
        for number, theirs in other.allocations.items():
            mine = self.allocations.setdefault(number, theirs)
            if mine is not theirs:
                self.add(mine.merged(condition, theirs, choices))
        self.non_local = self.non_local.merged(condition, other.non_local, choices)
        self.changes = tuple(dict.fromkeys(self.changes + other.changes))

    def add(self, allocation: Allocation) -> None:
        assert allocation.number.value is not None
        allocation.owner = self._token
        self.allocations[allocation.number.value] = allocation

    def own(self, allocation: Allocation) -> Allocation:
        """The record of this allocation that is safe to change."""
        if allocation.is_symbolic:
            return replace(allocation, contents=self.non_local)
        current = self.allocations[allocation.number.ones]
        if current.owner is not self._token:
            current = current.copy_for(self._token)
            self.add(current)
        return current

    def current(self, allocation: Allocation) -> Allocation:
        """This memory's record of an allocation that another may have given."""
        if allocation.is_symbolic:
            return self.non_local_allocation(allocation.number)
        return self.allocations.get(allocation.number.ones, allocation)

    def lookup(self, number: Term) -> list[tuple[Term, Allocation]]:
        """The allocations that a number may name, each with the condition under which it does."""
        if number.value is not None:
            if (allocation := self.allocations.get(number.value)) is not None:
                return [(TRUE, allocation)]
            is_callers = self.describe is not None and 0 < number.value < 1 << CALLER_BITS
            return [(TRUE, self.non_local_allocation(number))] if is_callers else []
        listed: dict[int, Allocation] = {}
        may_be_callers = False
        for value, unknown in possible_values(number):
            matches = [value] * (value in self.allocations)
            if unknown:
                matches = [each for each in self.allocations if each not in self.shadowed]
            listed |= {n: self.allocations[n] for n in matches if n & ~unknown == value}
            may_be_callers |= value < 1 << CALLER_BITS and bool(unknown or value and not matches)
        cases = [(number.eq(each), allocation) for each, allocation in listed.items()]
        if may_be_callers and self.describe is not None:
            known = [number.eq(each) for each in listed if each < 1 << CALLER_BITS]
            is_symbolic = number.ult(1 << CALLER_BITS) & number.any() & ~any_of(known)
            block = block_in(number)
            narrow = by_cases(block, [block], lambda arm: arm, skips_zero=True)
            allocation = self.non_local_allocation(narrow.zext(NUMBER_BITS))
            allocation.chosen_by = block
            cases.append((is_symbolic, allocation))
        return [case for case in cases if case[0].value != 0]

    def non_local_allocation(self, number: Term) -> Allocation:
        assert self.describe is not None
        allocation = self.describe(number)
        allocation.contents, allocation.is_symbolic = self.non_local, True
        for change in self.changes:
            hit = change.guard & change.affects(number)
            if change.fact == "exposed":
                allocation.exposed |= hit
            elif change.fact == "hidden":
                allocation.exposed &= ~hit
            elif hit.value != 0:
                allocation.alive &= ~hit
                allocation.freed_at = change.where
        return allocation

    def release(self, allocation: Allocation, when: Term, guard: Term, where: object) -> None:
        if allocation.is_symbolic:
            self.change_non_local("freed", allocation.number.eq, guard & when, where)
            return
        allocation = self.own(allocation)
        allocation.alive &= ~when
        allocation.freed_at = where
        if allocation.alive is FALSE:
            allocation.contents = _GONE.copy()

    def expose(self, allocation: Allocation, when: Term, guard: Term) -> None:
        if allocation.is_symbolic:
            self.change_non_local("exposed", allocation.number.eq, guard & when, None)
        elif allocation.exposed is not TRUE:
            self.own(allocation).exposed |= when

    def hide(self, allocation: Allocation, when: Term, guard: Term) -> None:
        """Takes back an exposure."""
        if allocation.is_symbolic:
            self.change_non_local("hidden", allocation.number.eq, guard & when, None)
        elif allocation.number.ones in self.allocations:
            self.own(allocation).exposed &= ~when

    def change_non_local(
        self, fact: str, affects: Callable[[Term], Term], guard: Term, where: object
    ) -> None:
        self.changes += (Change(fact, affects, guard, where),)

    def live(self) -> Iterator[Allocation]:
        return (each for each in list(self.allocations.values()) if each.alive is not FALSE)
