"""What surrounds every float operation: poison, flags, denormal modes and the choice of NaN."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeAlias

from semantics.context import Context, Latitude
from semantics.float_environment import DenormalMode
from semantics.rules.fast_math import (
    REWRITE_FLAGS,
    VALUE_FLAGS,
    X87,
    choice_for,
    either_zero,
    excluded,
    flushed,
    format_of,
    is_noncanonical,
    is_subnormal,
    is_zero,
    magnitude,
    packed,
    rewritable,
    unpacked,
)
from semantics.rules.lanes import any_poison
from semantics.rules.nans import choose_nan, in_one_order, without_nan_choice
from semantics.rules.operation import LaneRule, Operation
from semantics.terms import FALSE, TRUE, Term, concat, const, ite, same
from semantics.terms.floats import Format, is_nan
from semantics.terms.softfloat import FLOAT
from semantics.values import Scalar

# Takes the context and the format of the float operands, then the bits of each operand.
FloatKernel: TypeAlias = Callable[..., Term]


def float_rule(
    kernel: FloatKernel,
    site: Operation,
    source: Format,
    target: Format,
    *,
    floats: int | None = None,
    kind: str = "rounding",
) -> LaneRule:
    """A "floating-point math operation". The first `floats` operands are floats; by default all.

    The kernel is `rounding`, or `exact`, or `selecting` an operand, which may turn on its NaN's
    bits, or `canonical`, which has to quiet and to flush.
    """
    flags, extra = site.flags, site.floats.extra_payloads
    excludes, varies = bool(flags & {"nnan", "ninf"}), bool(flags & REWRITE_FLAGS or site.ulps)
    mode_in, mode_out = _denormals(site, source).input, _denormals(site, target).output
    is_canonical = kind == "canonical"

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        poison = any_poison(operands)
        if poison is TRUE:
            return Scalar(packed(target, const(target.bits, 0)), TRUE)
        terms = [operand.bits for operand in operands]
        inputs = [unpacked(source, x) for x in terms[:floats]]
        others = terms[len(inputs) :]
        numbers = inputs if kind == "selecting" else [without_nan_choice(source, x) for x in inputs]
        seen = [flushed(source, x, mode_in) for x in numbers]
        if "nsz" in flags and _sign_of_zero_matters(
            lambda *xs: kernel(ctx, source, *xs, *others), seen
        ):
            seen = [either_zero(ctx, x) for x in seen]
        bits = kernel(ctx, source, *seen, *others)
        if varies and kind == "rounding":
            bits = ctx.inexact(bits, Latitude(flags & REWRITE_FLAGS, site.ulps, target, seen))
        if mode_out.value != 0 and is_subnormal(target, bits) is not FALSE:
            flushes = TRUE if is_canonical else ~choice_for(ctx, inputs, 1, "denormal")
            bits = flushed(target, bits, mode_out, flushes)
        number = bits
        if "nnan" not in flags and (nan := is_nan(target, bits)) is not FALSE:
            offered = in_one_order(inputs, numbers)
            # Then equal choices still match where an `fneg` has moved across a conversion.
            sign = (inputs[0] if len(inputs) == 1 else bits).sign()
            chosen = choose_nan(ctx, source, target, offered, sign, is_canonical, extra)
            bits = ite(nan, chosen, bits)
        # A rewrite may also bring about any NaN, or one that `nnan` makes poison of.
        if (rewritten := rewritable(ctx, flags, bits)) is not bits:
            number = bits = rewritten
        if excludes:
            poison |= excluded(flags, source, numbers) | excluded(flags, target, [number])
        if source == target == X87 and not is_canonical:
            return Scalar(_x87_encoding(ctx, bits, in_one_order(terms[:floats], numbers)), poison)
        return Scalar(packed(target, bits), poison)

    return rule


def sign_rule(function: Callable[..., Term], site: Operation) -> LaneRule:
    """`fneg`, `fabs` and `copysign`, which change no bit but the sign."""
    flags = site.flags
    fmt = format_of(site.type)

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        terms = [operand.bits for operand in operands]
        poison = any_poison(operands)
        if flags & VALUE_FLAGS:
            poison |= excluded(flags, fmt, terms)
            if "nsz" in flags and _sign_of_zero_matters(function, terms):
                terms = [either_zero(ctx, x) for x in terms]
        bits = function(*terms)
        return Scalar(rewritable(ctx, flags, bits), poison)

    return rule


def number_in(site: Operation, fmt: Format, x: Term) -> Term:
    """An operand as it is seen by an operation to which all NaNs are alike."""
    return flushed(fmt, without_nan_choice(fmt, unpacked(fmt, x)), _denormals(site, fmt).input)


def _denormals(site: Operation, fmt: Format) -> DenormalMode:
    return site.floats.f32_denormals if fmt == FLOAT else site.floats.denormals


def _x87_encoding(ctx: Context, result: Term, operands: Sequence[Term]) -> Term:
    """Only `llvm.canonicalize` has to change the encoding of an operand that it passes on."""
    bits = packed(X87, result)
    for x in operands:
        keeps = is_noncanonical(x) & magnitude(unpacked(X87, x)).eq(magnitude(result))
        if keeps is not FALSE:
            kept = concat([magnitude(x), result.sign()])
            bits = ite(keeps & choice_for(ctx, operands, 1, "nan"), kept, bits)
    return bits


def _sign_of_zero_matters(compute: Callable[..., Term], floats: Sequence[Term]) -> bool:
    if any(x.value is None for x in floats):
        return True
    variants = [(x, x ^ 1 << (x.width - 1)) if is_zero(x) is TRUE else (x,) for x in floats]
    if all(len(signs) == 1 for signs in variants):
        return False
    first, *others = (compute(*operands) for operands in product(*variants))
    return not all(same(first, other) for other in others)
