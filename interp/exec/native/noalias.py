"""Checking `noalias` where no proof settles it, without leaving native code.

Each such parameter has a record on a stack, with a byte of flags for each byte of its allocation.
The allocation's row is closed, so that an access fails its guard and calls `track` in noalias.ll.
If that finds a clash, the machine makes the access, and its own rule reads the same flags.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from interp.exec import table as t
from interp.exec.arena import WORD, Pages
from interp.exec.host import ExecHost
from interp.machine.scopes.noalias import NoAliasScope
from interp.machine.scopes.parameter import PointerParameter
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Extent, Footprint
from memory.provenance import NUMBER_BITS, TAG_BITS
from semantics.encoding import POISON_BYTE
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.values import PROVENANCE_BITS, Scalar

LEVELS = 64
FIRST_TAG = (1 << TAG_BITS) - LEVELS  # plus its level is the tag of a parameter
# The words of a record. The flags that are set lie between LOW and HIGH, and while there are few
# ranges of them, LOG has those.
OF, START, CAN_READ, CAN_WRITE, MAP, MAP_END, AT_DEPTH, BASED_ON, LOW, HIGH, LOGGED = range(11)
PARAMETER, POINTER, LOG, RECORD = 11, 12, 13, 64
MOST_LOGGED = (RECORD - LOG) // 2
BASED_READ, BASED_WRITE, OTHER_READ, OTHER_WRITE = 1, 2, 4, 8
MAPS = WORD * RECORD * LEVELS


@dataclass(frozen=True, slots=True)
class Tracked:
    """A parameter, as its records name it."""

    name: str
    is_dead_on_unwind: bool


class Tracker(Watcher):
    def __init__(self, host: ExecHost) -> None:
        self.host, self.machine, self.table = host, host.machine, host.table
        self.pages = Pages(MAPS + self.table.arena.size // 2 + WORD)
        self.words, self.header = self.pages.words, self.table.words
        self.header[t.TRACKER], self.header[t.TRACKER_END] = (
            self.pages.address,
            len(self.pages.map) - WORD,
        )
        self.parameters: list[Tracked] = []
        self.machine.tags.reserve(range(FIRST_TAG, FIRST_TAG + LEVELS))
        host.records.redirect = self._redirect

    def index_of(self, parameter: Tracked) -> int:
        self.parameters.append(parameter)
        return len(self.parameters) - 1

    def can_push(self, pointers: list[Scalar]) -> bool:
        """Each has a known allocation."""
        count, end = self.header[t.TRACKED], self._maps_end()
        for pointer in pointers:
            assert pointer.provenance is not None
            if pointer.provenance.value is None or pointer.bits.value is None:
                return False
            tag = pointer.provenance.value >> NUMBER_BITS
            record = self.host.records.get(pointer.provenance.value & t.NUMBER_MASK)
            end += record.size.ones + WORD if record else 0
            if 0 < tag < FIRST_TAG or pointer.poison is not FALSE:
                return False
        return count + len(pointers) <= LEVELS and end <= self.header[t.TRACKER_END]

    def push(self, pointer: Scalar, parameter: int, written: int) -> Scalar:
        """As `begin_tracking` does. It gives the pointer with the parameter's tag."""
        assert pointer.provenance is not None
        tag, number = divmod(pointer.provenance.ones, 1 << NUMBER_BITS)
        if (record := self.host.records.get(number)) is None:
            return pointer
        level, start = self.header[t.TRACKED], self._maps_end()
        older = self.words[RECORD * (tag - FIRST_TAG) + BASED_ON] if tag else 0
        offset, depth = pointer.bits.ones - record.base.ones, len(self.machine.state.frames)
        fields = [number, record.base.ones, 0, 0, start, start + record.size.ones + WORD, depth]
        fields += [older | 1 << level, 1 << 62, 0, 0, parameter, pointer.bits.ones]
        for at, field in enumerate(fields, RECORD * level):
            self.words[at] = field
        self.header[t.TRACKED] = level + 1
        if written:
            _Flags(self, level, BASED_WRITE).set(offset, offset + written)
        return replace(
            pointer, provenance=const(PROVENANCE_BITS, number | FIRST_TAG + level << NUMBER_BITS)
        )

    def pop_to(self, depth: int, has_unwound: bool = False) -> None:
        """Ends the records of the calls that are deeper than that."""
        while (level := self.header[t.TRACKED] - 1) >= 0:
            record = self.words[RECORD * level : RECORD * (level + 1)]
            if record[AT_DEPTH] <= depth:
                return
            allocation = self.host.records.get(record[OF])  # so that its row is opened again
            flags = self.pages.array[record[MAP] : record[MAP_END]]
            if has_unwound and self.parameters[record[PARAMETER]].is_dead_on_unwind:
                planes = allocation and allocation.contents.planes
                start = max(record[POINTER] - record[START], record[LOW])
                for at in (
                    np.flatnonzero(flags[start : record[HIGH]] & BASED_WRITE).tolist()
                    if planes
                    else ()
                ):
                    planes.write(start + at, POISON_BYTE)
            flags[record[LOW] : record[HIGH]] = 0
            self.header[t.TRACKED] = level

    def accessed(self, access: Access) -> None:
        for level in self._levels_of(access.allocation.number.ones):
            record = self.words[RECORD * level : RECORD * (level + 1)]
            pointer = Scalar(const(64, record[POINTER]), FALSE, const(PROVENANCE_BITS, record[OF]))
            name = self.parameters[record[PARAMETER]].name
            scope = NoAliasScope(
                _Parameter(self.machine, name, pointer, FIRST_TAG + level, 0, self)
            )
            scope.footprints = {
                (is_based, writing): _Flags(
                    self, level, (BASED_READ if is_based else OTHER_READ) << writing
                )
                for is_based, writing in scope.footprints
            }
            scope.accessed(access)

    def _levels_of(self, number: int) -> Iterator[int]:
        return (
            at for at in range(self.header[t.TRACKED]) if self.words[RECORD * at + OF] == number
        )

    def _maps_end(self) -> int:
        count = self.header[t.TRACKED]
        return self.words[RECORD * (count - 1) + MAP_END] if count else MAPS

    def _redirect(self, number: int, readable: int, writable: int) -> bool:
        """The outermost record of an allocation holds the limits in place of its row."""
        for level in self._levels_of(number):
            self.words[RECORD * level + CAN_READ], self.words[RECORD * level + CAN_WRITE] = (
                readable,
                writable,
            )
            return True
        return False


@dataclass(frozen=True, slots=True)
class _Parameter(PointerParameter):
    tracker: Tracker

    def is_base_of(self, provenance: Term) -> Term:
        words, own = self.tracker.words, self.tag - FIRST_TAG
        levels = range(own, self.tracker.header[t.TRACKED])
        heirs = (at for at in levels if words[RECORD * at + BASED_ON] >> own & 1)
        return any_of([self.machine.tags.is_based_on(provenance, FIRST_TAG + at) for at in heirs])


class _Flags(Footprint):
    """The bytes of a record's map that have one flag."""

    def __init__(self, tracker: Tracker, level: int, flag: int) -> None:
        self.record, self.flag = tracker.words[RECORD * level : RECORD * (level + 1)], flag
        self.map = tracker.pages.array[self.record[MAP] : self.record[MAP_END]]

    def set(self, start: int, end: int) -> None:
        record = self.record
        self.map[start:end] |= self.flag
        record[LOW], record[HIGH] = min(record[LOW], start), max(record[HIGH], end)
        record[LOGGED] = MOST_LOGGED + 1

    def add(self, extent: Extent) -> None:
        if extent.when is TRUE:
            self.set(extent.offset.ones, extent.offset.ones + extent.count.ones)

    def meets(self, extent: Extent) -> Term:
        start = extent.offset.ones
        return extent.when & bool((self.map[start : start + extent.count.ones] & self.flag).any())
