"""Numbers from text: strtol, strtod and their kin. Each reads only what could be a number."""

from __future__ import annotations

import re
from functools import cache

from interp.shims.files import Errno
from interp.shims.libc import floats
from interp.shims.library_call import Declined, LibraryCall, after, known
from interp.shims.registry import over_terms
from interp.shims.scanning import matched
from semantics.terms import Term
from semantics.values import Scalar

_MOST_DIGITS = 80  # more than any integer has, in any base
_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"
# These match the longest text that a number could start with.
REAL_START = re.compile(
    rb"\s*[-+]?(?:i(?:n(?:f(?:i(?:n(?:i(?:ty?)?)?)?)?)?)?|n(?:a(?:n(?:\(\w*\)?)?)?)?"
    rb"|0x[0-9a-f]*\.?[0-9a-f]*(?:p[-+]?[0-9]*)?|[0-9]*\.?[0-9]*(?:e[-+]?[0-9]*)?)",
    re.I,
)


@cache
def integer_start(base: int, takes_binary: bool = False) -> re.Pattern[bytes]:
    prefixed = [b"(?P<x>0x)[0-9a-f]*"] * (base in (0, 16))
    prefixed += [b"(?P<b>0b)[01]*"] * (takes_binary and base in (0, 2))
    plain = b"[%s]*" % _DIGITS[:base] if base else b"(?P<o>0)[0-7]*|[0-9]*"
    return re.compile(rb"\s*([-+]?)(%s)" % b"|".join([*prefixed, plain]), re.I)


def integer_in(found: re.Match[bytes], base: int) -> tuple[int, int]:
    """The number in what `integer_start` matched, and where it ends, which is 0 for none."""
    digits, end, prefixes = found[2], found.end(), found.groupdict()
    base = next((b for key, b in (("x", 16), ("b", 2), ("o", 8)) if prefixes.get(key)), base or 10)
    if prefixes.get("x") or prefixes.get("b"):
        digits, end = (digits[2:], end) if digits[2:] else (b"0", end - 1)
    number = int(digits.lstrip(b"0")[:_MOST_DIGITS] or b"0", base)
    return -number if found[1] == b"-" else number, end if digits else 0


def clamped(number: int, bits: int, signed: bool) -> int:
    most = (1 << bits - signed) - 1
    return number if -most - signed <= number <= most else ~most if signed and number < 0 else most


def _set_end(c: LibraryCall, end: Scalar, text: Scalar, used: int) -> None:
    if c.machine.decide(c.defined(end).bits.any()):
        c.store_value(end, after(text, used))


_STRTOL = [
    f"strto{u}{size}" for u in ("", "u") for size in ("l", "ll", "q", "max" if u else "imax")
]


@over_terms(
    "long(ptr read captures, ptr write, int) errno", *_STRTOL, *(f"__isoc23_{n}" for n in _STRTOL)
)
def _strtol(c: LibraryCall, text: Scalar, end: Scalar, given: Term) -> int:
    if (base := known(given)) == 1 or base > len(_DIGITS):
        c.set_errno(Errno.EINVAL)
        return 0
    number, used = integer_in(matched(c, text, integer_start(base, "23" in c.name)), base)
    _set_end(c, end, text, used)
    bits = c.machine.layout.bits(c.call.instruction.type)
    if (kept := clamped(number, bits, signed="strtou" not in c.name)) != number:
        c.set_errno(Errno.ERANGE)
    return kept


@over_terms("long(ptr read)", "atoi", "atol", "atoll")
def _atoi(c: LibraryCall, text: Scalar) -> int:
    number = integer_in(matched(c, text, integer_start(10)), 10)[0]
    if (
        not c.has_process
        and clamped(number, c.machine.layout.bits(c.call.instruction.type), True) != number
    ):
        raise Declined  # C leaves it undefined, and glibc truncates
    return clamped(number, 64, signed=True)


@over_terms("double(ptr read) errno", "atof")
@over_terms("float(ptr read captures, ptr write) errno", "strtof")
@over_terms("double(ptr read captures, ptr write) errno", "strtod")
@over_terms("longdouble(ptr read captures, ptr write) errno", "strtold")
def _strtod(c: LibraryCall, text: Scalar, end: Scalar | None = None) -> Term | int:
    found = floats.NUMBER.match(matched(c, text, REAL_START)[0])
    if end is not None:
        _set_end(c, end, text, found.end() if found else 0)
    if found is None:
        return 0
    bits, is_out_of_range = floats.parsed(c.call.instruction.type, found)
    if is_out_of_range:
        c.set_errno(Errno.ERANGE)
    return bits
