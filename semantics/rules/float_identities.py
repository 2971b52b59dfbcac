"""Float arithmetic with LLVM's exact identities applied, so that both spellings are one term.

A result may be any NaN where IEEE 754 gives one, since its bits are chosen afterwards.
"""

from __future__ import annotations

from semantics.terms import Term, const
from semantics.terms import floats as fp
from semantics.terms.floats import Format


def fadd(fmt: Format, a: Term, b: Term) -> Term:
    for x, other in ((a, b), (b, a)):
        if other.value == fmt.sign_bit:
            return x
    return fp.fadd(fmt, a, b)


def fsub(fmt: Format, a: Term, b: Term) -> Term:
    return fadd(fmt, a, b ^ fmt.sign_bit)


def fmul(fmt: Format, a: Term, b: Term) -> Term:
    for x, factor in ((a, b), (b, a)):
        if x.value is None and (power := _power_of_two(fmt, factor)) in (0, 1):
            x ^= factor.ones & fmt.sign_bit
            return fp.fadd(fmt, x, x) if power else x
    return fp.fmul(fmt, a, b)


def fdiv(fmt: Format, a: Term, b: Term) -> Term:
    if a.value is not None or (power := _power_of_two(fmt, b)) is None or power == _bias(fmt):
        return fp.fdiv(fmt, a, b)
    reciprocal = b.ones & fmt.sign_bit | _bias(fmt) - power << fmt.fraction_bits
    return fmul(fmt, a, const(fmt.bits, reciprocal))


def fma(fmt: Format, a: Term, b: Term, c: Term) -> Term:
    if c.value == fmt.sign_bit or 0 in (_power_of_two(fmt, a), _power_of_two(fmt, b)):
        return fadd(fmt, fmul(fmt, a, b), c)
    return fp.fma(fmt, a, b, c)


def _power_of_two(fmt: Format, x: Term) -> int | None:
    """The exponent, if the magnitude is a constant, normal power of two."""
    if x.value is None:
        return None
    size = x.value & ~fmt.sign_bit
    field, fraction = divmod(size, 1 << fmt.fraction_bits)
    return None if fraction or size in (0, fmt.infinity) else field - _bias(fmt)


def _bias(fmt: Format) -> int:
    return (1 << fmt.exponent_bits - 1) - 1
