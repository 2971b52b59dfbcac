"""Comparisons. All ten are `eq`, `ult` or `slt`, perhaps under a `not`."""

from __future__ import annotations

from semantics.terms import linear, logic, slices
from semantics.terms.term import FALSE, FUEL, TRUE, Term, const, node, same


def eq(a: Term, b: Term, fuel: int = FUEL) -> Term:
    if a is b:
        return TRUE
    if a.zeros & b.ones or a.ones & b.zeros:
        return FALSE
    if a.value is not None:
        if b.value is not None:
            return TRUE
        a, b = b, a
    elif b.value is None and a.digest > b.digest:
        a, b = b, a
    if a.width == 1:
        return ~logic.xor(a, b, fuel)
    if fuel > 0:
        simpler = _eq_terms(a, b, fuel - 1) if b.value is None else _eq_constant(a, b, fuel - 1)
        if simpler is None and (a.op == "add" or b.op == "add"):
            simpler = _cancel(a, b, fuel - 1)
        if simpler is not None:
            return simpler
    return node("eq", 1, (a, b))


def _eq_parts(a: Term, b: Term, fuel: int) -> Term:
    equal = [
        eq(part, slices.extract(b, start, part.width, fuel), fuel)
        for part, start in zip(a.args, a.param, strict=True)
    ]
    if all(part.op == "not" or part is TRUE for part in equal):
        return ~logic.any_of(~part for part in equal)
    return logic.all_of(equal)


def _eq_constant(a: Term, b: Term, fuel: int) -> Term | None:
    op, args = a.op, a.args
    if op == "concat":
        return _eq_parts(a, b, fuel)
    if op == "sext":
        short = b.trunc(args[0].width)
        return eq(args[0], short, fuel) if short.signed == b.signed else FALSE
    if op == "not":
        return eq(args[0], ~b, fuel)
    if op == "xor" and (b.value == 0 or args[1].value is not None):
        return eq(args[0], args[1] ^ b, fuel)
    if op == "ite":
        return _eq_arms(a, b, fuel)
    if op == "or" and b.value == 0 and any(arg.op in ("sext", "concat") for arg in args):
        return eq(args[0], b, fuel) & eq(args[1], b, fuel)
    return FALSE if b.ones > greatest(a) else None


def _eq_arms(choice: Term, other: Term, fuel: int) -> Term | None:
    condition, a, b = choice.args
    if a is other or b is other or (other.value is not None and (a.value, b.value) != (None, None)):
        return logic.ite(condition, eq(a, other, fuel), eq(b, other, fuel))
    if condition.op == "and" and other.value == 0:
        # A choice that is only made between two that are not zero.
        arms = [eq(arm, other, fuel) for arm in (a, b)]
        if all(logic.follows(condition, True, each) is False for each in arms):
            return arms[1]
    return None


def _eq_terms(a: Term, b: Term, fuel: int) -> Term | None:
    if logic.opposite(a, b):
        return FALSE
    if a.op == b.op:
        if a.op == "concat" and a.param == b.param:
            return _eq_parts(a, b, fuel)
        if a.op in ("not", "sext") and a.args[0].width == b.args[0].width:
            return eq(a.args[0], b.args[0], fuel)
        if a.op == "ite" and a.args[0] is b.args[0]:
            (condition, a1, a2), (_, b1, b2) = a.args, b.args
            if same(a1, b1) or same(a2, b2):
                return logic.ite(condition, eq(a1, b1, fuel), eq(a2, b2, fuel))
    for x, y in ((a, b), (b, a)):
        if x.op == "ite" and (arms := _eq_arms(x, y, fuel)) is not None:
            return arms
        if x.op == "xor" and y in x.args:
            return eq(x.args[x.args[0] is y], const(x.width, 0), fuel)
    return None


def _cancel(a: Term, b: Term, fuel: int) -> Term | None:
    """Drops what two sums have in common, and gathers their constants."""
    left: linear.Coefficients = {}
    right: linear.Coefficients = {}
    offset = linear.collect(b, 1, right) - linear.collect(a, 1, left)
    shared = [atom for atom in left if atom in right]
    for atom in shared:
        left[atom] -= right.pop(atom)
    if b.value is not None and len(left) == 2 and not offset & a.mask:
        right = {atom: 1 for atom, factor in left.items() if factor & a.mask == a.mask}
        if len(right) != 1:
            right = {}
        left = {atom: factor for atom, factor in left.items() if atom not in right}
    has_constant = a.op == "add" and a.args[-1].value is not None
    if not (shared or (has_constant if b.value is None else has_constant or right)):
        return None
    if not shared and b.value is None and (b.op != "add" or b.args[-1].value is None):
        return None
    return eq(linear.assemble(a.width, left, 0), linear.assemble(a.width, right, offset), fuel)


def greatest(term: Term) -> int:
    """A bound on the term's unsigned value."""
    bound = term.zeros ^ term.mask
    if term.op == "urem" and term.args[1].ones:
        return min(bound, (term.args[1].zeros ^ term.mask) - 1)
    return bound


def signed_range(term: Term) -> tuple[int, int]:
    if term.value is not None:
        value = term.signed
        return value, value
    if term.op == "sext":
        term = term.args[0]
    top = 1 << term.width - 1
    least, most = term.ones & ~top, (term.zeros ^ term.mask) & ~top
    return least if term.zeros & top else least - top, most - top if term.ones & top else most


def ult(a: Term, b: Term, fuel: int = FUEL) -> Term:
    if greatest(a) < b.ones:
        return TRUE
    if a is b or a.ones >= greatest(b):
        return FALSE
    if a.width == 1:
        return ~a & b
    if a.value is not None:
        return ~ult(b, const(a.width, a.value + 1), fuel)
    length = (a.zeros & b.zeros ^ a.mask).bit_length()
    if length < a.width and a.op == "concat" and b.op in ("concat", "const") and fuel > 0:
        return ult(slices.extract(a, 0, length), slices.extract(b, 0, length), fuel - 1)
    if b.value == 1:
        return eq(a, const(a.width, 0))
    if b.value == a.mask:
        return ~eq(a, b)
    if b.value is not None and a.op == "ite" and None not in (a.args[1].value, a.args[2].value):
        return logic.ite(a.args[0], a.args[1].ult(b), a.args[2].ult(b))
    return node("ult", 1, (a, b))


def slt(a: Term, b: Term) -> Term:
    if a.value is not None and b.value is not None:
        top = 1 << a.width - 1
        return TRUE if a.value ^ top < b.value ^ top else FALSE
    (least_a, most_a), (least_b, most_b) = signed_range(a), signed_range(b)
    if most_a < least_b:
        return TRUE
    if a is b or least_a >= most_b:
        return FALSE
    if least_a >= 0 and least_b >= 0:
        return ult(a, b)
    if a.value is not None:
        return ~slt(b, a + 1)
    if b.value == 0:
        return a.sign()
    if a.op == b.op == "sext" and a.args[0].width == b.args[0].width:
        return slt(a.args[0], b.args[0])
    return a & ~b if a.width == 1 else node("slt", 1, (a, b))
