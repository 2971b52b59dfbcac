"""The bytes of one allocation as numpy planes, with an overlay for those that are terms."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from semantics.bytes import join_bytes, slice_bytes
from semantics.choices import Choices
from semantics.rules import select
from semantics.terms import UNDEF, Term, const
from semantics.undef import constant_mask
from semantics.values import NO_FRAGMENT, Bytes

# The rows. FLAGS is zero for a written, defined byte that is no part of a pointer, so that one
# look settles the common case. Any other row or table counts only where its flag is set.
DATA, FLAGS, POISON, UNDEFINED = range(4)
UNWRITTEN, MASKED, SYMBOLIC, FRAGMENT = 1, 2, 4, 8
LINKED = 16  # part of a pointer whose provenance a subclass keeps for the whole word


class Planes:
    """Four bytes for each byte, and eight more once a pointer has been stored."""

    __slots__ = ("data", "flags", "overlay", "fragments", "rows", "size")

    def __init__(self, size: int, flags: int = UNWRITTEN) -> None:
        self._adopt(np.zeros((4, size), np.uint8))
        if flags:
            self.rows[FLAGS] = flags
        self.fragments: NDArray[np.uint64] | None = None
        self.overlay: dict[int, tuple[Bytes, int]] = {}  # offset -> what was stored, and which byte

    def _adopt(self, rows: NDArray[np.uint8]) -> None:
        self.rows = rows
        self.size = size = rows.shape[1]
        flat = rows.reshape(-1).data
        self.data, self.flags = flat[:size], flat[size : 2 * size]

    def copy(self) -> Planes:
        twin = Planes.__new__(Planes)
        twin._adopt(self.rows.copy())
        twin.fragments = None if self.fragments is None else self.fragments.copy()
        twin.overlay = self.overlay.copy()
        return twin

    def read(self, start: int, count: int, choices: Choices) -> Bytes:
        end = start + count
        flags = self.flags[start:end].tobytes()
        if flags.count(flags[0]) == count and not flags[0] & SYMBOLIC:
            return self._read_run(start, end, choices)
        parts = []
        while start < end:
            stop = self._end_of_run(start, end)
            if self.flags[start] & SYMBOLIC:
                stored, byte = self.overlay[start]
                parts.append(slice_bytes(stored, 8 * byte, 8 * (stop - start)))
            else:
                parts.append(self._read_run(start, stop, choices))
            start = stop
        return join_bytes(parts)

    def write(self, start: int, data: Bytes) -> None:
        count = data.bits.width // 8
        end = start + count
        if self._write_concrete(start, end, data):
            return
        self.flags[start:end] = bytes([SYMBOLIC]) * count
        for byte in range(count):
            self.overlay[start + byte] = data, byte

    def write_bytes(self, start: int, data: bytes) -> None:
        self.data[start : start + len(data)] = data
        self.rows[FLAGS, start : start + len(data)] = 0

    def fill(self, start: int, count: int, byte: Bytes, choices: Choices) -> None:
        """memset. Each copy of an undef byte chooses for itself."""
        self.write(start, byte)
        if self.flags[start] & SYMBOLIC:
            for offset in range(start + 1, start + count):
                self.write(offset, choices.use(byte))
            return
        self.rows[:, start : start + count] = self.rows[:, start : start + 1].copy()
        if self.fragments is not None:
            self.fragments[start : start + count] = self.fragments[start]

    def copy_from(self, start: int, source: Planes, at: int, count: int, choices: Choices) -> None:
        """memmove."""
        flags = source.rows[FLAGS, at : at + count]
        present = int(np.bitwise_or.reduce(flags))
        moved = {}
        if present & SYMBOLIC:
            offsets = np.flatnonzero(flags & SYMBOLIC).tolist()
            entries = [source.overlay[at + offset] for offset in offsets]
            # The copy must choose its undefs apart from the original.
            renamed = {stored: choices.use(stored) for stored in dict(entries)}
            for offset, (stored, byte) in zip(offsets, entries, strict=True):
                moved[start + offset] = renamed[stored], byte
        if present & FRAGMENT:
            self.pointer_plane()[start : start + count] = source.pointer_plane()[at : at + count]
        self.rows[:, start : start + count] = source.rows[:, at : at + count]
        self.overlay.update(moved)

    def pointer_plane(self) -> NDArray[np.uint64]:
        if self.fragments is None:
            self.fragments = np.zeros(self.size, np.uint64)
        return self.fragments

    def is_uniform(self, start: int, end: int) -> bool:
        """Whether all these bytes are plainly the same."""
        if self.flags[start] & (SYMBOLIC | FRAGMENT):
            return False
        return bool((self.rows[:, start:end] == self.rows[:, start : start + 1]).all())

    def pointer_bytes(self) -> list[int]:
        """The offsets of the bytes that may be part of a pointer."""
        offsets: list[int] = np.flatnonzero(self.rows[FLAGS] & (FRAGMENT | SYMBOLIC)).tolist()
        return [
            at
            for at in offsets
            if self.flags[at] & FRAGMENT or self.overlay[at][0].fragments is not None
        ]

    def differences(self, other: Planes) -> list[tuple[int, int]]:
        """The start and length of short runs that cover every byte in which the two may differ."""
        differs = (self.rows != other.rows).any(axis=0)
        if self.fragments is not None and other.fragments is not None:
            differs |= self.fragments != other.fragments
        for offset, entry in self.overlay.items():
            differs[offset] |= other.overlay.get(offset) != entry
        # Whole aligned words, so that a value stored on both sides is mostly chosen in one piece.
        words: list[int] = np.unique(np.flatnonzero(differs) & ~7).tolist()
        runs = []
        for start in words:
            end = min(start + 8, self.size)
            while start < end:
                stop = min(self._end_of_run(start, end), other._end_of_run(start, end))
                if differs[start:stop].any():
                    runs.append((start, stop - start))
                start = stop
        return runs

    def merged(self, condition: Term, other: Planes, choices: Choices) -> Planes:
        """These bytes where the condition holds, and the other's elsewhere."""
        result = self.copy()
        for start, count in self.differences(other):
            mine, theirs = self.read(start, count, choices), other.read(start, count, choices)
            either = select(condition, mine, theirs)
            assert isinstance(either, Bytes)
            result.write(start, either)
        return result

    def _end_of_run(self, start: int, end: int) -> int:
        flag, stop = self.flags[start], start + 1
        if flag & SYMBOLIC:
            stored, byte = self.overlay[start]
            while (
                stop < end
                and self.flags[stop] == flag
                and self.overlay[stop] == (stored, byte + stop - start)
            ):
                stop += 1
        else:
            while stop < end and self.flags[stop] == flag:
                stop += 1
        return stop

    def _read_run(self, start: int, end: int, choices: Choices) -> Bytes:
        width, flag = 8 * (end - start), self.flags[start]
        zero = const(width, 0)
        if flag & UNWRITTEN:
            return Bytes(zero, zero, const(width, -1))
        data = Bytes(const(width, int.from_bytes(self.data[start:end], "little")), zero, zero)
        if flag & FRAGMENT:
            fragments = self.pointer_plane()[start:end].tolist()
            data.fragments = tuple([const(NO_FRAGMENT.width, fragment) for fragment in fragments])
        if flag & MASKED:
            data.poison = const(width, self._mask(POISON, start, end))
            if undefined := self._mask(UNDEFINED, start, end):
                data.bits = with_undef(data.bits, undefined, choices)
        return data

    def _mask(self, row: int, start: int, end: int) -> int:
        return int.from_bytes(self.rows[row, start:end].tobytes(), "little")

    def _write_concrete(self, start: int, end: int, data: Bytes) -> bool:
        bits, poison, unwritten = data.bits.value, data.poison.value, data.unwritten.value
        undefined, count = 0, end - start
        if bits is None and data.bits.kinds == UNDEF and (mask := constant_mask(data.bits)):
            bits, undefined = data.bits.ones, mask
        if bits is None or poison is None or unwritten is None or bits & unwritten:
            return False
        fragments = data.fragments and [
            fragment.value for fragment in data.fragments if fragment.value is not None
        ]
        if fragments is not None and len(fragments) < count:
            return False
        if poison or undefined or unwritten:
            planes = [each.to_bytes(count, "little") for each in (poison, undefined, unwritten)]
            if any(0 < u < 0xFF or u and p for p, _, u in zip(*planes, strict=True)):
                return False
            flags = bytes(
                UNWRITTEN if never else MASKED if p or u else 0
                for p, u, never in zip(*planes, strict=True)
            )
            self.rows[POISON, start:end] = np.frombuffer(planes[0], np.uint8)
            self.rows[UNDEFINED, start:end] = np.frombuffer(planes[1], np.uint8)
        else:
            flags = bytes(count)
        if fragments:
            self.pointer_plane()[start:end] = fragments
            flags = bytes([f | FRAGMENT if p else f for f, p in zip(flags, fragments, strict=True)])
        self.data[start:end] = bits.to_bytes(count, "little")
        self.flags[start:end] = flags
        return True


def with_undef(bits: Term, mask: int, choices: Choices) -> Term:
    if mask == bits.mask:
        return choices.undef(bits.width)
    return bits & ~mask | choices.undef(bits.width) & mask
