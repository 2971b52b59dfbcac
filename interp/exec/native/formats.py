"""The formats that native code may hand to the host's `snprintf`, call by call."""

from __future__ import annotations

import re
from ctypes import addressof, create_string_buffer, memmove

from interp.exec.arena import Arena
from interp.machine.call_site import Call
from semantics.types import DOUBLE, I32, I64, PTR, Type
from semantics.values import Scalar

FORMAT_AT = {"sprintf": 1, "snprintf": 2}  # which argument
FORMAT_BYTES, MOST_FORMATS = 128, 32

_SIZE = rb"[0-9]{0,2}(?:\.[0-9]{0,2})?"
# Each only reads its one argument, and C says what it prints.
_CONVERSIONS: list[tuple[Type | None, bytes]] = [
    (None, rb"%%|[^%]+"),
    (I32, rb"%[-+ 0]*" + _SIZE + rb"h{0,2}[di]|%[-#0]*" + _SIZE + rb"h{0,2}[xXou]|%-?[0-9]{0,2}c"),
    (I64, rb"%[-+ 0]*" + _SIZE + rb"(?:ll?|[jzt])[di]|%[-#0]*" + _SIZE + rb"(?:ll?|[jzt])[xXou]"),
    (DOUBLE, rb"%[-+ #0]*" + _SIZE + rb"l?[feEgG]"),
    (PTR, rb"%-?[0-9]{0,2}s"),
]
_PIECE = re.compile(b"|".join(b"(%s)" % each for _, each in _CONVERSIONS) + b"|(%)")


class Formats:
    """Those that the machine has met at one call, and that fit its arguments."""

    def __init__(self) -> None:
        self._slots = create_string_buffer(
            FORMAT_BYTES * (MOST_FORMATS + 1)
        )  # the last stays empty
        self.address = addressof(self._slots)
        self._known: set[bytes] = set()

    def admit(self, call: Call, arena: Arena) -> None:
        at = FORMAT_AT[call.name]
        if len(call.arguments) <= at or not isinstance(pointer := call.arguments[at], Scalar):
            return
        start = pointer.bits.ones
        text, is_ended, _ = bytes(arena.data[start : start + FORMAT_BYTES]).partition(b"\0")
        if not (text and is_ended) or text in self._known or len(self._known) == MOST_FORMATS:
            return
        kinds = [(each.lastindex or 0) - 1 for each in _PIECE.finditer(text)]
        if len(_CONVERSIONS) in kinds:
            return
        wanted = [type for each in kinds if (type := _CONVERSIONS[each][0]) is not None]
        if wanted == [each.type for each in call.instruction.operands[at + 1 :]]:
            memmove(self.address + FORMAT_BYTES * len(self._known), text, len(text))
            self._known.add(text)
