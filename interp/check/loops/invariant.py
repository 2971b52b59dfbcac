"""The invariant of one pair of loops: the guesses at it, and what one run makes of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from interp.check.inputs.arbitrary import Arbitrary
from interp.check.loops.conjuncts import PREFIX, Conjunct, Evaluate
from interp.check.loops.contents import MemoryInvariant, same_allocations
from interp.check.loops.loads import LoadInvariant
from interp.check.loops.pairing import LoopPair, NotInductive
from interp.check.loops.ranges import Limits, Ranges, limits_of, ranges
from interp.check.loops.states import Arrival, Values, arrival, assign, variables_of
from interp.check.loops.values import NO_ITERATIONS, Operator, ValueInvariant
from interp.check.refinement.encoding import Encoding, Side
from memory.contents import Place
from semantics.terms import FALSE, Term, all_of, const, implies, same, variables
from semantics.undef import fill_undefs

_NUMBER_BITS = 6  # the top bits of a count, which tell the loop that it was last set in
MOST_PAIRS = (1 << _NUMBER_BITS) - 1


@dataclass(slots=True)
class Iteration:
    """One side's: where it enters the loop, the arbitrary state, and the back edge."""

    entry: Arrival
    start: Arrival
    remembered: list[object]
    end: Arrival | None = None
    reads: list[Place] = field(default_factory=list)  # of non-local memory


@dataclass(slots=True)
class Iterations:
    """Those of one pair in one run, the source's first. A side may never get to its loop."""

    sides: dict[bool, Iteration] = field(default_factory=dict)  # by whether it is the source

    def at(self, point: str) -> list[Arrival]:
        """`point` is entry, start or end."""
        return [found for each in self.sides.values() if (found := getattr(each, point))]

    def values(self, point: str) -> Values:
        return {v: value for each in self.at(point) for v, value in each.values.items()}

    def guard(self, is_source: bool, point: str) -> Term:
        found: Arrival | None = getattr(self.sides.get(is_source), point, None)
        return FALSE if found is None else found.guard


class Invariant:
    def __init__(self, pair: LoopPair, number: int) -> None:
        self.pair, self.number, name = pair, number, f"{PREFIX}{number}"
        self.variables = {True: variables_of(pair.source, pair.cut, True), False: []}
        if pair.target is not None:
            self.variables[False] = variables_of(pair.target, pair.target.header, False)
        self.values = ValueInvariant(name, self.variables[True] + self.variables[False], True)
        self.memory = MemoryInvariant(name)
        self.loads = LoadInvariant(lambda _: self.values.set_apart(self.loads.loaded))
        self.counts: dict[str, int] = {}  # the width of each that changes
        self.has_ranges = False
        self._dropped: set[object] = set()

    def make_arbitrary(self, side: Side, inputs: Arbitrary) -> tuple[Arrival, Arrival]:
        """Replaces the current state by any that the invariant allows. Gives the two.

        What the environment does depends on a count only as on a name, so any new one will do.
        """
        machine, own = side.machine, self.variables[side.host.is_source]
        entry = arrival(machine, own)
        self.memory.make_arbitrary(side, inputs)
        counts = {n: const(w, self.number << w - _NUMBER_BITS) for n, w in self.counts.items()}
        values = self.values.arbitrary(side, entry)
        assign(machine, values | self.loads.restore(side, entry, values), counts)
        return entry, arrival(machine, own)

    def guess_more(self, iterations: Iterations, reduction: Operator | None) -> None:
        """From a run that had equalities alone."""
        entry, start, end = map(iterations.values, ("entry", "start", "end"))
        self.values.look_for_strides(entry, start, end, reduction)
        self.has_ranges = True
        source, target = self.pair.source, self.pair.target
        if target is None or len(iterations.sides) < 2:
            return
        ours, theirs = (sum(i.opcode == "load" for i in e.instructions) for e in (source, target))
        if theirs < ours and self.memory.writes_non_local:
            own = iterations.sides[True]
            self.loads.look_for_kept(own.reads, own.entry)
        if len(self.variables[False]) > len(self.variables[True]):
            free = [each for each in self.variables[False] if each not in self.values.strides]
            self.loads.look_for_loaded(target, self.variables[False], free)
            self.values.set_apart(self.loads.loaded)

    def widen(self, iterations: Iterations) -> bool:
        """Takes in what the run changed. True if it has to be run again."""
        is_wider, known = False, len(self.counts)
        for each in iterations.sides.values():
            if each.end is not None:
                is_wider |= self.memory.widen(each.start, each.end)
                for name, count in each.end.counts.items():
                    if not same(count, each.start.counts.get(name, count & 0)):
                        self.counts[name] = count.width
        if any(width < 2 * _NUMBER_BITS for width in self.counts.values()):
            raise NotInductive
        if self.pair.target is None:
            is_seen = self.memory.writes_non_local or self.memory.facts
            if is_seen or self.counts.keys() & {"events", "epoch"}:
                raise NotInductive
        return is_wider or len(self.counts) > known

    def assumed(self, iterations: Iterations) -> Term:
        held = self._ranges(iterations, iterations.values("start"), self.values.counter)
        entered = all_of(each.guard for each in iterations.at("entry"))
        return implies(
            entered, self.values.assumed(iterations.values("entry")) & all_of(held.values())
        )

    def built(self, iterations: Iterations, point: str) -> Values:
        """The next arbitrary state, if all the conjuncts hold at this point."""
        entry, now = iterations.values("entry"), iterations.values(point)
        return self.values.expected(entry, now, self._counter(point))

    def conjuncts(
        self, encoding: Encoding, iterations: Iterations, point: str
    ) -> Iterator[Conjunct]:
        """At the entry or the end, where every side of the pair gets there."""
        entry, now, arrivals = (
            iterations.values("entry"),
            iterations.values(point),
            iterations.at(point),
        )
        counter = self._counter(point)
        yield from self.values.conjuncts(encoding, entry, now, counter, iterations.at("entry"))
        built = self.built(iterations, point)
        yield from self.loads.conjuncts(encoding, iterations.at("entry"), arrivals, built)
        for key, holds in self._ranges(iterations, built, counter).items():
            yield Conjunct(holds, partial(self._drop, key), is_assumed=True)
        yield from self.memory.conjuncts(encoding, *(each.memory for each in arrivals))
        for name, width in self.counts.items() if len(arrivals) == 2 else ():
            if name != "allocations":  # which only the source counts
                yield Conjunct(Term.eq(*(e.counts.get(name, const(width, 0)) for e in arrivals)))
        for first, last in zip(iterations.at("entry"), arrivals, strict=True):
            yield Conjunct(same_allocations(first.memory, last.memory))

    def last_counts(self, iterations: Iterations) -> list[tuple[Term, Term]]:
        """For a loop that the target lacks: its counter, and each value at which it may end."""
        if self.pair.target is not None or not self.has_ranges:
            return []
        entry, (counter,) = iterations.sides[True].entry, variables([self.values.counter])
        return [
            (
                counter,
                ((limit - fill_undefs([first.bits])[0]) * stride - before).resize(counter.width),
            )
            for each, first in entry.values.items()
            if (stride := self.values.strides.get(each)) is not None and stride.value
            for limit in limits_of(self.pair.source, entry, True).values()
            if limit.width == stride.width and abs(stride.signed) == 1
            for before in (0, 1)
        ]

    def _counter(self, point: str) -> Term:
        return NO_ITERATIONS if point == "entry" else self.values.counter + 1

    def _drop(self, key: object, _: Evaluate) -> None:
        self._dropped.add(key)

    def _ranges(self, iterations: Iterations, now: Values, counter: Term) -> Ranges:
        if not self.has_ranges:
            return {}
        limits: Limits = {}
        for is_source, each in iterations.sides.items():
            loop = self.pair.source if is_source else self.pair.target
            assert loop is not None
            limits |= limits_of(loop, each.entry, is_source)
        now = {each: value for each, value in now.items() if each not in self.values.apart}
        found = ranges(self.values, limits, iterations.values("entry"), now, counter)
        return {key: holds for key, holds in found.items() if key not in self._dropped}
