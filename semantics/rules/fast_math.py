"""What surrounds a float operation: the classes of values, fast-math flags, and NaN results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeAlias

from semantics.context import Context
from semantics.errors import Unsupported
from semantics.rules.lanes import any_poison
from semantics.rules.operation import Flags, LaneRule
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const, ite, same
from semantics.terms.floats import Format, is_nan
from semantics.types import PPC_FP128, X86_FP80, FloatType, Type, lane_type
from semantics.values import Scalar

# Takes the context and the format of the float operands, then the bits of each operand.
FloatKernel: TypeAlias = Callable[..., Term]

VALUE_FLAGS = frozenset({"nnan", "ninf", "nsz"})
REWRITE_FLAGS = frozenset({"reassoc", "arcp", "contract", "afn"})


def format_of(type: Type) -> Format:
    lane = lane_type(type)
    if not isinstance(lane, FloatType) or lane in (X86_FP80, PPC_FP128):
        raise Unsupported(f"floating-point arithmetic on {lane}")
    return Format(lane.exponent_bits, lane.bits)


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
        poison |= any_of(is_nan(fmt, x) for x in values)
    if "ninf" in flags:
        poison |= any_of(is_infinite(fmt, x) for x in values)
    return poison


def either_zero(ctx: Context, x: Term) -> Term:
    """`nsz`: the sign of a zero operand may be flipped."""
    zero = is_zero(x)
    if zero is FALSE:
        return x
    return concat([magnitude(x), x.sign() ^ (zero & ctx.frozen(1, "nsz"))])


def choose_nan(
    ctx: Context, source: Format, target: Format, operands: Sequence[Term], quiets: bool
) -> Term:
    """Any NaN that LangRef allows: either sign, and the preferred payload or an operand's."""
    width = target.fraction_bits
    preferred = const(width, 1 << (width - 1))
    offers = [
        (nan, fraction)
        for x in operands
        if (nan := is_nan(source, x)) is not FALSE
        and not same(fraction := _aligned_fraction(source, width, x), preferred)
    ]
    may_signal = not quiets and any(fraction.sign() is not TRUE for _, fraction in offers)
    choice = ctx.frozen(1 + len(offers) + may_signal, "nan")
    chosen = preferred
    for at, (nan, fraction) in enumerate(offers, start=1):
        chosen = ite(nan & choice.extract(at, 1), fraction, chosen)
    # A fraction that was cut down to nothing would be an infinity's, so it has to be quieted.
    unchanged = choice.sign() & chosen.any() if may_signal else FALSE
    payload, quiet = chosen.trunc(width - 1), chosen.sign() | ~unchanged
    return concat([payload, quiet, const(target.exponent_bits, -1), choice.extract(0, 1)])


def _aligned_fraction(fmt: Format, width: int, x: Term) -> Term:
    spare = fmt.fraction_bits - width
    if spare >= 0:
        return x.extract(spare, width)
    return concat([const(-spare, 0), x.trunc(fmt.fraction_bits)])


def _sign_of_zero_matters(compute: Callable[..., Term], floats: Sequence[Term]) -> bool:
    if any(x.value is None for x in floats):
        return True
    variants = [(x, x ^ 1 << (x.width - 1)) if is_zero(x) is TRUE else (x,) for x in floats]
    if all(len(signs) == 1 for signs in variants):
        return False
    first, *others = (compute(*operands) for operands in product(*variants))
    return not all(same(first, other) for other in others)


def float_rule(
    kernel: FloatKernel,
    flags: Flags,
    source: Format,
    target: Format,
    *,
    floats: int | None = None,
    nans: str = "any",
) -> LaneRule:
    """Adds operand poison, the fast-math flags and the choice of NaN to a kernel.

    The first `floats` operands are floats; by default all. A NaN result is `any` that LangRef
    allows, any `quiet` one of those, or `exact`ly what the kernel gave.
    """
    excludes, nsz = bool(flags & {"nnan", "ninf"}), "nsz" in flags
    varies, chooses_nan = bool(flags & REWRITE_FLAGS), nans != "exact" and "nnan" not in flags

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        poison = any_poison(operands)
        if poison is TRUE:
            return Scalar(const(target.bits, 0), TRUE)
        terms = [operand.bits for operand in operands]
        inputs = terms[:floats]
        others = terms[len(inputs) :]
        if nsz and _sign_of_zero_matters(lambda *xs: kernel(ctx, source, *xs, *others), inputs):
            terms = [either_zero(ctx, x) for x in inputs] + others
        bits = kernel(ctx, source, *terms)
        if excludes:
            poison |= excluded(flags, source, inputs) | excluded(flags, target, [bits])
        if chooses_nan and (nan := is_nan(target, bits)) is not FALSE:
            bits = ite(nan, choose_nan(ctx, source, target, inputs, nans == "quiet"), bits)
        return Scalar(ctx.inexact(bits) if varies else bits, poison)

    return rule
