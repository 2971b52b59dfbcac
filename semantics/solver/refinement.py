"""The refinement question, by instances that counterexamples suggest.

Instances of the universal variables give a weaker question without quantifiers. If that has no
solution, neither has the real one. If it has, the candidate is checked exactly, and what defeats
it becomes the next instance.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice

from semantics.errors import Undecided
from semantics.solver.budget import Budget
from semantics.solver.search import ONLY_SAMPLED, find, search
from semantics.solver.witnesses import Survey, Witness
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
class Question:
    """EXISTS the rest, FORALL answers, EXISTS replies, FORALL rebuttals: `given` implies `goal`.

    `given` constrains the answers, and must be satisfiable for every outer assignment of interest.
    Each of `guesses` maps some answers and rebuttals to terms that are likely to falsify the goal.
    """

    goal: Term
    answers: Sequence[Term] = ()
    replies: Sequence[Term] = ()
    rebuttals: Sequence[Term] = ()
    given: Term = TRUE
    guesses: Sequence[Mapping[Term, Term]] = ()


def find_unmatched(question: Question, budget: Budget) -> Assignment | None:
    """An assignment of the outer variables and functions, or None if there provably is none."""
    found = _decide(question, budget, 0)
    if found is not None:
        inner = {v.name for v in chain(question.answers, question.replies, question.rebuttals)}
        found.values = {
            name: value
            for name, value in found.values.items()
            if name not in inner and not name.startswith("\0")
        }
    return found


def is_unmatched(question: Question, outer: Assignment, budget: Budget) -> bool:
    """Whether an outer assignment solves the question, and leaves `given` satisfiable."""
    inner = frozenset(chain(question.answers, question.replies, question.rebuttals))
    goal, given = bind_except([question.goal, question.given], outer, ANY_KIND, inner)
    if find(given, budget) is None:
        return False
    matched = Question(given & ~goal, question.replies, question.rebuttals)
    return _decide(matched, budget, 1) is None


def _decide(question: Question, budget: Budget, depth: int) -> Assignment | None:
    budget.record("folding")
    if question.goal is FALSE:
        return None
    order = postorder([question.goal])
    if frozenset(chain(question.answers, question.rebuttals)).isdisjoint(order):
        return find(question.goal & question.given, budget)
    return _Game(question, order, budget, depth).play()


@dataclass(slots=True)
class _Line:
    """The goal under one instance of the answers, with replies of its own."""

    survey: Survey
    untried: list[Term] = field(default_factory=list)  # guessed instances of the rebuttals

    @property
    def goal(self) -> Term:
        return self.survey.order[-1]


class _Game:
    def __init__(self, question: Question, order: list[Term], budget: Budget, depth: int) -> None:
        """`order` is the postorder of the goal."""
        self._budget, self._depth, self._guesses = budget, depth, question.guesses
        self._body = implies(question.given, question.goal)
        placed = set(variables([question.given]))
        present = placed.union(order)
        self._answers, self._replies, self._rebuttals = (
            [v for v in dict.fromkeys(block) if v in present]
            for block in (question.answers, question.replies, question.rebuttals)
        )
        # A placement that merely satisfies `given` stands in for any that no guess fixes.
        self._placement = {v: self._copy(v, "given") for v in self._answers if v in placed}
        if not self._replies:
            self._answers, self._rebuttals = [], self._answers + self._rebuttals
        self._known = self._assumed = substitute([question.given], self._placement)[0]
        self._lines: dict[tuple[Term | int, ...], _Line] = {}
        order = order if self._body is question.goal else postorder([self._body])
        self._survey = Survey(order, self._answers + self._rebuttals)

    def _copy(self, original: Term, tag: object) -> Term:
        name = f"\0{self._depth}.{tag}.{original.name}"
        return variable(name, original.width, original.kinds, original.hint)

    def play(self) -> Assignment | None:
        guesses = chain(self._guesses[:_MOST_GUESSES], self._survey.first_guesses())
        # An instance costs about as much as sampling, which is all there is without the solver.
        self._open(guesses if self._budget.solver else islice(guesses, 1))
        blocks = [self._answers, self._replies, self._rebuttals]
        if not self._answers:
            blocks = [self._rebuttals]
        unchecked = 0
        for turn in count():
            if turn == 2:
                from semantics.solver.sampling import Enumeration

                everything = Enumeration(self._survey.order, blocks)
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
            self._add_line(guess, [guess])
            if self._known is FALSE:
                return

    def _complete(self, guess: Mapping[Term, Term], block: Sequence[Term]) -> Witness:
        """A term for each variable of a block, in which no universal variable is left."""
        spare = {
            v: self._placement.get(v, const(v.width, default(v))) for v in self._survey.universals
        }
        if block is self._answers:
            spare |= {v: const(v.width, default(v)) for v in self._replies}
        chosen = [guess[v] if v in guess and guess[v].width == v.width else spare[v] for v in block]
        return dict(zip(block, substitute(chosen, spare), strict=True))

    def _add_line(
        self, answers: Mapping[Term, Term], guesses: Iterable[Mapping[Term, Term]]
    ) -> _Line:
        fixed = self._complete(answers, self._answers)
        key = tuple(term if term.value is None else term.value for term in fixed.values())
        is_new = key not in self._lines
        # Replies may differ with the answers, so only the first line has the original ones.
        number = len(self._lines) if is_new else list(self._lines).index(key)
        if number:
            fixed |= {v: self._copy(v, number) for v in self._replies}
        if is_new:
            survey = (
                Survey(postorder([self._instance(self._body, fixed)]), self._rebuttals)
                if fixed
                else self._survey
            )
            self._lines[key] = _Line(survey)
        line = self._lines[key]
        for guess in guesses:
            known = [v for v in self._rebuttals if v in guess]
            renamed = dict(zip(known, substitute([guess[v] for v in known], fixed), strict=True))
            instance = self._instance(line.goal, self._complete(renamed, self._rebuttals))
            if is_new or instance is FALSE:
                self._known &= instance
                is_new = False
            elif instance not in line.untried:
                line.untried.append(instance)
        return line

    def _instance(self, goal: Term, witness: Witness) -> Term:
        self._budget.check()
        self._budget.record("folding", _NODE_WORK * len(self._survey.order))
        return substitute([goal], witness)[0]

    def _survives(self, candidate: Assignment) -> bool:
        """Whether the candidate is a solution. If not, `_known` now rules it out."""
        for line in self._lines.values():
            for instance, holds in zip(
                line.untried, evaluate(line.untried, candidate), strict=True
            ):
                if not holds:
                    self._known &= instance
                    return False
        if any(self._rebut(line, candidate) for line in self._lines.values()):
            return False
        if not self._answers:
            return True
        answer = self._answer(candidate)
        if answer is not None:
            self._learn_answer(candidate, answer)
        return answer is None

    def _rebut(self, line: _Line, candidate: Assignment) -> bool:
        rest = bind_except([line.goal], candidate, ANY_KIND, frozenset(self._rebuttals))[0]
        rebuttal = find(~rest, self._budget.part(0.5))
        if rebuttal is None:
            return False
        values = _values(line.survey, candidate, rebuttal, self._rebuttals)
        for witness in self._generalisations(line.survey, values):
            instance = self._instance(line.goal, witness)
            if not evaluate([instance], candidate)[0]:
                self._known &= instance
                break
        # Some rebuttals, such as a zero divisor, work for every input just as they are.
        plain = {v: const(v.width, values.get(v, 0)) for v in self._rebuttals}
        self._known &= self._instance(line.goal, plain)
        return True

    def _generalisations(self, survey: Survey, values: Mapping[Term, int]) -> Iterator[Witness]:
        alike = survey.lookalikes(values, set())
        solved = alike | survey.unify(alike.get, values)
        if self._placement:
            yield solved | {v: copy for v, copy in self._placement.items() if v in solved}
        yield solved
        yield alike

    def _answer(self, candidate: Assignment) -> Assignment | None:
        inner = frozenset(self._answers + self._replies + self._rebuttals)
        rest = bind_except([self._body], candidate, ANY_KIND, inner)[0]
        question = Question(~rest, self._replies, self._rebuttals)
        return _decide(question, self._budget.part(0.5), self._depth + 1)

    def _learn_answer(self, candidate: Assignment, answer: Assignment) -> None:
        survey = self._survey
        values = _values(survey, candidate, answer, self._answers)
        barred = set(self._replies)
        for term in survey.order:
            if not barred.isdisjoint(term.args):
                barred.add(term)
        alike = survey.lookalikes(values, barred)
        solved = self._complete(alike | survey.unify(alike.get), self._answers)
        for witness in (solved, alike):
            line = self._add_line(witness, [survey.unify(witness.get)])
            for guess in islice(line.survey.first_guesses(), 2):
                self._known &= self._instance(line.goal, self._complete(guess, self._rebuttals))

    def _quantify(self, blocks: Sequence[Sequence[Term]]) -> Assignment | None:
        from semantics.solver.z3_solver import solve

        given = self._assumed
        candidate = solve(self._body & given, self._budget.part(0.5), blocks)
        if candidate is None:
            return None
        if self._answers:
            sound = self._answer(candidate) is None
        else:
            sound = not self._rebut(self._lines[()], candidate)
        if not sound or not evaluate([given], candidate)[0]:
            raise Undecided("the solver's model needs a function that no table gives")
        return candidate


def _why_open(cause: Undecided, unchecked: int) -> Undecided:
    if unchecked and str(cause) == ONLY_SAMPLED:
        return Undecided("an input may fail, and only the solver can tell (--solver)")
    return cause


def _values(
    survey: Survey, outer: Assignment, inner: Assignment, chosen: Sequence[Term]
) -> dict[Term, int]:
    both = Assignment(outer.values | {v.name: inner.look_up(v) for v in chosen}, outer.tables)
    values = trace(survey.order, both.look_up)
    return values | {v: both.look_up(v) for v in survey.universals}
