"""One stretch of planes that holds every allocation, so that an address is an index into it."""

from __future__ import annotations

import gc
import mmap
import sys

import numpy as np

from memory.planes import FRAGMENT, MASKED, SYMBOLIC, UNWRITTEN
from semantics.errors import LimitReached
from semantics.layout import align_up

ONLY_IN_MACHINE = SYMBOLIC | FRAGMENT  # the rest of such a byte is in its allocation's record
NOT_DEFINED = UNWRITTEN | MASKED | SYMBOLIC
WORD = 8
GRANULE = 32  # bytes; no two allocations share one

LINKS, OWNERS, _ROWS = 4, 5, 6  # the rows after those of `Planes`
_STAGGER = 0x2C0  # keeps the planes of one address out of one cache set
_SMALLEST = 1 << 24
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0
_LEFT_OVER = 3 << 29  # bytes of address space for Python and native code, beside the tables


class Pages:
    """Zeroed memory that costs nothing until it is touched."""

    def __init__(self, length: int) -> None:
        try:
            if sys.platform == "win32":
                self.map = mmap.mmap(-1, length)
            else:
                self.map = mmap.mmap(-1, length, mmap.MAP_PRIVATE | _NO_RESERVE)
        except (OSError, OverflowError):
            raise LimitReached("this machine's memory ran out") from None
        self.array = np.frombuffer(self.map, np.uint8)
        self.address: int = self.array.ctypes.data
        self.bytes = memoryview(self.map)
        self.words = self.bytes.cast("Q")

    def discard(self, start: int = 0, end: int | None = None) -> None:
        """Gives the whole pages in between back to the system."""
        end = len(self.map) if end is None else end
        start, end = align_up(start, mmap.PAGESIZE), end - end % mmap.PAGESIZE
        if start < end and hasattr(mmap, "MADV_DONTNEED"):
            self.map.madvise(mmap.MADV_DONTNEED, start, end - start)


class Arena:
    """It has less room than was wanted where address space is short."""

    def __init__(self, wanted: int) -> None:
        self.size, self.pages = _reserve(wanted)
        self.stride = stride = self.size + _STAGGER
        self.rows = self.pages.array[: LINKS * stride].reshape(LINKS, stride)
        planes = [self.pages.bytes[row * stride : (row + 1) * stride] for row in range(_ROWS)]
        self.data, self.flags = planes[:2]
        self.links = planes[LINKS].cast("Q")  # by address // WORD: the provenance of LINKED bytes
        # By `granule_of`: the number of the allocation that was last placed there.
        self.owners = np.frombuffer(planes[OWNERS], np.uint32)

    def address_of(self, row: int) -> int:
        """Where a plane is in this process."""
        return self.pages.address + row * self.stride

    def discard(self, start: int, end: int) -> None:
        for row in range(OWNERS):
            self.pages.discard(row * self.stride + start, row * self.stride + end)


def granule_of(address: int) -> int:
    return (address + GRANULE // 2) // GRANULE


def _reserve(size: int) -> tuple[int, Pages]:
    size, has_collected = align_up(size, mmap.PAGESIZE), False
    while True:
        try:
            with Pages(5 * size + min(64 * size, _LEFT_OVER)).bytes:
                return size, Pages(_ROWS * (size + mmap.PAGESIZE))
        except LimitReached:
            if not has_collected:  # earlier runs may not have let go yet
                has_collected = gc.collect() >= 0
            elif size <= _SMALLEST:
                raise
            else:
                size = align_up(size // 2, mmap.PAGESIZE)
