"""Operators spelled out in simpler ones, for back ends that lack them."""

from __future__ import annotations

from collections.abc import Callable

from semantics.terms import softfloat
from semantics.terms.floats import is_nan
from semantics.terms.linear import split_constant
from semantics.terms.logic import ite
from semantics.terms.slices import concat
from semantics.terms.softfloat import Format
from semantics.terms.term import Term, const

_ADDRESS_BITS = 64


def as_range(test: Term) -> Term | None:
    """`x + c < n` or `x + c == y` as bounds on one term without a constant.

    A solver then sees at once how tests that differ only in their constants bear on each other.
    """
    a, b = test.args
    if test.op == "ult":
        count = b.value
    elif "add" in (a.op, b.op) and b.value is None and a.width == _ADDRESS_BITS:
        a, count = a - b, 1
    else:
        return None
    x, step = split_constant(a)
    if x is None or not count:
        return None
    if x.op == "add" and x.args[0].op == "mul" and x.args[0].args[1].value == x.mask:
        x, step = -x, count - 1 - step
    elif not step and test.op == "ult":
        return None
    low, high = -step & a.mask, count - step & a.mask
    return x.uge(low) & x.ult(high) if low < high else x.uge(low) | x.ult(high)


def _popcount(x: Term) -> Term:
    counts = [x.extract(bit, 1) for bit in range(x.width)]
    while len(counts) > 1:
        width = counts[0].width + 1
        counts = [count.zext(width) for count in counts]
        counts = [sum(counts[i + 1 : i + 2], counts[i]) for i in range(0, len(counts), 2)]
    return counts[0].resize(x.width)


def _count_zeros(x: Term, leading: bool, width: int) -> Term:
    if x.width == 1:
        return (~x).zext(width)
    half = x.width // 2
    low, high = x.trunc(half), x.extract(half, x.width - half)
    near, far = (high, low) if leading else (low, high)
    beyond = _count_zeros(far, leading, width) + near.width
    return ite(near.any(), _count_zeros(near, leading, width), beyond)


def _add_overflows(term: Term, a: Term, b: Term) -> Term:
    if term.param:
        return ~(a.sign() ^ b.sign()) & (a.sign() ^ (a + b).sign())
    return (a + b).ult(a)


def _sub_overflows(term: Term, a: Term, b: Term) -> Term:
    return (a.sign() ^ b.sign()) & (a.sign() ^ (a - b).sign()) if term.param else a.ult(b)


def _mul_overflows(term: Term, a: Term, b: Term) -> Term:
    width = a.width
    if term.param:
        exact = a.sext(2 * width) * b.sext(2 * width)
        return exact.ne(exact.trunc(width).sext(2 * width))
    return (a.zext(2 * width) * b.zext(2 * width)).extract(width, width).any()


def _magnitude(x: Term) -> Term:
    return x.trunc(x.width - 1)


def _comparable(fmt: Format, a: Term, b: Term) -> Term:
    return ~is_nan(fmt, a) & ~is_nan(fmt, b)


def _feq(fmt: Format, a: Term, b: Term) -> Term:
    return _comparable(fmt, a, b) & (a.eq(b) | _magnitude(a).eq(0) & _magnitude(b).eq(0))


def _flt(fmt: Format, a: Term, b: Term) -> Term:
    x, y = _magnitude(a), _magnitude(b)
    below = ite(a.sign(), ite(b.sign(), y.ult(x), x.any() | y.any()), ~b.sign() & x.ult(y))
    return _comparable(fmt, a, b) & below


def _fits_int(fmt: Format, width: int, signed: bool, x: Term) -> Term:
    def at_least(number: int) -> int:
        nearest = softfloat.from_int(fmt, width + 1, False, number)
        short = nearest < fmt.infinity and softfloat.to_int(fmt, width + 2, False, nearest) < number
        return nearest + short

    too_high = at_least(1 << width - signed)
    too_low = at_least((1 << width - 1) + 1 if signed else 1)
    return ite(x.sign(), _magnitude(x).ult(too_low), _magnitude(x).ult(too_high))


def _decode(fmt: Format, x: Term, width: int) -> tuple[Term, Term]:
    """The digits, and how far the exponent is above that of the subnormals."""
    field = x.extract(fmt.fraction_bits, fmt.exponent_bits)
    digits = concat((x.trunc(fmt.fraction_bits), field.any()))
    return digits.zext(width), (field - field.any().zext(field.width)).zext(width)


def _to_int(fmt: Format, width: int, signed: bool, x: Term) -> Term:
    digits, scale = _decode(fmt, x, max(width, fmt.bits))
    unit = -fmt.least_exponent
    whole = ite(scale.ult(unit), digits.lshr(unit - scale), digits << scale - unit).trunc(width)
    return ite(_fits_int(fmt, width, signed, x), ite(x.sign(), -whole, whole), const(width, 0))


def _frem(fmt: Format, a: Term, b: Term) -> Term:
    """Finds x * 2^gap modulo y by repeated squaring, as the gap can be thousands of bits."""
    width = max(2 * fmt.fraction_bits + 3, fmt.bits)
    (x, x_scale), (y, scale) = _decode(fmt, a, width), _decode(fmt, b, width)
    gap, power = x_scale - scale, const(width, 1)
    for bit in reversed(range(fmt.exponent_bits)):
        square = power * power
        power = ite(gap.extract(bit, 1), square << 1, square).urem(y)
    rest = (x * power).urem(y)
    room = _count_zeros(rest.trunc(fmt.fraction_bits + 1), True, width)
    shift = ite(room.ult(scale), room, scale)
    encoded = ite(rest.any(), (scale - shift << fmt.fraction_bits) + (rest << shift), rest)
    result = ite(
        _magnitude(a).ult(_magnitude(b)), a, concat((encoded.trunc(fmt.bits - 1), a.sign()))
    )
    invalid = _magnitude(a).uge(fmt.infinity) | is_nan(fmt, b) | _magnitude(b).eq(0)
    return ite(invalid, const(fmt.bits, fmt.nan), result)


# From a node and its operands to an equal term without that operator.
LOWERINGS: dict[str, Callable[..., Term]] = {
    "popcount": lambda t, x: _popcount(x),
    "leading_zeros": lambda t, x: _count_zeros(x, True, x.width.bit_length()).zext(x.width),
    "trailing_zeros": lambda t, x: _count_zeros(x, False, x.width.bit_length()).zext(x.width),
    "add_overflows": _add_overflows,
    "sub_overflows": _sub_overflows,
    "mul_overflows": _mul_overflows,
    "feq": lambda t, a, b: _feq(t.param[0], a, b),
    "flt": lambda t, a, b: _flt(t.param[0], a, b),
    "frem": lambda t, a, b: _frem(t.param[0], a, b),
    "fits_int": lambda t, x: _fits_int(t.param[0], t.param[1], t.param[2], x),
    "to_int": lambda t, x: _to_int(t.param[0], t.param[1], t.param[2], x),
}
