"""A sufficient condition for one memory to refine another: at any byte, the last writes agree.

Reading back each place that was written costs a choice for each way in which each other write may
overlap it. Here the values of two writes are compared whole, and only their ranges are related.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from memory.contents import Contents, Place, Store, Sweep
from memory.footprint import Extent
from semantics.bytes import slice_bytes
from semantics.choices import Choices
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const, implies
from semantics.values import Bytes


@dataclass(frozen=True, slots=True, eq=False)
class _Write:
    is_last: Term  # at the probe
    place: Place
    data: Bytes


class LastWrites:
    """One side's writes, as seen from one byte. What other code wrote is the same on both."""

    def __init__(self, contents: Contents, probe: Place, choices: Choices) -> None:
        self.probe, self.choices = probe, choices
        self.writes: list[_Write] = []
        one, is_covered = const(probe.offset.width, 1), FALSE
        byte = Extent(TRUE, probe.number, probe.offset, one)
        for entry in reversed(contents.log):
            write = entry.write
            if isinstance(write, Store):
                place, count = write.place, const(one.width, write.place.count)
                covers = byte.meets(Extent(write.when, place.number, place.offset, count))
                self.writes.append(_Write(entry.applies & covers & ~is_covered, place, write.data))
            else:
                covers = write.covers(probe)
                if write.extent is not None:
                    is_last = entry.applies & covers & ~is_covered
                    self.writes.append(_Write(is_last, probe, write.source(probe)))
            is_covered |= entry.applies & covers
        self.is_untouched = ~any_of(each.is_last for each in self.writes)
        foreign = (e for e in contents.log if isinstance(e.write, Sweep) and not e.write.extent)
        self._beneath = Contents(contents.ground, tuple(foreign))

    def beneath(self, place: Place) -> Bytes:
        return self._beneath.read(place, self.choices)


def last_writes_refine(
    source: LastWrites, target: LastWrites, refines: Callable[[Bytes, Bytes], Term]
) -> Term:
    conditions = []
    for ours in source.writes:
        near = [each for each in target.writes if _distance(ours, each) is not None]
        near = [each for each in near if _overlap(ours, each, _distance(ours, each) or 0)]
        alike = (each for each in target.writes if _may_match(ours, each, source.probe))
        matches = [e.is_last & _agree(ours, e, refines) for e in near or alike]
        if not near:
            matches.append(target.is_untouched & refines(ours.data, target.beneath(ours.place)))
        conditions.append(implies(ours.is_last, any_of(matches)))
    for theirs in target.writes:
        is_harmless = refines(source.beneath(theirs.place), theirs.data)
        conditions.append(implies(theirs.is_last & source.is_untouched, is_harmless))
    return all_of(conditions)


def _distance(ours: _Write, theirs: _Write) -> int | None:
    """By how much the second starts after the first, if that is plain."""
    distance = theirs.place.offset - ours.place.offset
    is_plain = distance.value is not None and ours.place.number.eq(theirs.place.number) is TRUE
    return distance.signed if is_plain else None


def _overlap(ours: _Write, theirs: _Write, distance: int) -> range:
    return range(max(distance, 0), min(distance + theirs.place.count, ours.place.count))


def _may_match(ours: _Write, theirs: _Write, probe: Place) -> bool:
    is_alike = (
        ours.place.count == theirs.place.count or ours.place is probe or theirs.place is probe
    )
    return is_alike and _distance(ours, theirs) is None


def _agree(ours: _Write, theirs: _Write, refines: Callable[[Bytes, Bytes], Term]) -> Term:
    """Where both write the probe's byte, whether they agree on all that they both write."""

    def at(distance: int) -> Term:
        both = _overlap(ours, theirs, distance)
        before = slice_bytes(ours.data, 8 * both.start, 8 * len(both))
        after = slice_bytes(theirs.data, 8 * (both.start - distance), 8 * len(both))
        return (theirs.place.offset - ours.place.offset).eq(distance) & refines(before, after)

    if (distance := _distance(ours, theirs)) is not None:
        return at(distance)
    if ours.place.count == theirs.place.count:
        return at(0)
    return any_of(map(at, range(1 - theirs.place.count, ours.place.count)))
