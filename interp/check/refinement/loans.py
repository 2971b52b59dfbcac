"""Whether a callee finds in the target's memory what it finds in the source's own allocations."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, count

from interp.check.calls.escape import Reachable
from interp.check.calls.events import Event
from interp.check.calls.objects import View, Window, pointer_name
from interp.check.refinement.memories import LONGEST_WHOLE, Memories
from memory.contents import Place
from semantics.rules import select
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const, implies
from semantics.undef import fill_undefs
from semantics.value_attributes import is_aligned
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, map_leaves

_NO_VIEW = View("", (), TRUE)


class LoanComparison:
    """Of two events that happen together. See `calls.objects` for how each side's view is made."""

    def __init__(self, memories: Memories, ours: Event, theirs: Event) -> None:
        self.memories, self.events = memories, (ours, theirs)
        self.ours, self.theirs = ours.view or _NO_VIEW, theirs.view or _NO_VIEW
        self.has_views = ours.view is not None and theirs.view is not None
        self.windows: dict[int, list[Window]] = {}  # the target's, by the owner's number
        for window in self.theirs.all_windows():
            if window.when is not FALSE:
                self.windows.setdefault(window.owner.number.ones, []).append(window)

    def arguments(self) -> tuple[Value, Value]:
        """Both sides', without saying where a pointer points if the source's is to a slot."""
        before, after = (
            tuple(self._anonymous(index, value) for index, (_, value) in enumerate(each.arguments))
            for each in self.events
        )
        return before, after

    def by_address(self) -> Reachable:
        """The source's allocations that have to have a twin at the same address."""
        reads = self.events[0].reads.local
        if not self.has_views:
            return reads
        known = self.ours.known
        return {n: when & known[n].by_address for n, when in reads.items() if n in known}

    def holds(self) -> Term:
        return all_of([*self._conditions(), ~self.theirs.conflicts]) if self.has_views else TRUE

    def _anonymous(self, index: int, argument: Value) -> Value:
        numbers = count()

        def stand_in(leaf: Scalar | Bytes) -> Value:
            loans = self.ours.loans.get(pointer_name(index, next(numbers)), ())
            is_slot = any_of(a.when & a.owner.alive for a in loans if a.owner.is_on_stack)
            if is_slot is FALSE or not isinstance(leaf, Scalar):
                return leaf
            undef_part = leaf.bits - fill_undefs([leaf.bits])[0]
            return select(is_slot, Scalar(undef_part, leaf.poison, NO_PROVENANCE), leaf)

        return map_leaves(stand_in, argument) if self.has_views else argument

    def _conditions(self) -> Iterator[Term]:
        for name, loans in self.ours.loans.items():
            for loan in (each for each in loans if each.owner.is_on_stack):
                windows = self._of(self.theirs.lent.get(name, []), loan.owner.number.ones)
                fits = any_of(each.when & self._has_room(each) for each in windows)
                yield implies(loan.when & loan.owner.alive, fits)
        owners = {each.owner.number.ones: each.owner for each in self.ours.all_windows()}
        for number in owners:
            yield from self._is_one_object(number)
            yield self._has_same_bytes(number)
        for first, second in combinations(owners, 2):
            yield self._lie_apart(first, second)

    def _has_room(self, window: Window) -> Term:
        owner = window.owner
        is_usable = implies(owner.in_lifetime, window.allocation.in_lifetime)
        is_valid = window.access(TRUE, False).in_memory(self.memories.after).is_valid()
        return is_usable & is_valid & is_aligned(window.address, owner.align)

    def _is_one_object(self, number: int) -> Iterator[Term]:
        """All the ways in which the callee knows it lead to one place."""
        windows, known = self.windows.get(number, []), self.ours.known.get(number)
        if known is None:
            is_known = FALSE
        else:
            is_known = known.readable & known.owner.alive & known.owner.in_lifetime
            for each in windows:
                is_there = each.address.eq(known.owner.base)
                yield implies(is_known & known.by_address & each.when, is_there)
            kept = self.theirs.windows.get(number, [])
            yield implies(is_known, any_of(each.when & self._has_room(each) for each in kept))
        lent = {id(each) for group in self.theirs.lent.values() for each in group}
        for one, other in combinations(windows, 2):
            counts = TRUE if id(one) in lent and id(other) in lent else is_known
            yield implies(counts & one.when & other.when, one.is_same_place(other))

    def _has_same_bytes(self, number: int) -> Term:
        memories, is_read = self.memories, self.ours.reads.get(number, FALSE)
        ours = memories.before.allocations[number]
        size = ours.size.value
        if is_read is FALSE or size == 0:
            return TRUE
        if size is not None and size <= LONGEST_WHOLE:
            place, inside = Place(ours.number, const(memories.width, 0), size), TRUE
        else:
            place = Place(ours.number, memories.any_offset(), 1)
            inside = place.offset.ult(ours.size)
        before = ours.contents.read(place, memories.source.choices)
        if any(self._of(self.ours.lent[name], number) for name in self.ours.results):
            before = replace(before, poison=before.poison | before.unwritten)
        conditions, seen = [], list[Window]()
        for window in self.windows.get(number, ()):
            if any(each.when is TRUE and each.is_same_place(window) is TRUE for each in seen):
                continue
            seen.append(window)
            theirs = memories.after.current(window.allocation)
            there = Place(theirs.number, window.start + place.offset, place.count)
            after = theirs.contents.read(there, memories.target.choices)
            conditions.append(implies(window.when, memories.bytes_refine(before, after)))
        return implies(is_read & ours.alive & ours.in_lifetime & inside, all_of(conditions))

    def _lie_apart(self, first: int, second: int) -> Term:
        """Two objects may share bytes in the target only if the callee cannot tell."""
        (reads, other_reads), (writes, other_writes) = (
            (each.get(first, FALSE), each.get(second, FALSE))
            for each in (self.ours.reads, self.ours.writes)
        )
        overlap = any_of(
            one.access(TRUE, False).extent(TRUE).meets(other.access(TRUE, False).extent(TRUE))
            for one in self.windows.get(first, ())
            for other in self.windows.get(second, ())
        )
        return ~(overlap & (writes & (other_reads | other_writes) | other_writes & reads))

    @staticmethod
    def _of(windows: list[Window], number: int) -> list[Window]:
        return [each for each in windows if each.owner.number.ones == number]
