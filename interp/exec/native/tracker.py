"""Holding pointer parameters to the attributes that no proof settles, without leaving native code.

Each such parameter gets a tag, and a record on a stack. For `noalias` and the `dead_on` attributes
the record has a map: a byte of flags for each byte of the allocation. That allocation's row is
closed, so that an access fails its guard and calls `track` in tracker.ll, as one through a
restricted tag does. If that finds a fault, the machine makes the access, by its own rules.
"""

from __future__ import annotations

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from interp.exec import table as t
from interp.exec.arena import WORD, Pages
from interp.exec.host import ExecHost
from interp.exec.proofs import Tracked
from interp.exec.tags import (
    LEVELS,
    NO_READ,
    NO_WRITE,
    READ_ONLY,
    RESTRICTED,
    REVOKED,
)
from interp.machine.effects import Use
from interp.machine.scopes.noalias import NoAliasScope
from interp.machine.scopes.parameter import ModRefScope, PointerParameter
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Extent, Footprint
from memory.provenance import NUMBER_BITS
from semantics.encoding import POISON_BYTE
from semantics.terms import FALSE, TRUE, Term, const
from semantics.values import PROVENANCE_BITS, Scalar

# The words of a record. OUTER is the address of the next one down with a map of the same
# allocation. The flags that are set lie between LOW and HIGH, and while there are few ranges of
# them, LOG has those.
OF, START, CAN_READ, CAN_WRITE, MAP, MAP_END, AT_DEPTH, TAG, OUTER, KIND = range(10)
LOW, HIGH, LOGGED, PARAMETER, POINTER, LOG = range(10, 16)
RECORD = 64
MOST_LOGGED = (RECORD - LOG) // 2
BASED_READ, BASED_WRITE, OTHER_READ, OTHER_WRITE = 1, 2, 4, 8
# A KIND has these, the bits of its tag, and the flags that the tag has or gets at the end.
HAS_MAP, IS_NOALIAS, DIES_ON_RETURN, STAYS_INSIDE = 1, 2, 4, 8
MAPS = WORD * RECORD * LEVELS


class Ending(Enum):
    RETURNED = auto()
    UNWOUND = auto()
    ABANDONED = auto()  # by longjmp, or by a prologue that left the call to the machine


def kind_of(parameter: Tracked) -> int:
    allowed = parameter.allowed
    return (
        HAS_MAP * (parameter.is_noalias or parameter.dies_on_return or parameter.dies_on_unwind)
        | IS_NOALIAS * parameter.is_noalias
        | DIES_ON_RETURN * parameter.dies_on_return
        | STAYS_INSIDE * parameter.stays_inside
        | RESTRICTED * (allowed != Use.ALL)
        | READ_ONLY * (Use.WRITE not in allowed)
        | NO_READ * (Use.READ_PROVENANCE not in allowed)
        | NO_WRITE * (Use.PROVENANCE not in allowed)
    )


class Tracker(Watcher):
    def __init__(self, host: ExecHost) -> None:
        self.host, self.machine, self.table, self.tags = (
            host,
            host.machine,
            host.table,
            host.table.tags,
        )
        self.pages = Pages(MAPS + self.table.arena.size // 2 + WORD)
        self.words, self.header = self.pages.words, self.table.words
        self.header[t.TRACKER] = self.pages.address
        self.header[t.TRACKER_END] = len(self.pages.map) - WORD
        self.parameters: list[Tracked] = []
        self._indices: dict[Tracked, int] = {}
        host.records.redirect = self._redirect

    def index_of(self, parameter: Tracked) -> int:
        if parameter not in self._indices:
            self._indices[parameter] = len(self.parameters)
            self.parameters.append(parameter)
        return self._indices[parameter]

    def can_push(self, pointers: list[Scalar]) -> bool:
        """Each has a known allocation."""
        count, end = self.header[t.TRACKED], self._maps_end()
        for pointer in pointers:
            assert pointer.provenance is not None
            if (
                None in (pointer.provenance.value, pointer.bits.value)
                or pointer.poison is not FALSE
            ):
                return False
            record = self.host.records.get(pointer.provenance.ones & t.NUMBER_MASK)
            end += record.size.ones + WORD if record else 0
        return count + len(pointers) <= LEVELS and end <= self.header[t.TRACKER_END]

    def push(self, pointer: Scalar, parameter: Tracked) -> Scalar:
        """As `begin_tracking` does. It gives the pointer with the parameter's tag."""
        assert pointer.provenance is not None
        parent, number = divmod(pointer.provenance.ones, 1 << NUMBER_BITS)
        if (allocation := self.host.records.get(number)) is None:
            return pointer
        level, start, kind = self.header[t.TRACKED], self._maps_end(), kind_of(parameter)
        index = level + 1 if parameter.stays_inside else 0
        outer = [at for at in self._levels_of(number) if self._record(at)[KIND] & HAS_MAP]
        record = self._record(level)
        record[TAG] = self.tags.make(parent, kind & READ_ONLY, kind & RESTRICTED, index)
        record[OF], record[START], record[POINTER] = number, allocation.base.ones, pointer.bits.ones
        record[MAP] = start
        record[MAP_END] = start + (allocation.size.ones + WORD) * (kind & HAS_MAP)
        record[AT_DEPTH], record[KIND] = len(self.machine.state.frames), kind
        record[OUTER] = self.pages.address + WORD * RECORD * outer[-1] if outer else 0
        record[LOW], record[HIGH], record[LOGGED] = 1 << 62, 0, 0
        record[PARAMETER] = self.index_of(parameter)
        self.header[t.TRACKED] = level + 1
        if parameter.written and kind & HAS_MAP:
            offset = pointer.bits.ones - allocation.base.ones
            _Flags(self, record, BASED_WRITE).set(offset, offset + parameter.written)
        tagged = const(PROVENANCE_BITS, number | record[TAG] << NUMBER_BITS)
        return replace(pointer, provenance=tagged)

    def pop_to(self, depth: int, ending: Ending) -> None:
        """Ends the records of the calls that are deeper than that."""
        while (level := self.header[t.TRACKED] - 1) >= 0:
            if (record := self._record(level))[AT_DEPTH] <= depth:
                return
            parameter, has_ended = self.parameters[record[PARAMETER]], ending != Ending.ABANDONED
            self.host.records.get(record[OF])  # so that its row is opened again
            dies = parameter.dies_on_unwind and ending == Ending.UNWOUND
            if dies or parameter.dies_on_return and has_ended:
                self._poison(record)
            self.pages.array[record[MAP] : record[MAP_END]][record[LOW] : record[HIGH]] = 0
            self.tags.end(record[TAG], record[KIND] & REVOKED if has_ended else 0)
            self.header[t.TRACKED] = level

    def accessed(self, access: Access) -> None:
        for level in self._levels_of(access.allocation.number.ones):
            record = self._record(level)
            tracked = self.parameters[record[PARAMETER]]
            pointer = Scalar(const(64, record[POINTER]), FALSE, const(PROVENANCE_BITS, record[OF]))
            parameter = PointerParameter(self.machine, tracked.name, pointer, record[TAG], 0)
            if access.writing:
                ModRefScope(parameter, tracked.allowed).accessed(access)
            if tracked.is_noalias:
                scope = NoAliasScope(parameter, bool(record[KIND] & READ_ONLY))
                scope.footprints = {
                    (is_based, writing): _Flags(
                        self, record, (BASED_READ if is_based else OTHER_READ) << writing
                    )
                    for is_based, writing in scope.footprints
                }
                scope.accessed(access)
            elif access.writing and record[KIND] & HAS_MAP:
                is_based = parameter.is_base_of(access.provenance)
                _Flags(self, record, BASED_WRITE).add(access.extent(is_based))

    def _poison(self, record: memoryview) -> None:
        allocation = self.host.records.get(record[OF])
        if allocation is None or allocation.alive is FALSE or not allocation.contents.planes:
            return
        start = max(record[POINTER] - record[START], record[LOW])
        flags = self.pages.array[record[MAP] : record[MAP_END]][start : record[HIGH]]
        edges = start + np.flatnonzero(np.diff(flags & BASED_WRITE, prepend=0, append=0))
        for low, high in edges.reshape(-1, 2).tolist():
            allocation.contents.planes.fill(low, high - low, POISON_BYTE, self.machine.choices)

    def _record(self, level: int) -> memoryview:
        return self.words[RECORD * level : RECORD * (level + 1)]

    def _levels_of(self, number: int) -> list[int]:
        numbers = self.words[OF : RECORD * self.header[t.TRACKED] : RECORD].tolist()
        return (
            [at for at, each in enumerate(numbers) if each == number] if number in numbers else []
        )

    def _maps_end(self) -> int:
        count = self.header[t.TRACKED]
        return self.words[RECORD * (count - 1) + MAP_END] if count else MAPS

    def _redirect(self, number: int, readable: int, writable: int) -> bool:
        """The records that have a map of an allocation hold the limits in place of its row."""
        records = [r for r in map(self._record, self._levels_of(number)) if r[KIND] & HAS_MAP]
        for record in records:
            record[CAN_READ], record[CAN_WRITE] = readable, writable
        return bool(records)


class _Flags(Footprint):
    """The bytes of a record's map that have one flag."""

    def __init__(self, tracker: Tracker, record: memoryview, flag: int) -> None:
        self.record, self.flag = record, flag
        self.map = tracker.pages.array[record[MAP] : record[MAP_END]]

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
