"""Sums and products.

An `add` has two or more operands, of which only the last may be constant. An operand with a
coefficient is a `mul` by that constant, so `a - b` is `add(a, mul(b, -1))`.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TypeAlias

from semantics.terms import logic, slices
from semantics.terms.term import Term, const, node

Coefficients: TypeAlias = dict[Term, int]

# A longer sum is left nested, so that adding to it takes constant time.
_MOST_ATOMS = 6
_by_digest = attrgetter("digest")


def add(a: Term, b: Term) -> Term:
    assert a.width == b.width
    return a if b.value == 0 else b if a.value == 0 else _combine(a, b, 1)


def subtract(a: Term, b: Term) -> Term:
    assert a.width == b.width
    return a if b.value == 0 else _combine(a, b, -1)


def total(parts: Sequence[Term]) -> Term:
    result = parts[0]
    for part in parts[1:]:
        result = add(result, part)
    return result


def _combine(a: Term, b: Term, sign: int) -> Term:
    if a.width == 1:
        return logic.xor(a, b, 0)
    atoms: Coefficients = {}
    offset = collect(a, 1, atoms) + collect(b, sign, atoms)
    if len(atoms) > _MOST_ATOMS and sum(1 for k in atoms.values() if k & a.mask) > _MOST_ATOMS:
        atoms, offset = {}, 0
        for term, factor in ((a, 1), (b, sign)):
            rest, constant = split_constant(term)
            offset += constant * factor
            if rest is not None:
                atoms[rest] = atoms.get(rest, 0) + factor
    return assemble(a.width, atoms, offset)


def split_constant(term: Term) -> tuple[Term | None, int]:
    """A term as the sum of a part that varies, if there is one, and a constant."""
    if term.value is not None:
        return None, term.value
    if term.op == "add" and term.args[-1].value is not None:
        return _sum(term.args[:-1]), term.args[-1].value
    return term, 0


def collect(term: Term, factor: int, atoms: Coefficients) -> int:
    """Adds `factor` times the term's atoms to `atoms`, and returns as much of its constant."""
    offset = 0
    if term.op == "concat" and term.args[0].value == 0 and (base := _unshift(term)) is not None:
        term, factor = base, factor << term.args[0].width
    if term.op == "concat" and (parts := _widened(term)):
        return sum(collect(part, factor * own, atoms) for part, own in parts)
    if term.op == "not":
        term, factor, offset = term.args[0], -factor, -factor
    for part in term.args if term.op == "add" else (term,):
        if part.value is not None:
            offset += part.value * factor
        elif part.op == "mul" and part.args[1].value is not None:
            atom = part.args[0]
            atoms[atom] = atoms.get(atom, 0) + part.args[1].value * factor
        else:
            atoms[part] = atoms.get(part, 0) + factor
    return offset


def _unshift(term: Term) -> Term | None:
    """What was shifted left to make this concat, if that is plain to see."""
    part = term.args[1]
    if len(term.args) == 3 and term.args[2].value == 0 and part.op != "extract":
        return part.zext(term.width)
    if len(term.args) == 2:
        if part.op == "sext":
            return slices.sext(part, term.width)
        if part.op == "extract" and part.param == 0 and part.args[0].width == term.width:
            return part.args[0]
        if part.op == "var":
            return part.zext(term.width)
    return None


def _widened(term: Term) -> list[tuple[Term, int]]:
    """The addends of a sum that is zero-extended, if it plainly cannot wrap."""
    narrow = term.args[0]
    if narrow.op != "add" or len(term.args) != 2 or term.args[1].value != 0:
        return []
    parts = [
        (each.args[0], each.args[1].ones) if each.op == "mul" and each.args[1].value else (each, 1)
        for each in narrow.args
    ]
    if sum((part.zeros ^ part.mask) * factor for part, factor in parts) > narrow.mask:
        return []
    return [(part.zext(term.width), factor) for part, factor in parts]


def assemble(width: int, atoms: Coefficients, offset: int) -> Term:
    mask = (1 << width) - 1
    offset &= mask
    live = [atom for atom, factor in atoms.items() if factor & mask]
    if len(live) == 1:
        factor = atoms[live[0]] & mask
        if offset == 0 and factor.bit_count() == 1:
            return shift_left(live[0], factor.bit_length() - 1, 0)
        if offset == factor == mask:
            return logic.not_(live[0])
    live.sort(key=_by_digest)
    parts = []
    for atom in live:
        factor = atoms[atom] & mask
        part = atom if factor == 1 else _product(atom, const(width, factor))
        if part.value is None:
            parts.append(part)
        else:
            offset = offset + part.value & mask
    if offset or not parts:
        parts.append(const(width, offset))
    return _sum(tuple(parts))


def _sum(parts: tuple[Term, ...]) -> Term:
    first = parts[0]
    if len(parts) == 1:
        return first
    mask, zeros, ones = first.mask, first.zeros, first.ones
    for part in parts[1:]:
        known = (zeros | ones) & (part.zeros | part.ones)
        if not known:
            zeros = ones = 0
            break
        # A carry is known where the least sum and the greatest agree on it.
        least, greatest = ones + part.ones, (zeros ^ mask) + (part.zeros ^ mask)
        known &= ~(least ^ greatest)
        zeros, ones = ~least & known, least & known
    return node("add", first.width, parts, None, zeros, ones)


def shift_left(term: Term, amount: int, fuel: int) -> Term:
    if amount == 0:
        return term
    return slices.concat((const(amount, 0), slices.extract(term, 0, term.width - amount, fuel)))


def multiply(a: Term, b: Term) -> Term:
    if a.value is not None:
        a, b = b, a
    if b.value is not None and b.value.bit_count() == 1:
        return a << b.value.bit_length() - 1
    return product(a, b)


def product(a: Term, b: Term) -> Term:
    assert a.width == b.width
    if a.width == 1:
        return logic.and_(a, b, 0)
    if a.value is not None:
        a, b = b, a
    if a.op == b.op == "sext" and (exact := a.args[0].width + b.args[0].width) < a.width:
        return slices.sext(
            product(slices.sext(a.args[0], exact), slices.sext(b.args[0], exact)), a.width
        )
    if b.value is None:
        return _product(a, b) if a.digest <= b.digest else _product(b, a)
    atoms: Coefficients = {}
    offset = collect(a, b.value, atoms)
    return assemble(a.width, atoms, offset)


def trailing_ones(bits: int) -> int:
    return (~bits & bits + 1).bit_length() - 1


def _product(a: Term, b: Term) -> Term:
    zeros = (1 << min(a.width, trailing_ones(a.zeros) + trailing_ones(b.zeros))) - 1
    length = (a.zeros ^ a.mask).bit_length() + (b.zeros ^ a.mask).bit_length()
    zeros |= a.mask >> length << length
    return node("mul", a.width, (a, b), None, zeros, a.ones & b.ones & 1)
