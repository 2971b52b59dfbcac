"""Using what a condition plainly demands of its inputs to simplify the rest of it."""

from __future__ import annotations

from collections.abc import Mapping

from semantics.terms.linear import split_constant
from semantics.terms.logic import all_of
from semantics.terms.term import FALSE, INPUT, TRUE, Term, const
from semantics.terms.walk import postorder, rebuild, substitute_along

_ROUNDS = 5


def with_units_applied(goal: Term, kinds: int = INPUT) -> Term:
    """An equivalent condition. Where an input must be defined, say, its undefs fold away.

    `kinds` are those of the variables that no quantifier binds.
    """
    kept: dict[Term, Term] = {}
    for turn in range(_ROUNDS):
        units = {term: value for term, value in _units(goal, kinds).items() if term not in kept}
        # A clause waits for the atoms, which may fold it or make a unit of one of its parts.
        atoms = {term: value for term, value in units.items() if not _is_clause(term)}
        if atoms and turn < _ROUNDS - 1:
            units = atoms
        if not units:
            break
        kept |= units
        order = postorder([goal, *kept], kinds)
        changed = substitute_along(order, _consequences(kept, order) | kept)
        goal = changed.get(goal, goal)
        # One unit may simplify another, and a solver would have to relate the two spellings.
        for term in [each for each in kept if any(arg in changed for arg in each.args)]:
            if (simpler := rebuild(term, [changed.get(a, a) for a in term.args])) is not term:
                goal &= simpler.eq(kept.pop(term))
    return goal & all_of(term.eq(value) for term, value in kept.items())


def _is_clause(term: Term) -> bool:
    return term.width == 1 and term.op in ("and", "or")


def _units(goal: Term, kinds: int) -> dict[Term, Term]:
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
        elif term.kinds & ~kinds:
            continue
        elif term.op == "eq" and wanted is not FALSE and term.args[1].value is not None:
            found.setdefault(*term.args)
        else:
            found.setdefault(term, wanted)
    return found


def _consequences(units: Mapping[Term, Term], order: list[Term]) -> dict[Term, Term]:
    """Looser bounds on the same term, and the low bits of a term plus a constant.

    With these, an access inside a range that is dereferenceable and aligned is plainly defined.
    Also, the `sext` of what is not negative is its `zext`.
    """
    bounds: dict[tuple[str, Term], list[tuple[int, Term]]] = {}
    low_bits: dict[Term | None, Term] = {}
    for term, value in units.items():
        if bound := _as_bound(term):
            bounds.setdefault(bound[0], []).append((bound[1], value))
        elif _is_low_bits(term):
            start, step = split_constant(term.args[0])
            if start not in low_bits or low_bits[start].width < term.width:
                low_bits[start] = value - step
    found: dict[Term, Term] = {}
    for term in order if bounds or low_bits else ():
        if term.op == "sext" and units.get(term.args[0].sign()) is FALSE:
            found[term] = term.args[0].zext(term.width)
        elif bound := _as_bound(term):
            for limit, is_below in bounds.get(bound[0], ()):
                if limit <= bound[1] if is_below is TRUE else limit >= bound[1]:
                    found[term] = is_below
        elif _is_low_bits(term):
            start, step = split_constant(term.args[0])
            if start in low_bits and low_bits[start].width >= term.width:
                found[term] = const(term.width, low_bits[start].ones + step)
    return found


def _as_bound(term: Term) -> tuple[tuple[str, Term], int] | None:
    """For a condition that a term is below a number: the ordering and the term, and the number."""
    op, args = term.op, term.args
    if op in ("ult", "slt") and args[1].value is not None:
        return (op, args[0]), args[1].value if op == "ult" else args[1].signed
    if op == "extract" and term.param == args[0].width - 1:
        return ("slt", args[0]), 0
    return None


def _is_low_bits(term: Term) -> bool:
    return term.op == "extract" and term.param == 0
