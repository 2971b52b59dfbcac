"""Quantified formulas, by counterexample-guided instantiation.

Instances of the universal variables give a weaker formula without quantifiers. If that has no
solution, neither has the real one. If it has, the candidate is checked exactly, and what defeats
it becomes the next instance.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

from semantics.errors import OnlySampled, Undecided
from semantics.solver.budget import Budget
from semantics.solver.search import find, search
from semantics.solver.witnesses import Matcher, Witness
from semantics.terms.assignment import Assignment, bind_except, default, evaluate, trace
from semantics.terms.logic import implies
from semantics.terms.term import ANY_KIND, FALSE, TRUE, Term, const, variable
from semantics.terms.walk import postorder, substitute, variables

_ROUNDS_BEFORE_QUANTIFIERS = 12
_ROUNDS_WITHOUT_SOLVER = 24
_UNCHECKABLE_CANDIDATES = 4
_MOST_GUESSES = 16
_NODE_WORK = 30


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """`given` implies `goal`, under alternating quantifiers.

    EXISTS the rest, FORALL `universals`, EXISTS `existentials`, FORALL `inner_universals`.

    `given` constrains the universals, and must be satisfiable for every outer assignment of
    interest. Each of `guesses` maps universals of either block to terms likely to falsify the goal.
    """

    goal: Term
    universals: Sequence[Term] = ()
    existentials: Sequence[Term] = ()
    inner_universals: Sequence[Term] = ()
    given: Term = TRUE
    guesses: Sequence[Mapping[Term, Term]] = ()


def find_solution(formula: Formula, budget: Budget) -> Assignment | None:
    """An assignment of the outer variables and functions, or None if there provably is none."""
    found = _decide(formula, budget, 0)
    if found is not None:
        inner = {
            v.name
            for v in chain(formula.universals, formula.existentials, formula.inner_universals)
        }
        found.values = {
            name: value
            for name, value in found.values.items()
            if name not in inner and not name.startswith("\0")
        }
    return found


def is_solution(formula: Formula, outer: Assignment, budget: Budget) -> bool:
    """Whether an outer assignment solves the formula, and leaves `given` satisfiable."""
    inner = frozenset(chain(formula.universals, formula.existentials, formula.inner_universals))
    goal, given = bind_except([formula.goal, formula.given], outer, ANY_KIND, inner)
    if find(given, budget) is None:
        return False
    matched = Formula(given & ~goal, formula.existentials, formula.inner_universals)
    return _decide(matched, budget, 1) is None


def _decide(formula: Formula, budget: Budget, depth: int) -> Assignment | None:
    budget.record("folding")
    if formula.goal is FALSE:
        return None
    order = postorder([formula.goal])
    if frozenset(chain(formula.universals, formula.inner_universals)).isdisjoint(order):
        return find(formula.goal & formula.given, budget)
    return _Instantiation(formula, order, budget, depth).run()


@dataclass(slots=True)
class _Branch:
    """The goal under one instance of the universals, with existentials of its own."""

    matcher: Matcher
    untried: list[Term] = field(default_factory=list)  # guessed instances of the inner universals

    @property
    def goal(self) -> Term:
        return self.matcher.order[-1]


class _Instantiation:
    def __init__(self, formula: Formula, order: list[Term], budget: Budget, depth: int) -> None:
        """`order` is the postorder of the goal."""
        self._budget, self._depth, self._guesses = budget, depth, formula.guesses
        self._body = implies(formula.given, formula.goal)
        placed = set(variables([formula.given]))
        present = placed.union(order)
        self._universals, self._existentials, self._inner_universals = (
            [v for v in dict.fromkeys(block) if v in present]
            for block in (formula.universals, formula.existentials, formula.inner_universals)
        )
        # A placement that merely satisfies `given` stands in for any that no guess fixes.
        self._placement = {v: self._copy(v, "given") for v in self._universals if v in placed}
        if not self._existentials:
            self._universals, self._inner_universals = [], self._universals + self._inner_universals
        self._known = self._assumed = substitute([formula.given], self._placement)[0]
        self._branches: dict[tuple[Term | int, ...], _Branch] = {}
        order = order if self._body is formula.goal else postorder([self._body])
        self._matcher = Matcher(order, self._universals + self._inner_universals)

    def _copy(self, original: Term, tag: object) -> Term:
        name = f"\0{self._depth}.{tag}.{original.name}"
        return variable(name, original.width, original.kinds, original.hint)

    def run(self) -> Assignment | None:
        guesses = chain(self._guesses[:_MOST_GUESSES], self._matcher.first_guesses())
        # An instance costs about as much as sampling, which is all there is without the solver.
        self._open(guesses if self._budget.solver else islice(guesses, 1))
        blocks = [self._universals, self._existentials, self._inner_universals]
        if not self._universals:
            blocks = [self._inner_universals]
        unchecked = 0
        for turn in count():
            if turn == 2:
                from semantics.solver.sampling import Enumeration

                everything = Enumeration(self._matcher.order, blocks)
                if self._assumed is TRUE and everything.is_affordable(self._budget):
                    return everything.search(self._budget)
            if turn == _ROUNDS_WITHOUT_SOLVER and not self._budget.solver:
                break
            if turn == _ROUNDS_BEFORE_QUANTIFIERS and self._budget.solver:
                try:
                    return self._quantify(blocks)
                except Undecided:
                    self._budget.check()
            try:
                candidate = search(self._known, self._budget, turn)
            except Undecided as cause:
                # Another guess may yet fold to a proof, but too seldom to pay in testing.
                self._open(guesses if self._budget.solver or self._depth else ())
                if self._known is not FALSE:
                    raise _why_open(cause, unchecked) from None
                return None
            if candidate is None:
                return None
            try:
                if self._survives(candidate):
                    return candidate
            except Undecided as cause:
                unchecked += 1
                if unchecked == _UNCHECKABLE_CANDIDATES:
                    raise _why_open(cause, unchecked) from None
            self._open(guesses)
        raise Undecided("the source's choices were too many to try without the solver")

    def _open(self, guesses: Iterable[Mapping[Term, Term]]) -> None:
        """Makes the guessed instances. One is used at once, and the rest when they are of use."""
        for guess in guesses:
            self._add_branch(guess, [guess])
            if self._known is FALSE:
                return

    def _complete(self, guess: Mapping[Term, Term], block: Sequence[Term]) -> Witness:
        """A term for each variable of a block, in which no universal variable is left."""
        spare = {
            v: self._placement.get(v, const(v.width, default(v))) for v in self._matcher.universals
        }
        if block is self._universals:
            spare |= {v: const(v.width, default(v)) for v in self._existentials}
        chosen = [guess[v] if v in guess and guess[v].width == v.width else spare[v] for v in block]
        return dict(zip(block, substitute(chosen, spare), strict=True))

    def _add_branch(
        self, universals: Mapping[Term, Term], guesses: Iterable[Mapping[Term, Term]]
    ) -> _Branch:
        fixed = self._complete(universals, self._universals)
        key = tuple(term if term.value is None else term.value for term in fixed.values())
        is_new = key not in self._branches
        # Existentials depend on the universals, so only the first branch has the original ones.
        number = len(self._branches) if is_new else list(self._branches).index(key)
        if number:
            fixed |= {v: self._copy(v, number) for v in self._existentials}
        if is_new:
            matcher = (
                Matcher(postorder([self._instance(self._body, fixed)]), self._inner_universals)
                if fixed
                else self._matcher
            )
            self._branches[key] = _Branch(matcher)
        branch = self._branches[key]
        for guess in guesses:
            known = [v for v in self._inner_universals if v in guess]
            renamed = dict(zip(known, substitute([guess[v] for v in known], fixed), strict=True))
            instance = self._instance(branch.goal, self._complete(renamed, self._inner_universals))
            if is_new or instance is FALSE:
                self._known &= instance
                is_new = False
            elif instance not in branch.untried:
                branch.untried.append(instance)
        return branch

    def _instance(self, goal: Term, witness: Witness) -> Term:
        self._budget.check()
        self._budget.record("folding", _NODE_WORK * len(self._matcher.order))
        return substitute([goal], witness)[0]

    def _survives(self, candidate: Assignment) -> bool:
        """Whether the candidate is a solution. If not, `_known` now rules it out."""
        for branch in self._branches.values():
            for instance, holds in zip(
                branch.untried, evaluate(branch.untried, candidate), strict=True
            ):
                if not holds:
                    self._known &= instance
                    return False
        if any(self._falsify(branch, candidate) for branch in self._branches.values()):
            return False
        if not self._universals:
            return True
        counter = self._counterinstance(candidate)
        if counter is not None:
            self._learn_universals(candidate, counter)
        return counter is None

    def _falsify(self, branch: _Branch, candidate: Assignment) -> bool:
        rest = bind_except([branch.goal], candidate, ANY_KIND, frozenset(self._inner_universals))[0]
        falsifier = find(~rest, self._budget.part(0.5))
        if falsifier is None:
            return False
        values = _values(branch.matcher, candidate, falsifier, self._inner_universals)
        for witness in self._generalisations(branch.matcher, values):
            instance = self._instance(branch.goal, witness)
            if not evaluate([instance], candidate)[0]:
                self._known &= instance
                break
        # Some inner_universals, such as a zero divisor, work for every input just as they are.
        plain = {v: const(v.width, values.get(v, 0)) for v in self._inner_universals}
        self._known &= self._instance(branch.goal, plain)
        return True

    def _generalisations(self, matcher: Matcher, values: Mapping[Term, int]) -> Iterator[Witness]:
        alike = matcher.lookalikes(values, set())
        solved = alike | matcher.unify(alike.get, values)
        if self._placement:
            yield solved | {v: copy for v, copy in self._placement.items() if v in solved}
        yield solved
        yield alike

    def _counterinstance(self, candidate: Assignment) -> Assignment | None:
        inner = frozenset(self._universals + self._existentials + self._inner_universals)
        rest = bind_except([self._body], candidate, ANY_KIND, inner)[0]
        formula = Formula(~rest, self._existentials, self._inner_universals)
        return _decide(formula, self._budget.part(0.5), self._depth + 1)

    def _learn_universals(self, candidate: Assignment, instance: Assignment) -> None:
        matcher = self._matcher
        values = _values(matcher, candidate, instance, self._universals)
        barred = set(self._existentials)
        for term in matcher.order:
            if not barred.isdisjoint(term.args):
                barred.add(term)
        alike = matcher.lookalikes(values, barred)
        solved = self._complete(alike | matcher.unify(alike.get), self._universals)
        for witness in (solved, alike):
            branch = self._add_branch(witness, [matcher.unify(witness.get)])
            for guess in islice(branch.matcher.first_guesses(), 2):
                self._known &= self._instance(
                    branch.goal, self._complete(guess, self._inner_universals)
                )

    def _quantify(self, blocks: Sequence[Sequence[Term]]) -> Assignment | None:
        from semantics.solver.z3_solver import solve

        given = self._assumed
        candidate = solve(self._body & given, self._budget.part(0.5), blocks)
        if candidate is None:
            return None
        if self._universals:
            sound = self._counterinstance(candidate) is None
        else:
            sound = not self._falsify(self._branches[()], candidate)
        if not sound or not evaluate([given], candidate)[0]:
            raise Undecided("the solver's model needs a function that no table gives")
        return candidate


def _why_open(cause: Undecided, unchecked: int) -> Undecided:
    if unchecked and isinstance(cause, OnlySampled):
        return Undecided("an input may fail, and only the solver can tell (--solver)")
    return cause


def _values(
    matcher: Matcher, outer: Assignment, inner: Assignment, chosen: Sequence[Term]
) -> dict[Term, int]:
    both = Assignment(outer.values | {v.name: inner.look_up(v) for v in chosen}, outer.tables)
    values = trace(matcher.order, both.look_up)
    return values | {v: both.look_up(v) for v in matcher.universals}
