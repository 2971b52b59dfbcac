"""The queries on one encoding, each variable under its right quantifier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from interp.check.calls.external_call import OBSERVED
from interp.check.inputs.addresses import Placement
from interp.check.inputs.caller import disjoint
from interp.check.inputs.lemmas import not_null
from interp.check.refinement.comparison import Comparison
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.instances import paired_choices, with_either_sign, without_source_undef
from interp.machine.approximations import Approximation
from interp.machine.outcome import Outcome, Stop
from semantics.approximation import when_exact
from semantics.choices import origin_of, side_of
from semantics.errors import Undecided
from semantics.solver.pipeline import Budget, Formula, find, find_solution, is_solution
from semantics.solver.units import with_units_applied
from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Assignment,
    Term,
    all_of,
    any_of,
    bind,
    evaluate,
    implies,
    ite,
    postorder,
    substitute,
    variable,
    variables,
)
from semantics.terms.assignment import trace
from semantics.terms.term import ANY_KIND

_VOID = ("unsupported", "limit", "excluded", "race")  # what follows one of these means nothing
_TWINS = 3
_MOST_PARTS = 12

Solution = tuple[Formula, Assignment]


class RefinementQuery:
    def __init__(self, encoding: Encoding, comparison: Comparison | None = None) -> None:
        self.encoding, self.comparison = encoding, comparison or Comparison(encoding)
        source, target = encoding.source.outcome, encoding.target.outcome
        self.source_ub, self.target_ub = _real_ub(source), _real_ub(target)
        # The inputs that the target has to answer for.
        self.counts = ~source.stopped("ub", "bound", *_VOID)
        if encoding.space.approximates and encoding.source.host.met_inexact:
            # UB that takes an inexact result can match the target's UB, but no other fault.
            self.counts = ite(self.target_ub, self.counts, when_exact(self.counts))
        self.target_ends = ~target.stopped("bound", *_VOID)
        self._executions: list[Assignment] = []  # one often answers the next question too
        self._open_parts: list[Term] | None = None

    def failure(self, kinds: Sequence[str] | None = None) -> Term:
        """The target does not refine the source, judged by UB and these kinds of obligation."""
        owed = [o.holds for o in self.comparison.obligations if kinds is None or o.kind in kinds]
        return self.counts & (self.target_ub | self.target_ends & ~all_of(owed))

    def find_failure(self, budget: Budget) -> Solution | None:
        """Solves `failure` part by part, and goes on where it left off if asked again."""
        if self._open_parts is None:
            is_split = budget.solver and not self.encoding.space.by_word
            self._open_parts = self._failures() if is_split else [self.failure()]
        parts, cause = self._open_parts, None
        for number, part in enumerate(parts.copy(), -len(parts)):
            try:
                if solution := self.solve(part, budget.part(1 if number == -1 else 0.7)):
                    return solution
                parts.remove(part)
            except Undecided as error:
                cause = error
        if cause is not None:
            raise cause
        return None

    def _failures(self) -> list[Term]:
        """Ways to fail that share none of the source's choices, so that each can be asked alone."""
        ways = [self.target_ends & ~each.holds for each in self.comparison.obligations]
        groups: list[tuple[set[Term | None], Term]] = []
        for way in (each for each in ways if each is not FALSE):
            # Fixed choices count as one, since addresses constrain each other.
            own = (v for v in variables([way], CHOICE | UNDEF) if side_of(v) == "source")
            choices: set[Term | None] = {v if v.kinds & UNDEF else None for v in own}
            for other in [g for g in groups if g[0] & choices or not (g[0] or choices)]:
                groups.remove(other)
                choices, way = choices | other[0], other[1] | way
            groups.append((choices, way))
        if len(groups) > _MOST_PARTS:
            return [self.failure()]
        return [self.counts & way for way in (self.target_ub, *(way for _, way in groups))]

    def approximations(self) -> dict[Approximation, Term]:
        """Where a failure would not be one for certain."""
        found = dict(self.comparison.approximations)
        widening = [each for each in self.encoding.target.outcome.stops if each.only_widens]
        for stop in (*self.encoding.source.outcome.stops, *widening):
            if (reason := stop.approximation) is not None:
                when = stop.when & self.target_ub if reason.only_ub else stop.when
                found[reason] = found.get(reason, FALSE) | when
        return {reason: when for reason, when in found.items() if when is not FALSE}

    def solve(self, goal: Term, budget: Budget) -> Solution | None:
        """An input and target choices at which the goal holds, whatever the source chooses."""
        if goal is FALSE:
            return None
        with budget.enforced():
            return self._solve_for_valid_input(goal, budget)

    def _solve_for_valid_input(self, goal: Term, budget: Budget) -> Solution | None:
        caller = self.encoding.caller
        goal = with_units_applied(goal) & caller.validity()
        solution = self._solve(goal, budget)
        if solution is None or (apart := caller.separation()).value == 1:
            return solution
        formula, found = solution
        if not apart.kinds & (CHOICE | UNDEF) and evaluate([apart], found)[0]:
            return self.formula(goal & apart), found
        return self._solve(goal & apart, budget)

    def can_return(self, budget: Budget) -> bool:
        return self.returning_input(budget) is not None

    def returning_input(self, budget: Budget) -> Assignment | None:
        """One that counts, and on which the source returns whatever it chooses."""
        goal, caller = self.counts & self.encoding.source.outcome.returns, self.encoding.caller
        with budget.enforced():
            if _is_usual(goal) and _is_usual(caller.validity() & caller.separation()):
                return Assignment()
        solution = self.solve(goal, budget)
        return solution and solution[1]

    def first_possible(self, stops: Sequence[Stop], given: Term, budget: Budget) -> Stop | None:
        """One of these stops that some execution reaches."""
        if (found := self.execution(given & any_of(stop.when for stop in stops), budget)) is None:
            return None
        return stops[evaluate([stop.when for stop in stops], found).index(1)]

    def execution(self, goal: Term, budget: Budget) -> Assignment | None:
        """An input, and choices of both sides, at which the goal holds."""
        if goal is FALSE:
            return None
        caller = self.encoding.caller
        present = set(variables([goal], CHOICE))
        placed = [
            c
            for side in (self.encoding.source, self.encoding.target)
            for c in side.addresses.constraints(present)
        ]
        with budget.enforced():
            apart = TRUE if self.encoding.space.is_coarse else caller.separation()
            goal &= all_of([caller.validity(), apart, *placed])
            order = postorder([goal]) if self._executions else []
            for known in self._executions:
                if trace(order, known.look_up)[goal]:
                    return known
            found = find_solution(Formula(goal), budget)
        self._executions += [] if found is None else [found]
        return found

    def _solve(self, goal: Term, budget: Budget) -> Solution | None:
        formula = self.formula(goal)
        if budget.solver and (formula.universals or formula.inner_universals):
            with suppress(Undecided):
                instance = self.instantiated(goal)
                if not self.encoding.space.by_word:
                    instance = with_units_applied(instance, ANY_KIND)
                share = budget.part(0.9 if self.encoding.space.by_word else 0.5)
                if (
                    found := find(instance & not_null(instance, self.encoding.caller), share)
                ) is None:
                    return None
                if (found := completed(formula, found, share)) is not None:
                    return formula, found
                if (signed := with_either_sign(goal)) is not goal:
                    weaker = self.formula(without_source_undef(signed, self.encoding.seen.masks))
                    if find_solution(weaker, share) is None:
                        return None
        elif budget.solver:
            lemmas = not_null(goal, self.encoding.caller)
            found = find_solution(replace(formula, goal=formula.goal & lemmas), budget)
            return None if found is None else (formula, found)
        if formula.guesses:
            # The likely instances alone give an easier formula, which settles most proofs.
            for copies in (1, _TWINS):
                weaker = self._weakened(goal, formula.guesses[0], copies)
                if (found := find_solution(weaker, budget)) is None:
                    return None
                if is_solution(formula, found, budget):
                    return formula, found
                if self._unpaired(goal, formula.guesses[0]) == []:
                    break
        found = find_solution(formula, budget)
        return None if found is None else (formula, found)

    def instantiated(self, goal: Term) -> Term:
        """A weaker goal without quantifiers, in which the source chooses as the target did."""
        goal = without_source_undef(goal, self.encoding.seen.masks)
        if not goal.kinds & CHOICE:
            return goal
        guess = self._addresses(set(variables([goal], CHOICE)))
        guess |= paired_choices(goal, self.encoding.source.addresses.placements)
        return self._weakened(goal, guess, 1).goal

    def formula(self, goal: Term) -> Formula:
        source, target = self.encoding.source.addresses, self.encoding.target.addresses
        present = set(variables([goal], CHOICE))
        goal &= all_of(target.constraints(present))
        given = all_of(source.constraints(present))
        universals, existentials, inner_universals = _blocks(
            variables([goal, given], CHOICE | UNDEF)
        )
        guess = {each: each & 0 for each in universals if origin_of(each) == OBSERVED}
        guess |= self._addresses(present)
        has_guess = bool(guess) or any(each in source.placements for each in universals)
        return Formula(
            goal,
            universals,
            existentials if universals else (),
            inner_universals,
            given,
            [guess] * has_guess,
        )

    def _addresses(self, present: set[Term]) -> dict[Term, Term]:
        worlds = self.encoding.source.addresses, self.encoding.target.addresses
        sides = ([p for p in w.placements.values() if p.choice in present] for w in worlds)
        return _paired(*sides) | {c: at for c, at in self._lent.items() if c in present}

    @cached_property
    def _lent(self) -> dict[Term, Term]:
        """For each slot that a callee was lent, the part of the target's slot that it was lent."""
        found: dict[Term, Term] = {}
        for view in self.encoding.target.environment.views:
            for window in (each for group in view.lent.values() for each in group):
                slot, size = window.allocation, window.owner.size
                if slot.is_on_stack and size.value and slot.holds(window.start, size) is TRUE:
                    choice = self.encoding.source.addresses.choice_of[window.owner.number.ones]
                    if (slot.align | window.start.ones) % window.owner.align == 0:
                        found.setdefault(choice, window.address.resize(choice.width))
        return found

    def _unpaired(self, goal: Term, guess: Mapping[Term, Term]) -> list[Placement]:
        present = set(variables([goal], CHOICE))
        placements = self.encoding.source.addresses.placements.values()
        return [each for each in placements if each.choice in present and each.choice not in guess]

    def _weakened(self, goal: Term, guess: Mapping[Term, Term], copies: int) -> Formula:
        """An allocation without a twin in the target is tried at any few places that lie apart.

        An input can aim at one of those, as a guessed pointer does, but not at all of them.
        """
        source, target = self.encoding.source.addresses, self.encoding.target.addresses
        present, unpaired = set(variables([goal], CHOICE)), self._unpaired(goal, guess)
        loose = {each.choice for each in unpaired}
        assumed = target.constraints(present)
        required: list[Term] = []
        for condition in source.constraints(present):
            choices = [each for each in variables([condition], CHOICE) if each in source.placements]
            if len(choices) == 1 and choices[0] in self._lent:
                continue  # true of the target's slot, and so of any part of that
            is_paired = loose.isdisjoint(choices)
            (required if is_paired else assumed).append(condition)
        body = all_of(assumed) & implies(all_of(required), goal)
        conditions, extents = [], list[tuple[int, Term, Term]]()
        later = _blocks(variables([body], CHOICE | UNDEF))[1] if copies > 1 else []
        for copy in range(copies):
            moved = {each: _elsewhere(each, copy) for each in loose}
            # What is chosen after the addresses may be chosen anew for each place.
            moved |= {
                v: variable(f"{v.name}{copy:03}", v.width, v.kinds, v.hint) for v in later if copy
            }
            conditions += substitute([body], {**guess, **moved})
            for each in unpaired:
                base, size = substitute([each.allocation.base, each.size], {**guess, **moved})
                conditions += [disjoint(base, size + 1, *e) for c, *e in extents if c != copy]
                extents.append((copy, base, size + 1))
        weaker = all_of(conditions)
        universals, existentials, inner_universals = _blocks(variables([weaker], CHOICE | UNDEF))
        return Formula(weaker, universals, existentials if universals else (), inner_universals)


def completed(formula: Formula, found: Assignment, budget: Budget) -> Assignment | None:
    """A solution with this input, whatever the target has to choose for it."""
    goal, given = bind([formula.goal, formula.given], found, INPUT)
    choices = find_solution(replace(formula, goal=goal, given=given), budget)
    if choices is None:
        return None
    found = Assignment(found.values | choices.values, found.tables)
    return found if is_solution(formula, found, budget) else None


def _is_usual(condition: Term) -> bool:
    """Whether it holds where every input has its default."""
    return bind([condition], Assignment(), INPUT)[0] is TRUE


def _elsewhere(address: Term, copy: int) -> Term:
    usual = (address.hint or (0,))[0] + (copy << address.width - 5)
    return variable(f"place {copy}:{address.name}", address.width, CHOICE, (usual,))


def _blocks(choices: Sequence[Term]) -> tuple[list[Term], list[Term], list[Term]]:
    """The source's fixed choices, then what the target picks in view of them, then source undef."""
    universals, existentials, inner_universals = (list[Term]() for _ in range(3))
    for choice in choices:
        side = side_of(choice)
        if side == "source":
            (inner_universals if choice.kinds & UNDEF else universals).append(choice)
        elif side == "probe" or choice.kinds & UNDEF:
            existentials.append(choice)
    return universals, existentials, inner_universals


def _paired(ours: list[Placement], theirs: list[Placement]) -> dict[Term, Term]:
    """Addresses for the source: those of the target's allocations that look the same."""
    found: dict[Term, Term] = {}
    likenesses = (
        lambda a: (a.allocation.name, a.size.value),
        lambda a: (a.allocation.kind, a.size.value),
        lambda a: None,
    )
    for likeness in likenesses:
        for own in ours:
            twins = [each for each in theirs if likeness(each) == likeness(own)]
            if twins and own.choice not in found:
                found[own.choice] = twins[0].allocation.base.resize(own.choice.width)
                theirs.remove(twins[0])
    return found


def _real_ub(outcome: Outcome) -> Term:
    ub = void = FALSE
    for stop in outcome.stops:
        if stop.kind == "ub":
            ub |= stop.when & ~void
        elif stop.kind in _VOID:
            void |= stop.when
    return ub
