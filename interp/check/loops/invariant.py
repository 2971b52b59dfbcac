"""The invariant of one pair of loops: the guesses at it, and what one run makes of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from interp.check.inputs.arbitrary import Arbitrary
from interp.check.loops.conjuncts import PREFIX, Conjunct, Evaluate
from interp.check.loops.contents import MemoryInvariant, same_allocations
from interp.check.loops.loads import LoadInvariant
from interp.check.loops.memories import CutMemories, Havoc
from interp.check.loops.pairing import LoopPair, NotInductive
from interp.check.loops.ranges import Limits, Ranges, counting_ranges, limits_of, ranges
from interp.check.loops.states import Arrival, Values, arrival, assign, variables_of
from interp.check.loops.streams import Stream, written_by
from interp.check.loops.sunk import SunkStores
from interp.check.loops.values import NO_ITERATIONS, Operator, ValueInvariant
from interp.check.refinement.encoding import Encoding, Side
from memory.contents import Contents, Entry, Place, Store, Sweep
from semantics.terms import FALSE, TRUE, Term, all_of, const, implies, same, variable, variables
from semantics.undef import fill_undefs

_NUMBER_BITS = 6  # the top bits of a count, which tell the loop that it was last set in
_LENGTH_BITS = 32
MOST_PAIRS = (1 << _NUMBER_BITS) - 1


@dataclass(slots=True)
class Iteration:
    """One side's: where it enters the loop, the arbitrary state, and the back edge."""

    entry: Arrival
    start: Arrival
    remembered: list[object] = field(default_factory=list)
    end: Arrival | None = None
    havoc: Entry | None = None  # the write that made the caller's memory arbitrary
    streams: Sequence[Stream] = ()
    reads: list[Place] = field(default_factory=list)  # of non-local memory

    def stores(self) -> list[Store]:
        """To the caller's memory."""
        before = {each.serial for each in self.start.memory.non_local.log}
        log = self.end.memory.non_local.log if self.end else ()
        return [e.write for e in log if e.serial not in before and isinstance(e.write, Store)]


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
    def __init__(self, pair: LoopPair, number: int, is_idiom: bool) -> None:
        self.pair, self.number, self.is_idiom = pair, number, is_idiom
        self.name = name = f"{PREFIX}{number}"
        self.variables = {True: variables_of(pair.source, pair.cut, True), False: []}
        if pair.target is not None:
            self.variables[False] = variables_of(pair.target, pair.target.header, False)
        self.values = ValueInvariant(name, self.variables[True] + self.variables[False], True)
        self.memory = MemoryInvariant(name)
        self.loads = LoadInvariant(lambda _: self.values.set_apart(self.loads.loaded))
        self.sunk = SunkStores(pair.source, None, ())
        self.counts: dict[str, int] = {}  # the width of each that changes
        self.has_ranges = self.is_probing = self.looks_ahead = False
        self.guesses_little = False  # then ranges are guessed only of counters
        self.has_independent_lanes = is_idiom or pair.factor > 1 and not pair.inner
        self.length = variable(f"{name}: vector length", _LENGTH_BITS)
        self._dropped: set[object] = set()

    def make_arbitrary(
        self, side: Side, inputs: Arbitrary, first: Contents, sweeps: Sequence[Sweep]
    ) -> Iteration:
        """Replaces the current state by any that the invariant allows.

        What the environment does depends on a count only as on a name, so any new one will do.
        """
        machine, own = side.machine, self.variables[side.host.is_source]
        entry = arrival(machine, own)
        havoc = self.memory.make_arbitrary(side, inputs, first)
        for sweep in sweeps:
            machine.state.memory.non_local.append(sweep, machine.state.guard)
        counts = {n: const(w, self.number << w - _NUMBER_BITS) for n, w in self.counts.items()}
        values = self.values.arbitrary(side, entry)
        held = values | self.values.promoted_values(side)
        self.sunk.restore(side, entry, held, self.values.counter)
        assign(machine, values | self.loads.restore(side, entry, values), counts)
        return Iteration(entry, arrival(machine, own), havoc=havoc)

    def probe(self) -> None:
        """The next run is only to guess from."""
        self.is_probing = True
        self.looks_ahead = True
        self.values.separate()

    def guess_more(self, iterations: Iterations, reductions: list[Operator]) -> None:
        entry, start, end = map(iterations.values, ("entry", "start", "end"))
        self.values.holds_data = self.guesses_little
        if self.guesses_little and self.pair.cut == self.pair.source.header:
            self.sunk = SunkStores(self.pair.source, self.pair.target, list(entry))
        self.values.promoted = {each for each in self.sunk.stores if not each.is_source}
        lanes = self.pair.factor if self.pair.is_strict else 1
        self.values.look_for_strides(entry, start, end, lanes, self.pair.length is not None)
        self.values.look_for_reductions(entry, start, end, reductions)
        self.has_ranges, self.is_probing = True, False
        source, target = self.pair.source, self.pair.target
        if target is None or len(iterations.sides) < 2 or self.sunk.stores:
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
        for is_source, each in iterations.sides.items():
            if each.end is not None:
                is_wider |= self.memory.widen(each.start, each.end, is_source and self.is_idiom)
                for name, count in each.end.counts.items():
                    if not same(count, each.start.counts.get(name, count & 0)):
                        self.counts[name] = count.width
        if any(width < 2 * _NUMBER_BITS for width in self.counts.values()):
            raise NotInductive
        if self.pair.target is None or self.is_idiom:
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
        self, encoding: Encoding, iterations: Iterations, point: str, havocs: Sequence[Havoc]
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
            (of_any_member,) = encoding.target.choices.rename([holds])
            yield Conjunct(of_any_member, partial(self._drop, key), is_assumed=True)
        memories = [each.memory for each in arrivals]
        if self.sunk.stores and point == "end":
            yield from self.sunk.conjuncts(
                encoding, iterations.at("entry")[1], arrivals[1], counter
            )
            memories[1] = self.sunk.caught_up(encoding.target, memories[1], built)
        yield from self.memory.conjuncts(encoding, havocs, *memories)
        if self.is_idiom and point == "end":
            ours, real = iterations.sides[True], arrivals[0].memory
            guessed = ours.entry.memory.fork()
            for sweep in written_by(ours.streams, counter, guessed, encoding.source.choices):
                guessed.non_local.append(sweep, TRUE)
            yield Conjunct(CutMemories(encoding, real, guessed, ()).refine(lambda _: TRUE, {}))
        for name, width in self.counts.items() if len(arrivals) == 2 else ():
            if name != "allocations":  # which only the source counts
                yield Conjunct(Term.eq(*(e.counts.get(name, const(width, 0)) for e in arrivals)))
        for first, last in zip(iterations.at("entry"), arrivals, strict=True):
            yield Conjunct(same_allocations(first.memory, last.memory))

    def last_counts(self, iterations: Iterations) -> list[tuple[Term, Term]]:
        """For a loop that the target lacks: its counter, and each value at which it may end."""
        if self.pair.target is not None or not self.has_ranges or self.is_idiom:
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
        """With an explicit vector length it counts the source's iterations, else the target's."""
        if point == "entry":
            return NO_ITERATIONS
        counter = self.values.counter
        return counter + (self.length.zext(counter.width) if self.pair.length else 1)

    def _drop(self, key: object, _: Evaluate) -> None:
        self._dropped.add(key)

    def _ranges(self, iterations: Iterations, now: Values, counter: Term) -> Ranges:
        if not self.has_ranges:
            return {}
        limits: Limits = {}
        is_counting = self.guesses_little and not self.pair.is_changed_rest
        for is_source, each in iterations.sides.items():
            loop = self.pair.source if is_source else self.pair.target
            assert loop is not None
            if not (is_counting and is_source):
                limits |= limits_of(loop, each.entry, is_source, self.guesses_little)
        now = {each: value for each, value in now.items() if each not in self.values.apart}
        if self.guesses_little:
            now = {each: value for each, value in now.items() if each in self.values.strides}
        guess = counting_ranges if is_counting else ranges
        found = guess(self.values, limits, iterations.values("entry"), now, counter)
        return {key: holds for key, holds in found.items() if key not in self._dropped}
