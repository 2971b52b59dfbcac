"""The format language of printf."""

from __future__ import annotations

import re
from dataclasses import dataclass

from interp.machine import varargs
from interp.shims.libc import floats
from interp.shims.libc.errno import error_message
from interp.shims.libc.wchar import narrowed, wide_string
from interp.shims.library_call import Declined, LibraryCall, after, known
from interp.shims.scanning import Characters, characters, string
from semantics.errors import LimitReached, Unsupported
from semantics.terms import TRUE, Term, const, ite
from semantics.types import DOUBLE, I32, PTR, IntType, Type
from semantics.values import Scalar

_CONVERSION = re.compile(
    r"%([0-9]+\$|)([-+ #0']*)(\*[0-9]+\$|\*|[0-9]*)"
    r"(?:\.(\*[0-9]+\$|\*|[0-9]*))?(hh|ll|[hljztqL]?)(.?)",
    re.S,
)
_WIDEST, _MOST_NUMBERED = 1 << 24, 4096
_DIGITS = {"o": "o", "x": "x", "X": "X", "b": "b", "d": "d", "i": "d", "u": "d"}


class VariadicArguments:
    """Those that `...` took, after the `fixed` ones."""

    def __init__(self, c: LibraryCall, fixed: int) -> None:
        self.c, self._fixed, self._next = c, fixed, fixed
        self.strings: list[tuple[Scalar, Term]] = []  # that were read, with their lengths

    def take(self, type: Type) -> Scalar:
        c, index = self.c, self._next
        self._next += 1
        if index >= len(c.call.arguments):
            self._mismatch("has fewer arguments than its format asks for")
        if (given := c.call.type_of(index)) is not type:
            self._mismatch(f"is given {given} where its format asks for {type}")
        return c.defined(c.call.arguments[index])

    def seek(self, position: str) -> None:
        """To the argument that a conversion names, as in `%2$s`."""
        if position:
            if not 0 < (number := int(position[:-1][:20])) <= _MOST_NUMBERED:
                self._mismatch(f"is given the position {position}")
            self._go_to(number - 1)

    def _go_to(self, index: int) -> None:
        self._next = self._fixed + index

    def _mismatch(self, reason: str) -> None:
        """Only a process fixes how wide C's types are."""
        if not self.c.has_process:
            raise Declined
        self.c.undefined(reason)


class ListedArguments(VariadicArguments):
    """Those of a `va_list`."""

    def __init__(self, c: LibraryCall, list: Scalar) -> None:
        super().__init__(c, 0)
        self._first = self._cursor = varargs.cursor_of(c.machine, list)
        self._is_numbered = False

    def take(self, type: Type) -> Scalar:
        if self._is_numbered and self.c.machine.layout.alloc_size(type) > self.c.word:
            raise Unsupported(f"a numbered argument of type {type} in a va_list")
        value, self._cursor = varargs.argument_at(self.c.machine, self._cursor, type)
        return self.c.defined(value)

    def _go_to(self, index: int) -> None:
        self._cursor, self._is_numbered = after(self._first, index * self.c.word), True


@dataclass(frozen=True, slots=True)
class Unknown:
    """A conversion whose text is no constant: a number, or else bytes that are terms."""

    conversion: str
    value: Term | None = None
    text: Characters | None = None


Piece = bytes | Unknown


@dataclass(slots=True)
class _Field:
    flags: str
    width: int
    precision: int | None

    def __str__(self) -> str:
        return f"%{self.flags}{self.width or ''}" + f".{self.precision}" * (
            self.precision is not None
        )

    def sign(self, is_negative: bool) -> str:
        return "-" if is_negative else "+" if "+" in self.flags else " " * (" " in self.flags)

    def padded(self, prefix: str, body: str, may_zero: bool = False) -> bytes:
        if may_zero and "0" in self.flags and "-" not in self.flags:
            body = body.rjust(self.width - len(prefix), "0")
        pad = str.ljust if "-" in self.flags else str.rjust
        return pad(prefix + body, self.width).encode("latin-1")


def integer_bits(c: LibraryCall, length: str) -> int:
    """The width of the integer that a length modifier names."""
    if length in ("l", "z", "t"):
        is_llp64 = length == "l" and "windows" in c.machine.module.triple
        return 32 if is_llp64 else 8 * c.word
    return {"hh": 8, "h": 16, "": 32}.get(length, 64)


def formatted(c: LibraryCall, template: Scalar, arguments: VariadicArguments) -> list[Piece]:
    text, pieces, start = string(c, template).decode("latin-1"), list[Piece](), 0
    for found in _CONVERSION.finditer(text):
        position, flags, width, precision, length, kind = found.groups()
        pieces.append(text[start : found.start()].encode("latin-1"))
        field, start = _field(arguments, flags, width, precision), found.end()
        arguments.seek(position)
        if kind == "n" and c.has_process:
            size = integer_bits(c, length) // 8
            c.store_integer(arguments.take(PTR), len(joined(pieces)), size)
        else:
            pieces.append(_converted(c, field, length, kind, arguments))
    return [*pieces, text[start:].encode("latin-1")]


def joined(pieces: list[Piece]) -> bytes:
    constants = [each for each in pieces if isinstance(each, bytes)]
    if len(constants) < len(pieces):
        raise Declined
    return b"".join(constants)


def character_piece(byte: Term) -> Piece:
    return Unknown("%c", text=[(TRUE, byte)]) if byte.value is None else bytes([byte.value])


def string_piece(c: LibraryCall, start: Scalar, most: int | None = None) -> Piece:
    if c.has_process:
        return string(c, start, most)
    text = characters(c, start, None if most is None else const(c.machine.offset_bits, most))
    if all(when is TRUE and byte.value is not None for when, byte in text):
        return bytes(byte.ones for _, byte in text)
    return Unknown("%s", text=text)


def length_of(c: LibraryCall, piece: Piece) -> Term:
    width = c.machine.offset_bits
    if isinstance(piece, bytes):
        return const(width, len(piece))
    if piece.text is None:
        raise Declined
    length = const(width, 0)
    for count, (when, _) in enumerate(piece.text, 1):
        length = ite(when, const(width, count), length)
    return length


def _field(arguments: VariadicArguments, flags: str, width: str, precision: str | None) -> _Field:
    def number(text: str) -> int:
        if not text.startswith("*"):
            return int(text[:20] or 0)
        arguments.seek(text[1:])
        known(given := arguments.take(I32).bits)
        return given.signed

    columns, digits = number(width), -1 if precision is None else number(precision)
    return _Field(flags + "-" * (columns < 0), abs(columns), digits if digits >= 0 else None)


def _converted(
    c: LibraryCall, field: _Field, length: str, kind: str, rest: VariadicArguments
) -> Piece:
    if max(field.width, 0 if kind == "s" else field.precision or 0) > _WIDEST:
        raise LimitReached(f"a field of @{c.name} is wider than {_WIDEST} characters")
    if kind == "%":
        return b"%"
    if kind in ("c", "s") and not length:
        piece = _text(c, field, kind, rest)
        if isinstance(piece, bytes):
            return field.padded("", piece.decode("latin-1"))
        if not field.width:
            return piece
        raise Declined
    # Numbers are left alone while inputs are open, since the other side's may be no constant.
    is_open = c.machine.host.has_open_inputs
    if kind in _DIGITS:
        bits = integer_bits(c, length)
        value = rest.take(IntType(max(bits, 32))).bits.trunc(bits)
        if value.value is not None and not is_open:
            return _integer(field, kind, value)
    elif kind and kind in "fFeEgGaA" and length in ("", "l", "L"):
        type = floats.long_double(c.machine.module.triple) if length == "L" else DOUBLE
        if (value := rest.take(type).bits).value is not None and not is_open:
            text = _real(field, kind.lower(), type, value)
            return text.upper() if kind.isupper() else text
    elif kind == "p":
        if (value := rest.take(PTR).bits).value is not None and not is_open:
            return field.padded("", hex(value.ones) if value.ones else "(nil)")
    elif not c.has_process:
        raise Declined
    elif kind == "m":
        return field.padded("", error_message(c).decode()[: field.precision])
    elif length + kind in ("lc", "C", "ls", "S"):
        is_one = kind in "cC"
        wide = (
            [rest.take(I32).bits.ones]
            if is_one
            else wide_string(c, rest.take(PTR), field.precision)
        )
        return field.padded("", narrowed(wide).decode())
    elif kind and kind in "fFeEgGaAcsCS":
        raise Unsupported(f"the conversion %{length}{kind} of @{c.name}")
    else:
        c.undefined(f"is given the invalid conversion {'%' + length + kind!r}")
    return Unknown(f"{field}{length}{kind}", value)


def _text(c: LibraryCall, field: _Field, kind: str, rest: VariadicArguments) -> Piece:
    if kind == "c":
        return character_piece(rest.take(I32).bits.trunc(8))
    piece = string_piece(c, start := rest.take(PTR), field.precision)
    length = length_of(c, piece)
    rest.strings.append((start, length + (field.precision is None)))
    return piece


def _integer(field: _Field, kind: str, value: Term) -> bytes:
    number = value.signed if kind in "di" else value.ones
    prefix = field.sign(number < 0) if kind in "di" else ""
    digits = format(abs(number), _DIGITS[kind])
    if field.precision is not None:
        digits = digits.lstrip("0").zfill(field.precision)
    if "#" in field.flags:
        if kind == "o" and not digits.startswith("0"):
            digits = "0" + digits
        elif kind in "xXb" and number:
            prefix = "0" + kind
    return field.padded(prefix, digits, field.precision is None)


def _real(field: _Field, kind: str, type: Type, bits: Term) -> bytes:
    sign = field.sign(bits.sign() is TRUE)
    body = floats.written(type, bits, kind, field.precision, "#" in field.flags)
    if body in ("inf", "nan"):
        return field.padded(sign, body)
    return field.padded(sign + "0x" * (kind == "a"), body, may_zero=True)
