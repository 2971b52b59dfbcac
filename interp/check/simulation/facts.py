"""What is known on a path because the source has no UB there, and what follows from it."""

from __future__ import annotations

from collections.abc import Iterator

from semantics.errors import Undecided
from semantics.solver.pipeline import Budget, find
from semantics.solver.units import with_units_applied
from semantics.terms import (
    FALSE,
    TRUE,
    UNDEF,
    Term,
    all_of,
    any_of,
    substitute,
    variable,
    variables,
)
from semantics.terms.logic import conjuncts, disjuncts

_QUERY_WORK = 150_000
_SAMPLES = 128
_MOST_JOINS, _MOST_COPIES = 4, 3
COPY = "'"  # ends the name of a variable for a further member of the same set
_NEAR, _FAR = 16, 48  # facts in the first query, and in the second


class NoSimulation(Exception):
    """There is no proof of this kind."""


class Facts:
    """Each holds whichever members the undefs in it stand for."""

    def __init__(self) -> None:
        self.known: dict[Term, bool] = {}  # whether it is worth keeping as a case after a join
        self.single: set[Term] = set()  # the terms that have one member

    def copy(self) -> Facts:
        other = Facts()
        other.known, other.single = self.known.copy(), self.single.copy()
        return other

    def add(self, condition: Term, outlives_joins: bool = False) -> None:
        for each in conjuncts(condition):
            is_kept = outlives_joins or self.known.get(each) or _is_test_for_zero(~each)
            self.known[each] = is_kept

    def add_single(self, term: Term) -> None:
        """A sum of independent parts has one member only if each part has."""
        pending = [term]
        for each in pending:
            if each.kinds & UNDEF and each not in self.single:
                self.single.add(each)
                parts = [part for part in each.args if part.kinds & UNDEF]
                if each.op in ("concat", "sext") or each.op == "add" and _are_independent(parts):
                    pending += parts

    def is_single(self, term: Term | None, depth: int = 3) -> bool:
        if term is None or not term.kinds & UNDEF or term in self.single:
            return True
        return bool(depth and term.args) and all(self.is_single(e, depth - 1) for e in term.args)

    def has(self, condition: Term) -> bool:
        return all(each in self.known for each in conjuncts(condition))

    def unless_known(self, poison: Term) -> Term:
        """Without the causes that are ruled out."""
        if poison is FALSE or poison.width > 1:
            return FALSE if self.has(~poison.any()) else poison
        causes = disjuncts(poison)
        left = [each for each in causes if ~each not in self.known]
        return poison if len(left) == len(causes) else any_of(left)

    def joined(self, other: Facts, is_this: Term) -> Facts:
        both = Facts()
        both.known = {fact: kept for fact, kept in self.known.items() if fact in other.known}
        both.single = self.single & other.single
        for side, elsewhere in ((self, ~is_this), (other, is_this)):
            own = [fact for fact, kept in side.known.items() if kept and fact not in both.known]
            if own:
                both.known[elsewhere | all_of(own)] = True
        return both


def join_variable(number: int) -> Term:
    """It says by which of two paths a join was reached."""
    return variable(f"join {number}", 1)


def _as_inputs(condition: Term) -> Term:
    """Only conditions on inputs are used to simplify others."""
    inputs = {each: variable(each.name, each.width) for each in variables([condition], UNDEF)}
    return substitute([condition], inputs)[0] if inputs else condition


def _is_join(term: Term) -> bool:
    return term.name.startswith("join ")


def _age(join: Term) -> int:
    return int(join.name.removeprefix("join "))


def _is_test_for_zero(term: Term) -> bool:
    return term.op == "eq" and term.args[1].value == 0 and term.args[0].op != "add"


def _are_independent(parts: list[Term]) -> bool:
    found = [each for part in parts for each in variables([part], UNDEF)] if parts[1:] else []
    return len(found) == len(set(found))


class Prover:
    """Asks small questions, each once. Its limits count work, so no answer depends on a clock."""

    def __init__(self) -> None:
        self.budget = Budget()
        self._answers: dict[Term, tuple[bool | None, int]] = {}  # each with its cost
        self._paid: set[Term] = set()
        self._variables: dict[Term, frozenset[Term]] = {}

    def start(self, budget: Budget) -> None:
        """An attempt pays for known answers too, so that earlier ones cannot change its outcome."""
        self.budget, self._paid = budget, set()

    def proves(self, facts: Facts, goal: Term, unless: Term = FALSE) -> bool:
        if goal is TRUE or unless is TRUE:
            return True
        given = dict.fromkeys(conjuncts(~unless))
        parts = [each for each in conjuncts(goal) if each not in facts.known and each not in given]
        return all(self._follows([*facts.known, *given], each) for each in parts)

    def _follows(self, known: list[Term], goal: Term) -> bool:
        known, tried = [*known, *self._instances(known, goal)], -1
        for chosen in self._relevant(known[::-1], goal):
            if len(chosen) > tried:
                joins = sorted(filter(_is_join, self._variables_of(goal)), key=_age)
                condition = ~goal & all_of(chosen)
                condition = _as_inputs(condition) if joins else condition
                answer = self._by_cases(condition, joins[-_MOST_JOINS:])
                if answer is not False:  # More facts would seldom make a hard question easier.
                    return bool(answer)
            tried = len(chosen)
        return False

    def _instances(self, known: list[Term], goal: Term) -> Iterator[Term]:
        """The facts about a member hold of the other members that the goal names, too."""
        copies = (each for each in self._variables_of(goal) if each.name.endswith(COPY))
        for copy in sorted(copies, key=lambda each: each.name)[:_MOST_COPIES]:
            first = variable(copy.name.rstrip(COPY), copy.width, UNDEF)
            facts = [each for each in known if first in self._variables_of(each)]
            yield from substitute(facts[-_NEAR // 2 :], {first: copy})

    def _by_cases(self, condition: Term, joins: list[Term]) -> bool | None:
        """On one path the two sides' terms are often the same, where merged they are not."""
        if not joins or condition.value is not None:
            return self._is_impossible(condition)
        for value in (TRUE, FALSE):
            case = with_units_applied(substitute([condition], {joins[-1]: value})[0])
            left = [each for each in joins[:-1] if each in self._variables_of(case)]
            if not (answer := self._by_cases(case, left)):
                return answer
        return True

    def _relevant(self, latest_first: list[Term], goal: Term) -> Iterator[list[Term]]:
        """First the facts about nothing but the goal's variables, then those linked to them."""
        own = self._variables_of(goal)
        near = [each for each in latest_first if self._variables_of(each) <= own][:_NEAR]
        yield near
        chosen = dict.fromkeys(near)
        for _ in range(2):
            linked = [
                each
                for each in latest_first
                if each not in chosen and not own.isdisjoint(self._variables_of(each))
            ]
            chosen |= dict.fromkeys(linked[: _FAR - len(chosen)])
            own = own.union(*map(self._variables_of, chosen))
        yield list(chosen)

    def _variables_of(self, term: Term) -> frozenset[Term]:
        if term not in self._variables:
            self._variables[term] = frozenset(variables([term]))
        return self._variables[term]

    def _is_impossible(self, condition: Term) -> bool | None:
        self.budget.check()
        if condition not in self._answers:
            share = Budget(self.budget.remaining, _QUERY_WORK, _SAMPLES)
            try:
                answer = find(condition, share) is None
            except Undecided:
                answer = None
            self._answers[condition] = answer, _QUERY_WORK - (share.remaining_work or 0)
        answer, cost = self._answers[condition]
        self.budget.record("simulation", 0 if condition in self._paid else cost)
        self._paid.add(condition)
        return answer
