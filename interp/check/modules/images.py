"""Initialisers as bytes, so that those of different types can be compared."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from interp.analysis.offsets import place_of
from interp.analysis.usage import names_in
from interp.ir import (
    Aggregate,
    Expression,
    GlobalVariable,
    Keyword,
    Number,
    Operand,
    String,
    print_operand,
)
from semantics.encoding import members_at
from semantics.layout import DataLayout
from semantics.types import ArrayType, StructType

_SPELT_OUT = 64  # bytes of a differing initialiser that are shown


@dataclass(frozen=True, slots=True)
class Image:
    """Zero bytes are left out."""

    size: int
    numbers: tuple[tuple[int, int], ...]  # by offset, a byte
    others: tuple[tuple[int, object], ...]  # by offset, an address or what else is no plain number
    undefined: tuple[tuple[int, int, str], ...]  # from, to, and `undef` or `poison`

    def first_difference(self, target: Image) -> int | None:
        """Where the target's plain bytes are not at least as defined as these."""
        ours, theirs = dict(self.numbers), dict(target.numbers)
        places = {at for at in ours.keys() | theirs.keys() if ours.get(at) != theirs.get(at)}
        places |= {at for at, _ in set(self.others) ^ set(target.others)}
        faults = {at for at in places if self._undefined_until(at, "undef") == at}
        for start, end, word in target.undefined:
            faults |= {at} if (at := self._undefined_until(start, word)) < end else set()
        return min(faults, default=None)

    def _undefined_until(self, at: int, word: str) -> int:
        for start, end, own in self.undefined:
            if start <= at < end and own in (word, "poison"):
                at = end
        return at

    def is_plain_at(self, offset: int) -> bool:
        """False near an expression, which may stand for the same bytes as something else."""
        return not any(
            at <= offset < at + _SPELT_OUT and isinstance(what, str) for at, what in self.others
        )


def image_of(
    variable: GlobalVariable, layout: DataLayout, identify: Callable[[str], object]
) -> Image:
    """`identify` gives what stands for a global's name."""
    assert variable.initializer is not None
    numbers: list[tuple[int, int]] = []
    others: list[tuple[int, object]] = []
    undefined: list[tuple[int, int, str]] = []
    pending: list[tuple[int, Operand]] = [(0, variable.initializer)]
    while pending:
        at, constant = pending.pop()
        data = b""
        match constant:
            case Keyword(type, "undef" | "poison" as word):
                undefined.append((at, at + layout.store_size(type), word))
            case Keyword():
                pass
            case String(_, data):
                pass
            case Number(type, bits):
                data = bits.to_bytes(
                    layout.store_size(type), "big" if layout.big_endian else "little"
                )
            case Aggregate(ArrayType() | StructType() as type, members):
                offsets = [at + offset for _, offset in members_at(type, layout)]
                pending += reversed(list(zip(offsets, members, strict=True)))
            case _:
                others.append((at, _identified(constant, layout, identify)))
        numbers += [(at + index, byte) for index, byte in enumerate(data) if byte]
    size = layout.alloc_size(variable.value_type)
    return Image(size, tuple(numbers), tuple(others), tuple(undefined))


def _identified(constant: Operand, layout: DataLayout, identify: Callable[[str], object]) -> object:
    """An address in a global is a tuple, and anything else a string."""
    if (place := place_of(constant, layout)) is not None:
        inrange = constant.instruction.inrange if isinstance(constant, Expression) else None
        return identify(place[0]), place[1], inrange
    text, names = print_operand(constant), list(names_in(constant))
    for name in sorted(names, key=len, reverse=True):
        text = text.replace(f"@{name}", "@")
    return f"{text} {[identify(name) for name in names]}"
