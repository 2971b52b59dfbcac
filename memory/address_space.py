"""Picking addresses for allocations, and finding the allocation at an address."""

from __future__ import annotations

from bisect import bisect_right, insort

from semantics.errors import LimitReached
from semantics.layout import align_up

_FIRST_ADDRESS = 0x1000


class AddressSpace:
    def __init__(self) -> None:
        self._cursor = 0
        self._bases: list[int] = []  # sorted, and may still list some that were vacated
        self._occupants: dict[int, tuple[int, int]] = {}  # base -> number and end

    def place(self, number: int, size: int, align: int, address_bits: int) -> int:
        """An address that is no better aligned than was asked for, so that luck hides no fault."""
        for start in (self._cursor, 0):
            base = self._first_gap(
                max(start, min(_FIRST_ADDRESS, 1 << address_bits // 2)), size, align
            )
            if not (base + size) >> address_bits:
                self._cursor = base + size + 1
                self.occupy(number, base, size)
                return base
        raise LimitReached(f"no room for {size} bytes in a {address_bits}-bit address space")

    def occupy(self, number: int, base: int, size: int) -> None:
        at = bisect_right(self._bases, base)
        if not at or self._bases[at - 1] != base:
            insort(self._bases, base, lo=at)
        self._occupants[base] = number, base + size

    def vacate(self, base: int) -> None:
        self._occupants.pop(base, None)
        if len(self._bases) > 2 * len(self._occupants) + 64:
            self._bases = [base for base in self._bases if base in self._occupants]

    def number_before(self, address: int) -> int:
        """That of the last allocation that starts at or below the address, or 0."""
        occupant = self._last_before(address + 1)
        return occupant[0] if occupant else 0

    def _first_gap(self, start: int, size: int, align: int) -> int:
        while True:
            base = align_up(start, align) | align
            occupant = self._last_before(base + size + 1)
            if occupant is None or occupant[1] < base:
                return base
            start = occupant[1] + 1

    def _last_before(self, end: int) -> tuple[int, int] | None:
        for index in range(bisect_right(self._bases, end - 1) - 1, -1, -1):
            if occupant := self._occupants.get(self._bases[index]):
                return occupant
        return None
