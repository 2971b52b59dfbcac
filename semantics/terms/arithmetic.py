"""Shifts, division, counting and overflow."""

from __future__ import annotations

from semantics.terms import compare, concrete, linear, slices
from semantics.terms.term import FALSE, FUEL, TRUE, Term, const, node


def _above(term: Term, bound: int) -> int:
    """The bits that are zero in every value up to `bound`."""
    length = bound.bit_length()
    return term.mask >> length << length


def shift(op: str, a: Term, amount: Term) -> Term:
    width = a.width
    if op == "ashr" and a.zeros >> width - 1:
        op = "lshr"
    if a.value == 0 or (op == "ashr" and (a.value == a.mask or width == 1)):
        return a
    if amount.ones >= width:
        return a.sign().sext(width) if op == "ashr" else const(width, 0)
    if amount.value is not None:
        if op == "shl":
            return linear.shift_left(a, amount.value, FUEL)
        kept = slices.extract(a, amount.value, width - amount.value)
        return kept.zext(width) if op == "lshr" else kept.sext(width)
    zeros = 0
    if op == "shl":
        zeros = (1 << min(width, linear.trailing_ones(a.zeros) + amount.ones)) - 1
    elif op == "lshr":
        zeros = _above(a, compare.greatest(a) >> amount.ones)
    return node(op, width, (a, amount), None, zeros)


def divide(op: str, a: Term, b: Term) -> Term:
    width = a.width
    if a.value is not None and b.value is not None:
        return const(width, concrete.DIVISIONS[op](a.value, b.value, width))
    if op[0] == "s" and (a.zeros & b.zeros) >> width - 1:
        op = "u" + op[1:]
    if b.value == 1:
        return a if op.endswith("div") else const(width, 0)
    if op.endswith("rem") and (a is b or a.value == 0):
        return const(width, 0)
    if op[0] == "s":
        return node(op, width, (a, b))
    if b.value is not None and b.value.bit_count() == 1:
        return a.lshr(b.value.bit_length() - 1) if op == "udiv" else a & b.value - 1
    most = compare.greatest(a)
    if op == "udiv":
        return node(op, width, (a, b), None, _above(a, most // b.ones) if b.ones else 0)
    if most < b.ones:
        return a
    if b.ones:
        most = min(most, compare.greatest(b) - 1)
    return node(op, width, (a, b), None, _above(a, most))


def count(op: str, a: Term) -> Term:
    if a.value is not None:
        return const(a.width, concrete.COUNTS[op](a.value, a.width))
    if a.width == 1:
        return a if op == "popcount" else ~a
    return node(op, a.width, (a,), None, _above(a, a.width))


def overflows(op: str, a: Term, b: Term, signed: bool) -> Term:
    """The node's `param` is `signed`."""
    if a.value is not None and b.value is not None:
        wraps = concrete.overflows(op, a.value, b.value, a.width, signed)
        return TRUE if wraps else FALSE
    if op == "sub_overflows":
        if not signed or a is b:
            return compare.ult(a, b)
    elif a.value is not None or (b.value is None and a.digest > b.digest):
        a, b = b, a
    if signed:
        ranges = compare.signed_range(a), compare.signed_range(b)
        floor, ceiling = -(a.mask >> 1) - 1, a.mask >> 1
    else:
        ranges = (a.ones, compare.greatest(a)), (b.ones, compare.greatest(b))
        floor, ceiling = 0, a.mask
    corners = [concrete.EXACT[op](x, y) for x in ranges[0] for y in ranges[1]]
    least, most = min(corners), max(corners)
    if floor <= least and most <= ceiling:
        return FALSE
    if least > ceiling or most < floor:
        return TRUE
    return node(op, 1, (a, b), bool(signed))
