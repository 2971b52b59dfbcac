"""The scanf family."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from interp.shims.console import STDIN
from interp.shims.files import Errno
from interp.shims.libc import floats
from interp.shims.libc.formatting import ListedArguments, VariadicArguments, integer_bits
from interp.shims.libc.numbers import REAL_START, clamped, integer_in, integer_start
from interp.shims.libc.stdio import EOF, standard_stream, stream_of, take
from interp.shims.libc.stdlib import duplicate
from interp.shims.library_call import LibraryCall, after
from interp.shims.registry import in_process
from interp.shims.scanning import string
from semantics.errors import Unsupported
from semantics.types import DOUBLE, FLOAT, PTR
from semantics.values import Scalar

_SPACES = b" \t\n\v\f\r"
_DIRECTIVE = re.compile(rb"%(\*?)([0-9]{0,9})(m?)(hh|ll|[hljztqL]?)(\[\^?\]?[^]]*\]|.?)|(.)", re.S)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"x": 16, b"X": 16, b"o": 8, b"p": 16}


class _Input:
    """`pushed` has the bytes that were seen but not taken."""

    def __init__(self, fetch: Callable[[], bytes], pushed: bytearray) -> None:
        self._fetch, self._pushed, self.position = fetch, pushed, 0

    def peek(self) -> bytes:
        if not self._pushed:
            self._pushed += self._fetch()
        return bytes(self._pushed[-1:])

    def run(self, goes_on: Callable[[bytearray], object], most: int | None) -> bytes:
        """Takes bytes for as long as the text with one more is approved."""
        taken = bytearray()
        while len(taken) != most and (byte := self.peek()):
            taken += byte
            if not goes_on(taken):
                taken.pop()
                break
            self._pushed.pop()
        self.position += len(taken)
        return bytes(taken)

    def among(self, members: bytes, most: int | None = None) -> bytes:
        return self.run(lambda text: text[-1] in members, most)


def _from_stream(c: LibraryCall, file: Scalar | None = None) -> _Input:
    stream = standard_stream(c, STDIN) if file is None else stream_of(c, file)
    return _Input(partial(take, c, stream, 1), stream.pushed)


def _from_string(c: LibraryCall, text: Scalar) -> _Input:
    places = (after(text, at) for at in range(c.machine.limits.memory))
    rest = iter(lambda: string(c, next(places), 1), b"")
    return _Input(lambda: next(rest, b""), bytearray())


def _family(name: str, first: str, effects: str, source: Callable[..., _Input]) -> None:
    def with_dots(c: LibraryCall, *given: Any) -> int:
        return _scan(
            c, source(c, *given[:-1]), string(c, given[-1]), VariadicArguments(c, len(given))
        )

    def with_list(c: LibraryCall, *given: Any) -> int:
        return _scan(c, source(c, *given[:-2]), string(c, given[-2]), ListedArguments(c, given[-1]))

    for prefix in ("", "__isoc99_", "__isoc23_"):
        in_process(f"int({first}ptr read, ... write) {effects}", prefix + name)(with_dots)
        listed = f"int({first}ptr read, ptr read write) {effects} indirect"
        in_process(listed, f"{prefix}v{name}")(with_list)


_family("scanf", "", "io", _from_stream)
_family("fscanf", "ptr, ", "io", _from_stream)
_family("sscanf", "ptr read, ", "errno", _from_string)


def _scan(c: LibraryCall, source: _Input, template: bytes, rest: VariadicArguments) -> int:
    assigned = 0
    for directive in _DIRECTIVE.finditer(template):
        skips, width, allocates, length, kind, literal = directive.groups()
        if kind == b"n":
            if not skips:
                size = integer_bits(c, length.decode()) // 8
                c.store_integer(rest.take(PTR), source.position, size)
            continue
        if literal.isspace() if literal else kind[:1] not in (b"c", b"["):
            source.among(_SPACES)
        if literal and literal.isspace():
            continue
        if not source.peek():
            return assigned or EOF
        if literal or kind == b"%":
            if not source.among(literal or kind, 1):
                break
            continue
        data = _item(c, source, kind, length.decode(), int(width or 0) or None)
        if data is None:
            break
        if skips:
            continue
        if allocates:
            c.store_value(rest.take(PTR), duplicate(c, data))
        else:
            c.store(rest.take(PTR), data)
        assigned += 1
    return assigned


def _item(
    c: LibraryCall, source: _Input, kind: bytes, length: str, width: int | None
) -> bytes | None:
    """The bytes that one conversion stores, or None if the input does not match.

    As in glibc, all that could start a number is taken, even where less of it is one.
    """
    if kind in _BASES:
        start = integer_start(_BASES[kind])
        found = start.match(source.run(start.fullmatch, width))
        assert found is not None
        number, used = integer_in(found, _BASES[kind])
        size = integer_bits(c, "z" if kind == b"p" else length) // 8
        if (kept := clamped(number, 64, signed=kind in b"di")) != number:
            c.set_errno(Errno.ERANGE)
        return c.encoded(kept, size) if used else None
    if kind and kind in b"fegaFEGA" and length in ("", "l", "L"):
        type = {"": FLOAT, "l": DOUBLE}.get(length) or floats.long_double(c.machine.module.triple)
        if (found := floats.NUMBER.match(source.run(REAL_START.fullmatch, width))) is None:
            return None
        bits = floats.parsed(type, found)[0]
        return c.encoded(bits.ones, bits.width // 8)
    if kind == b"c" and not length:
        return source.run(bool, width or 1)
    if (kind == b"s" or len(kind) > 1) and not length:
        text = source.among(_members(kind), width)
        return text + b"\0" if text else None
    raise Unsupported(f"the conversion %{length}{kind.decode('latin-1')} of @{c.name}")


def _members(kind: bytes) -> bytes:
    """The bytes that %s or a set in brackets takes."""
    is_inverted = kind == b"s" or kind.startswith(b"[^")
    listed = _SPACES if kind == b"s" else kind[1 + is_inverted : -1]
    listed = re.sub(rb"(?s)(.)-(.)", lambda ends: bytes(range(ends[1][0], ends[2][0] + 1)), listed)
    return bytes(byte for byte in range(256) if (byte in listed) != is_inverted)
