"""The bits of a NaN result, by LangRef's "Behavior of Floating-Point NaN values"."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.context import Chooser
from semantics.rules.fast_math import choice_for, magnitude
from semantics.terms import CHOICE, FALSE, TRUE, Term, any_of, concat, const, ite, same
from semantics.terms.floats import Format, is_nan
from semantics.undef import fill_undefs


def choose_nan(
    ctx: Chooser,
    source: Format,
    target: Format,
    operands: Sequence[Term],
    sign: Term,
    quiets: bool = False,
    extra_payloads: str = "",
) -> Term:
    """Either sign, with the preferred payload, an operand's, or one of the target's extra ones.

    `sign` is only the one to try first.
    """
    width = target.fraction_bits
    preferred = const(width, 1 << (width - 1))
    nans = [(is_nan(source, without_nan_choice(source, x)), x) for x in operands]
    offers = [
        (nan, fraction)
        for nan, x in nans
        if nan is not FALSE and not same(fraction := _aligned_fraction(source, width, x), preferred)
    ]
    may_signal = not quiets and any(fraction.sign() is not TRUE for _, fraction in offers)
    if extra_payloads == "sparc":
        offers.append((TRUE, const(width, -1)))
    elif extra_payloads == "wasm":
        usual = 1 << source.fraction_bits - 1
        unusual = any_of(nan & x.trunc(source.fraction_bits).ne(usual) for nan, x in nans)
        if unusual is not FALSE:
            offers.append((unusual, concat([choice_for(ctx, operands, width - 1, "nan"), TRUE])))
    choice = choice_for(ctx, operands, 1 + len(offers) + may_signal, "nan")
    if choice.value is None:
        # The solver tries zero first, so let that be the likeliest: an operand, unchanged.
        choice = ~choice ^ (~sign).zext(choice.width)
    chosen = preferred
    for at, (nan, fraction) in enumerate(offers, start=1):
        chosen = ite(nan & choice.extract(at, 1), fraction, chosen)
    quiet = chosen.sign() | ~choice.sign() if may_signal else TRUE
    if source.fraction_bits > width:  # A fraction cut down to nothing would be an infinity's.
        quiet |= ~chosen.any()
    bits = [chosen.trunc(width - 1), quiet, const(target.exponent_bits, -1), choice.extract(0, 1)]
    result = concat(bits)
    # The other arm is never taken, but lets `without_nan_choice` see a NaN by its shape.
    return ite(is_nan(target, result), result, const(target.bits, target.nan))


def in_one_order(operands: Sequence[Term], numbers: Sequence[Term]) -> list[Term]:
    """Sorted by the numbers that they are, so that commuted operands give terms of one shape."""
    if len(operands) < 2 or all(x.value is not None for x in numbers):
        return list(operands)
    keys = [0 if x.kinds & CHOICE else magnitude(x).digest for x in fill_undefs(numbers)]
    return [operands[at] for at in sorted(range(len(keys)), key=keys.__getitem__)]


def without_nan_choice(fmt: Format, x: Term) -> Term:
    """The same number, or some NaN if it is one.

    Arithmetic on that is free of the choices that earlier operations made, so two functions that
    compute alike share all of it.
    """
    if x.value is not None:
        return x
    for flip in (0, fmt.sign_bit):
        if (arms := _by_nan(x ^ flip)) is not None:
            tested, if_nan, otherwise = arms
            if tested is is_nan(fmt, otherwise) and _is_always_nan(fmt, if_nan):
                return otherwise ^ flip
    return x


def _is_always_nan(fmt: Format, x: Term) -> bool:
    if x.ones & fmt.nan == fmt.nan:
        return True
    arms = _by_nan(x)
    return arms is not None and arms[2].value == fmt.nan and arms[0] is is_nan(fmt, arms[1])


def _by_nan(x: Term) -> tuple[Term, Term, Term] | None:
    """`is_nan` is a negation, so the simplifier has swapped the arms of a choice on it."""
    return (~x.args[0], x.args[2], x.args[1]) if x.op == "ite" else None


def _aligned_fraction(fmt: Format, width: int, x: Term) -> Term:
    spare = fmt.fraction_bits - width
    if spare >= 0:
        return x.extract(spare, width)
    return concat([const(-spare, 0), x.trunc(fmt.fraction_bits)])
