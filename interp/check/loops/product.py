"""One run of both sides with their loops cut open, and the questions that can be put to it."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from interp.analysis.loops import Loops
from interp.check.calls.external_call import OBSERVED
from interp.check.inputs.addresses import Placement
from interp.check.inputs.arbitrary import Arbitrary
from interp.check.inputs.words import ArbitraryWords
from interp.check.loops.conjuncts import PREFIX, with_flat_sums
from interp.check.loops.cutting import Cut, CuttingExplorer
from interp.check.loops.history import AccessHistory
from interp.check.loops.invariant import Invariant, Iteration, Iterations
from interp.check.loops.pairing import Action, LoopPair, NotInductive, Transition
from interp.check.loops.states import Arrival, arrival
from interp.check.refinement.encoding import Encoding, Side
from interp.check.refinement.instances import by_origin, without_source_undef
from interp.check.refinement.query import RefinementQuery, Solution
from interp.check.verdict import CLASSES
from interp.machine.outcome import Stop
from semantics.choices import number_of, origin_of, side_of
from semantics.solver.pipeline import Budget, Formula, find
from semantics.solver.units import with_units_applied
from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    Assignment,
    Term,
    all_of,
    const,
    evaluate,
    same,
    substitute,
    variable,
    variables,
)
from semantics.types import VectorType
from semantics.undef import fill_undefs

_MOST_SPLITS, _MOST_COUNTS = 3, 4


class Product:
    """The source runs first, so each step at which it follows the target is an unknown at first."""

    def __init__(self, encoding: Encoding, invariants: Mapping[LoopPair, Invariant]) -> None:
        self.encoding, self.invariants = encoding, invariants
        self.iterations: dict[LoopPair, Iterations] = {}  # in the order of entry
        self.histories = AccessHistory(encoding.source), AccessHistory(encoding.target)
        self._optional: list[tuple[Term, Transition, Arrival]] = []

    def run(self, loops: Sequence[Loops], cuts: Sequence[Mapping[str, Cut]]) -> Product:
        sides = self.encoding.source, self.encoding.target
        for side, own, cut, history in zip(sides, loops, cuts, self.histories, strict=True):
            side.machine.global_watchers.append(history)
            act = partial(self._act, side, history, _of_all_classes(side))
            side.run(CuttingExplorer(side.machine, own, cut, self._take, act))
        return self

    @property
    def entered(self) -> list[Term]:
        return [unknown for unknown, step, _ in self._optional if step.action is Action.ENTER]

    def decisions(self) -> dict[Term, Term]:
        """When the source takes each optional step."""
        found: dict[Term, Term] = {}
        for unknown, step, now in self._optional:
            iterations = self.iterations.get(step.pair, Iterations())
            point = "end" if step.action is Action.LEAVE else "entry"
            found[unknown] = iterations.guard(False, point)
            if step.action is Action.PEEL and False in iterations.sides:
                is_behind = self._is_behind(step.pair, now, iterations.sides[False].entry)
                found[unknown] &= substitute([is_behind], found)[0]
        for when in found.values():
            if any(each in found for each in variables([when], INPUT)):
                raise NotInductive
        return found

    def _is_behind(self, pair: LoopPair, ours: Arrival, theirs: Arrival) -> Term:
        strides = self.invariants[pair].values.strides
        for one, other in itertools.product(ours.values, theirs.values):
            if one.type == other.type and same(strides.get(one, TRUE), strides.get(other, FALSE)):
                return Term.ne(*fill_undefs([ours.values[one].bits, theirs.values[other].bits]))
        return TRUE

    def _take(self, step: Transition, number: int) -> Term:
        invariant = self.invariants[step.pair]
        unknown = variable(f"{PREFIX}{invariant.number}: takes step {number}", 1, INPUT)
        now = arrival(self.encoding.source.machine, invariant.variables[True])
        self._optional.append((unknown, step, now))
        return unknown

    def _act(self, side: Side, history: AccessHistory, inputs: Arbitrary, step: Transition) -> None:
        invariant, is_source = self.invariants[step.pair], side.host.is_source
        if step.action is Action.ENTER:
            sides = self.iterations.setdefault(step.pair, Iterations()).sides
            if is_source in sides:
                raise NotInductive  # it is inside a loop that is unrolled
            remembered, history.reads = history.remembered(), []
            sides[is_source] = Iteration(*invariant.make_arbitrary(side, inputs), remembered)
            sides[is_source].reads = history.reads
        elif step.action is Action.LEAVE:
            iteration = self.iterations[step.pair].sides[is_source]
            if iteration.end is not None or iteration.remembered != history.remembered():
                raise NotInductive
            iteration.reads = iteration.reads.copy()
            iteration.end = arrival(side.machine, invariant.variables[is_source])
            if step.pair.target is None:  # Only its last iteration is compared with the target.
                side.machine.stop("excluded", "a loop goes on")


class InductiveQuery(RefinementQuery):
    """All questions have the source choose in one way, since together they make one proof."""

    def __init__(self, product: Product, assumed: Callable[[], Term], shown: set[Term]) -> None:
        super().__init__(product.encoding)
        self.product, self._assumed, self._shown = product, assumed, shown
        self._fixed: dict[Term, Term] = {}
        self._masks: dict[str, Term] = {}
        self._loose: dict[Term, Term] = {}  # the source's addresses that have no twin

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

    def counterexample(self, goal: Term, budget: Budget) -> Assignment | None:
        """None only if the goal has no solution. A solution may be no real execution."""
        if goal is FALSE or (instance := self.instance(goal)) is FALSE:
            return None
        encoding, caller = self.encoding, self.encoding.caller
        present = set(variables([goal, instance], CHOICE))
        placed = encoding.target.addresses.constraints(present) + [
            each
            for each in encoding.source.addresses.constraints(present)
            if not self._loose.keys().isdisjoint(variables([each], CHOICE))
        ]
        instance &= self.instance(all_of([caller.validity(), *placed]))
        if instance in self._shown or (found := find(with_units_applied(instance), budget)) is None:
            self._shown.add(instance)
            return None
        apart = self.instance(caller.separation())
        return found if evaluate([apart], found)[0] else find(instance & apart, budget)

    def instance(self, goal: Term) -> Term:
        goal = without_source_undef(self.fixed(goal), self._masks)
        has_reductions = any(each.values.reductions for each in self.product.invariants.values())
        return with_flat_sums(goal) if has_reductions else goal

    def solve(self, goal: Term, budget: Budget) -> Solution | None:
        for part in self._cases(goal & self._assumed()):
            if (found := self.counterexample(part, budget)) is not None:
                return Formula(goal), found
        return None

    def _cases(self, goal: Term) -> Iterator[Term]:
        """Parts of the goal in which more folds: a closed form, or the memory that loops leave."""
        runs = self.product.iterations.items()
        counts = [c for p, each in runs for c in self.product.invariants[p].last_counts(each)]
        for counter, last in counts[:_MOST_COUNTS]:
            yield substitute([goal], {counter: last})[0] & counter.eq(last)
            goal &= counter.ne(last)
        entered = self.product.entered[:_MOST_SPLITS]
        for taken in itertools.product((TRUE, FALSE), repeat=len(entered)):
            case = dict(zip(entered, taken, strict=True))
            yield substitute([goal], case)[0] & all_of(a.eq(b) for a, b in case.items())

    def first_possible(self, stops: Sequence[Stop], given: Term, budget: Budget) -> Stop | None:
        return next((each for each in stops if self.solve(given & each.when, budget)), None)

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


def _of_all_classes(side: Side) -> Arbitrary:
    """A loop may store what no input holds."""
    inputs = side.inputs
    classes = frozenset(CLASSES)
    model = side.machine.model
    if side.encoding.space.by_word and model.store == "keep" and model.uninit in classes:
        classes -= {"uninit"}  # which then reads as one of the others
    wider = type(inputs)(side.machine, inputs.caller, classes, inputs.seen, inputs.allowed)
    if isinstance(inputs, ArbitraryWords) and isinstance(wider, ArbitraryWords):
        # A vector then reads what its lanes would, one by one.
        types = (each.type for each in side.encoding.problem.instructions if each.opcode == "load")
        lanes = (
            side.machine.layout.store_size(t.element) for t in types if isinstance(t, VectorType)
        )
        inputs.word = wider.word = min([inputs.word, *lanes])
    return wider
