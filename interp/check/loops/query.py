"""The questions that can be put to a run with its loops cut open."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from interp.check.calls.external_call import OBSERVED
from interp.check.inputs.addresses import Placement
from interp.check.loops.conjuncts import PREFIX, with_flat_reductions
from interp.check.loops.facts import IndexFacts, Skeletons
from interp.check.loops.memories import CutComparison
from interp.check.loops.product import Product
from interp.check.loops.states import Arrival
from interp.check.refinement.instances import by_origin, without_source_undef
from interp.check.refinement.query import RefinementQuery, Solution
from interp.machine.outcome import Stop
from semantics.choices import number_of, origin_of, side_of
from semantics.solver.pipeline import Budget, Formula, find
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
    const,
    evaluate,
    substitute,
    variable,
    variables,
)
from semantics.terms.logic import conjuncts, disjuncts

_MOST_SPLITS, _MOST_COUNTS = 3, 4


class InductiveQuery(RefinementQuery):
    """All questions have the source choose in one way, since together they make one proof."""

    def __init__(self, product: Product, assumed: Callable[[], Term]) -> None:
        super().__init__(product.encoding, CutComparison(product.encoding, product.havocs))
        self.product, self._assumed, self._solver = product, assumed, product.solver
        self._fixed: dict[Term, Term] = {}
        self._masks: dict[str, Term] = {}
        self._loose: dict[Term, Term] = {}  # the source's addresses that have no twin
        self._skeletons = Skeletons()
        self._known: dict[Term, IndexFacts] = {}
        self._parts: dict[Term, Term] = {}
        self._has_idioms = any(each.is_idiom for each in product.invariants.values())
        self._merges = any(e.looks_ahead for e in product.invariants.values())

    def fix_choices(self, terms: Sequence[Term]) -> Term:
        """For every question about these terms. Gives what that requires of the addresses."""
        source, target = self.encoding.source.addresses, self.encoding.target.addresses
        decisions = self.product.decisions()
        present = set(variables([*terms, *decisions.values()], CHOICE))
        twins, fixed = list(target.placements.values()), {}
        for own in source.placements.values():
            twin = next((each for each in twins if self._is_twin(own, each)), None)
            if twin is None:
                name = f"{PREFIX}unpaired {own.choice.name}"
                self._loose[own.choice] = variable(name, own.choice.width, INPUT, own.choice.hint)
            else:
                twins.remove(twin)
                fixed[own.choice] = twin.allocation.base.resize(own.choice.width)
        choices = present.difference(source.placements, target.placements)
        theirs = by_origin(choices, "target")
        for origin, ours in by_origin(choices, "source").items():
            for index, choice in enumerate(ours):
                known = [t for t in theirs.get(origin, ()) if self._is_known(choice, t)]
                if known and origin_of(choice) != OBSERVED:
                    fixed[choice] = known[min(index, len(known) - 1)]
        self._fixed = fixed | self._loose
        self._fixed |= {unknown: self.fixed(when) for unknown, when in decisions.items()}
        masks = self.encoding.seen.masks
        self._masks = dict(zip(masks, substitute(masks.values(), self._fixed), strict=True))
        return all_of(source.constraints(present - self._loose.keys()))

    def fixed(self, term: Term) -> Term:
        (term,) = substitute([term], self._fixed)
        rest = [each for each in variables([term], CHOICE) if side_of(each) == "source"]
        return substitute([term], {each: const(each.width, 0) for each in rest})[0]

    def value_in(self, found: Assignment, term: Term) -> int:
        return evaluate([self.fixed(term)], found)[0]

    def counterexample(self, given: Term, goal: Term, budget: Budget) -> Assignment | None:
        """None only if the two have no solution together. One may be no real execution."""
        if goal is FALSE or given & goal is FALSE:
            return None
        if self._skeletons.is_exact(goal):
            return self._in_case(given, self.fixed(goal), budget)
        for known, part in self._cases(given, goal):
            if part is not FALSE and (found := self._in_case(known, self.fixed(part), budget)):
                return found
        return None

    def needs_data(self, term: Term) -> bool:
        return not self._skeletons.is_exact(term)

    def rule_out(self, given: Term, goal: Term, budget: Budget) -> bool:
        """A shortcut, for a goal that has undef only where it says that the source has no UB."""
        return self._facts(given).rule_out(self._skeletons.of(self._filled(goal)), budget)

    def _in_case(self, given: Term, goal: Term, budget: Budget) -> Assignment | None:
        """Smaller questions come first, each of which has a solution if the whole has."""
        is_exact, masks = self._skeletons.is_exact, self._masks
        if not self._merges and not is_exact(goal):
            return self._solution(self.fixed(given) & goal, masks, budget)
        facts = self._facts(given)
        for learns in (False, True):
            if is_exact(goal):
                break
            if learns:
                facts.learn(goal, set(masks.values()), budget)
            goal, *others = facts.simplified([goal, *masks.values()])
            masks = dict(zip(masks, others, strict=True))
            data = any_of(each for each in disjuncts(goal) if not is_exact(each))
            if self.instance(data, masks) is FALSE or (
                learns and self._follows_from_data(given, data, masks, budget)
            ):
                goal = any_of(filter(is_exact, disjuncts(goal)))
        found = facts.find(any_of(filter(is_exact, disjuncts(goal))), budget)
        if found is not None and evaluate([self._filled(given)], found)[0]:
            return found
        if found is None:
            goal = any_of(each for each in disjuncts(goal) if not is_exact(each))
            instance = self.instance(goal, masks)
            if facts.rule_out(self._skeletons.of(instance), budget):
                return None
            if self._has_idioms and facts.rule_out_by_cases(instance, budget):
                return None
        (known,) = facts.simplified([self.fixed(given)])
        return self._solution(facts.known & known & goal, masks, budget)

    def _follows_from_data(
        self, given: Term, goal: Term, masks: Mapping[str, Term], budget: Budget
    ) -> bool:
        """Whether the goal has no solution even with any counters and addresses."""
        (known,) = self._facts(given).simplified([self.fixed(given)])
        data = all_of(each for each in conjuncts(known) if self.needs_data(each))
        return self._solver.rule_out(self.instance(data & goal, masks), budget)

    def _find(self, goal: Term, budget: Budget) -> Assignment | None:
        return self._solver.find(goal, budget)

    def _facts(self, given: Term) -> IndexFacts:
        if given not in self._known:
            known = self._skeletons.of(self._filled(given & self.encoding.caller.validity()))
            self._known[given] = IndexFacts(known, self._skeletons, self._solver)
        return self._known[given]

    def _filled(self, given: Term) -> Term:
        """It holds whatever the source's undefs are, and so where they are zero."""
        for each in (parts := conjuncts(given)):
            if each not in self._parts:
                fixed = self.fixed(each)
                undefs = (v for v in variables([fixed], UNDEF) if side_of(v) == "source")
                (self._parts[each],) = substitute([fixed], {v: v & 0 for v in undefs})
        return all_of(self._parts[each] for each in parts)

    def _solution(self, goal: Term, masks: Mapping[str, Term], budget: Budget) -> Assignment | None:
        if (instance := self.instance(goal, masks)) is FALSE:
            return None
        encoding, caller = self.encoding, self.encoding.caller
        present = set(variables([goal, instance], CHOICE))
        present |= {ours for ours, loose in self._loose.items() if loose in variables([goal])}
        placed = encoding.target.addresses.constraints(present) + [
            each
            for each in encoding.source.addresses.constraints(present)
            if not self._loose.keys().isdisjoint(variables([each], CHOICE))
        ]
        instance &= self.instance(self.fixed(all_of([caller.validity(), *placed])))
        if (found := self._find(instance, budget)) is None:
            return None
        apart = self.instance(self.fixed(caller.separation()))
        return found if evaluate([apart], found)[0] else find(instance & apart, budget)

    def instance(self, goal: Term, masks: Mapping[str, Term] | None = None) -> Term:
        """Of a goal whose choices are fixed."""
        if masks is not None and masks is not self._masks:
            goal = _with_one_origin(goal, masks)
        goal = without_source_undef(goal, masks or self._masks)
        has_reductions = any(each.values.reductions for each in self.product.invariants.values())
        return with_flat_reductions(goal) if has_reductions else goal

    def solve(self, goal: Term, budget: Budget) -> Solution | None:
        counted, parts = set(conjuncts(self.counts)), conjuncts(goal)
        given = self._assumed() & all_of(each for each in parts if each in counted)
        rest = all_of(each for each in parts if each not in counted)
        runs = self.product.iterations.items()
        counts = [c for p, each in runs for c in self.product.invariants[p].last_counts(each)]
        # Where a loop that the target lacks has its last count, a closed form may fold.
        for counter, last in counts[:_MOST_COUNTS]:
            known, part = substitute([given, rest], {counter: last})
            if found := self.counterexample(known & counter.eq(last), part, budget):
                return Formula(goal), found
            given &= counter.ne(last)
        found = self.counterexample(given, rest, budget)
        return None if found is None else (Formula(goal), found)

    def _cases(self, given: Term, goal: Term) -> Iterator[tuple[Term, Term]]:
        """By which loops are entered, since that tells what memory they leave."""
        present = set(variables([goal], INPUT))
        entered = [each for each in self.product.entered if each in present][:_MOST_SPLITS]
        for taken in itertools.product((TRUE, FALSE), repeat=len(entered)):
            case = dict(zip(entered, taken, strict=True))
            known, part = substitute([given, goal], case)
            yield known & all_of(a.eq(b) for a, b in case.items()), part

    def can_both_be(self, one: Term, other: Term, shared: Sequence[Term], budget: Budget) -> bool:
        """In two iterations on one input. They have no other choice or unknown in common."""
        valid = self.counts & self._assumed() & self.encoding.caller.validity()
        known = self._skeletons.of(self._filled(valid))
        first, second = (self._skeletons.of(self.fixed(each)) for each in (one, other))
        ahead = (e.last for p, e in self.product.lookaheads.items() if p.is_outermost)
        kept = {*shared, *variables(ahead)}
        copies = {
            each: variable(f"{each.name} again", each.width, each.kinds, each.hint)
            for each in variables([known, second])
            if each not in kept and (each.kinds != INPUT or each.name.startswith(PREFIX))
        }
        unrelated = copies.keys() - variables([first, second])
        near = all_of(e for e in conjuncts(known) if unrelated.isdisjoint(variables([e])))
        for facts in (near, known):
            again, access = substitute([facts, second], copies)
            both = IndexFacts(facts & again & first & access, self._skeletons, self._solver)
            if self._solver.rule_out(both.known, budget):
                return False
        return self._find(both.known, budget) is not None

    def first_possible(self, stops: Sequence[Stop], given: Term, budget: Budget) -> Stop | None:
        """Any of them, if some execution may reach one."""
        return stops[0] if self.solve(given & any_of(e.when for e in stops), budget) else None

    def find_failure(self, budget: Budget) -> Solution | None:
        return next(filter(None, (self.solve(each, budget) for each in self._failures())), None)

    def _is_twin(self, ours: Placement, theirs: Placement) -> bool:
        one, other = ours.allocation, theirs.allocation
        is_alike = (one.name, one.size.value) == (other.name, other.size.value)
        is_known = all(
            one.number.ones >= before.allocations or other.number.ones < after.allocations
            for before, after in self._entries()
        )
        return is_alike and is_known and one.align <= other.align

    def _is_known(self, ours: Term, theirs: Term) -> bool:
        """What the source chooses once may not follow what the target does in each iteration."""
        return all(
            number_of(ours) > before.choices or number_of(theirs) <= after.choices
            for before, after in self._entries()
        )

    def _entries(self) -> list[list[Arrival]]:
        return [e for each in self.product.iterations.values() if len(e := each.at("entry")) == 2]


def _with_one_origin(goal: Term, masks: Mapping[str, Term]) -> Term:
    """Undefs of what has turned out to be one input get one origin, by which they are paired."""
    first: dict[Term, str] = {}
    origins = {origin: first.setdefault(mask, origin) for origin, mask in masks.items()}
    renamed = {
        each: variable(f"{side_of(each)}:{origin}#{number_of(each)}", each.width, UNDEF)
        for each in variables([goal], UNDEF)
        if (origin := origins.get(origin_of(each), origin_of(each))) != origin_of(each)
    }
    return substitute([goal], renamed)[0]
