"""What the compiler knows of a lane or field: the Python expression for it, and its bounds."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from interp.exec.plain import Box
from interp.exec.regions import Region

SMALL = (1 << 30) - 1  # the greatest integer that Python keeps in one digit
_KEPT = 100
Bounds: TypeAlias = tuple[tuple[str, int, int], ...]  # locals, each with its least and greatest


class NotCompiled(Exception):
    """The instruction is left to the machine."""


@dataclass(frozen=True, slots=True)
class Int:
    """An integer from `low` to `high`, equal to the value modulo its width.

    So a sum need not be wrapped until something depends on its sign or its upper bits. A condition
    is exactly 0 or 1, and may say what follows from either.
    """

    text: str
    low: int
    high: int
    align: int = 1
    if_true: Bounds = ()
    if_false: Bounds = ()

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    def lies_in(self, low: int, high: int) -> bool:
        return low <= self.low and self.high <= high


@dataclass(frozen=True, slots=True)
class Real:
    text: str
    bits: int | None = None  # of a constant


@dataclass(frozen=True, slots=True)
class Ptr:
    """An address that is `offset` bytes past `root`, which is a local or a literal.

    With `inside`, both lie from the region's base to its end. Without it, the offset is 0.
    `static` is the region itself if it is a global's, whose bounds never change.
    """

    region: str
    root: Int
    offset: int = 0
    inside: bool = True
    static: Region | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.region, self.root.text

    @property
    def address(self) -> Int:
        root, offset = self.root, self.offset
        if root.value is not None:
            return literal(root.value + offset)
        if not offset:
            return root
        align = min(root.align, offset & -offset)
        return Int(f"({root.text} + {offset})", root.low + offset, root.high + offset, align)


@dataclass(frozen=True, slots=True)
class Opaque:
    """A local with a loose value, which may be a box. `box` is that box if it is a constant."""

    text: str
    box: Box | None = None


Symbol: TypeAlias = Int | Real | Ptr | Opaque
Symbols: TypeAlias = list[Symbol]  # the lanes and fields of one value


@dataclass(slots=True)
class Facts:
    """What holds at one point of the code, and so need not be computed or checked again."""

    bounds: dict[str, tuple[int, int]] = field(default_factory=dict)
    forms: dict[object, Symbol] = field(default_factory=dict)  # conversions that a local holds
    aligned: dict[str, int] = field(default_factory=dict)
    extents: dict[tuple[str, str], int] = field(default_factory=dict)  # bytes after a root
    # Regions that may be read, and whether written too. A call may end that, and starts an epoch.
    open: dict[str, bool] = field(default_factory=dict)
    epoch: object = None

    def copy(self) -> Facts:
        """Of the latest facts, so that a long function takes no more than its share of time."""
        tables: list[dict[Any, Any]] = [self.bounds, self.forms, self.aligned, self.extents]
        bounds, forms, aligned, extents, open = (
            each.copy() if len(each) < 2 * _KEPT else dict(list(each.items())[-_KEPT:])
            for each in (*tables, self.open)
        )
        return Facts(bounds, forms, aligned, extents, open, self.epoch)

    def close(self) -> None:
        self.open, self.epoch = {}, object()

    def learn(self, bounds: Bounds) -> None:
        for name, low, high in bounds:
            before = self.bounds.get(name, (low, high))
            if (least := max(low, before[0])) <= (greatest := min(high, before[1])):
                self.bounds[name] = least, greatest

    def narrowed(self, number: Int) -> Int:
        if (known := self.bounds.get(number.text)) is None:
            return number
        low, high = max(number.low, known[0]), min(number.high, known[1])
        return replace(number, low=low, high=high) if low <= high else number


def literal(number: int) -> Int:
    digits = str(abs(number)) if number.bit_length() < 128 else hex(abs(number))
    text = f"(-{digits})" if number < 0 else digits
    return Int(text, number, number, number & -number or 1 << 64)


def signed_range(width: int) -> tuple[int, int]:
    """That of a plain integer, so an i1 is 0 or 1."""
    return (0, 1) if width == 1 else (-1 << width - 1, (1 << width - 1) - 1)


def range_of(width: int, signed: bool) -> tuple[int, int]:
    return signed_range(width) if signed else (0, (1 << width) - 1)


def packed(symbol: Symbol) -> str:
    """As one Python value. An integer is right only modulo its width."""
    return f"({symbol.region}, {symbol.address.text})" if isinstance(symbol, Ptr) else symbol.text
