"""One run of both sides with their loops cut open."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from interp.analysis.loops import Loops
from interp.check.inputs.arbitrary import Arbitrary
from interp.check.inputs.words import ArbitraryWords
from interp.check.loops.conjuncts import PREFIX
from interp.check.loops.cutting import Cut, CuttingExplorer
from interp.check.loops.history import AccessHistory
from interp.check.loops.invariant import Invariant, Iterations
from interp.check.loops.lookahead import Lookahead, look_ahead
from interp.check.loops.memories import Havoc, extent_of
from interp.check.loops.pairing import Action, LoopPair, NotInductive, Transition
from interp.check.loops.premise import Premise
from interp.check.loops.solving import CachingSolver
from interp.check.loops.states import Arrival, arrival
from interp.check.loops.streams import announce_all, written_by
from interp.check.refinement.encoding import Encoding, Side
from interp.check.verdict import CLASSES
from memory.contents import Contents, Entry, Place, Store, Sweep
from semantics.terms import (
    FALSE,
    INPUT,
    TRUE,
    Term,
    same,
    substitute,
    variable,
    variables,
)
from semantics.undef import fill_undefs
from semantics.values import Value


@dataclass(frozen=True, slots=True)
class SideCondition:
    """What a run took for granted. Only the source's first `stops` may be assumed to show it."""

    pair: LoopPair
    holds: Term
    stops: int | None  # None in the target, which may rely on the source's whole iteration
    is_about_memory: bool = False


class Product:
    """The source runs first, so each step at which it follows the target is an unknown at first."""

    def __init__(
        self, encoding: Encoding, invariants: Mapping[LoopPair, Invariant], solver: CachingSolver
    ) -> None:
        self.encoding, self.invariants, self.solver = encoding, invariants, solver
        self.iterations: dict[LoopPair, Iterations] = {}  # in the order of entry
        self.histories = AccessHistory(encoding.source), AccessHistory(encoding.target)
        self.side_conditions: list[SideCondition] = []
        self.lookaheads: dict[LoopPair, Lookahead] = {}  # each is of the first pair of its loop
        self.lengths: dict[LoopPair, Term] = {}
        self.optional: list[tuple[Term, Transition, Arrival]] = []

    def run(self, loops: Sequence[Loops], cuts: Sequence[Mapping[str, Cut]]) -> Product:
        sides = self.encoding.source, self.encoding.target
        for side, own, cut, history in zip(sides, loops, cuts, self.histories, strict=True):
            side.machine.global_watchers.append(history)
            side.run(CuttingExplorer(side.machine, own, cut, _Steps(self, side, history)))
        return self

    @property
    def entered(self) -> list[Term]:
        return [unknown for unknown, step, _ in self.optional if step.action is Action.ENTER]

    @property
    def havocs(self) -> list[Havoc]:
        found = []
        for pair, iterations in self.iterations.items():
            invariant, sides = self.invariants[pair], iterations.sides.values()
            if len(havocs := [each.havoc for each in sides if each.havoc]) == 2:
                are_apart = invariant.guesses_little and invariant.has_independent_lanes
                stores = frozenset(store for each in sides if are_apart for store in each.stores())
                found.append(Havoc(havocs[0], havocs[1], stores))
        return found

    def decisions(self) -> dict[Term, Term]:
        """When the source takes each optional step, and how many lanes it runs."""
        found: dict[Term, Term] = {}
        for unknown, step, now in self.optional:
            iterations = self.iterations.get(step.pair, Iterations())
            point = "end" if step.action is Action.LEAVE else "entry"
            found[unknown] = iterations.guard(False, point)
            if step.action is Action.PEEL and False in iterations.sides:
                is_behind = self._is_behind(step.pair, now, iterations.sides[False].entry)
                found[unknown] &= substitute([is_behind], found)[0]
        for pair, invariant in self.invariants.items():
            if pair.length is not None:
                found[invariant.length] = self.lengths.get(pair, invariant.length & 0)
        for when in found.values():
            if any(each in found for each in variables([when], INPUT)):
                raise NotInductive
        return found

    @cached_property
    def premise(self) -> Premise:
        """Once the source has run."""
        first = next(iter(self.iterations), None)
        return Premise(self.encoding, self.lookaheads.get(first) if first else None, self.solver)

    def _is_behind(self, pair: LoopPair, ours: Arrival, theirs: Arrival) -> Term:
        strides = self.invariants[pair].values.strides
        for one, other in itertools.product(ours.values, theirs.values):
            if one.type == other.type and same(strides.get(one, TRUE), strides.get(other, FALSE)):
                return Term.ne(*fill_undefs([ours.values[one].bits, theirs.values[other].bits]))
        return TRUE


class _Steps:
    def __init__(self, product: Product, side: Side, history: AccessHistory) -> None:
        self.product, self.side, self.history = product, side, history
        self.machine, self.is_source = side.machine, side.host.is_source
        self.inputs = _of_all_classes(side, any(e.is_idiom for e in product.invariants.values()))
        self.running: LoopPair | None = None
        self._before: Contents | None = None  # the caller's memory on entry to the function

    def start(self) -> None:
        self._before = self.machine.state.memory.non_local.copy()

    def arrive(self, pair: LoopPair) -> None:
        invariant = self.product.invariants[pair]
        if self.is_source and invariant.looks_ahead and not pair.inner:
            solver, is_idiom = self.product.solver, invariant.is_idiom
            found = look_ahead(
                self.machine, pair.source, pair.ends, invariant.name, solver, is_idiom
            )
            if found is not None:
                self.product.lookaheads[pair] = found
                announce_all(self.machine, found.streams)

    def settle(self, value: Value) -> Value:
        return value if self.is_source else self.product.premise.settle(value)

    def condition(self, step: Transition, number: int) -> Term:
        invariant = self.product.invariants[step.pair]
        if step.lane:
            if invariant.is_probing:
                return FALSE  # the first lane tells enough
            return TRUE if step.pair.length is None else invariant.length.ugt(step.lane)
        unknown = variable(f"{PREFIX}{invariant.number}: takes step {number}", 1, INPUT)
        self.product.optional.append(
            (unknown, step, arrival(self.machine, invariant.variables[True]))
        )
        return unknown

    def owe(self, pair: LoopPair, condition: Term, is_about_memory: bool = False) -> None:
        if condition is not TRUE:
            stops = len(self.machine.outcome.stops) if self.is_source else None
            self.product.side_conditions.append(
                SideCondition(pair, condition, stops, is_about_memory)
            )

    def measure(self, pair: LoopPair, length: Term) -> None:
        if not self.is_source:
            self.product.lengths.setdefault(pair, fill_undefs([length])[0])

    def take(self, step: Transition) -> None:
        invariant, history = self.product.invariants[step.pair], self.history
        if step.action is Action.ENTER:
            sides = self.product.iterations.setdefault(step.pair, Iterations()).sides
            if self.is_source in sides:
                raise NotInductive  # it is inside a loop that is unrolled
            assert self._before is not None
            remembered, history.reads = history.remembered(), []
            ahead = self.product.lookaheads.get(step.pair) if self.is_source else None
            streams = ahead.streams if ahead else ()
            counter, memory = invariant.values.counter, self.machine.state.memory
            sweeps = list(written_by(streams, counter, memory, self.side.choices))
            if invariant.has_independent_lanes:
                sweeps = [replace(e, covers=partial(self._covers, step.pair, e)) for e in sweeps]
            iteration = invariant.make_arbitrary(self.side, self.inputs, self._before, sweeps)
            iteration.streams = streams
            sides[self.is_source] = replace(iteration, remembered=remembered, reads=history.reads)
            if invariant.has_independent_lanes:
                older = {each.serial for each in memory.non_local.log}
                memory.non_local.skips = partial(self._skips, step.pair, older)
        elif step.action is Action.LEAVE:
            iteration = self.product.iterations[step.pair].sides[self.is_source]
            if iteration.end is not None or iteration.remembered != history.remembered():
                raise NotInductive
            iteration.reads = iteration.reads.copy()
            iteration.end = arrival(self.machine, invariant.variables[self.is_source])
            if step.pair.target is None:  # Only its last iteration is compared with the target.
                self.machine.stop("excluded", "a loop goes on")

    def _covers(self, pair: LoopPair, sweep: Sweep, place: Place) -> Term:
        """A load in the loop is taken to miss what the earlier iterations wrote."""
        if self.running is not pair:
            return sweep.covers(place)
        self.owe(pair, ~(self.machine.state.guard & sweep.covers(place)), is_about_memory=True)
        return FALSE

    def _skips(self, pair: LoopPair, older: set[int], entry: Entry, place: Place) -> bool:
        """A load is taken to miss each store of its iteration that it does not plainly meet."""
        store, state = entry.write, self.machine.state
        if self.running is not pair or entry.serial in older or not isinstance(store, Store):
            return False
        distance = place.offset - store.place.offset
        if distance.value is not None and same(place.number, store.place.number):
            return False
        read, written = (
            extent_of(place, state.guard),
            extent_of(store.place, entry.applies & store.when),
        )
        self.owe(pair, ~read.meets(written), is_about_memory=True)
        return True


def _of_all_classes(side: Side, by_byte: bool) -> Arbitrary:
    """A loop may store what no input holds."""
    inputs = side.inputs
    classes = frozenset(CLASSES)
    model = side.machine.model
    if side.encoding.space.by_word and model.store == "keep" and model.uninit in classes:
        classes -= {"uninit"}  # which then reads as one of the others
    wider = type(inputs)(side.machine, inputs.caller, classes, inputs.seen, inputs.allowed)
    if isinstance(inputs, ArbitraryWords) and isinstance(wider, ArbitraryWords):
        # A vector then reads what its lanes would, one by one, and a load what `memcpy` would.
        inputs.word = wider.word = (
            1 if by_byte else side.encoding.problem.narrow_lane or inputs.word
        )
    return wider
