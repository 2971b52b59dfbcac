"""Making a solution easy to read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.solver.quantifiers import Formula, find_solution, is_solution
from semantics.terms.assignment import Assignment, default, evaluate, trace
from semantics.terms.term import TRUE, Term
from semantics.terms.walk import postorder

_NODE_WORK = 5
_SMALL = 16


def simplest(
    problem: Term | Formula, assignment: Assignment, preferences: Iterable[Term], budget: Budget
) -> Assignment:
    """Another solution, which meets the preferences greedily and then has small values.

    Preferences are conditions on the outer variables. When the budget ends, the best so far wins.
    """
    formula = problem if isinstance(problem, Formula) else Formula(problem)
    shrinker = _Shrinker(formula, assignment.copy(), budget)
    with suppress(Undecided):
        for preference in preferences:
            shrinker.prefer(preference)
        shrinker.shrink()
    return shrinker.best


class _Shrinker:
    def __init__(self, formula: Formula, best: Assignment, budget: Budget) -> None:
        self._formula, self.best, self._budget = formula, best, budget
        self._inner = {*formula.universals, *formula.existentials, *formula.inner_universals}
        self._order = postorder([formula.goal, formula.given])
        if self._inner.isdisjoint(self._order):
            self._inner = set()
        self._kept = TRUE

    def _accept(self, candidate: Assignment, required: Term) -> bool:
        self._budget.check()
        self._budget.record("guessing", _NODE_WORK * len(self._order))
        if not evaluate([required], candidate)[0]:
            return False
        try:
            if self._inner:
                solves = is_solution(self._formula, candidate, self._budget.part(0.25))
            else:
                values = trace(self._order, candidate.look_up)
                solves = values[self._formula.goal] == values[self._formula.given] == 1
        except Undecided:
            return False
        if solves:
            self.best = candidate
        return solves

    def prefer(self, preference: Term) -> None:
        required = self._kept & preference
        if required.value == 0:
            return
        if evaluate([preference], self.best)[0] or self._accept(self._edit(preference), required):
            self._kept = required
            return
        self._budget.check()
        narrower = replace(self._formula, goal=self._formula.goal & required)
        with suppress(Undecided):
            found = find_solution(narrower, self._budget.part(0.3))
            if found is not None:
                candidate = Assignment(self.best.values | found.values, found.tables)
                if self._accept(candidate, required) or self._accept(found, required):
                    self._kept = required

    def _edit(self, preference: Term) -> Assignment:
        """The best so far, with what the preference plainly asks of its unknowns."""
        candidate = self.best.copy()
        values = trace(postorder([preference]), candidate.look_up)
        pending, seen = [(preference, 1)], set()
        for term, wanted in pending:
            if values[term] == wanted or term in seen:
                continue
            seen.add(term)
            if term.op == "var":
                candidate.values[term.name] = wanted
            elif term.op == "apply":
                key = tuple(values[arg] for arg in term.args)
                candidate.tables.setdefault(term.name, {})[key] = wanted
            elif term.op == "not":
                pending.append((term.args[0], wanted ^ term.mask))
            elif term.op in ("and", "or"):
                pending += [(arg, wanted) for arg in term.args]
            elif term.op == "eq" and wanted:
                pending.append((term.args[0], values[term.args[1]]))
            elif term.args:
                pending.append((term.args[0], 0))
        return candidate

    def shrink(self) -> None:
        order = postorder([self._formula.goal, self._formula.given, self._kept])
        unknowns = {t.name: t for t in order if t.op in ("var", "apply") and t not in self._inner}
        for _ in range(2):
            before = self.best
            for name, term in unknowns.items():
                if term.op == "var":
                    self._shrink_value(term, ())
                else:
                    for key in list(self.best.tables.get(name, ())):
                        self._shrink_value(term, key)
            if self.best is before:
                break

    def _shrink_value(self, term: Term, key: tuple[int, ...]) -> None:
        def works(value: int) -> bool:
            candidate = self.best.copy()
            if term.op == "var":
                candidate.values[term.name] = value
            elif value == default(term):
                del candidate.tables[term.name][key]
            else:
                candidate.tables[term.name][key] = value
            return self._accept(candidate, self._kept)

        value = self.best.look_up(term, key)
        # Hints are simple already, and so is -1.
        is_number = term.op == "var" and not term.hint and value != term.mask
        if not any(map(works, _simpler(term, value))) and is_number:
            lessen(min(value, 1 << term.width - 1), works)


def lessen(value: int, works: Callable[[int], bool]) -> None:
    """Offers ever smaller numbers to `works`, which keeps each one that will do."""
    if any(map(works, range(1, min(value, _SMALL + 1)))):
        return
    low = _SMALL + 1
    while low < value:
        middle = min((low + value) // 2, low * low)
        low, value = (low, middle) if works(middle) else (middle + 1, value)


def _simpler(term: Term, value: int) -> Iterator[int]:
    """Values that read better than `value`, best first."""
    top = 1 << term.width - 1
    candidates = [*(term.hint or ())[:8], 0, 1, 2, 3, 4, -1, 8, top, top - 1]
    candidates += [1 << value.bit_length() >> 1, value & -value, value & 0xF, value & 0xFF]
    for simple in dict.fromkeys(each & term.mask for each in candidates):
        if simple == value:
            return
        yield simple
