"""Computing on each arm of a choice apart.

What is computed from one arm is then the same term however the arms were chosen between, so two
functions that branch differently still share their arithmetic.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from semantics.terms.logic import ite
from semantics.terms.term import Term

_MOST_STEPS = 120


class _TooManyCases(Exception):
    pass


def by_cases(
    choice: Term, terms: Sequence[Term], compute: Callable[..., Term], skips_zero: bool = False
) -> Term:
    """`compute(*terms)`, as a choice on the conditions of `choice`.

    With `skips_zero`, the result may be anything where `choice` is zero.
    """
    steps = 0

    def visit(node: Term, taken: dict[Term, int]) -> Term | None:
        nonlocal steps
        if (steps := steps + 1) > _MOST_STEPS:
            raise _TooManyCases
        node = _under(node, taken)
        if node.op != "ite":
            if skips_zero and node.value == 0:
                return None
            return compute(*(_under(term, taken) for term in terms))
        first, second = (visit(node.args[arm], taken | {node.args[0]: arm}) for arm in (1, 2))
        if first is None or second is None:
            return second if first is None else first
        return ite(node.args[0], first, second)

    try:
        found = visit(choice, {}) if choice.op == "ite" else None
    except _TooManyCases:
        found = None
    return compute(*terms) if found is None else found


def _under(term: Term, taken: dict[Term, int]) -> Term:
    while term.op == "ite" and term.args[0] in taken:
        term = term.args[taken[term.args[0]]]
    if term.op == "add" and any(arg.op == "ite" and arg.args[0] in taken for arg in term.args):
        parts = [_under(arg, taken) for arg in term.args]
        return sum(parts[1:], parts[0])
    return term
