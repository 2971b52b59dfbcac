"""IEEE 754 arithmetic on bit patterns held in plain integers, exactly rounded.

A finite number is worked on as an integer times a power of two, and rounded once at the end.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from struct import Struct
from typing import NamedTuple


class Format(NamedTuple):
    exponent_bits: int
    bits: int  # the whole width

    @property
    def fraction_bits(self) -> int:
        return self.bits - self.exponent_bits - 1

    @property
    def sign_bit(self) -> int:
        return 1 << self.bits - 1

    @property
    def infinity(self) -> int:
        return self.sign_bit - (1 << self.fraction_bits)

    @property
    def nan(self) -> int:
        return self.infinity | 1 << self.fraction_bits - 1

    @property
    def least_exponent(self) -> int:
        """That of the least subnormal number."""
        return 2 - (1 << self.exponent_bits - 1) - self.fraction_bits


HALF, BFLOAT, FLOAT = Format(5, 16), Format(8, 16), Format(8, 32)
DOUBLE, FP128 = Format(11, 64), Format(15, 128)
ROUNDING_MODES = ("nearest-even", "nearest-away", "up", "down", "zero")

# A double has over twice a float's digits, so rounding + - * / to one and then the other is exact.
_HARDWARE = {
    FLOAT: (Struct("<II").pack, Struct("<ff").unpack, Struct("<f").pack),
    DOUBLE: (Struct("<QQ").pack, Struct("<dd").unpack, Struct("<d").pack),
}


def _in_hardware(
    fmt: Format, compute: Callable[[float, float], float], a: int, b: int
) -> int | None:
    if (codecs := _HARDWARE.get(fmt)) is None:
        return None
    to_bytes, to_floats, from_float = codecs
    try:
        result = compute(*to_floats(to_bytes(a, b)))
        return int.from_bytes(from_float(result), "little") if result == result else fmt.nan
    except (OverflowError, ZeroDivisionError):
        return None


def _magnitude(fmt: Format, x: int) -> int:
    return x & (1 << fmt.bits - 1) - 1


def decode(fmt: Format, x: int) -> tuple[int, int]:
    """The digits and the exponent of a finite number's magnitude."""
    fraction_bits = fmt.fraction_bits
    magnitude = _magnitude(fmt, x)
    scale = max((magnitude >> fraction_bits) - 1, 0)
    return magnitude - (scale << fraction_bits), fmt.least_exponent + scale


def encode(fmt: Format, sign: int, digits: int, exponent: int) -> int:
    if not digits:
        return sign
    least, fraction_bits = fmt.least_exponent, fmt.fraction_bits
    dropped = max(digits.bit_length() - fraction_bits - 1, least - exponent)
    kept = digits << -dropped if dropped <= 0 else _shift_to_even(digits, dropped)
    return sign | min((exponent + dropped - least << fraction_bits) + kept, fmt.infinity)


def _shift_to_even(digits: int, dropped: int) -> int:
    return digits + (1 << dropped - 1) - 1 + (digits >> dropped & 1) >> dropped


def _sum(fmt: Format, a: tuple[int, int, int], b: tuple[int, int, int]) -> int:
    exponent = min(a[2], b[2])
    total = sum((-digits if sign else digits) << own - exponent for sign, digits, own in (a, b))
    if total == 0:
        return a[0] & b[0]
    return encode(fmt, fmt.sign_bit if total < 0 else 0, abs(total), exponent)


def fadd(fmt: Format, a: int, b: int) -> int:
    if (quick := _in_hardware(fmt, operator.add, a, b)) is not None:
        return quick
    top, infinity = fmt.sign_bit, fmt.infinity
    larger = max(a & ~top, b & ~top)
    if larger > infinity or (larger == infinity and a ^ b == top):
        return fmt.nan
    if larger == infinity:
        return a if a & ~top == infinity else b
    return _sum(fmt, (a & top, *decode(fmt, a)), (b & top, *decode(fmt, b)))


def fmul(fmt: Format, a: int, b: int) -> int:
    if (quick := _in_hardware(fmt, operator.mul, a, b)) is not None:
        return quick
    sign = (a ^ b) & fmt.sign_bit
    smaller, larger = sorted((_magnitude(fmt, a), _magnitude(fmt, b)))
    if larger >= fmt.infinity:
        return fmt.nan if larger > fmt.infinity or smaller == 0 else sign | larger
    (x, x_exponent), (y, y_exponent) = decode(fmt, a), decode(fmt, b)
    return encode(fmt, sign, x * y, x_exponent + y_exponent)


def fdiv(fmt: Format, a: int, b: int) -> int:
    if (quick := _in_hardware(fmt, operator.truediv, a, b)) is not None:
        return quick
    sign, infinity = (a ^ b) & fmt.sign_bit, fmt.infinity
    a, b = _magnitude(fmt, a), _magnitude(fmt, b)
    if max(a, b) > infinity or (a == b and a in (0, infinity)):
        return fmt.nan
    if a == infinity or b == 0:
        return sign | infinity
    if b == infinity:
        return sign
    (x, x_exponent), (y, y_exponent) = decode(fmt, a), decode(fmt, b)
    extra = 2 * fmt.bits
    quotient, rest = divmod(x << extra, y)
    return encode(fmt, sign, quotient << 1 | (rest != 0), x_exponent - y_exponent - extra - 1)


def frem(fmt: Format, a: int, b: int) -> int:
    dividend, divisor = _magnitude(fmt, a), _magnitude(fmt, b)
    if dividend >= fmt.infinity or divisor > fmt.infinity or divisor == 0:
        return fmt.nan
    if dividend < divisor:
        return a
    (x, x_exponent), (y, y_exponent) = decode(fmt, a), decode(fmt, b)
    return encode(fmt, a & fmt.sign_bit, (x << x_exponent - y_exponent) % y, y_exponent)


def fma(fmt: Format, a: int, b: int, c: int) -> int:
    if max(_magnitude(fmt, a), _magnitude(fmt, b)) >= fmt.infinity:
        return fadd(fmt, fmul(fmt, a, b), c)
    if _magnitude(fmt, c) >= fmt.infinity:
        return fadd(fmt, 0, c)
    (x, x_exponent), (y, y_exponent) = decode(fmt, a), decode(fmt, b)
    product = (a ^ b) & fmt.sign_bit, x * y, x_exponent + y_exponent
    return _sum(fmt, product, (c & fmt.sign_bit, *decode(fmt, c)))


def fsqrt(fmt: Format, a: int) -> int:
    if a in (0, fmt.sign_bit, fmt.infinity):
        return a
    if a > fmt.infinity:
        return fmt.nan
    digits, exponent = decode(fmt, a)
    extra = 2 * fmt.bits + (exponent & 1)
    root = math.isqrt(digits << extra)
    return encode(fmt, 0, root << 1 | (root * root != digits << extra), (exponent - extra) // 2 - 1)


def fround(fmt: Format, mode: str, a: int) -> int:
    if _magnitude(fmt, a) > fmt.infinity:
        return fmt.nan
    digits, exponent = decode(fmt, a)
    if exponent >= 0 or _magnitude(fmt, a) == fmt.infinity:
        return a
    sign, dropped = a & fmt.sign_bit, -exponent
    if mode == "nearest-even":
        return encode(fmt, sign, _shift_to_even(digits, dropped), 0)
    if mode == "nearest-away":
        digits += 1 << dropped - 1
    elif mode == ("down" if sign else "up"):
        digits += (1 << dropped) - 1
    return encode(fmt, sign, digits >> dropped, 0)


def fconvert(source: Format, target: Format, a: int) -> int:
    sign = target.sign_bit if a & source.sign_bit else 0
    if _magnitude(source, a) >= source.infinity:
        return sign | target.infinity if _magnitude(source, a) == source.infinity else target.nan
    return encode(target, sign, *decode(source, a))


def from_int(fmt: Format, width: int, signed: bool, a: int) -> int:
    if signed and a >> width - 1:
        return encode(fmt, fmt.sign_bit, (1 << width) - a, 0)
    return encode(fmt, 0, a, 0)


def _truncate(fmt: Format, width: int, signed: bool, a: int) -> int | None:
    if _magnitude(fmt, a) >= fmt.infinity:
        return None
    digits, exponent = decode(fmt, a)
    whole = digits << exponent if exponent >= 0 else digits >> -exponent
    if a & fmt.sign_bit:
        whole = -whole
    fits = whole >> width - 1 in (0, -1) if signed else whole >> width == 0
    return whole if fits else None


def to_int(fmt: Format, width: int, signed: bool, a: int) -> int:
    return (_truncate(fmt, width, signed, a) or 0) & (1 << width) - 1


def fits_int(fmt: Format, width: int, signed: bool, a: int) -> int:
    return _truncate(fmt, width, signed, a) is not None


def flt(fmt: Format, a: int, b: int) -> int:
    top = fmt.sign_bit
    ordered = max(a & ~top, b & ~top) <= fmt.infinity
    return ordered and (top - a if a & top else a) < (top - b if b & top else b)


def feq(fmt: Format, a: int, b: int) -> int:
    return _magnitude(fmt, a | b) == 0 or (a == b and _magnitude(fmt, a) <= fmt.infinity)


# Each takes the members of the node's `param`, and then its operands.
OPERATIONS: dict[str, Callable[..., int]] = {
    "fadd": fadd,
    "fmul": fmul,
    "fdiv": fdiv,
    "frem": frem,
    "fma": fma,
    "fsqrt": fsqrt,
    "fround": fround,
    "fconvert": fconvert,
    "from_int": from_int,
    "to_int": to_int,
    "fits_int": fits_int,
    "flt": flt,
    "feq": feq,
}
