"""Using what a condition plainly demands of its inputs to simplify the rest of it."""

from __future__ import annotations

from semantics.terms.logic import all_of
from semantics.terms.term import FALSE, INPUT, TRUE, Term
from semantics.terms.walk import substitute

_ROUNDS = 3


def with_units_applied(goal: Term) -> Term:
    """An equivalent condition. Where an input must be defined, say, its undefs fold away."""
    kept: dict[Term, Term] = {}
    for _ in range(_ROUNDS):
        units = {term: value for term, value in _units(goal).items() if term not in kept}
        if not units:
            break
        kept |= units
        (goal,) = substitute([goal], units)
    return goal & all_of(term.eq(value) for term, value in kept.items())


def _units(goal: Term) -> dict[Term, Term]:
    found: dict[Term, Term] = {}
    pending, seen = [(goal, TRUE)], set()
    for term, wanted in pending:
        if (term, wanted) in seen or term.value is not None:
            continue
        seen.add((term, wanted))
        if term.op == "not":
            pending.append((term.args[0], ~wanted))
        elif term.op == ("and" if wanted is TRUE else "or"):
            pending += [(arg, wanted) for arg in term.args]
        elif term.kinds != INPUT:
            continue
        elif term.op == "eq" and wanted is not FALSE and term.args[1].value is not None:
            found.setdefault(*term.args)
        else:
            found.setdefault(term, wanted)
    return found
