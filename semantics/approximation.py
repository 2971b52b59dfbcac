"""How `check` lets a float result vary under `reassoc`, `arcp`, `contract`, `afn` and `!fpmath`.

Those flags license rewrites, and name no set of results. So a proof must work for every way in
which a result could vary, and a refutation for the most that the source may do and the least that
the target surely may. Either way, only the values that depend on the result are affected.
"""

from __future__ import annotations

import math
import struct

from semantics.choices import origin_of, side_of
from semantics.context import FPMATH, Chooser, Latitude
from semantics.terms import CHOICE, FALSE, Term, all_of, apply, const, ite, substitute, variables
from semantics.terms.floats import is_nan

INEXACT = "inexact"  # the origin of the choices that are made here
_LICENCES = ("reassoc", "arcp", "contract", "afn", FPMATH)


def varied_alike(
    bits: Term,
    latitude: Latitude,
    used: frozenset[str],
    source: Chooser | None = None,
    likely: frozenset[str] = frozenset(),
) -> Term:
    """For a proof: each flag changes a magnitude in some unknown way, the same on both sides.

    Only those count that are `used` in the target. The source may choose to decline each, and
    the choice of zero, which is tried first, takes just the `likely` ones.
    """
    fmt, licences = latitude.format, latitude.licences & used
    if fmt is None or not licences:
        return bits
    width = len(_LICENCES)
    declined = const(width, 0)
    if source is not None:
        unlikely = sum(1 << at for at, name in enumerate(_LICENCES) if name not in likely)
        declined = source.frozen(width, "declined") ^ unlikely
    size = bits.trunc(fmt.bits - 1)
    change = const(size.width, 0)
    for at, name in enumerate(_LICENCES):
        if name in licences:
            applies = ~declined.extract(at, 1)
            if name == FPMATH:
                # Floats that are not negative are ordered as their bits are.
                allowed = int.from_bytes(struct.pack(">f", latitude.ulps))
                applies &= apply(f"error in ulps {fmt}", 32, [size]).ule(allowed)
            change ^= apply(f"change by {name} {fmt}", size.width, [size]) & applies.sext(
                size.width
            )
    return ite(is_nan(fmt, bits), bits, bits ^ change.zext(bits.width))


def varied_most(bits: Term, latitude: Latitude, choices: Chooser) -> Term:
    """For the source of a refutation. The choice of zero gives the exact result."""
    fmt = latitude.format
    if fmt is None or latitude.flags:
        return bits ^ choices.frozen(bits.width, INEXACT)
    # An ulp is twice as many floats just below a power of two.
    steps = 2 * math.ceil(min(latitude.ulps, 2.0**fmt.bits) + 0.5)
    if steps >> fmt.fraction_bits:
        return bits ^ choices.frozen(bits.width, INEXACT)
    size = bits.trunc(fmt.bits - 1)
    is_near_zero = size.ule(steps)  # where even the sign may change
    moved = bits + _step(steps, bits.width, choices)
    return ite(is_near_zero, bits ^ choices.frozen(bits.width, INEXACT), moved)


def varied_least(bits: Term, latitude: Latitude, choices: Chooser) -> Term:
    """For the target of a refutation: a slightly different rounding of an ordinary result.

    A result that is just an operand, as in `x + 0.0`, stays: the vectoriser pads with those.
    """
    fmt = latitude.format
    if fmt is None:
        return bits
    steps = max(int(min(latitude.ulps, 2.0**fmt.bits) - 0.5) // 2, int(bool(latitude.flags)))
    steps = min(steps, 1 << fmt.fraction_bits - 1)
    size, unit = bits.trunc(fmt.bits - 1), 1 << fmt.fraction_bits
    varies = size.uge(2 * unit) & size.ult(fmt.infinity - unit)
    varies &= all_of(x.trunc(size.width).ne(size) for x in latitude.operands if x.width == fmt.bits)
    if not steps or varies is FALSE:
        return bits
    return ite(varies, bits + _step(steps, bits.width, choices), bits)


def when_exact(condition: Term) -> Term:
    """The condition, in the execution of the source that varies no result."""
    choices = variables([condition], CHOICE)
    own = [each for each in choices if (side_of(each), origin_of(each)) == ("source", INEXACT)]
    return substitute([condition], {each: each & 0 for each in own})[0]


def _step(most: int, width: int, choices: Chooser) -> Term:
    step = choices.frozen(most.bit_length() + 1, INEXACT).sext(width)
    return ite((step + most).ule(2 * most), step, const(width, 0))
