"""Finding an input that makes a condition true, by the cheapest means that works."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from semantics.errors import OnlySampled, Undecided
from semantics.solver.abstraction import QUADRATIC, abstracted, is_slow
from semantics.solver.budget import Budget
from semantics.terms.assignment import Assignment, default, trace
from semantics.terms.concrete import DIVISIONS
from semantics.terms.term import FALSE, Term
from semantics.terms.walk import postorder

_SMALL = 300  # nodes
_MANY_ADDRESSES = 6
_GUESS_WORK = 10
_MOST_GATES = 2_000_000
_GATE_WORK = 6


def find(goal: Term, budget: Budget) -> Assignment | None:
    """An assignment that makes the goal true, or None if there provably is none.

    Raises Undecided if the budget allows neither answer.
    """
    return search(goal, budget, 0)


def search(goal: Term, budget: Budget, attempt: int) -> Assignment | None:
    """Attempts after the first draw other samples, and prefer an irregular one to a simple one."""
    assert goal.width == 1
    budget.record("folding")
    if goal.value is not None:
        return Assignment() if goal.value else None
    budget.check()
    order = postorder([goal])
    if not attempt and (guessed := _guess(order, budget)) is not None:
        return guessed
    found = _run_pipeline(order, budget, attempt)
    if found is not None and not _holds(order, found):
        raise Undecided("a proposed solution failed when it was checked")
    return found


def _holds(order: Sequence[Term], assignment: Assignment) -> bool:
    return trace(order, assignment.look_up)[order[-1]] == 1


def _guess(order: Sequence[Term], budget: Budget) -> Assignment | None:
    unknowns = [term for term in order if term.op == "var"]
    for fill in (None, -1, 1):
        budget.check()
        budget.record("guessing", _GUESS_WORK * len(order), 1)
        values = {v.name: default(v) if fill is None or v.hint else fill & v.mask for v in unknowns}
        if _holds(order, guess := Assignment(values)):
            return guess
    return None


def _run_pipeline(order: Sequence[Term], budget: Budget, attempt: int) -> Assignment | None:
    from semantics.solver import sampling

    has_tables = any(term.op == "apply" for term in order)  # which cannot be enumerated
    everything = None if has_tables else sampling.Enumeration(order)
    enumerable = everything is not None and everything.is_affordable(budget)
    if attempt or not enumerable:
        found = sampling.sample(order, budget, budget.seed * 65537 + attempt, plain=not attempt)
        if found is not None:
            return found
    if everything is not None and enumerable:
        return everything.search(budget)
    if not budget.solver:
        raise OnlySampled("sampling found nothing, and the solver is off")
    return _solve(order, budget)


def _solve(order: Sequence[Term], budget: Budget) -> Assignment | None:
    has_tables = any(term.op == "apply" for term in order)
    has_addresses = has_tables and sum(map(_is_address, order)) >= _MANY_ADDRESSES
    if has_addresses and len(order) > _SMALL // 2 or any(map(_is_modular, order)):
        from semantics.solver import integer_solver

        with suppress(Undecided):
            return integer_solver.solve(order[-1], budget.part(0.85), _solve_as_vectors)
    return _solve_as_vectors(order[-1], budget)


def _is_modular(term: Term) -> bool:
    return term.op in DIVISIONS and term.width >= 32 and term.args[1].value is not None


def _is_address(term: Term) -> bool:
    return term.op == "add" and term.width == 64


def _solve_as_vectors(goal: Term, budget: Budget) -> Assignment | None:
    order = postorder([goal])
    solve = _solver_for(order, budget)
    if any(map(is_slow, order)):
        try:
            rough = abstracted(order)
            easier = _solver_for(postorder([rough]), budget) if solve is _too_large else solve
            found = None if rough is FALSE else easier(rough, budget.part(0.25))
            if found is None:
                return None
            found.tables = {k: v for k, v in found.tables.items() if not k.startswith("\0")}
            if _holds(order, found):
                return found
        except Undecided:
            budget.check()
    is_timed = budget.remaining is not None and budget.remaining_work is None
    if is_timed and len(order) < _SMALL and not any(map(is_slow, order)):
        # Of the small goals that are hard for Bitwuzla, some are easy for z3.
        from semantics.solver import z3_solver

        with suppress(Undecided):
            return solve(order[-1], budget.part(0.6))
        solve = z3_solver.solve
    return solve(order[-1], budget)


def _solver_for(
    order: Sequence[Term], budget: Budget
) -> Callable[[Term, Budget], Assignment | None]:
    """Bitwuzla is faster, but counts work roughly, and cannot be stopped while it builds gates."""
    gates = sum(term.args[0].width ** 2 if is_slow(term) else term.width for term in order)
    work = budget.remaining_work
    fits = gates < _MOST_GATES and all(map(_is_narrow, order))
    if budget.counts_polls and work is not None and (gates * _GATE_WORK > work or not fits):
        return _too_large
    if fits and (work is None or budget.counts_polls):
        from semantics.solver.bitwuzla_solver import solve
    else:
        from semantics.solver.z3_solver import solve
    return solve


def _too_large(goal: Term, budget: Budget) -> Assignment | None:
    budget.record("bitwuzla")
    raise Undecided("the work budget is too small for so large a circuit")


def _is_narrow(term: Term) -> bool:
    return term.args[0].width <= 128 if term.op in QUADRATIC else term.width <= 1 << 12
