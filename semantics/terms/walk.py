"""Going over a graph of terms, without recursion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from semantics.terms import arithmetic, concrete, floats, linear, logic, slices
from semantics.terms.term import ANY_KIND, Term, const, node


def postorder(terms: Iterable[Term], kinds: int | None = None) -> list[Term]:
    """Every node once, after its operands. With `kinds`, only those that hold such variables."""
    order: list[Term] = []
    seen: set[Term] = set()
    parents: list[Term] = []
    pending = [iter(terms)]
    while pending:
        for term in pending[-1]:
            if term not in seen and (kinds is None or term.kinds & kinds):
                seen.add(term)
                if term.args:
                    parents.append(term)
                    pending.append(iter(term.args))
                    break
                order.append(term)
        else:
            pending.pop()
            if parents:
                order.append(parents.pop())
    return order


def variables(terms: Iterable[Term], kinds: int = ANY_KIND) -> list[Term]:
    """The variables of those kinds, from left to right. Functions are not among them."""
    return [term for term in postorder(terms, kinds) if term.op == "var"]


_BUILDERS: dict[str, Callable[..., Term]] = {
    "mul": lambda t, a, b: a * b,
    "and": lambda t, a, b: logic.and_(a, b),
    "or": lambda t, a, b: logic.or_(a, b),
    "xor": lambda t, a, b: logic.xor(a, b),
    "not": lambda t, a: logic.not_(a),
    "eq": lambda t, a, b: a.eq(b),
    "ult": lambda t, a, b: a.ult(b),
    "slt": lambda t, a, b: a.slt(b),
    "ite": lambda t, c, a, b: logic.ite(c, a, b),
    "extract": lambda t, a: slices.extract(a, t.param, t.width),
    "sext": lambda t, a: slices.sext(a, t.width),
    "add": lambda t, *args: linear.total(args),
    "concat": lambda t, *args: slices.concat(args),
    "apply": lambda t, *args: node("apply", t.width, args, t.param),
    **dict.fromkeys(("shl", "lshr", "ashr"), lambda t, a, b: arithmetic.shift(t.op, a, b)),
    **dict.fromkeys(concrete.DIVISIONS, lambda t, a, b: arithmetic.divide(t.op, a, b)),
    **dict.fromkeys(concrete.COUNTS, lambda t, a: arithmetic.count(t.op, a)),
    **dict.fromkeys(concrete.EXACT, lambda t, a, b: arithmetic.overflows(t.op, a, b, t.param)),
}


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """The same operator on other operands of the same widths, simplified."""
    if not args:
        return term
    if args[0].value is not None and term.op != "apply":
        values = [arg.value for arg in args]
        if None not in values:
            return const(term.width, concrete.MEANING[term.op](term, *values))
    if (build := _BUILDERS.get(term.op)) is not None:
        return build(term, *args)
    return floats.operate(term.op, term.width, term.param, *args)


def substitute(terms: Iterable[Term], mapping: Mapping[Term, Term]) -> list[Term]:
    """Replaces variables, all at once."""
    terms = list(terms)
    kinds = 0
    for key in mapping:
        kinds |= key.kinds
    changed = substitute_along(postorder(terms, kinds), mapping)
    return [changed.get(term, term) for term in terms]


def substitute_along(order: Iterable[Term], mapping: Mapping[Term, Term]) -> dict[Term, Term]:
    """What becomes of each node of a postorder that the replacements reach."""
    changed = dict(mapping)
    for term in order:
        for arg in term.args:
            if arg in changed:
                if term not in changed:
                    changed[term] = rebuild(term, [changed.get(a, a) for a in term.args])
                break
    return changed
