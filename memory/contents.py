"""What an allocation holds: planes, under a log of the writes whose place is a term.

Reading through the log builds a choice between values, so a symbolic access never forks.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count as counter
from typing import Any, Protocol

from memory.footprint import Extent
from memory.planes import Planes
from semantics.bytes import join_bytes, slice_bytes
from semantics.choices import Choices
from semantics.errors import LimitReached
from semantics.rules import select
from semantics.terms import TRUE, Term, const
from semantics.terms.term import interrupt
from semantics.values import Bytes

MOST_PLACES = 1 << 14  # distinct places in the planes that one symbolic offset may stand for
_LONG_LOG = 256
_serials = counter()


class AliasClass(Protocol):
    def excludes(self, other: Any) -> bool:
        """Whether it is UB for accesses of the two classes to overlap."""


@dataclass(frozen=True, slots=True)
class Place:
    """Some bytes of an allocation. The address is known to be a multiple of `align`."""

    number: Term
    offset: Term
    count: int
    align: int = 1
    alias_class: AliasClass | None = None

    def byte(self, index: int) -> Place:
        return Place(self.number, self.offset + index, 1)


ByteSource = Callable[[Place], Bytes]


@dataclass(frozen=True, slots=True, eq=False)
class Store:
    """A write of a known length, which happened where `when` holds."""

    place: Place
    data: Bytes
    when: Term
    alias_class: AliasClass | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Sweep:
    """A write of any number of bytes: `covers` says which, and `source` gives each.

    `extent` is None for what other code wrote, which is the same on both sides of a check.
    """

    covers: Callable[[Place], Term]
    source: ByteSource
    extent: Extent | None = None
    is_whole: bool = False  # it covers all of an allocation or none, and gives many bytes at once
    # Where it covers nothing, `source` gives what the ground and earlier cumulative sweeps left.
    is_cumulative: bool = False

    @classmethod
    def over(cls, extent: Extent, byte_at: Callable[[Term], Bytes]) -> Sweep:
        """`byte_at` is given a byte's distance from the start."""

        def covers(place: Place) -> Term:
            inside = (place.offset - extent.offset).ult(extent.count)
            return extent.when & place.number.eq(extent.number) & inside

        return cls(covers, lambda place: byte_at(place.offset - extent.offset), extent)


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A write in the log. Once paths have merged, it counts only under its path's `guard`."""

    write: Store | Sweep
    guard: Term
    certain: bool = True
    serial: int = field(default_factory=_serials.__next__)

    @property
    def applies(self) -> Term:
        return TRUE if self.certain else self.guard


class Contents:
    """`ground` is planes, or a function that gives any bytes of a sparse allocation."""

    __slots__ = ("ground", "log", "shared", "skips")

    def __init__(self, ground: Planes | ByteSource, log: tuple[Entry, ...] = ()) -> None:
        self.ground = ground
        self.log = log
        self.shared = False  # whether another path, or a snapshot, may hold the same planes
        # The writes that a read passes over. Whoever sets it has to show that they do not overlap.
        self.skips: Callable[[Entry, Place], bool] | None = None

    def copy(self) -> Contents:
        twin = Contents(self.ground, self.log)
        twin.skips = self.skips
        self.shared = twin.shared = True
        return twin

    @property
    def planes(self) -> Planes | None:
        """The planes, if they alone say what is here."""
        return self.ground if not self.log and isinstance(self.ground, Planes) else None

    def writable_planes(self) -> Planes | None:
        planes = self.planes
        if planes is not None and self.shared:
            self.ground = planes = planes.copy()
            self.shared = False
        return planes

    def append(self, write: Store | Sweep, guard: Term) -> None:
        self.log += (Entry(write, guard),)

    def write(self, place: Place, data: Bytes, when: Term, guard: Term, choices: Choices) -> None:
        start = place.offset.value
        if start is None or (planes := self.writable_planes()) is None:
            bare = replace(place, alias_class=None)  # whoever reads there later has its own
            self.append(Store(bare, data, when, place.alias_class), guard)
        elif start + place.count <= planes.size:  # otherwise behaviour is already undefined
            if when is not TRUE:
                data = choose(when, data, planes.read(start, place.count, choices))
            planes.write(start, data)

    def read(self, place: Place, choices: Choices) -> Bytes:
        relevant: list[tuple[Entry, list[tuple[Term, int]]]] = []
        data = None
        if len(self.log) > _LONG_LOG:
            interrupt.get()()
        for entry in reversed(self.log):
            write = entry.write
            if isinstance(write, Sweep):
                if write.is_whole and entry.certain and write.covers(place) is TRUE:
                    data = write.source(place)
                    break
                relevant.append((entry, []))
                continue
            if self.skips is not None and self.skips(entry, place):
                continue
            overlaps = _overlaps(write, place, entry.applies)
            if overlaps and overlaps[0][0] is TRUE:
                shift = overlaps[0][1]
                if 0 <= shift <= write.place.count - place.count:
                    data = slice_bytes(write.data, 8 * shift, 8 * place.count)
                    break
            if overlaps:
                relevant.append((entry, overlaps))
        is_swept = any(_is_cumulative(entry, place) for entry, _ in relevant)
        latest = self._latest(place, choices) if is_swept or data is None else data
        data = data or latest
        for entry, overlaps in reversed(relevant):
            write = entry.write
            if isinstance(write, Store):
                older = data
                for condition, shift in overlaps:
                    data = choose(condition, _splice(older, write.data, shift), data)
            elif not write.is_cumulative:
                data = _sweep_over(data, write, entry.applies, place)
            elif data is not latest:
                data = choose(entry.applies & write.covers(place), latest, data)
        return data

    def _latest(self, place: Place, choices: Choices) -> Bytes:
        """The ground under all cumulative sweeps, which is what the last of them gives."""
        found: list[tuple[Term, Bytes]] = []
        for entry in reversed(self.log):
            if _is_cumulative(entry, place):
                assert isinstance(entry.write, Sweep)
                found.append((entry.applies, entry.write.source(place)))
                if entry.applies is TRUE:
                    break
        else:
            found.append((TRUE, self._read_ground(place, choices)))
        data = found.pop()[1]
        for when, later in reversed(found):
            data = choose(when, later, data)
        return data

    def merged(self, condition: Term, other: Contents, choices: Choices) -> Contents:
        """These contents where the condition holds, and the other's elsewhere."""
        ground = self.ground
        if ground is not other.ground:
            assert isinstance(ground, Planes) and isinstance(other.ground, Planes)
            ground = ground.merged(condition, other.ground, choices)
        result = Contents(ground, _merge_logs(self.log, other.log))
        result.shared, result.skips = ground is self.ground, self.skips
        return result

    def _read_ground(self, place: Place, choices: Choices) -> Bytes:
        planes = self.ground
        if not isinstance(planes, Planes):
            return planes(place)
        start = place.offset.value
        if place.count > planes.size or start is not None and start + place.count > planes.size:
            return blank(place)  # behaviour is already undefined
        if start is not None:
            return planes.read(start, place.count, choices)
        return _Lookup(planes, place, choices).among(0, planes.size.bit_length())


class _Lookup:
    """Reads planes at a symbolic offset, as a tree of choices on its bits."""

    def __init__(self, planes: Planes, place: Place, choices: Choices) -> None:
        self.planes, self.place, self.choices = planes, place, choices
        self.last = planes.size - place.count
        self.places = 0

    def among(self, start: int, free_bits: int) -> Bytes:
        offset, count = self.place.offset, self.place.count
        end = min(start + (1 << free_bits) - 1, self.last) + count
        if not free_bits or self.planes.is_uniform(start, end):
            self.places += 1
            if self.places > MOST_PLACES:
                raise LimitReached(f"an undecided offset could name over {MOST_PLACES} places")
            return self.planes.read(start, count, self.choices)
        free_bits -= 1
        upper = start + (1 << free_bits)
        bit = offset.extract(free_bits, 1)
        if upper > self.last or bit.value == 0:
            return self.among(start, free_bits)
        if bit.value == 1:
            return self.among(upper, free_bits)
        return choose(bit, self.among(upper, free_bits), self.among(start, free_bits))


def choose(condition: Term, first: Bytes, second: Bytes) -> Bytes:
    data = select(condition, first, second)
    assert isinstance(data, Bytes)
    return data


def blank(place: Place) -> Bytes:
    """Never-written bytes."""
    zero = const(8 * place.count, 0)
    return Bytes(zero, zero, ~zero)


def zeroed(place: Place) -> Bytes:
    zero = const(8 * place.count, 0)
    return Bytes(zero, zero, zero)


def _is_cumulative(entry: Entry, place: Place) -> bool:
    write = entry.write
    return isinstance(write, Sweep) and write.is_cumulative and write.covers(place).value != 0


def _overlaps(store: Store, place: Place, applies: Term) -> list[tuple[Term, int]]:
    """Each distance by which the read may start after the store, with its condition."""
    own, other = place.alias_class, store.alias_class
    if own is not None and other is not None and own.excludes(other):
        return []
    here = applies & store.when & store.place.number.eq(place.number)
    if here.value == 0:
        return []
    distance = place.offset - store.place.offset
    if distance.value is not None:
        return (
            [(here, distance.signed)] if -place.count < distance.signed < store.place.count else []
        )
    step = min(place.align, store.place.align)
    shifts = range(-((place.count - 1) // step) * step, store.place.count, step)
    options = [(here & distance.eq(shift), shift) for shift in shifts]
    return [option for option in options if option[0].value != 0]


def _splice(older: Bytes, stored: Bytes, shift: int) -> Bytes:
    count = older.bits.width // 8
    start, end = max(-shift, 0), min(stored.bits.width // 8 - shift, count)
    parts = [slice_bytes(stored, 8 * (start + shift), 8 * (end - start))]
    if start:
        parts.insert(0, slice_bytes(older, 0, 8 * start))
    if end < count:
        parts.append(slice_bytes(older, 8 * end, 8 * (count - end)))
    return join_bytes(parts)


def _sweep_over(older: Bytes, sweep: Sweep, applies: Term, place: Place) -> Bytes:
    if sweep.is_whole:
        hit = applies & sweep.covers(place)
        return older if hit.value == 0 else choose(hit, sweep.source(place), older)
    places = [place.byte(index) for index in range(place.count)]
    covered = [applies & sweep.covers(byte) for byte in places]
    if all(each.value == 0 for each in covered):
        return older
    parts = [slice_bytes(older, 8 * index, 8) for index in range(place.count)]
    return join_bytes(
        [
            old if hit.value == 0 else choose(hit, sweep.source(byte), old)
            for hit, byte, old in zip(covered, places, parts, strict=True)
        ]
    )


def _merge_logs(first: tuple[Entry, ...], second: tuple[Entry, ...]) -> tuple[Entry, ...]:
    if first is second:
        return first
    mine, theirs = ({entry.serial: entry for entry in log} for log in (first, second))
    merged = []
    for serial, entry in sorted((mine | theirs).items()):
        in_both = all(serial in side and side[serial].certain for side in (mine, theirs))
        if entry.certain and not in_both:
            entry = Entry(entry.write, entry.guard, False, serial)
        merged.append(entry)
    return tuple(merged)
