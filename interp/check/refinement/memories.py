"""Whether the target's memory refines the source's, at one moment."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from interp.check.calls.escape import Reachable
from interp.check.inputs.unknowns import OFFSETS
from interp.check.refinement.encoding import Encoding, Side
from interp.check.refinement.last_writes import LastWrites, last_writes_refine
from memory.allocation import Allocation
from memory.contents import Contents, Place, Store
from memory.memory import Memory
from memory.provenance import ANYWHERE, CALLER_BITS, EXPOSED, FIRST_NUMBER, NUMBER_BITS, number_in
from semantics.bytes import provenance_in, slice_bytes
from semantics.order import Order
from semantics.terms import (
    CHOICE,
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    const,
    implies,
    variable,
)
from semantics.values import Bytes, Scalar

LONGEST_WHOLE = 64  # bytes that are compared in one piece; more are compared at any one place


class Memories:
    """The two sides' memories at one moment. Their own allocations are matched by address."""

    def __init__(self, encoding: Encoding, before: Memory, after: Memory) -> None:
        self.encoding, self.before, self.after = encoding, before, after
        self.source: Side = encoding.source
        self.target: Side = encoding.target
        self.width = self.source.machine.offset_bits
        model = self.source.machine.model
        self.order = Order(
            model,
            self.source.choices,
            self.target.choices,
            self.covers,
            self.target.machine.model,
            encoding.space.by_word,
        )

    def covers(self, ours: Term, theirs: Term) -> Term:
        number, other = number_in(ours), number_in(theirs)
        covered = number.eq(0) | number.ult(FIRST_NUMBER) & number.eq(other) | other.eq(ANYWHERE)
        is_wild = other.eq(EXPOSED)
        # Looking up one of the caller's blocks adds its facts to every question.
        is_settled = is_wild is FALSE and number.ult(1 << CALLER_BITS) is TRUE
        if covered is not TRUE and not is_settled:
            for when, allocation in self.before.lookup(number):
                covered |= when & self._stands_for(allocation, other, is_wild)
        if self.target.machine.tags.has_revoked:
            for writing in (False, True):
                had, has = (
                    ~side.machine.tags.is_revoked(each, writing)
                    for side, each in ((self.source, ours), (self.target, theirs))
                )
                covered &= implies(number.any() & had, has)
        if self.source.machine.tags.has_revoked:
            covered |= self.source.machine.tags.is_revoked(ours, False)
        if self.source.machine.target == "cheri":
            covered &= implies(ours.sign(), theirs.sign() & self._bounds_cover(ours, theirs))
        return covered

    def _stands_for(self, ours: Allocation, other: Term, is_wild: Term) -> Term:
        if not ours.is_local:
            return FALSE if is_wild is FALSE else is_wild & self.after.current(ours).exposed
        return ~ours.alive | any_of(
            (other.eq(each.number) | is_wild & each.exposed) & _has_inside(each, ours)
            for each in self.after.live()
            if each.is_local
        )

    def _bounds_cover(self, ours: Term, theirs: Term) -> Term:
        before, after = (
            side.machine.tags.floor(Scalar(FALSE, FALSE, provenance))
            for side, provenance in ((self.source, ours), (self.target, theirs))
        )
        if after is None:
            return TRUE
        if before is None:
            cases = self.after.lookup(number_in(theirs))
            return any_of(when & ~(each.base - after).sign() for when, each in cases)
        return ~(before - after).sign()

    def refine(self, includes: Callable[[Term], Term], reach: Reachable) -> Term:
        """Of the caller's allocations that are included, and the source's own that are in reach."""
        if self.encoding.space.is_coarse:
            conditions = [self._by_last_writes(includes)]
        else:
            places, budget = list(self._written_places()), self.encoding.budget
            budget.record("folding", work=len(places) ** 2)  # Each is held against every store.
            budget.check()
            conditions = [self._at(place, includes) for place in places]
        if any(change.fact == "freed" for change in self.after.changes):
            number = probe("block", CALLER_BITS, (1, 2, 3, 9)).zext(NUMBER_BITS)
            ours, theirs = (m.non_local_allocation(number) for m in (self.before, self.after))
            conditions.append(implies(number.any() & includes(number) & ours.alive, theirs.alive))
        for ours in self.before.live():
            if ours.kind == "caller":
                same = self.same_object(ours, self.after.current(ours))
                conditions.append(implies(includes(ours.number) & ours.alive, same))
            elif (when := reach.get(ours.number.ones, FALSE)) is not FALSE:
                twins = [
                    each.base.eq(ours.base) & self.same_object(ours, each)
                    for each in self.after.live()
                    if each.is_local
                ]
                conditions.append(implies(when & ours.alive & ours.in_lifetime, any_of(twins)))
        return all_of(conditions)

    def _by_last_writes(self, includes: Callable[[Term], Term]) -> Term:
        if next(self._written_places(), None) is None:
            return TRUE
        block = probe("block", CALLER_BITS, (1, 2, 3, 9))
        place = Place(block.zext(NUMBER_BITS), self.any_offset(), 1)
        ours = LastWrites(self.before.non_local, place, self.source.choices)
        theirs = LastWrites(self.after.non_local, place, self.target.choices)
        matters = includes(place.number) & self.before.non_local_allocation(place.number).alive
        return implies(matters & block.any(), last_writes_refine(ours, theirs, self.bytes_refine))

    def _written_places(self) -> Iterator[Place]:
        seen = set()
        for entry in (*self.before.non_local.log, *self.after.non_local.log):
            write = entry.write
            if isinstance(write, Store):
                place = write.place
            elif write.extent is not None:
                place = Place(write.extent.number, write.extent.offset + self.any_offset(), 1)
            else:
                continue
            key = (*(_identity(each) for each in (place.number, place.offset)), place.count)
            if key not in seen:
                seen.add(key)
                yield place

    def any_offset(self) -> Term:
        return probe("offset", self.width, (*OFFSETS[8:], 7, 15, 63, 127, 128))

    def _at(self, place: Place, includes: Callable[[Term], Term]) -> Term:
        self.encoding.budget.check()
        matters = includes(place.number)
        if matters is FALSE:
            return TRUE
        same = self._same_bytes(self.before.non_local, self.after.non_local, place)
        if same is TRUE:
            return TRUE
        ours = self.before.non_local_allocation(place.number)
        inside = place.number.any() & ours.holds(place.offset, const(self.width, place.count))
        return implies(matters & ours.alive & inside, same)

    def same_object(self, ours: Allocation, theirs: Allocation) -> Term:
        fits = theirs.alive & theirs.in_lifetime & ours.size.ule(theirs.size)
        if (
            fits := fits & implies(ours.freeable, theirs.freeable & ours.family.eq(theirs.family))
        ) is FALSE:
            return FALSE
        size, start = ours.size.value, const(self.width, 0)
        if size is not None and size <= LONGEST_WHOLE:
            place, inside = Place(ours.number, start, size), TRUE
        else:
            place = Place(ours.number, self.any_offset(), 1)
            inside = place.offset.ult(ours.size)
        if size == 0:
            return fits
        before = ours.contents.read(place, self.source.choices)
        after = theirs.contents.read(
            Place(theirs.number, place.offset, place.count), self.target.choices
        )
        for writing in (False, True) if ours.pages is not None else ():
            one = const(self.width, 1)
            allowed, still = (each.permits(place.offset, one, writing) for each in (ours, theirs))
            fits &= implies(inside & allowed, still)
        return fits & implies(inside, self.bytes_refine(before, after))

    def bytes_refine(self, before: Bytes, after: Bytes) -> Term:
        """Which slot a callee was given is not observable, even by a pointer that outlives it."""
        if before.fragments is None or (same := self.order.bytes_refine(before, after)) is TRUE:
            return self.order.bytes_refine(before, after) if before.fragments is None else TRUE
        slots = [each for each in self.before.allocations.values() if each.escaped is not FALSE]
        ended = [(a.number, a.escaped & ~(a.alive & a.in_lifetime)) for a in slots if a.is_on_stack]
        stale = [
            any_of(number_in(provenance_in(each)).eq(n) & when for n, when in ended)
            for each in before.fragments
        ]
        if any_of(stale) is FALSE:
            return same
        return all_of(
            is_stale
            | self.order.bytes_refine(*(slice_bytes(e, 8 * at, 8) for e in (before, after)))
            for at, is_stale in enumerate(stale)
        )

    def _same_bytes(self, before: Contents, after: Contents, place: Place) -> Term:
        ours = before.read(place, self.source.choices)
        return self.bytes_refine(ours, after.read(place, self.target.choices))


def _has_inside(theirs: Allocation, ours: Allocation) -> Term:
    """A slot may become part of a larger one."""
    if ours.is_on_stack and theirs.size.ule(ours.size) is not TRUE:
        return theirs.holds(theirs.offset_of(ours.base), ours.size)
    return theirs.base.eq(ours.base)


def _identity(term: Term) -> Term | int:
    return term if term.value is None else term.value


def probe(name: str, width: int, hint: tuple[int, ...] | None) -> Term:
    """A place at which the target's memory is put to the test."""
    return variable(f"probe:{name}#{width}", width, CHOICE, hint)
