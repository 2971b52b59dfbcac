"""What the notation says, as data, and how its smallest parts are spelled."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TypeAlias

from interp.ir import Operand
from interp.ir.literals import quote_text

BARE_NAME = r"[A-Za-z0-9_.$]+"
ANY_EXPOSED = "*"  # stands where a name would, for the provenance that inttoptr gives
BUFFER_ALIGNMENT = 16


@dataclass(frozen=True, slots=True)
class Pattern:
    """Bits, of which some are not plain. The masks do not overlap each other or `ones`."""

    width: int
    ones: int = 0
    poison: int = 0
    undef: int = 0
    unwritten: int = 0
    arbitrary: int = 0

    @classmethod
    def of(cls, digits: str) -> Pattern:
        """From binary digits, the most significant first."""
        masks = [int(digits.translate(_ONLY[letter]), 2) for letter in _LETTERS]
        return cls(len(digits), *masks)

    @property
    def masks(self) -> tuple[int, ...]:
        return self.ones, self.poison, self.undef, self.unwritten, self.arbitrary

    @property
    def is_plain(self) -> bool:
        return not any(self.masks[1:])

    def cut(self, low: int, width: int) -> Pattern:
        return Pattern(width, *[mask >> low & (1 << width) - 1 for mask in self.masks])

    def binary(self) -> str:
        planes = [f"{mask:0{self.width}b}" for mask in self.masks]
        columns = ("".join(column) for column in zip(*planes, strict=True))
        return "".join((_LETTERS + "0")[column.find("1")] for column in columns)

    def hexadecimal(self) -> str | None:
        """None unless each digit's bits are all plain or all of one other kind."""
        if self.is_plain:
            return f"{self.ones:0{-(-self.width // 4)}x}"
        binary = self.binary()
        nibbles = [binary[max(end - 4, 0) : end] for end in range(self.width, 0, -4)][::-1]
        if not all(each.isdigit() or len(set(each)) == 1 for each in nibbles):
            return None
        return "".join(f"{int(each, 2):x}" if each.isdigit() else each[0] for each in nibbles)


_LETTERS = "1pu_?"
_ONLY = {
    letter: {ord(each): "01"[each == letter] for each in _LETTERS + "0"} for letter in _LETTERS
}


@dataclass(frozen=True, slots=True)
class Reference:
    """A pointer into a buffer, or into a global if the name starts with @."""

    name: str
    offset: int = 0
    space: int = 0


@dataclass(frozen=True, slots=True)
class Fragment:
    """Which byte of a pointer a byte is, counted from the least significant."""

    name: str
    position: int
    tagged: bool = False  # the pointer is a capability


@dataclass(frozen=True, slots=True)
class Run:
    """One token between brackets: a byte or a whole pointer, so many times."""

    content: Pattern | Reference
    size: int = 1  # bytes of one repetition
    repeats: int = 1
    fragment: Fragment | None = None


@dataclass(slots=True)
class Buffer:
    """A buffer of the caller's, or what is said of a global."""

    name: str
    runs: list[Run]
    flags: set[str] = field(default_factory=set)  # readonly, freed, heap, exposed
    numbers: dict[str, int] = field(default_factory=dict)  # space, at, align
    family: str = ""  # of the allocator, as in :heap=malloc

    @property
    def size(self) -> int:
        return sum(run.size * run.repeats for run in self.runs)

    @property
    def is_global(self) -> bool:
        return self.name.startswith("@")


# A list is the bytes of a byte-typed value, and a tuple has the members of a composite one.
Argument: TypeAlias = "Operand | Pattern | Reference | list[Run] | tuple[Argument, ...]"


def spell_name(name: str) -> str:
    """A buffer's name, or a global's with its @, quoted if it has to be."""
    sigil = "@" * name.startswith("@")
    bare = name.removeprefix("@")
    return sigil + (bare if re.fullmatch(BARE_NAME, bare) else quote_text(bare))


def spell_reference(name: str, offset: int) -> str:
    return f"&{spell_name(name)}{f'{offset:+}' if offset else ''}"


def split_tokens(text: str) -> list[str]:
    """Those between a buffer's brackets, in which a quoted name may have spaces."""
    return re.findall(r'(?:"[^"]*"|\S)+', text)


def join_tokens(tokens: list[str], least_run: int = 9) -> str:
    """Bytes between brackets, with long runs of one token written as `00*16`."""
    words: list[str] = []
    start = 0
    for end in range(1, len(tokens) + 1):
        if end == len(tokens) or tokens[end] != tokens[start]:
            count = end - start
            words += [f"{tokens[start]}*{count}"] if count >= least_run else tokens[start:end]
            start = end
    return f"[{' '.join(words)}]"
