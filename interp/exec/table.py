"""The table of allocations and the allocator, in memory that native code shares.

An allocation's row is its number modulo the table's length, and numbers are passed over whose row
is live or died lately. So a dead allocation is remembered for a while, and for that long the
address of a small one is not used again. `native/runtime.ll` allocates in the same way.
"""

from __future__ import annotations

from typing import Protocol

import numpy as np

from interp.exec.arena import GRANULE, WORD, Arena, Pages, granule_of
from interp.exec.tags import RESTRICTED, TAG_MASK, SharedTags
from interp.machine.allocating import OVERHEAD
from memory.planes import DATA, FLAGS, UNWRITTEN
from memory.provenance import ANYWHERE, EXPOSED, FIRST_NUMBER, NUMBER_BITS
from semantics.errors import LimitReached

# The words of the header, which also holds the few variables of native code.
MASK, NEXT_NUMBER, LIVE_ROWS, CURSOR, END, SPARE, DRAWS, COMPARED_BITS = range(8)
FUEL, FRAME, PLANES, STRIDE, HAS_MASKS, WATCHED_TAGS, WANTED = range(8, 15)
TRACKER, TRACKER_END, TRACKED, TAGS, ORIGINS, SOUGHT = range(15, 21)
FREE_LISTS = 24  # a word for each size class. The link to the next block is in `Arena.links`.
PASSED = FREE_LISTS + 256  # the arguments or the result of a native call
HEADER = 1024
ROW = 8  # words
NULL_ROW = HEADER - ROW  # stays empty

# The words of a row. READABLE and WRITABLE are the size, or 0 where the machine has to decide.
NUMBER, BASE, SIZE, READABLE, WRITABLE, BLOCK = range(6)
# The rest, by byte. These take four each. PREVIOUS is the number of the frame's slot before it,
# or for a dead allocation the number that was next when it ended.
MADE_AT, PREVIOUS, ENDED_AT = 48, 52, 60
STATUS, IS_EXPOSED, FAMILY, SIZE_CLASS = range(56, 60)
EMPTY, DEAD, LIVE, DORMANT = range(4)  # dormant: a stack slot outside its lifetime

FROM_MALLOC = 1  # a FAMILY

FRAME_SLOT = 1 << NUMBER_BITS - 1  # plus its address is the number of a slot without a row
NUMBER_MASK = (1 << NUMBER_BITS) - 1
# In native code a wildcard is one of these bits, with the number of the allocation at its address.
IS_ANYWHERE, IS_FROM_INTEGER = 1 << 63, 1 << 62

SMALL_CLASSES = 16
LARGE = 1 << 20  # bytes; a freed block this large gives its pages back
_FIRST_LENGTH = 1 << 13
_STACK_BYTES = 1 << 29


class WriteFollower(Protocol):
    """Is told of the machine's writes, by address, once they are made."""

    def made(self, address: int, count: int) -> None: ...

    def wrote(self, address: int, count: int) -> None: ...

    def copied(self, to: int, source: int, count: int) -> None: ...


class Table:
    """A row is named by the index of its first word in `words`."""

    def __init__(self, memory_limit: int, address_bits: int) -> None:
        self.limit = memory_limit
        self.follower: WriteFollower | None = None
        self.has_read_undefined = False  # by the machine, for the profile of its loads
        self.arena = arena = Arena(min(_STACK_BYTES + 4 * memory_limit, 1 << address_bits))
        end = min(arena.size, 1 << address_bits)
        self.stack_end = min(_STACK_BYTES, end // 4) & -GRANULE
        self.stack_start = max(self.stack_end >> 12 & -GRANULE, GRANULE)
        most_rows = max(4 * min(memory_limit, end) // OVERHEAD, _FIRST_LENGTH)
        self.pages = Pages(WORD * (HEADER + ROW * min(most_rows, FRAME_SLOT)))
        self.words, self.bytes = words, _ = self.pages.words, self.pages.bytes
        self.halves = self.bytes.cast("I")
        words[MASK], words[NEXT_NUMBER] = _FIRST_LENGTH - 1, FIRST_NUMBER
        words[CURSOR], words[END] = self.stack_end + GRANULE // 2, end
        words[PLANES], words[STRIDE] = arena.address_of(DATA), arena.stride
        words[SPARE] = min(memory_limit, 1 << 62)
        self.tags = SharedTags(words[TRACKED : TRACKED + 1])
        words[SOUGHT] = FRAME_SLOT  # which no row has
        words[TAGS] = self.tags.address
        self.has_met_restricted = False  # the machine has, for the profile of a function

    def row_of(self, number: int) -> int | None:
        row = HEADER + ROW * (number & self.words[MASK])
        return row if number and self.words[row + NUMBER] == number else None

    def status(self, row: int) -> int:
        return self.bytes[WORD * row + STATUS]

    def numbers(self) -> list[int]:
        """Of all the allocations that are remembered, the oldest first."""
        numbers = self._rows(self.words[MASK] + 1)[:, NUMBER]
        found: list[int] = np.sort(numbers[numbers != 0]).tolist()
        return found

    def row_at(self, address: int) -> int | None:
        """That of the live allocation which holds the address, or ends at it."""
        if not self.stack_end <= address < self.words[CURSOR]:
            return None
        row = self.row_of(int(self.arena.owners[granule_of(address)]))
        if row is None or self.status(row) < LIVE:
            return None
        return row if 0 <= address - self.words[row + BASE] <= self.words[row + SIZE] else None

    def is_full(self) -> bool:
        return 2 * self.words[LIVE_ROWS] > self.words[MASK]

    def grow(self) -> None:
        length = self.words[MASK] + 1
        rows = self._rows(2 * length)
        moved = np.flatnonzero(rows[:length, NUMBER] & np.uint64(length))
        rows[moved + length] = rows[moved]
        rows[moved] = 0
        self.words[MASK] = 2 * length - 1

    def next_row(self) -> tuple[int, int]:
        """The next number that can be had, and its row."""
        number, mask = self.words[NEXT_NUMBER], self.words[MASK]
        while True:
            row = HEADER + ROW * (number & mask)
            status, age = self.status(row), number - self.halves[(WORD * row + PREVIOUS) // 4]
            if status == EMPTY or status == DEAD and age > mask >> 2:
                return number, row
            number += 1

    def allocate(self, size: int, align: int, zero: bool) -> int:
        """Its address is no better aligned than was asked for, so that luck hides no fault."""
        words, arena = self.words, self.arena
        if size + OVERHEAD > words[SPARE]:
            raise LimitReached(
                f"allocating {size} bytes passes the limit of {self.limit} (--max-memory)"
            )
        number, row = self.next_row()
        if number >= FRAME_SLOT:
            raise LimitReached(f"more than {FRAME_SLOT} allocations were made")
        size_class, length = size_class_of(size + 1 + padding_for(align))
        block, is_fresh = words[FREE_LISTS + size_class], False
        if block:
            words[FREE_LISTS + size_class] = arena.links[block // WORD]
        elif (block := words[CURSOR]) + length <= words[END]:
            words[CURSOR], is_fresh = block + length, True
        else:
            raise LimitReached(f"no room is left for {size} bytes (--max-memory)")
        if self.status(row) == DEAD and self.bytes[WORD * row + SIZE_CLASS] <= SMALL_CLASSES:
            self._recycle(row)
        base = block + (align - block) % (2 * align)
        words[NEXT_NUMBER] = number + 1
        words[LIVE_ROWS] += 1
        words[SPARE] -= size + OVERHEAD
        fields = number, base, size, 0, 0, block, 0, LIVE | size_class << 8 * (SIZE_CLASS - STATUS)
        for at, field in enumerate(fields, row):
            words[at] = field
        arena.owners[granule_of(base) : granule_of(base + size) + 1] = number
        if not zero:
            arena.rows[FLAGS, base : base + size] = UNWRITTEN
        elif not is_fresh:
            arena.rows[DATA : FLAGS + 1, base : base + size] = 0
        return row

    def release(self, row: int) -> None:
        words = self.words
        base, size = words[row + BASE], words[row + SIZE]
        self.bytes[WORD * row + STATUS] = DEAD
        self.halves[(WORD * row + PREVIOUS) // 4] = words[NEXT_NUMBER]
        words[row + READABLE] = words[row + WRITABLE] = 0
        words[LIVE_ROWS] -= 1
        words[SPARE] += size + OVERHEAD
        if size >= LARGE:
            self.arena.discard(base, base + size)
        if self.bytes[WORD * row + SIZE_CLASS] > SMALL_CLASSES:
            self._recycle(row)

    def native_provenance(self, provenance: int, address: int) -> int:
        number = provenance & NUMBER_MASK
        if number != ANYWHERE and number != EXPOSED:
            return provenance
        row = self.row_at(address)
        is_open = row is not None and (number == ANYWHERE or self.bytes[WORD * row + IS_EXPOSED])
        found = self.words[row + NUMBER] if row is not None and is_open else 0
        return (
            provenance ^ number | found | (IS_ANYWHERE if number == ANYWHERE else IS_FROM_INTEGER)
        )

    def machine_provenance(self, native: int) -> int:
        if tag := native >> NUMBER_BITS & TAG_MASK:
            self.tags.pin(tag)
            self.has_met_restricted |= bool(tag & RESTRICTED)
        if native < IS_FROM_INTEGER:
            return native
        return tag << NUMBER_BITS | (ANYWHERE if native & IS_ANYWHERE else EXPOSED)

    def retire(self) -> None:
        """Views of the memory last until a full collection, but its pages need not."""
        self.arena.pages.discard()
        self.pages.discard()

    def _recycle(self, row: int) -> None:
        block, head = self.words[row + BLOCK], FREE_LISTS + self.bytes[WORD * row + SIZE_CLASS]
        self.arena.links[block // WORD], self.words[head] = self.words[head], block

    def _rows(self, length: int) -> np.ndarray[tuple[int, int], np.dtype[np.uint64]]:
        words = self.pages.array.view(np.uint64)
        return words[HEADER : HEADER + ROW * length].reshape(length, ROW)


def padding_for(align: int) -> int:
    """The most that it takes to align an address in a block, which starts in mid-granule."""
    return 0 if 2 * align == GRANULE else align if align < GRANULE else 2 * align


def size_class_of(size: int) -> tuple[int, int]:
    """With the length of its blocks. After the small classes there are four to a power of two."""
    units = -(-size // GRANULE)
    if units <= SMALL_CLASSES:
        return units, units * GRANULE
    shift = (units - 1).bit_length() - 3
    top = (units - 1 >> shift) + 1
    return 4 * shift + top + 4, (top << shift) * GRANULE
