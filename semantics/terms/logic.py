"""Bitwise operators, conditions and `ite`."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from semantics.terms import slices
from semantics.terms.term import FALSE, FUEL, TRUE, Term, const, node, same

_FACTS_SEARCHED = 10


def not_(a: Term) -> Term:
    if a.value is not None:
        return const(a.width, ~a.value)
    op = a.op
    if op == "not":
        return a.args[0]
    if op == "sext" and a.args[0].width == 1:
        return slices.sext(not_(a.args[0]), a.width)
    if op == "xor" and a.args[1].value is not None:
        return _commutative("xor", a.args[0], not_(a.args[1]), a.ones, a.zeros)
    return node("not", a.width, (a,), None, a.ones, a.zeros)


def _commutative(op: str, a: Term, b: Term, zeros: int, ones: int) -> Term:
    if b.value is None and a.digest > b.digest:
        a, b = b, a
    return node(op, a.width, (a, b), None, zeros, ones)


def opposite(a: Term, b: Term) -> bool:
    return (a.op == "not" and a.args[0] is b) or (b.op == "not" and b.args[0] is a)


def as_flag(term: Term) -> Term | None:
    """The condition of which every bit of the term is a copy."""
    if term.value is None:
        return term.args[0] if term.op == "sext" and term.args[0].width == 1 else None
    return FALSE if term.value == 0 else TRUE if term.value == term.mask else None


def follows(fact: Term, holds: bool, query: Term) -> bool | None:
    """What a bit of `query` must be where that of `fact` is `holds`, if a short search tells."""
    flipped = query.op == "not"
    if flipped:
        query = query.args[0]
    facts = [(fact, holds)]
    for fact, holds in facts:
        if fact.op == "not":
            fact, holds = fact.args[0], not holds
        if fact is query:
            return holds != flipped
        if fact.op == ("and" if holds else "or") and len(facts) < _FACTS_SEARCHED:
            facts += (fact.args[0], holds), (fact.args[1], holds)
    return None


def _absorb(a: Term, b: Term, conjunction: bool, fuel: int) -> Term | None:
    """`a & b` or `a | b`, where `b` only repeats or contradicts something in `a`."""
    known = follows(a, conjunction, b)
    if known is not None:
        return a if known == conjunction else const(a.width, -known)
    if b.op == ("or" if conjunction else "and") and fuel > 0:
        for one, other in (b.args, b.args[::-1]):
            if one is a:
                return a
            if opposite(one, a):
                return (and_ if conjunction else or_)(a, other, fuel - 1)
    return None


def _factor(a: Term, b: Term) -> tuple[Term, Term, Term] | None:
    """An operand that two nodes share, and what remains of each."""
    for shared, rest in (a.args, a.args[::-1]):
        if shared is b.args[0]:
            return shared, rest, b.args[1]
        if shared is b.args[1]:
            return shared, rest, b.args[0]
    return None


def and_(a: Term, b: Term, fuel: int = FUEL) -> Term:
    return _lattice(a, b, True, fuel)


def or_(a: Term, b: Term, fuel: int = FUEL) -> Term:
    return _lattice(a, b, False, fuel)


def _lattice(a: Term, b: Term, conjunction: bool, fuel: int) -> Term:
    """`and` and `or`, whose rules mirror each other."""
    assert a.width == b.width
    if a.value is not None:
        a, b = b, a
    if a.width == 1 and b.value is not None:
        return a if b.value == conjunction else b
    if conjunction:
        op, dual, this, other = "and", "or", and_, or_
        zeros, ones = a.zeros | b.zeros, a.ones & b.ones
        is_a, is_b = a.zeros | b.ones, b.zeros | a.ones
    else:
        op, dual, this, other = "or", "and", or_, and_
        zeros, ones = a.zeros & b.zeros, a.ones | b.ones
        is_a, is_b = a.ones | b.zeros, b.ones | a.zeros
    if zeros | ones == a.mask:
        return const(a.width, ones)
    if a is b or is_a == a.mask:
        return a
    if is_b == a.mask:
        return b
    if is_a | is_b == a.mask:
        choice = is_a if b.value is None else is_a & ~is_b
        if (blended := slices.blend(choice, a, b, fuel)) is not None:
            return blended
    if b.value is not None:
        if a.op == op and a.args[1].value is not None and fuel > 0:
            return this(a.args[0], this(a.args[1], b), fuel - 1)
        return node(op, a.width, (a, b), None, zeros, ones)
    for x, y in ((a, b), (b, a)):
        if (absorbed := _absorb(x, y, conjunction, fuel)) is not None:
            return absorbed
    if fuel > 0:
        if a.op == b.op == dual and (factors := _factor(a, b)) is not None:
            return other(factors[0], this(factors[1], factors[2], fuel - 1), fuel - 1)
        if a.width > 1 and (chosen := _by_condition(this, a, b, fuel - 1)) is not None:
            return chosen
    return _commutative(op, a, b, zeros, ones)


def _by_condition(
    combine: Callable[[Term, Term, int], Term], a: Term, b: Term, fuel: int
) -> Term | None:
    """Turns masking with copies of a condition into logic on conditions, or into a choice."""
    flag_a, flag_b = as_flag(a), as_flag(b)
    if flag_a is not None and flag_b is not None:
        return slices.sext(combine(flag_a, flag_b, fuel), a.width)
    if a.op == b.op == "ite" and a.args[0] is b.args[0]:
        arms = [(a.args[index], b.args[index]) for index in (1, 2)]
        if all(x.value is not None or y.value is not None for x, y in arms):
            return ite(a.args[0], combine(*arms[0], fuel), combine(*arms[1], fuel), fuel)
    if combine is and_:
        if flag_a is not None:
            return ite(flag_a, b, const(a.width, 0), fuel)
        if flag_b is not None:
            return ite(flag_b, a, const(a.width, 0), fuel)
    return None


def xor(a: Term, b: Term, fuel: int = FUEL) -> Term:
    assert a.width == b.width
    if a.value is not None:
        a, b = b, a
    if b.value is not None:
        return _flip(a, b.value)
    if a is b:
        return const(a.width, 0)
    if fuel > 0:
        for x, y in ((a, b), (b, a)):
            if x.op == "not":
                return not_(xor(x.args[0], y, fuel - 1))
            if x.op == "xor":
                left, right = x.args
                if right.value is not None:
                    return _flip(xor(left, y, fuel - 1), right.value)
                if left is y or right is y:
                    return right if left is y else left
        if a.width > 1:
            if a.zeros | b.zeros == a.mask:
                return or_(a, b, fuel)
            if (chosen := _by_condition(xor, a, b, fuel - 1)) is not None:
                return chosen
    zeros = a.zeros & b.zeros | a.ones & b.ones
    return _commutative("xor", a, b, zeros, a.zeros & b.ones | a.ones & b.zeros)


def _flip(a: Term, bits: int) -> Term:
    if a.value is not None:
        return const(a.width, a.value ^ bits)
    if a.op == "not":
        a, bits = a.args[0], bits ^ a.mask
    elif a.op == "xor" and a.args[1].value is not None:
        a, bits = a.args[0], bits ^ a.args[1].ones
    if bits in (0, a.mask):
        return not_(a) if bits else a
    moved = (a.zeros | a.ones) & bits
    return node("xor", a.width, (a, const(a.width, bits)), None, a.zeros ^ moved, a.ones ^ moved)


def ite(condition: Term, a: Term, b: Term, fuel: int = FUEL) -> Term:
    if condition.value is not None:
        return a if condition.value else b
    assert condition.width == 1 and a.width == b.width
    if condition.op == "not":
        condition, a, b = condition.args[0], b, a
    if a.op == "ite" and (known := follows(condition, True, a.args[0])) is not None:
        a = a.args[1 if known else 2]
    if b.op == "ite" and (known := follows(condition, False, b.args[0])) is not None:
        b = b.args[1 if known else 2]
    if same(a, b):
        return a
    if a.width == 1:
        return _choose_bit(condition, a, b, fuel)
    if (flag_a := as_flag(a)) is not None and (flag_b := as_flag(b)) is not None:
        return slices.sext(_choose_bit(condition, flag_a, flag_b, fuel), a.width)
    if a.value is not None and b.value is not None and a.value | b.value == 1:
        return (condition if a.value else not_(condition)).zext(a.width)
    if condition.op == "eq":
        left, right = condition.args
        if (same(left, a) and same(right, b)) or (same(left, b) and same(right, a)):
            return b
    return node("ite", a.width, (condition, a, b), None, a.zeros & b.zeros, a.ones & b.ones)


def _choose_bit(condition: Term, a: Term, b: Term, fuel: int) -> Term:
    if a.value is None and (known := follows(condition, True, a)) is not None:
        a = TRUE if known else FALSE
    if b.value is None and (known := follows(condition, False, b)) is not None:
        b = TRUE if known else FALSE
    if a.value is not None:
        return or_(condition, b, fuel) if a.value else and_(not_(condition), b, fuel)
    if b.value is not None:
        return or_(not_(condition), a, fuel) if b.value else and_(condition, a, fuel)
    if opposite(a, b):
        return xor(condition, b, fuel)
    return node("ite", 1, (condition, a, b))


def any_of(conditions: Iterable[Term]) -> Term:
    result = FALSE
    for condition in conditions:
        if condition is not FALSE:
            result = or_(result, condition)
    return result


def all_of(conditions: Iterable[Term]) -> Term:
    result = TRUE
    for condition in conditions:
        if condition is not TRUE:
            result = and_(result, condition)
    return result


def implies(a: Term, b: Term) -> Term:
    return ~a | b


def conjuncts(condition: Term) -> list[Term]:
    """Conditions that all hold exactly where this one does, none of them a conjunction."""
    found: list[Term] = []
    pending, seen = [(condition, True)], set()
    while pending:
        term, holds = entry = pending.pop()
        if entry in seen:
            continue
        seen.add(entry)
        if term.op == "not":
            pending.append((term.args[0], not holds))
        elif term.op == ("and" if holds else "or"):
            pending += [(arg, holds) for arg in term.args]
        elif term is not (TRUE if holds else FALSE):
            found.append(term if holds else not_(term))
    return found


def disjuncts(condition: Term) -> list[Term]:
    return [not_(each) for each in conjuncts(not_(condition))]
