"""Solving a goal case by case: in the integers as far as that goes, and the rest as bit vectors.

Bounds checks and equal addresses are what real functions mostly come to. The simplex method and
congruence closure settle at once what takes a SAT solver seconds on 64-bit adders. A case that
turns on single bits goes to that solver alone, and comes back as a lemma.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.solver.integer_terms import IntegerTranslation
from semantics.solver.units import with_units_applied
from semantics.solver.z3_solver import Z3Call
from semantics.terms.assignment import Assignment
from semantics.terms.logic import all_of, conjuncts, disjuncts
from semantics.terms.term import FALSE, TRUE, Term
from semantics.terms.walk import postorder

Solver = Callable[[Term, Budget], Assignment | None]

_DEEPEST = 4  # alternations of `and` and `or` that are taken apart
_MUCH_SMALLER = 5


def solve(goal: Term, budget: Budget, as_vectors: Solver) -> Assignment | None:
    parts = {each: _cases(each, 0) for each in conjuncts(goal)}
    cases = parts.pop(max(parts, key=lambda each: sum(case.size for case in parts[each])))
    facts, translation = list(parts), IntegerTranslation()
    for fact in facts:
        translation.assume(fact)
    flags = translation.assume_any(cases)
    with Z3Call(budget, "integers") as call:
        while call.is_satisfiable(translation.take_text()):
            possible = (case for case in cases if call.is_true(flags[case]))
            case = min(possible, key=lambda each: len(postorder([each])))
            if (found := _solve_case(case, facts, budget, as_vectors)) is not None:
                return found
            translation.assume(~case)
            facts.append(~case)
    return None


def may_have_solution(goal: Term, budget: Budget) -> bool:
    """False only if it has none. z3 is quick at this or never done."""
    translation = IntegerTranslation(divides=True)
    translation.assume(goal)
    with Z3Call(budget, "integers") as call:
        return call.is_satisfiable(translation.take_text())


def _solve_case(case: Term, facts: list[Term], budget: Budget, solve: Solver) -> Assignment | None:
    if (goal := with_units_applied(case & all_of(facts))) is FALSE:
        return None
    if len(postorder([case])) * _MUCH_SMALLER < len(postorder([goal])):
        with suppress(Undecided):  # Such a case often contradicts itself.
            alone = with_units_applied(case)
            if alone is FALSE or alone is not TRUE and solve(alone, budget.part(0.1)) is None:
                return None
    return solve(goal, budget)


def _cases(condition: Term, depth: int) -> list[Term]:
    """Conditions of which one holds exactly where this one does."""
    if len(parts := disjuncts(condition)) > 1:
        return list(dict.fromkeys(case for part in parts for case in _cases(part, depth + 1)))
    if depth < _DEEPEST and len(parts := conjuncts(condition)) > 1:
        widest = max(parts, key=lambda each: sum(part.size for part in disjuncts(each)))
        if len(disjuncts(widest)) > 1:
            rest = all_of(each for each in parts if each is not widest)
            return [rest & case for case in _cases(widest, depth + 1)]
    return [condition]
