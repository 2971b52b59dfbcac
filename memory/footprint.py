"""A set of bytes that have been accessed, for the rules that forbid two accesses to meet."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memory.provenance import NUMBER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, const, same

_DENSE = 1 << 26  # offsets below this are kept as a byte map


@dataclass(frozen=True, slots=True)
class Extent:
    """`count` bytes at `offset` in allocation `number`, where `when` holds."""

    when: Term
    number: Term
    offset: Term
    count: Term

    def meets(self, other: Extent) -> Term:
        same_object = self.number.eq(other.number)
        if same_object is FALSE:
            return FALSE
        distance = self.offset - other.offset
        ours, theirs = self.count.value, other.count.value
        if ours and theirs and ours + theirs <= distance.mask:
            overlap = (distance + (ours - 1)).ult(ours + theirs - 1)
            return self.when & other.when & same_object & overlap
        overlap = distance.ult(other.count) | (-distance).ult(self.count)
        return self.when & other.when & same_object & overlap & self.count.any() & other.count.any()

    def joined(self, other: Extent) -> Extent | None:
        """The two as one, if they plainly touch."""
        if self.when is not other.when or not same(self.number, other.number):
            return None
        ours, theirs, distance = self.count.value, other.count.value, other.offset - self.offset
        if not ours or not theirs or distance.value is None or max(ours, theirs) > _DENSE:
            return None
        if not -theirs <= distance.signed <= ours:
            return None
        start, end = min(distance.signed, 0), max(distance.signed + theirs, ours)
        return Extent(
            self.when, self.number, self.offset + start, const(distance.width, end - start)
        )

    def known(self) -> tuple[int, int, int] | None:
        number, start, count = self.number.value, self.offset.value, self.count.value
        if number is None or start is None or count is None or start + count > _DENSE:
            return None
        return number, start, start + count


class Footprint:
    def __init__(self) -> None:
        self._maps: dict[int, bytearray] = {}
        self._uncertain: list[Extent] = []
        self._width = 0  # of an offset

    def add(self, extent: Extent) -> None:
        if extent.when is TRUE and (known := extent.known()):
            number, start, end = known
            self._width = extent.offset.width
            touched = self._maps.setdefault(number, bytearray())
            touched += bytes(max(end - len(touched), 0))
            touched[start:end] = b"\1" * (end - start)
        elif extent.when is not FALSE:
            if self._uncertain and (both := self._uncertain[-1].joined(extent)):
                self._uncertain[-1] = both
            else:
                self._uncertain.append(extent)

    def meets(self, extent: Extent) -> Term:
        hit = any_of([extent.meets(other) for other in self._uncertain])
        if known := extent.known():
            number, start, end = known
            return hit | extent.when & (1 in self._maps.get(number, b"")[start:end])
        return hit | any_of(map(extent.meets, self._runs()))

    def __iter__(self) -> Iterator[Extent]:
        yield from self._uncertain
        yield from self._runs()

    def _runs(self) -> Iterator[Extent]:
        for number, touched in self._maps.items():
            for run in re.finditer(b"\1+", touched):
                place = const(self._width, run.start()), const(self._width, len(run[0]))
                yield Extent(TRUE, const(NUMBER_BITS, number), *place)
