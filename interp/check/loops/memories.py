"""Comparing the two sides' memories behind loops that were cut open."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from interp.check.calls.escape import Reachable
from interp.check.refinement.comparison import Comparison
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.memories import Memories
from memory.contents import Contents, Entry, Place, Store
from memory.footprint import Extent
from memory.memory import Memory
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const, implies, same, variables
from semantics.terms.linear import split_constant
from semantics.terms.logic import conjuncts
from semantics.values import Value


class Havoc(NamedTuple):
    """The writes that made the caller's memory arbitrary at one pair of loops."""

    ours: Entry
    theirs: Entry
    apart: frozenset[Store]  # stores of its iteration, guessed to miss those through other pointers


class CutMemories(Memories):
    """Each case is that one pair of loops was the last to be entered. It hides all before it."""

    def __init__(
        self, encoding: Encoding, before: Memory, after: Memory, havocs: Sequence[Havoc]
    ) -> None:
        super().__init__(encoding, before, after)
        self._havocs = havocs

    def refine(self, includes: Callable[[Term], Term], reach: Reachable) -> Term:
        sides, rest, conditions = (self.before, self.after), TRUE, []
        for havoc in reversed(self._havocs):
            ours, theirs = (_find(*each) for each in zip(sides, havoc[:2], strict=True))
            if ours is None or theirs is None:
                continue
            case = _ByLane(
                self.encoding, _since(sides[0], ours), _since(sides[1], theirs), havoc.apart
            )
            is_last = implies(ours.applies, case.refine(includes, reach))
            conditions.append(implies(rest, ours.applies.eq(theirs.applies) & is_last))
            if (rest := rest & ~ours.applies) is FALSE:
                return all_of(conditions)
            sides = _without(sides[0], ours), _without(sides[1], theirs)
        first = _ByLane(self.encoding, *sides, frozenset()).refine(includes, reach)
        return all_of(conditions) & implies(rest, first)


class CutComparison(Comparison):
    def __init__(self, encoding: Encoding, havocs: Sequence[Havoc]) -> None:
        self._havocs = havocs
        super().__init__(encoding)

    def _left_behind(self, memories: Memories, results: Sequence[Value]) -> Term:
        cut = CutMemories(self.encoding, memories.before, memories.after, self._havocs)
        return super()._left_behind(cut, results)


class _ByLane(Memories):
    """It compares a vector's lanes one by one, and owes whatever a read takes for granted."""

    def __init__(
        self, encoding: Encoding, before: Memory, after: Memory, apart: frozenset[Store]
    ) -> None:
        super().__init__(encoding, before.fork(), after.fork())
        self._apart, self._misses = apart, dict[Term, None]()
        self._streams = {_stream(each.place) for each in apart}
        self.before.non_local.skips = self.after.non_local.skips = self._skips

    def refine(self, includes: Callable[[Term], Term], reach: Reachable) -> Term:
        return super().refine(includes, reach) & all_of(self._misses)

    def _at(self, place: Place, includes: Callable[[Term], Term]) -> Term:
        """Any byte of a long write is left to the store that has written it too, if one has."""
        if self.any_offset() not in variables([place.offset]):
            return super()._at(place, includes)
        byte, log = extent_of(place, TRUE), (*self.before.non_local.log, *self.after.non_local.log)
        stores = ((each.write, each.applies) for each in log if isinstance(each.write, Store))
        is_stored = any_of(byte.meets(extent_of(s.place, when & s.when)) for s, when in stores)
        return is_stored | super()._at(place, includes)

    def _skips(self, entry: Entry, place: Place) -> bool:
        store = entry.write
        if store not in self._apart or _stream(place) not in self._streams:
            return False
        assert isinstance(store, Store)
        if same(store.place.number, place.number):
            return False
        self._misses[
            ~extent_of(place, TRUE).meets(extent_of(store.place, entry.applies & store.when))
        ] = None
        return True

    def _written_places(self) -> Iterator[Place]:
        """A vector's is split as the source's are, and each lane is compared once."""
        places, seen = list(super()._written_places()), set()
        for place in places:
            alike = (each.count for each in places if same(each.number, place.number))
            lane = min(count for count in alike if place.count % count == 0)
            for offset in (place.offset + at for at in range(0, place.count, lane)):
                if (key := (_stream(place), split_constant(offset)[1], lane)) not in seen:
                    seen.add(key)
                    yield Place(place.number, offset, lane, min(place.align, lane & -lane))


def extent_of(place: Place, when: Term) -> Extent:
    return Extent(when, place.number, place.offset, const(place.offset.width, place.count))


def _stream(place: Place) -> tuple[Term | int, Term | None]:
    """What places have in common that lie a constant distance apart."""
    number = place.number if place.number.value is None else place.number.value
    return number, split_constant(place.offset)[0]


def _find(memory: Memory, havoc: Entry) -> Entry | None:
    return next((each for each in memory.non_local.log if each.serial == havoc.serial), None)


def _since(memory: Memory, havoc: Entry) -> Memory:
    """As it is where that write applies."""
    known = set(conjuncts(havoc.applies))
    later = (each for each in memory.non_local.log if each.serial >= havoc.serial)
    return _with_log(
        memory,
        [replace(e, certain=True) if known.issuperset(conjuncts(e.applies)) else e for e in later],
    )


def _without(memory: Memory, havoc: Entry) -> Memory:
    """As it is where that write does not apply."""
    needed, log = set(conjuncts(havoc.applies)), memory.non_local.log
    return _with_log(memory, [e for e in log if not needed.issubset(conjuncts(e.applies))])


def _with_log(memory: Memory, log: list[Entry]) -> Memory:
    view = memory.fork()
    view.non_local = Contents(memory.non_local.ground, tuple(log))
    return view
