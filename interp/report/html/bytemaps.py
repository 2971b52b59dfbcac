"""The notation for memory, taken apart into bytes that a page can draw."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from interp.run.notation.syntax import split_tokens

# Each kind of byte: how it is written, and what it is called.
KINDS = {
    "value": ("2a", "value"),
    "poison": ("pp", "poison"),
    "undef": ("uu", "undef"),
    "unwritten": ("__", "never written"),
    "arbitrary": ("??", "arbitrary, but fixed"),
    "pointer": ("10", "part of a pointer"),
}

_WORST_FIRST = {"p": "poison", "_": "unwritten", "u": "undef", "?": "arbitrary"}
_BUFFER = re.compile(r"\[(.*)\]([^\]]*)")
_TOKEN = re.compile(
    r"(?:(?P<digits>[0-9a-fpu_?]{2}|[01pu_?]{8})(?:@(?P<piece>.+?))?|(?P<pointer>&.+?))"
    r"(?:\*(?P<times>[0-9]{1,20}))?"
)


@dataclass(frozen=True, slots=True)
class Byte:
    """One byte, a run of equal ones, or a whole pointer."""

    offset: int
    kind: str
    text: str
    note: str = ""  # the allocation and position of a pointer's byte, or the length of a run
    is_faulty: bool = False

    @property
    def title(self) -> str:
        return f"byte {self.offset}: {KINDS[self.kind][1]}" + ", at fault" * self.is_faulty


@dataclass(frozen=True, slots=True)
class ByteMap:
    cells: list[Byte]
    rest: str  # what follows the brackets, such as `:heap+4`


def byte_map(text: str, pointer_size: int, faulty: Collection[int] = ()) -> ByteMap | None:
    """None if the text is not a buffer."""
    if not (buffer := _BUFFER.fullmatch(text)):
        return None
    cells, offset = [], 0
    for place, word in enumerate(split_tokens(buffer[1])):
        if not (token := _TOKEN.fullmatch(word)):
            return None
        digits, times = token["digits"] or "", int(token["times"] or 1)
        plain = "pointer" if token["piece"] or token["pointer"] else "value"
        kind = next((kind for letter, kind in _WORST_FIRST.items() if letter in digits), plain)
        note = " ".join(filter(None, [token["piece"], f"× {times}" * (times != 1)]))
        cells.append(Byte(offset, kind, digits or token["pointer"], note, place in faulty))
        offset += times * (1 if digits else pointer_size)
    return ByteMap(cells, buffer[2]) if cells else None
