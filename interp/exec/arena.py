"""One stretch of planes that holds every allocation, so that an address is an index into it."""

from __future__ import annotations

import gc
import mmap
import sys
from bisect import bisect_right
from typing import TYPE_CHECKING

import numpy as np

from memory.contents import Contents, Place, Store, Sweep
from memory.planes import FLAGS, FRAGMENT, Planes
from semantics.choices import Choices
from semantics.errors import LimitReached, Unsupported
from semantics.layout import align_up
from semantics.terms import FALSE, TRUE, Term
from semantics.values import POSITION_BITS, Bytes

if TYPE_CHECKING:
    from interp.exec.regions import Region

# One more flag of the planes: the byte belongs to the aligned pointer that `Arena.links` has for
# its word. That takes one store where the fragments of a pointer take eight.
LINKED = 16
WORD = 8
LINKED_WORD = int.from_bytes(bytes([LINKED]) * WORD, "little")

_ROWS = 4
_SMALLEST = 1 << 24
_RETURNED_TO_SYSTEM = 1 << 20  # bytes; a freed block this large gives its pages back
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0
_LEFT_TO_PYTHON = 1 << 30  # bytes of address space

_idle: dict[int, mmap.mmap] = {}  # by the size that was wanted


class Arena:
    """Pages cost nothing until they are touched."""

    def __init__(self, wanted: int) -> None:
        self._wanted = wanted
        self.pages = _idle.pop(wanted) if wanted in _idle else _map(wanted)
        self.size = len(self.pages) // _ROWS
        self.rows = np.frombuffer(self.pages, np.uint8).reshape(_ROWS, self.size)
        whole = memoryview(self.pages)
        self.data, self.flags, self.poison, self.undefined = (
            whole[row * self.size : (row + 1) * self.size] for row in range(_ROWS)
        )
        self.links: dict[int, Region] = {}  # by address // WORD; counts only under the flag

    def retire(self) -> None:
        """Keeps the mapping for the next run, since views of it last until a full collection."""
        if sys.platform == "linux":  # where such pages read as zeros again
            self.pages.madvise(mmap.MADV_DONTNEED)
            _idle[self._wanted] = self.pages

    def discard(self, start: int, end: int) -> None:
        if end - start < _RETURNED_TO_SYSTEM or not hasattr(mmap, "MADV_DONTNEED"):
            return
        start, end = align_up(start, mmap.PAGESIZE), end - end % mmap.PAGESIZE
        for row in range(_ROWS):
            self.pages.madvise(mmap.MADV_DONTNEED, row * self.size + start, end - start)


def _map(size: int) -> mmap.mmap:
    """Less than was asked for where address space is short, once earlier runs have let go."""
    _idle.clear()
    if (pages := _try_to_map(size)) is None:
        gc.collect()
    while pages is None and (pages := _try_to_map(size)) is None:
        if size <= _SMALLEST:
            raise LimitReached("this machine's memory ran out")
        size //= 2
    return pages


def _try_to_map(size: int) -> mmap.mmap | None:
    try:
        with _anonymous(min(size, _LEFT_TO_PYTHON)):
            return _anonymous(_ROWS * align_up(size, mmap.ALLOCATIONGRANULARITY))
    except (OSError, OverflowError):
        return None


def _anonymous(length: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, length)
    return mmap.mmap(-1, length, mmap.MAP_PRIVATE | _NO_RESERVE)


class Area:
    """Hands out addresses from part of an arena, and reuses those of like size and alignment."""

    def __init__(self, start: int, end: int) -> None:
        self.cursor, self.end = start, end
        self.bases: list[int] = []  # all that were ever given, in order
        self._pools: dict[tuple[int, int], list[int]] = {}

    def pool(self, size: int, align: int) -> list[int]:
        """The vacant addresses that would do."""
        return self._pools.setdefault((_rounded(size), align), [])

    def extend(self, size: int, align: int) -> int:
        """An address that is no better aligned than was asked for, so that luck hides no fault."""
        base = align_up(self.cursor, align) | align
        if (end := base + _rounded(size)) > self.end:
            raise LimitReached(f"no room is left for {size} bytes (--max-memory)")
        self.cursor = end
        self.bases.append(base)
        return base

    def base_before(self, address: int) -> int:
        at = bisect_right(self.bases, address)
        return self.bases[at - 1] if at else 0


def _rounded(size: int) -> int:
    """Above the size, so that one past the end is in no other allocation."""
    return (size | (1 << max(3, size.bit_length() - 3)) - 1) + 1


class ArenaPlanes(Planes):
    """An allocation's window on the arena. Links become fragments before the machine sees them."""

    __slots__ = ("base", "links")

    def __init__(self, arena: Arena, base: int, end: int) -> None:
        self.base, self.size, self.links = base, end - base, arena.links
        self.rows = arena.rows[:, base:end]
        self.data, self.flags = arena.data[base:end], arena.flags[base:end]
        self.fragments, self.overlay = None, {}

    def read(self, start: int, count: int, choices: Choices) -> Bytes:
        if self.links:
            self.unlink(start, count)
        return super().read(start, count, choices)

    def copy(self) -> Planes:
        self.unlink(0, self.size)
        return super().copy()

    def copy_from(self, start: int, source: Planes, at: int, count: int, choices: Choices) -> None:
        if isinstance(source, ArenaPlanes):
            source.unlink(at, count)
        super().copy_from(start, source, at, count, choices)

    def unlink(self, start: int, count: int) -> None:
        flags = self.flags[start : start + count].tobytes()
        index = flags.find(LINKED)
        while index >= 0:
            offset = start + index
            word, position = divmod(self.base + offset, WORD)
            provenance = self.links[word].published()
            self.rows[FLAGS, offset] = FRAGMENT if provenance else 0
            if provenance:
                self.pointer_plane()[offset] = provenance << POSITION_BITS | position
            index = flags.find(LINKED, index + 1)


class ArenaContents(Contents):
    """Stays in the arena when it is copied, and keeps no log, since every place is known."""

    __slots__ = ()

    def __init__(self, arena: Arena, region: Region) -> None:
        super().__init__(ArenaPlanes(arena, region.base, region.end))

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
