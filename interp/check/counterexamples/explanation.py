"""What the two sides do differently on a counterexample, and which instructions are to blame."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from interp.check.calls.events import Event
from interp.check.calls.external_call import with_threads
from interp.check.refinement.comparison import Obligation
from interp.check.refinement.encoding import Encoding, Side
from interp.check.refinement.memories import Memories
from interp.check.refinement.query import RefinementQuery
from interp.check.verdict import Counterexample, Difference, Remark
from interp.ir import Number, print_operand
from interp.machine.outcome import Site
from interp.run.blame import Blame
from interp.run.describe import Describer
from interp.run.notation.syntax import split_tokens
from interp.run.results import Cause, Location
from memory.allocation import Allocation, name_of_family
from memory.contents import Place, Store
from memory.memory import Memory
from memory.provenance import NUMBER_BITS
from semantics.encoding import leaf_types
from semantics.solver.pipeline import Budget
from semantics.terms import INPUT, TRUE, UNDEF, Assignment, Term, all_of, any_of, const, variable
from semantics.types import FloatType, IntType
from semantics.values import Scalar, leaves

HEADLINES = {
    "ub": "the target has undefined behaviour where the source has none",
    "call": "the target's observable calls differ from the source's",
    "termination": "only one of the two returns",
    "poison": "the target's result is more poisonous than the source's",
    "undef": "the target's result is undef where the source's is not",
    "value": "the target gives a result that the source cannot",
    "memory": "the target leaves bytes in memory that the source cannot",
    "threads": "another thread can tell the target from the source",
}
_WINDOW = 32  # bytes that are shown of one buffer

Question = Callable[[Blame], list[Cause]]


class Explanation:
    """The source is shown over all its choices, and the target in the execution that fails."""

    def __init__(self, query: RefinementQuery, witness: Assignment, budget: Budget) -> None:
        self.query, self.encoding, self.witness, self.budget = (
            query,
            query.encoding,
            witness,
            budget,
        )
        self.source, self.target = self.encoding.source, self.encoding.target
        self.ours = Describer(self.source.machine, self._usual_addresses(), budget)
        self.theirs = Describer(self.target.machine, TRUE, budget, witness)
        self.headline = ""
        self.blame: list[Remark] = []

    def fill(self, counterexample: Counterexample) -> Counterexample:
        explain = {"ub": self._ub, "call": self._call, "memory": self._memory}
        explain["threads"] = partial(self._call, "threads")
        differences = (*explain.get(counterexample.kind, self._result)(), *self._meetings())
        headline = self.headline or counterexample.headline
        return replace(
            counterexample, headline=headline, differences=differences, blame=tuple(self.blame)
        )

    def _usual_addresses(self) -> Term:
        """Without this, every pointer to a local would be shown as arbitrary."""
        return all_of(
            each.eq(Assignment().look_up(each)) for each in self.source.addresses.placements
        )

    def _ub(self) -> Iterator[Difference]:
        stops = [stop for stop in self.target.outcome.stops if stop.kind == "ub"]
        stop = next(each for each in stops if self.theirs.find(each.when) is not None)
        yield Difference("result", self._ending(self.source, self.ours), "undefined behaviour")
        self._ask(lambda blame: blame.behind_stop(stop))
        self._point_at(self.target, stop.site, stop.reason)

    def _result(self) -> Iterator[Difference]:
        ours, theirs = self._ending(self.source, self.ours), self._ending(self.target, self.theirs)
        yield Difference("result", ours, theirs)
        yield from self._stray_member()
        if self._differs_in_provenance_alone():
            self.headline = "the target's result has the source's address, but not its provenance"
        pairs = zip(ours.split(" | "), theirs.split(" | "), strict=False)
        thread = next((at for at, (a, b) in enumerate(pairs) if a != b), 0)
        self._ask(lambda blame: blame.behind_result(thread))

    def _differs_in_provenance_alone(self) -> bool:
        results = [*self.source.outcome.results, *self.target.outcome.results]
        match results:
            case [
                Scalar(provenance=Term() as before) as ours,
                Scalar(provenance=Term() as after) as theirs,
            ]:
                address = self.ours.only_value(ours.bits)
                return (
                    self.theirs.find(theirs.is_poison) is None
                    and address is not None
                    and address == self.theirs.only_value(theirs.bits)
                    and self.ours.sample(before) != self.theirs.sample(after)
                )
        return False

    def _stray_member(self) -> Iterator[Difference]:
        """A number that one use of the target's result may see, and none of the source's can."""
        type = self.source.machine.function.result_type
        sides = (leaves(side.outcome.results[:1]) for side in (self.source, self.target))
        for at, (ours, theirs, lane) in enumerate(zip(*sides, leaf_types(type), strict=False)):
            if isinstance(lane, IntType | FloatType) and theirs.bits.kinds & UNDEF:
                member = variable("stray member", theirs.bits.width, INPUT)
                is_stray = ~ours.poison.any() & ours.bits.ne(member) & theirs.bits.eq(member)
                if found := self.query.solve(is_stray & ~theirs.poison.any(), self.budget):
                    text = print_operand(Number(lane, found[1].look_up(member)), typed=False)
                    label = "one use" if lane == type else f"one use of element {at}"
                    yield Difference(label, f"never sees {text}", f"may see {text}")
                    return

    def _ending(self, side: Side, describer: Describer) -> str:
        if describer.find(side.outcome.returns) is None:
            unwinds = any_of(each.when for each in side.environment.unwindings)
            return "does not return" if describer.find(unwinds) is None else "unwinds"
        type = side.machine.function.result_type
        return " | ".join(describer.value(each, type) for each in side.outcome.results)

    def _call(self, kind: str = "call") -> Iterator[Difference]:
        calls = [each for each in self.query.comparison.obligations if each.kind == kind]
        broken = next((each for each in calls if self._fails(each)), None)
        if broken is None:  # each choice of the source's fails at another call
            broken = next(each for each in calls if self.theirs.find(~each.holds) is not None)
        ours, theirs = broken.events
        before, after = self._event(ours, self.ours), self._event(theirs, self.theirs)
        yield Difference("call" if kind == "call" else "access", before, after)
        if ours and theirs and before == after and _passing(ours) != _passing(theirs):
            self.headline = f"the target calls {theirs.name} in another way than the source"
            sides = ((_passing(ours), _passing(theirs)), (_passing(theirs), _passing(ours)))
            only = (", ".join(n for n in own if n not in other) or "none" for own, other in sides)
            yield Difference("only here", next(only), next(only))
        elif ours and theirs and before == after:
            self.headline = f"the target lets {theirs.name} see memory that the source does not"
            yield from (
                difference for difference, _, _ in self._buffers(ours.memory, theirs.memory)
            )
        side, event = (self.target, theirs) if theirs else (self.source, ours)
        assert event is not None
        alone = "" if ours and theirs else f"only the {side.name} gets here"
        self._point_at(side, event.site, alone)

    def _fails(self, obligation: Obligation) -> bool:
        return self.query.solve(~obligation.holds, self.budget) is not None

    def _event(self, event: Event | None, describer: Describer) -> str:
        if event is None:
            return "none"
        name = event.name
        arguments = ", ".join(describer.value(value, type) for type, value in event.arguments)
        call = (
            f"{name}({arguments})"
            if " " not in name
            else ": ".join(filter(None, (name, arguments)))
        )
        return f"{call}{with_threads(event.threads)}"

    def _memory(self) -> Iterator[Difference]:
        ours, theirs = self.source.outcome.memory, self.target.outcome.memory
        for each in self.query.comparison.obligations:
            if (
                each.unwindings
                and self.theirs.find(each.unwindings[1].when & ~each.holds) is not None
            ):
                ours, theirs = (side.memory for side in each.unwindings)
                yield Difference("result", "unwinds", "unwinds")
                break
        found = self._buffers(ours, theirs)
        yield from (difference for difference, _, _ in found)
        for difference, allocation, start in found:
            if difference.target == "freed":
                self.headline = "the target frees memory that the source does not"
                if isinstance(allocation.freed_at, Site):
                    self._point_at(self.target, allocation.freed_at, "")
                return
            if not difference.faulty:
                self.headline = "the target leaves another kind of allocation than the source"
            else:
                at = difference.faulty[0]
                sides = difference.source, difference.target
                before, after = (split_tokens(text[1:-1])[at] for text in sides)
                self.headline = _memory_headline(before, after)
                self._blame_byte(allocation, start + at)
                return

    def _blame_byte(self, allocation: Allocation, at: int) -> None:
        question = partial(Blame.behind_bytes, allocation=allocation, start=at)
        self._ask(question)
        if not self.blame and (causes := self._watch(self.source, question)):
            reason = f"only the source writes byte {at} of {allocation.name}"
            self.blame.append(self._remark(self.source, causes[-1].location, reason))

    def _buffers(self, before: Memory, after: Memory) -> list[tuple[Difference, Allocation, int]]:
        """Each allocation that differs, as the target has it, and the first offset shown."""
        return list(self._contents(before, after)) or [
            (Difference(ours.name, *shapes), theirs, 0)
            for ours, theirs, _ in self._counterparts(before, after)
            if ours.is_local and (shapes := self._shapes(ours, theirs))
        ]

    def _contents(
        self, before: Memory, after: Memory
    ) -> Iterator[tuple[Difference, Allocation, int]]:
        memories = Memories(self.encoding, before, after)
        for ours, theirs, places in self._counterparts(before, after):
            if self.ours.find(~ours.alive) is not None:
                continue
            if self.theirs.find(~theirs.alive) is not None:
                yield Difference(ours.name, "live", "freed"), theirs, 0
                continue
            size = min(self.ours.sample(ours.size), self.theirs.sample(theirs.size))
            probe = self.theirs.sample(memories.any_offset())  # where a long one was seen to differ
            near = (at for place in places for at in (*place[:4096], *place[probe:][:1]))
            offsets = sorted({at for at in near if at < size})
            fails = partial(self._byte_fails, memories, ours, theirs)
            if (first := next(filter(fails, offsets), None)) is None:
                continue
            start = 0 if first < _WINDOW else first & -8
            count = min(_WINDOW, size - start)
            marked = [at for at in offsets if first <= at < start + count and fails(at)]
            texts = (
                f"[{' '.join(describer.tokens(each, start, count))}]"
                for describer, each in ((self.ours, ours), (self.theirs, theirs))
            )
            label = ours.name + (f"+{start}" if start else "")
            yield (
                Difference(label, next(texts), next(texts), tuple(at - start for at in marked)),
                theirs,
                start,
            )

    def _shapes(self, ours: Allocation, theirs: Allocation) -> tuple[str, str] | None:
        """How the target's allocation falls short of the source's, other than in its bytes."""
        size, other = self.ours.sample(ours.size), self.theirs.sample(theirs.size)
        if other < size:
            return f"{size} bytes", f"{other} bytes"
        if ours.is_on_stack and theirs.align < ours.align:
            return f"align {ours.align}", f"align {theirs.align}"
        before, after = self._origin(ours, self.ours), self._origin(theirs, self.theirs)
        return (before, after) if before != after and not ours.is_on_stack else None

    @staticmethod
    def _origin(allocation: Allocation, describer: Describer) -> str:
        if allocation.is_on_stack:
            return "on the stack"
        return f"from {name_of_family(describer.sample(allocation.family))}"

    def _counterparts(
        self, before: Memory, after: Memory
    ) -> Iterator[tuple[Allocation, Allocation, list[range]]]:
        written: dict[int, list[range]] = {
            b: [] for b in self.encoding.caller.blocks if isinstance(b, int)
        }
        for memory, describer in ((before, self.ours), (after, self.theirs)):
            for entry in memory.non_local.log:
                write = entry.write
                if isinstance(write, Store):
                    number, offset = map(describer.sample, (write.place.number, write.place.offset))
                    count = write.place.count
                elif (extent := write.extent) is not None:
                    number, offset, count = map(
                        describer.sample, (extent.number, extent.offset, extent.count)
                    )
                else:
                    continue
                written.setdefault(number, []).append(range(offset, offset + count))
        for block, places in written.items():
            if block and block not in before.allocations:
                named = const(NUMBER_BITS, block)
                yield before.non_local_allocation(named), after.non_local_allocation(named), places
        own = [each for each in after.live() if each.is_local]
        for ours in before.live():
            twins = [each for each in own if each.name == ours.name] or own
            theirs = after.current(ours) if ours.kind == "caller" else next(iter(twins), None)
            if theirs is not None and (ours.is_local or ours.kind == "caller"):
                own = [each for each in own if each is not theirs]
                yield ours, theirs, [range(self.ours.sample(ours.size))]

    def _byte_fails(
        self, memories: Memories, ours: Allocation, theirs: Allocation, at: int
    ) -> bool:
        offset = const(memories.width, at)
        before = ours.contents.read(Place(ours.number, offset, 1), self.source.choices)
        after = theirs.contents.read(Place(theirs.number, offset, 1), self.target.choices)
        fails = ~memories.order.bytes_refine(before, after)
        return self.query.solve(fails, self.budget) is not None

    def _meetings(self) -> Iterator[Difference]:
        groups: dict[str, tuple[list[str], list[str]]] = {}
        for at, (side, describer) in enumerate(
            ((self.source, self.ours), (self.target, self.theirs))
        ):
            for meeting in side.outcome.meetings if self.encoding.problem.threads > 1 else ():
                if describer.sample(meeting.when):
                    threads = "{" + ", ".join(map(str, meeting.threads)) + "}"
                    groups.setdefault(meeting.name, ([], []))[at].append(threads)
        for name, (ours, theirs) in groups.items():
            if ours != theirs:
                before, after = (" then ".join(each) or "none" for each in (ours, theirs))
                yield Difference("threads", f"{before} at @{name}", f"{after} at @{name}")

    def _ask(self, question: Question) -> None:
        causes = self._watch(self.target, question)
        self.blame += [self._remark(self.target, each.location, each.reason) for each in causes]

    def _watch(self, side: Side, question: Question) -> list[Cause]:
        """Runs a side once more. Of the target, the execution that fails is watched."""
        encoding = self.encoding
        again = Encoding(
            encoding.problem, encoding.models, encoding.space, self.budget, encoding.caller.unknowns
        )
        again.caller.names = encoding.caller.names
        twin = again.target if side is self.target else again.source
        blame = Blame(twin.machine, self.witness, self.budget, keeps_all=True)
        if twin is again.target:
            again.source.run()  # which decides what callees do
        twin.run()
        return question(blame)

    def _point_at(self, side: Side, site: Site, reason: str) -> None:
        self.blame.append(self._remark(side, Location.of(site), reason))

    def _remark(self, side: Side, location: Location, reason: str) -> Remark:
        return Remark(side.machine.module.path, location.line, location.text, reason)


def _passing(event: Event) -> tuple[str, ...]:
    return event.convention + ("musttail",) * event.is_musttail


def _memory_headline(before: str, after: str) -> str:
    if "p" in after.partition("@")[0]:
        return "the target leaves memory more poisonous than the source"
    if "@" in before and before.partition("@")[0] == after:
        return "the target leaves a pointer's bytes in memory without their provenance"
    if after in ("__", "uu"):
        return "the target leaves memory less defined than the source"
    return ""
