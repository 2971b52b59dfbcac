"""`ldexp` and `frexp`, worked out on the fields of a float."""

from __future__ import annotations

from semantics.context import Context
from semantics.rules.fast_math import is_zero, magnitude
from semantics.rules.integer_intrinsics import smax
from semantics.terms import FALSE, Term, concat, const, ite
from semantics.terms.floats import Format, fmul


def ldexp(fmt: Format, x: Term, power: Term) -> Term:
    width = max(power.width, fmt.exponent_bits) + 3
    bits, biased = _normalised(fmt, x, width)
    biased += power.sext(width)
    # A result below the normal range is built higher up and multiplied down, to round it once.
    lift = fmt.fraction_bits + 3
    lifted = _assemble(fmt, x, bits, smax(biased + lift, const(width, 1)))
    tiny = fmul(fmt, lifted, const(fmt.bits, (_bias(fmt) - lift) << fmt.fraction_bits))
    huge = concat([const(fmt.bits - 1, fmt.infinity), x.sign()])
    large = ite(biased.sgt(2 * _bias(fmt)), huge, _assemble(fmt, x, bits, biased))
    return ite(is_zero(x) | _is_special(fmt, x), x, ite(biased.sgt(0), large, tiny))


def fraction(fmt: Format, x: Term) -> Term:
    """The first result of `frexp`, whose magnitude is in [0.5, 1)."""
    bits, _ = _normalised(fmt, x, fmt.bits)
    halved = _assemble(fmt, x, bits, const(fmt.bits, _bias(fmt) - 1))
    return ite(is_zero(x) | _is_special(fmt, x), x, halved)


def exponent(ctx: Context, fmt: Format, x: Term, width: int) -> Term:
    """The second result of `frexp`, which is unspecified for an infinity or a NaN."""
    _, biased = _normalised(fmt, x, width)
    power = ite(is_zero(x), const(width, 0), biased - (_bias(fmt) - 1))
    special = _is_special(fmt, x)
    return power if special is FALSE else ite(special, ctx.frozen(width, "out of range"), power)


def _bias(fmt: Format) -> int:
    return (1 << (fmt.exponent_bits - 1)) - 1


def _is_special(fmt: Format, x: Term) -> Term:
    return magnitude(x).uge(fmt.infinity)


def _normalised(fmt: Format, x: Term, width: int) -> tuple[Term, Term]:
    """The fraction and biased exponent that `x` would have if exponents had no lower limit."""
    bits, field = x.trunc(fmt.fraction_bits), x.extract(fmt.fraction_bits, fmt.exponent_bits)
    subnormal, zeros = field.eq(0), bits.leading_zeros()
    return (
        ite(subnormal, bits << (zeros + 1), bits),
        ite(subnormal, -zeros.resize(width), field.zext(width)),
    )


def _assemble(fmt: Format, signed_as: Term, bits: Term, biased: Term) -> Term:
    return concat([bits, biased.trunc(fmt.exponent_bits), signed_as.sign()])
