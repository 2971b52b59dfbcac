"""Numbers from text: strtol and its kin, and the scanf family."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal
from io import BytesIO

from interp.exec.console import STDIN, Console, Recording
from interp.exec.plain import bits_of, float_of
from interp.exec.process import Process, after
from interp.exec.regions import Pointer
from interp.shims.libc.calling import Arguments, define
from interp.shims.libc.formatting import integer_bits
from interp.shims.libc.stdio import EOF, stream_of
from interp.shims.libc.stdlib import set_errno
from semantics.errors import Unsupported
from semantics.types import PTR

_EINVAL, _ERANGE = 22, 34
_SPACES = b" \t\n\v\f\r"
_MOST_DIGITS = 80  # more than any integer has, in any base
_REAL = re.compile(
    rb"\s*([-+]?(?:inf(?:inity)?|nan(?:\(\w*\))?"
    rb"|0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?[0-9]+)?"
    rb"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?))",
    re.I,
)
_NOT_ZERO = re.compile(rb"[\s+-]*(?:0x[0.]*[1-9a-f]|[0.]*[1-9])")
_LEAST_NORMAL = {32: 2.0**-126, 64: 2.0**-1022}
_DIRECTIVE = re.compile(rb"%(\*?)([0-9]{0,9})(hh|ll|[hljztqL]?)(\[\^?\]?[^]]*\]|.?)|(.)", re.S)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"x": 16, b"X": 16, b"o": 8}


def _integer_in(text: bytes, base: int) -> tuple[int, int]:
    """The number that the text starts with, and how long that is."""
    start = len(text) - len(text.lstrip(_SPACES))
    sign = -1 if text[start : start + 1] == b"-" else 1
    start += text[start : start + 1] in (b"-", b"+")
    if base in (0, 16) and re.match(rb"0[xX][0-9a-fA-F]", text[start : start + 3]):
        start, base = start + 2, 16
    base = base or (8 if text[start : start + 1] == b"0" else 10)
    allowed = b"0123456789abcdefghijklmnopqrstuvwxyz"[:base]
    found = re.compile(b"[%s]+" % allowed, re.I).match(text, start)
    if found is None:
        return 0, 0
    return sign * int(found[0].lstrip(b"0")[:_MOST_DIGITS] or b"0", base), found.end()


def _real_in(text: bytes, width: int = 64) -> tuple[float, int]:
    if (found := _REAL.match(text)) is None:
        return 0.0, 0
    word = found[1].decode().lower().partition("(")[0]
    try:
        number = float.fromhex(word) if "x" in word else float(word)
    except OverflowError:
        number = -math.inf if word[0] == "-" else math.inf
    # Rounding to odd first keeps a second rounding from going wrong at a tie.
    is_even = math.isfinite(number) and number and not bits_of(number, 64) & 1
    if width == 32 and is_even and "x" not in word:
        side = int(Decimal(word).compare(Decimal(number)))
        number = math.nextafter(number, math.inf * side) if side else number
    return float_of(bits_of(number, width), width), found.end()


def _clamped(number: int, bits: int, signed: bool) -> int:
    most = (1 << bits - signed) - 1
    return number if -most - signed <= number <= most else ~most if signed and number < 0 else most


def _strtol(length: str, signed: bool) -> Callable[[Process, Pointer, Pointer, int], int]:
    def convert(process: Process, text: Pointer, end: Pointer, base: int) -> int:
        if base == 1 or not 0 <= base <= 36:
            set_errno(process, _EINVAL)
            return 0
        number, used = _integer_in(process.string(text), base)
        if end[1]:
            process.write_pointer(end, after(text, used))
        if (clamped := _clamped(number, integer_bits(process, length), signed)) != number:
            set_errno(process, _ERANGE)
        return clamped

    return convert


for _length in ("l", "ll"):
    for _prefix in ("", "__isoc23_"):
        define("i:kwi", f"{_prefix}strto{_length}")(_strtol(_length, signed=True))
        define("i:kwi", f"{_prefix}strtou{_length}")(_strtol(_length, signed=False))
define("i:kwi", "strtoimax", "__isoc23_strtoimax")(_strtol("j", signed=True))
define("i:kwi", "strtoumax", "__isoc23_strtoumax")(_strtol("j", signed=False))


@define("i:r", "atoi", "atol", "atoll")
def _atoi(process: Process, text: Pointer) -> int:
    return _clamped(_integer_in(process.string(text), 10)[0], 64, signed=True)


@define("f:kw", "strtod", "strtof")
def _strtod(process: Process, text: Pointer, end: Pointer) -> float:
    given, width = process.string(text), 32 if process.calling == "strtof" else 64
    number, used = _real_in(given, width)
    if end[1]:
        process.write_pointer(end, after(text, used))
    word = given[:used].lower()
    is_tiny = abs(number) < _LEAST_NORMAL[width] and (not number or b"x" not in word)
    if (math.isinf(number) or is_tiny) and _NOT_ZERO.match(word):
        set_errno(process, _ERANGE)
    return number


@define("f:r", "atof")
def _atof(process: Process, text: Pointer) -> float:
    return _real_in(process.string(text))[0]


@define("i:r...w", "scanf", "__isoc99_scanf", "__isoc23_scanf")
def _scanf(process: Process, template: Pointer, rest: Arguments) -> int:
    return _scan(process, process.console, process.string(template), rest)


@define("i:pr...w", "fscanf", "__isoc99_fscanf", "__isoc23_fscanf")
def _fscanf(process: Process, file: Pointer, template: Pointer, rest: Arguments) -> int:
    return _scanf(process, template, rest) if stream_of(process, file) == STDIN else EOF


@define("i:rr...w", "sscanf", "__isoc99_sscanf", "__isoc23_sscanf")
def _sscanf(process: Process, text: Pointer, template: Pointer, rest: Arguments) -> int:
    source = Console(Recording(BytesIO(process.string(text)), keeps=False), None, None)
    return _scan(process, source, process.string(template), rest)


def _scan(process: Process, source: Console, template: bytes, rest: Arguments) -> int:
    assigned, start = 0, source.position
    for directive in _DIRECTIVE.finditer(template):
        skips, width, length, kind, literal = directive.groups()
        if kind == b"n":
            if not skips:
                size = integer_bits(process, length.decode()) // 8
                process.write_integer(rest.take(PTR), source.position - start, size)
            continue
        if literal.isspace() if literal else kind[:1] not in (b"c", b"["):
            _run_of(source, _SPACES, None)
        if literal and literal.isspace():
            continue
        if source.peek() == EOF:
            return assigned or EOF
        if literal or kind == b"%":
            if not _run_of(source, literal or kind, 1):
                break
            continue
        data = _item(process, source, kind, length.decode(), int(width or 0) or None)
        if data is None:
            break
        if not skips:
            process.write(rest.take(PTR), data)
            assigned += 1
    return assigned


def _item(
    process: Process, source: Console, kind: bytes, length: str, width: int | None
) -> bytes | None:
    """The bytes that one conversion stores, or None if the input does not match."""
    if kind in _BASES:
        text = _run_of(source, b"+-0123456789abcdefABCDEFxX", width)
        number, used = _integer_in(text, _BASES[kind])
        number = _clamped(number, 64, signed=kind in b"di")
        data = process.encoded(number, integer_bits(process, length) // 8)
    elif kind and kind in b"fegaFEGA" and length in ("", "l"):
        text = _run_of(source, b"+-.0123456789abcdefABCDEFxXpPintyINTY", width)
        size = 8 if length else 4
        real, used = _real_in(text, 8 * size)
        data = process.encoded(bits_of(real, 8 * size), size)
    elif kind == b"c" and not length:
        return source.read(width or 1)
    elif (kind == b"s" or len(kind) > 1) and not length:
        text = _run_of(source, _members(kind), width)
        return text + b"\0" if text else None
    else:
        raise Unsupported(f"the conversion %{length}{kind.decode('latin-1')} of @{process.calling}")
    for byte in reversed(text[used:]):
        source.put_back(byte)
    return data if used else None


def _members(kind: bytes) -> bytes:
    """The bytes that %s or a set in brackets takes."""
    is_inverted = kind == b"s" or kind.startswith(b"[^")
    listed = _SPACES if kind == b"s" else kind[1 + is_inverted : -1]
    listed = re.sub(rb"(?s)(.)-(.)", lambda ends: bytes(range(ends[1][0], ends[2][0] + 1)), listed)
    return bytes(byte for byte in range(256) if (byte in listed) != is_inverted)


def _run_of(source: Console, allowed: bytes, most: int | None) -> bytes:
    taken = bytearray()
    while len(taken) != most and (byte := source.peek()) != EOF and byte in allowed:
        taken.append(source.take())
    return bytes(taken)
