"""The formats and classes of floats, and the fast-math flags that speak of values."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.context import Chooser, Context, Latitude
from semantics.errors import Unsupported
from semantics.rules.operation import Flags
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const, ite
from semantics.terms.floats import Format, is_nan
from semantics.types import PPC_FP128, X86_FP80, FloatType, Type, lane_type
from semantics.undef import depends_on_undef

VALUE_FLAGS = frozenset({"nnan", "ninf", "nsz"})
REWRITE_FLAGS = frozenset({"reassoc", "arcp", "contract", "afn"})

X87 = Format(15, 79)  # x86_fp80 without its explicit integer bit


def format_of(type: Type) -> Format:
    """The format of the type's `unpacked` values."""
    lane = lane_type(type)
    if not isinstance(lane, FloatType) or lane is PPC_FP128:
        raise Unsupported(f"floating-point arithmetic on {lane}")
    return X87 if lane is X86_FP80 else Format(lane.exponent_bits, lane.bits)


def unpacked(fmt: Format, x: Term) -> Term:
    """A register's bits in IEEE 754's layout, which only x86_fp80 does not have already.

    As on the hardware, a missing integer bit makes a NaN, and one on a subnormal makes it normal.
    """
    if fmt != X87 or x.width == X87.bits:
        return x
    fraction, integer, exponent = x.trunc(63), x.extract(63, 1), x.extract(64, 15)
    if is_noncanonical(x) is FALSE:
        return concat([fraction, exponent, x.sign()])
    raised = ite(integer & exponent.eq(0), const(15, 1), exponent)
    size = ite(exponent.any() & ~integer, const(78, fmt.nan), concat([fraction, raised]))
    return concat([size, x.sign()])


def packed(fmt: Format, x: Term) -> Term:
    if fmt != X87:
        return x
    return concat([x.trunc(63), x.extract(63, 15).any(), x.extract(63, 16)])


def is_noncanonical(x86_fp80: Term) -> Term:
    return x86_fp80.extract(63, 1) ^ x86_fp80.extract(64, 15).any()


def magnitude(x: Term) -> Term:
    return x.trunc(x.width - 1)


def is_zero(x: Term) -> Term:
    return magnitude(x).eq(0)


def is_infinite(fmt: Format, x: Term) -> Term:
    return magnitude(x).eq(fmt.infinity)


def is_signalling(fmt: Format, x: Term) -> Term:
    return is_nan(fmt, x) & ~x.extract(fmt.fraction_bits - 1, 1)


def fp_class_test(bits: Term, float_type: Type, mask: int) -> Term:
    """Whether a float is in one of the classes of `llvm.is.fpclass` and `nofpclass`."""
    fmt = format_of(float_type)
    bits = unpacked(fmt, bits)
    size, least_normal = magnitude(bits), 1 << fmt.fraction_bits
    # The magnitudes of each class, with its bits in the mask when negative and when positive.
    classes = (
        (fmt.infinity + 1, fmt.nan - 1, 0, 0),
        (fmt.nan, fmt.sign_bit - 1, 1, 1),
        (fmt.infinity, fmt.infinity, 2, 9),
        (least_normal, fmt.infinity - 1, 3, 8),
        (1, least_normal - 1, 4, 7),
        (0, 0, 5, 6),
    )
    return any_of(
        ite(bits.sign(), const(1, mask >> negative & 1), const(1, mask >> positive & 1))
        & (size.eq(low) if low == high else size.uge(low) & size.ule(high))
        for low, high, negative, positive in classes
        if mask & (1 << negative | 1 << positive)
    )


def excluded(flags: Flags, fmt: Format, values: Sequence[Term]) -> Term:
    """Whether `nnan` or `ninf` makes poison of one of the values."""
    poison = FALSE
    if "nnan" in flags:
        poison |= any_of(is_nan(fmt, unpacked(fmt, x)) for x in values)
    if "ninf" in flags:
        poison |= any_of(is_infinite(fmt, unpacked(fmt, x)) for x in values)
    return poison


def choice_for(ctx: Chooser, operands: Sequence[Term], width: int, origin: str) -> Term:
    """A choice of the operation's own. Where an operand is undef, each use makes it again.

    So a result is one value if the operands are, and `x * 1.0` can be `x` for every member of `x`.
    """
    fixed = ctx.frozen(width, origin)
    if fixed.value is not None or (is_set := depends_on_undef(operands)) is FALSE:
        return fixed
    return ite(is_set, ctx.undef(width, origin), fixed)


def either_zero(ctx: Chooser, x: Term) -> Term:
    """`nsz`: the sign of a zero operand may be flipped."""
    if (zero := is_zero(x)) is FALSE:
        return x
    flips = zero & choice_for(ctx, [x], 1, "nsz")
    if x.value is not None:  # as two cases, of which one is likely to be an identity
        return ite(flips, x ^ 1 << x.width - 1, x)
    return x ^ concat([const(x.width - 1, 0), flips])


def rewritable(ctx: Context, flags: Flags, bits: Term) -> Term:
    """The result of an operation that is exact, but may be part of an expression to rewrite."""
    licences = flags & REWRITE_FLAGS
    return ctx.inexact(bits, Latitude(licences)) if licences else bits


def flushed(fmt: Format, x: Term, mode: Term, when: Term = TRUE) -> Term:
    """Zero in place of a subnormal, if the denormal mode says so."""
    if mode.value == 0:
        return x
    zero = concat([const(fmt.bits - 1, 0), x.sign() & ~mode.extract(1, 1)])
    return ite(when & mode.extract(0, 1) & is_subnormal(fmt, x), zero, x)


def is_subnormal(fmt: Format, x: Term) -> Term:
    return magnitude(x).ult(1 << fmt.fraction_bits) & ~is_zero(x)
