"""The format language of printf."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass

from interp.exec.process import Process
from interp.shims.libc.calling import Arguments
from semantics.errors import LimitReached, Unsupported
from semantics.types import DOUBLE, I32, PTR, IntType

_CONVERSION = re.compile(r"%([-+ #0']*)(\*|[0-9]*)(?:\.(\*|[0-9]*))?(hh|ll|[hljztqL]?)(.?)", re.S)
_WIDEST = 1 << 24
_DIGITS = {"o": "o", "x": "x", "X": "X", "b": "b", "d": "d", "i": "d", "u": "d"}


@dataclass(slots=True)
class _Field:
    flags: str
    width: int
    precision: int | None

    def sign(self, is_negative: bool) -> str:
        return "-" if is_negative else "+" if "+" in self.flags else " " * (" " in self.flags)

    def padded(self, prefix: str, body: str, may_zero: bool = False) -> str:
        if "-" in self.flags:
            return (prefix + body).ljust(self.width)
        if may_zero and "0" in self.flags:
            return prefix + body.rjust(self.width - len(prefix), "0")
        return (prefix + body).rjust(self.width)


def integer_bits(process: Process, length: str) -> int:
    """The width of the integer that a length modifier names."""
    if length in ("l", "z", "t"):
        is_llp64 = length == "l" and "windows" in process.machine.module.triple
        return 32 if is_llp64 else 8 * process.word
    return {"hh": 8, "h": 16, "": 32}.get(length, 64)


def formatted(process: Process, template: bytes, arguments: Arguments) -> bytes:
    def convert(found: re.Match[str]) -> str:
        flags, width, precision, length, kind = found.groups()
        field = _field(arguments, flags, width, precision)
        return _converted(process, field, length, kind, arguments)

    return _CONVERSION.sub(convert, template.decode("latin-1")).encode("latin-1")


def _field(arguments: Arguments, flags: str, width: str, precision: str | None) -> _Field:
    columns = arguments.take(I32) if width == "*" else int(width[:20] or 0)
    digits = -1
    if precision is not None:
        digits = arguments.take(I32) if precision == "*" else int(precision[:20] or 0)
    return _Field(flags + "-" * (columns < 0), abs(columns), digits if digits >= 0 else None)


def _converted(process: Process, field: _Field, length: str, kind: str, rest: Arguments) -> str:
    if max(field.width, 0 if kind == "s" else field.precision or 0) > _WIDEST:
        raise LimitReached(f"a field of @{process.calling} is wider than {_WIDEST} characters")
    if kind == "%":
        return "%"
    if kind in _DIGITS:
        bits = integer_bits(process, length)
        return _integer(field, kind, rest.take(IntType(max(bits, 32))), bits)
    if kind and kind in "fFeEgGaA" and length in ("", "l"):
        text = _real(field, kind.lower(), rest.take(DOUBLE))
        return text.upper() if kind.isupper() else text
    if kind == "c" and not length:
        return field.padded("", chr(rest.take(I32) & 0xFF))
    if kind == "s" and not length:
        text = process.string(start := rest.take(PTR), field.precision).decode("latin-1")
        rest.strings.append((start, len(text) + (len(text) != field.precision)))
        return field.padded("", text)
    if kind == "p":
        address = rest.take(PTR)[1]
        return field.padded("", hex(address) if address else "(nil)")
    if kind and kind in "fFeEgGaAcsnm$CS":
        raise Unsupported(f"the conversion %{length}{kind} of @{process.calling}")
    return process.undefined(f"is given the invalid conversion {'%' + length + kind!r}")


def _integer(field: _Field, kind: str, number: int, bits: int) -> str:
    number &= (1 << bits) - 1
    prefix = ""
    if kind in "di":
        number -= number >> bits - 1 << bits
        prefix = field.sign(number < 0)
    digits = format(abs(number), _DIGITS[kind])
    if field.precision is not None:
        digits = digits.lstrip("0").zfill(field.precision)
    if "#" in field.flags:
        if kind == "o" and not digits.startswith("0"):
            digits = "0" + digits
        elif kind in "xXb" and number:
            prefix = "0" + kind
    return field.padded(prefix, digits, field.precision is None)


def _real(field: _Field, kind: str, number: float) -> str:
    sign = field.sign(math.copysign(1, number) < 0)
    if not math.isfinite(number):
        return field.padded(sign, str(abs(number)))
    if kind == "a":
        return field.padded(sign + "0x", _hexadecimal(field, abs(number)), may_zero=True)
    precision = 6 if field.precision is None else field.precision
    style = f"{'#' * ('#' in field.flags)}.{precision}{kind}"
    return field.padded(sign, format(abs(number), style), may_zero=True)


def _hexadecimal(field: _Field, number: float) -> str:
    head, _, exponent = number.hex()[2:].partition("p")
    whole, _, fraction = head.partition(".")
    fraction, precision = fraction.rstrip("0"), field.precision
    if precision is not None and precision < len(fraction):
        dropped = 4 * (len(fraction) - precision)
        digits = int(whole + fraction, 16)
        digits = digits + (1 << dropped - 1) - 1 + (digits >> dropped & 1) >> dropped
        rounded = f"{digits:0{precision + 1}x}"
        whole, fraction = rounded[0], rounded[1:]
    fraction = fraction.ljust(precision or 0, "0")
    return f"{whole}{'.' * bool(fraction or '#' in field.flags)}{fraction}p{exponent}"
