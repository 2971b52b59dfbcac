"""Forgetting what slow operators compute. Many proofs need only that both sides use them alike."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.terms import concrete, softfloat
from semantics.terms.logic import ite
from semantics.terms.slices import concat
from semantics.terms.term import Term, apply, const
from semantics.terms.walk import rebuild

QUADRATIC = frozenset({"mul", "mul_overflows", *concrete.DIVISIONS})
_SLOW_FLOATS = frozenset(softfloat.OPERATIONS) - {"flt", "feq", "fits_int"}
_FEW_ADDERS = 6  # a product with a constant takes one for each bit that is set
_COMMUTATIVE = frozenset({"mul", "mul_overflows", "fadd", "fmul"})


def is_slow(term: Term) -> bool:
    if term.op in QUADRATIC:
        factor = term.args[1]
        if factor.value is not None and term.op not in concrete.DIVISIONS:
            return abs(factor.signed).bit_count() > _FEW_ADDERS
        return factor.width > 8
    return term.op in _SLOW_FLOATS


def abstracted(order: Sequence[Term]) -> Term:
    """The last node with unknown functions for slow operators, whose names start with NUL."""
    widest = max((term.width for term in order if term.op in concrete.DIVISIONS), default=0)
    new: dict[Term, Term] = {}
    for term in order:
        args = [new[arg] for arg in term.args]
        if not is_slow(term):
            new[term] = rebuild(term, args)
            continue
        if term.op in concrete.DIVISIONS:
            result = _division(term.op, args[0], args[1], widest)
        else:
            name = f"\0{term.op}{term.param}{args[0].width}"
            result = apply(name, term.width, args)
            if term.op in _COMMUTATIVE:
                result &= apply(name, term.width, args[::-1])
            if term.op == "fadd":
                result = _float_sum(term.param[0], args[0], args[1], result)
        new[term] = result & ~term.zeros | term.ones
    return new[order[-1]]


def _float_sum(fmt: softfloat.Format, a: Term, b: Term, unknown: Term) -> Term:
    """Its sign is known, and whether it is NaN or zero: a sum does not underflow."""
    x, y, size = (each.trunc(fmt.bits - 1) for each in (a, b, unknown))
    cancels = x.eq(y) & (a.sign() ^ b.sign())
    is_nan = x.ugt(fmt.infinity) | y.ugt(fmt.infinity) | cancels & x.eq(fmt.infinity)
    is_infinite = x.uge(fmt.infinity) | y.uge(fmt.infinity) | size.eq(0) | size.ugt(fmt.infinity)
    size = ite(is_infinite, const(size.width, fmt.infinity), size)
    size = ite(cancels | (x | y).eq(0), const(size.width, 0), size)
    sign = ite(x.eq(y), a.sign() & b.sign(), ite(x.ult(y), b.sign(), a.sign()))
    return ite(is_nan, const(fmt.bits, fmt.nan), concat([size, sign]))


def _division(op: str, a: Term, b: Term, width: int) -> Term:
    """All are unsigned and of one width, since passes narrow them and drop their signs."""
    if op in ("sdiv", "srem"):
        result = _division(f"u{op[1:]}", ite(a.sign(), -a, a), ite(b.sign(), -b, b), width)
        return ite(a.sign() ^ b.sign() if op == "sdiv" else a.sign(), -result, result)
    wide_a, wide_b = a.zext(width), b.zext(width)
    result = apply(f"\0{op}", width, [wide_a, wide_b])
    is_possible = result.ule(wide_a) if op == "udiv" else result.ult(wide_b)
    by_zero = const(a.width, -1) if op == "udiv" else a
    return ite(b.any(), ite(is_possible, result.trunc(a.width), const(a.width, 0)), by_zero)
