"""What the target owes the source, as conditions on the inputs and on both sides' choices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from interp.check.calls.escape import Escapes, Reachable, join
from interp.check.inputs.unknowns import OFFSETS
from interp.check.refinement.attributes import claims_fresh_result
from interp.check.refinement.encoding import Encoding, Side
from interp.machine.outcome import Event
from interp.machine.pointers import number_of
from memory.allocation import Allocation
from memory.contents import Contents, Place, Store
from memory.memory import Memory
from memory.provenance import ANYWHERE, CALLER_BITS, EXPOSED, FIRST_NUMBER, NUMBER_BITS, number_in
from semantics.order import Order
from semantics.terms import CHOICE, FALSE, TRUE, Term, all_of, any_of, const, implies, variable
from semantics.values import Scalar

_LONGEST_WHOLE = 64  # bytes that are compared in one piece; more are compared at any one place


@dataclass(frozen=True, slots=True)
class Obligation:
    """`kind` is call, termination, value or memory."""

    kind: str
    holds: Term
    events: tuple[Event | None, Event | None] = (None, None)


class Comparison:
    def __init__(self, encoding: Encoding) -> None:
        self.encoding, self.source, self.target = encoding, encoding.source, encoding.target
        self.probes: list[Term] = []  # the places at which the target's memory is put to the test
        self.doubts: dict[str, Term] = {}  # where a difference may be no fault
        before, after = self.source.outcome, self.target.outcome
        self.obligations = list(self._events(before.events, after.events))
        self.obligations.append(Obligation("termination", before.returns.eq(after.returns)))
        if (both := before.returns & after.returns) is not FALSE:
            self.obligations += self._ending(both)

    def open_questions(self) -> Iterator[tuple[str, Term]]:
        """Where the target differs in a way that LangRef may forbid but that refutes nothing."""
        yield "the target may publish other memory at a release", ~self._releases()
        weakened = self.source.atomics.weakened_in(self.target.atomics)
        yield "the target drops or weakens an atomic access or a fence", weakened
        differs = FALSE
        for ours, theirs in (each.events for each in self.obligations):
            if ours and theirs and ours.sees.unwinds is not FALSE and _sees_less(ours):
                together = ours.when & theirs.when & ours.index.eq(theirs.index)
                same = Memories(self, ours.memory, theirs.memory).refine(lambda _: TRUE, {})
                differs |= together & ours.sees.unwinds & ~same
        yield "the target may leave other memory behind if a call unwinds", differs
        if claims_fresh_result(self.encoding.problem.pair):
            yield "the target adds noalias to a result that others may point to", self._is_shared()

    def _is_shared(self) -> Term:
        """Whether the target returns a pointer to anything but an object that it alone knows."""
        outcome, shared = self.target.outcome, FALSE
        escapes = Escapes(self.target.machine, outcome.memory)
        known = escapes.closure(join(escapes.in_callers_memory(), escapes.kept_earlier()))
        for result in outcome.results:
            assert isinstance(result, Scalar)
            number = number_of(result)
            is_fresh = any_of(
                number.eq(each) & ~known.get(each, FALSE) & ~allocation.exposed
                for each, allocation in escapes.locals.items()
            )
            shared |= ~result.is_poison & number.any() & ~is_fresh
        return outcome.returns & shared

    def _events(self, before: Sequence[Event], after: Sequence[Event]) -> Iterator[Obligation]:
        met: dict[int, Term] = {}
        for theirs in after:
            for ours in before:
                together = ours.when & theirs.when & ours.index.eq(theirs.index)
                if together is not FALSE:
                    self.encoding.budget.check()
                    for each in (ours, theirs):
                        met[id(each)] = met.get(id(each), FALSE) | together
                    holds = implies(together, self._same_event(ours, theirs, together))
                    yield Obligation("call", holds, (ours, theirs))
        for event in before:
            yield Obligation("call", implies(event.when, met.get(id(event), FALSE)), (event, None))
        for event in after:
            yield Obligation("call", implies(event.when, met.get(id(event), FALSE)), (None, event))

    def _same_event(self, ours: Event, theirs: Event, together: Term) -> Term:
        types = [[type for type, _ in event.arguments] for event in (ours, theirs)]
        if ours.name != theirs.name or types[0] != types[1]:
            return FALSE
        memories = Memories(self, ours.memory, theirs.memory)
        before, after = (tuple(value for _, value in each.arguments) for each in (ours, theirs))
        self._doubt_copies(ours, theirs, together)
        given = memories.order.value_refines(before, after)
        return given & memories.refine(ours.sees.includes, ours.sees.local)

    def _doubt_copies(self, ours: Event, theirs: Event, together: Term) -> None:
        """A callee that cannot tell an argument's address may be given a copy, or the original."""
        instruction, module = ours.site.instruction, self.source.machine.module
        if instruction is None or (site := instruction.call) is None:
            return
        callee = module.functions.get(getattr(site.callee, "name", ""))
        for index, claims in enumerate(site.argument_attributes):
            if callee is not None and index < len(callee.parameters):
                claims = claims | callee.parameters[index].attributes
            before, after = ours.arguments[index][1], theirs.arguments[index][1]
            if "captures" in claims and isinstance(before, Scalar) and isinstance(after, Scalar):
                ours_is, theirs_is = (number_of(each).uge(FIRST_NUMBER) for each in (before, after))
                valid = ~after.is_poison & number_of(after).any()
                reason = f"{ours.name} may not tell a copy of its argument from the original"
                differs = together & valid & (ours_is ^ theirs_is)
                self.doubts[reason] = self.doubts.get(reason, FALSE) | differs

    def _ending(self, both: Term) -> Iterator[Obligation]:
        before, after = self.source.outcome, self.target.outcome
        memories = Memories(self, before.memory, after.memory)
        yield Obligation(
            "value", implies(both, memories.order.value_refines(before.results, after.results))
        )
        escapes = Escapes(self.source.machine, before.memory)
        roots = (
            escapes.named_by(before.results),
            escapes.in_callers_memory(),
            escapes.kept_earlier(),
        )
        reach = escapes.closure(join(*roots))
        yield Obligation("memory", implies(both, memories.refine(lambda _: TRUE, reach)))

    def _releases(self) -> Term:
        """Whether each release of the source has one in the target that publishes as much."""
        conditions = []
        for ours in self.source.environment.releases:
            matches = [
                theirs.when
                & ours.index.eq(theirs.index)
                & Memories(self, ours.memory, theirs.memory).refine(
                    ours.sees.includes, ours.sees.local
                )
                for theirs in self.target.environment.releases
            ]
            conditions.append(implies(ours.when, any_of(matches)))
        return all_of(conditions)

    def probe(self, name: str, width: int, hint: tuple[int, ...] | None) -> Term:
        term = variable(f"probe:{name}#{width}", width, CHOICE, hint)
        if term not in self.probes:
            self.probes.append(term)
        return term


class Memories:
    """The two sides' memories at one moment. Their own allocations are matched by address."""

    def __init__(self, comparison: Comparison, before: Memory, after: Memory) -> None:
        self.comparison, self.before, self.after = comparison, before, after
        self.source: Side = comparison.source
        self.target: Side = comparison.target
        self.width = self.source.machine.offset_bits
        model = self.source.machine.model
        self.order = Order(model, self.source.choices, self.target.choices, self.covers)

    def covers(self, ours: Term, theirs: Term) -> Term:
        number, other = number_in(ours), number_in(theirs)
        covered = number.eq(0) | number.ult(FIRST_NUMBER) & number.eq(other) | other.eq(ANYWHERE)
        is_wild = other.eq(EXPOSED)
        # Looking up one of the caller's blocks adds its facts to every question.
        is_settled = is_wild is FALSE and number.ult(1 << CALLER_BITS) is TRUE
        if covered is not TRUE and not is_settled:
            for when, allocation in self.before.lookup(number):
                covered |= when & self._stands_for(allocation, other, is_wild)
        if self.source.machine.target == "cheri":
            covered &= implies(ours.sign(), theirs.sign() & self._bounds_cover(ours, theirs))
        return covered

    def _stands_for(self, ours: Allocation, other: Term, is_wild: Term) -> Term:
        if not ours.is_local:
            return FALSE if is_wild is FALSE else is_wild & self.after.current(ours).exposed
        return ~ours.alive | any_of(
            (other.eq(each.number) | is_wild & each.exposed) & each.base.eq(ours.base)
            for each in self.after.live()
            if each.is_local
        )

    def _bounds_cover(self, ours: Term, theirs: Term) -> Term:
        before, after = (
            side.machine.tags.floor(Scalar(FALSE, FALSE, provenance))
            for side, provenance in ((self.source, ours), (self.target, theirs))
        )
        if after is None:
            return TRUE
        if before is None:
            cases = self.after.lookup(number_in(theirs))
            return any_of(when & ~(each.base - after).sign() for when, each in cases)
        return ~(before - after).sign()

    def refine(self, includes: Callable[[Term], Term], reach: Reachable) -> Term:
        """Of the caller's allocations that are included, and the source's own that are in reach."""
        conditions = [self._at(place, includes) for place in self._written_places()]
        if any(change.fact == "freed" for change in self.after.changes):
            number = self.comparison.probe("block", CALLER_BITS, (1, 2, 3, 9)).zext(NUMBER_BITS)
            ours, theirs = (m.non_local_allocation(number) for m in (self.before, self.after))
            conditions.append(implies(number.any() & includes(number) & ours.alive, theirs.alive))
        for ours in self.before.live():
            if ours.kind == "caller":
                same = self._same_object(ours, self.after.current(ours))
                conditions.append(implies(includes(ours.number) & ours.alive, same))
            elif (when := reach.get(ours.number.ones, FALSE)) is not FALSE:
                twins = [
                    each.base.eq(ours.base) & self._same_object(ours, each)
                    for each in self.after.live()
                    if each.is_local
                ]
                conditions.append(implies(when & ours.alive & ours.in_lifetime, any_of(twins)))
        return all_of(conditions)

    def _written_places(self) -> Iterator[Place]:
        seen = set()
        for entry in (*self.before.non_local.log, *self.after.non_local.log):
            write = entry.write
            if isinstance(write, Store):
                place = write.place
            elif write.extent is not None:
                place = Place(write.extent.number, write.extent.offset + self._any_offset(), 1)
            else:
                continue
            key = (*(_identity(each) for each in (place.number, place.offset)), place.count)
            if key not in seen:
                seen.add(key)
                yield place

    def _any_offset(self) -> Term:
        return self.comparison.probe("offset", self.width, (*OFFSETS[8:], 7, 15, 63, 127, 128))

    def _at(self, place: Place, includes: Callable[[Term], Term]) -> Term:
        self.comparison.encoding.budget.check()
        matters = includes(place.number)
        if matters is FALSE:
            return TRUE
        same = self._same_bytes(self.before.non_local, self.after.non_local, place)
        if same is TRUE:
            return TRUE
        ours = self.before.non_local_allocation(place.number)
        inside = place.number.any() & ours.holds(place.offset, const(self.width, place.count))
        return implies(matters & ours.alive & inside, same)

    def _same_object(self, ours: Allocation, theirs: Allocation) -> Term:
        fits = theirs.alive & theirs.in_lifetime & ours.size.ule(theirs.size)
        if (fits := fits & implies(ours.freeable, theirs.freeable)) is FALSE:
            return FALSE
        size, start = ours.size.value, const(self.width, 0)
        if size is not None and size <= _LONGEST_WHOLE:
            place, inside = Place(ours.number, start, size), TRUE
        else:
            place = Place(ours.number, self._any_offset(), 1)
            inside = place.offset.ult(ours.size)
        if size == 0:
            return fits
        before = ours.contents.read(place, self.source.choices)
        after = theirs.contents.read(
            Place(theirs.number, place.offset, place.count), self.target.choices
        )
        for writing in (False, True) if ours.pages is not None else ():
            one = const(self.width, 1)
            allowed, still = (each.permits(place.offset, one, writing) for each in (ours, theirs))
            fits &= implies(inside & allowed, still)
        return fits & implies(inside, self.order.bytes_refine(before, after))

    def _same_bytes(self, before: Contents, after: Contents, place: Place) -> Term:
        ours = before.read(place, self.source.choices)
        return self.order.bytes_refine(ours, after.read(place, self.target.choices))


def _identity(term: Term) -> Term | int:
    return term if term.value is None else term.value


def _sees_less(event: Event) -> bool:
    """Whether some of the caller's memory goes uncompared, even if the callee reads all it may."""
    return event.sees.elsewhere is FALSE or bool(event.sees.hidden)
