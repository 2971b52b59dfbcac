"""An allocation's window on the arena, as the machine reads and writes it."""

from __future__ import annotations

import numpy as np

from interp.exec.arena import NOT_DEFINED, WORD
from interp.exec.table import Table
from memory.contents import Contents, Place, Store, Sweep
from memory.planes import FLAGS, FRAGMENT, LINKED, Planes
from semantics.bytes import as_bytes, provenance_of, slice_bytes
from semantics.choices import Choices
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, const
from semantics.values import POSITION_BITS, PROVENANCE_BITS, Bytes, Scalar

_LINKED_WORD = bytes([LINKED]) * WORD


class ArenaPlanes(Planes):
    """A whole, aligned pointer is kept as a link. Any other is kept as fragments, as elsewhere."""

    __slots__ = ("base", "table")

    def __init__(self, table: Table, base: int, size: int) -> None:
        arena, end = table.arena, base + size
        self.table, self.base, self.size = table, base, size
        self.rows = arena.rows[:, base:end]
        self.data, self.flags = arena.data[base:end], arena.flags[base:end]
        self.fragments, self.overlay = None, {}

    def write(self, start: int, data: Bytes) -> None:
        address, bits = self.base + start, data.bits.value
        if data.fragments and (width := data.bits.width) > 8 * WORD and address % WORD == 0:
            for low in range(0, width, 8 * WORD):
                self.write(start + low // 8, slice_bytes(data, low, min(8 * WORD, width - low)))
            return
        is_word = data.bits.width == 8 * WORD and address % WORD == 0 and bits is not None
        if is_word and data.fragments and data.poison.value == 0 and data.unwritten.value == 0:
            provenance = provenance_of(data).value
            if provenance and bits is not None:
                self.data[start : start + WORD] = bits.to_bytes(WORD, "little")
                self.flags[start : start + WORD] = _LINKED_WORD
                link = self.table.native_provenance(provenance, bits)
                self.table.arena.links[address // WORD] = link
                return
        super().write(start, data)
        if (follower := self.table.follower) is not None:
            follower.wrote(address, data.bits.width // 8)

    def fill(self, start: int, count: int, byte: Bytes, choices: Choices) -> None:
        super().fill(start, count, byte, choices)
        if (follower := self.table.follower) is not None:
            follower.wrote(self.base + start, count)

    def copy(self) -> Planes:
        twin = super().copy()
        self._unlink(0, self.size, twin, 0)
        return twin

    def copy_from(self, start: int, source: Planes, at: int, count: int, choices: Choices) -> None:
        self._copy_from(start, source, at, count, choices)
        if (follower := self.table.follower) is None:
            return
        if isinstance(source, ArenaPlanes):
            follower.copied(self.base + start, source.base + at, count)
        else:
            follower.wrote(self.base + start, count)

    def _copy_from(self, start: int, source: Planes, at: int, count: int, choices: Choices) -> None:
        if (
            not isinstance(source, ArenaPlanes)
            or not (source.rows[FLAGS, at : at + count] & LINKED).any()
        ):
            super().copy_from(start, source, at, count, choices)
            return
        to, origin = self.base + start, source.base + at
        if (to - origin) % WORD:
            source._unlink(at, count, source, at)
            super().copy_from(start, source, at, count, choices)
            return
        # A link is shared by all the bytes of its word, so those that are cut lose theirs.
        head = min(-to % WORD, count)
        tail = (count - head) % WORD
        source._unlink(at, head, source, at)
        source._unlink(at + count - tail, tail, source, at + count - tail)
        super().copy_from(start, source, at, count, choices)
        links, words = self.table.arena.links, (count - head) // WORD
        first, other = (to + head) // WORD, (origin + head) // WORD
        links[first : first + words] = links[other : other + words]

    def _read_run(self, start: int, end: int, choices: Choices) -> Bytes:
        if (flag := self.flags[start]) != LINKED:
            self.table.has_read_undefined |= bool(flag & NOT_DEFINED)
            return super()._read_run(start, end, choices)
        bits = const(8 * (end - start), int.from_bytes(self.data[start:end], "little"))
        fragments = [self._fragment(offset) for offset in range(start, end)]
        data = as_bytes(Scalar(bits))
        data.fragments = tuple([const(PROVENANCE_BITS + POSITION_BITS, each) for each in fragments])
        return data

    def _fragment(self, offset: int) -> int:
        word, position = divmod(self.base + offset, WORD)
        table = self.table
        return table.machine_provenance(table.arena.links[word]) << POSITION_BITS | position

    def _unlink(self, start: int, count: int, to: Planes, at: int) -> None:
        """Turns links into fragments, in planes that have the same bytes at another offset."""
        for index in np.flatnonzero(self.rows[FLAGS, start : start + count] == LINKED).tolist():
            to.pointer_plane()[at + index] = self._fragment(start + index)
            to.flags[at + index] = FRAGMENT


class ArenaContents(Contents):
    """Stays in the arena when it is copied, and keeps no log, since every place is known."""

    __slots__ = ()

    def copy(self) -> Contents:
        assert isinstance(self.ground, Planes)
        return Contents(self.ground.copy())

    def append(self, write: Store | Sweep, guard: Term) -> None:
        assert isinstance(self.ground, Planes)
        extent = write.extent if isinstance(write, Sweep) else None
        if extent is not None and (extent.when is FALSE or extent.count.value == 0):
            return
        if extent is None or extent.when is not TRUE or extent.offset.kinds | extent.count.kinds:
            raise Unsupported("a write whose place depends on undef")
        assert isinstance(write, Sweep)
        for index in range(extent.count.ones):
            place = Place(extent.number, extent.offset + index, 1)
            self.ground.write(place.offset.ones, write.source(place))
