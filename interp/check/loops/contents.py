"""The part of an invariant that relates the two sides' memories.

What either loop changes is replaced on both sides by the same arbitrary bytes. That is right if
the target's bytes refine the source's, and hold no pointer that the caller could not have stored.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from interp.check.inputs.arbitrary import Arbitrary
from interp.check.inputs.unknowns import RARELY
from interp.check.inputs.words import ArbitraryWords
from interp.check.loops.conjuncts import Conjunct, any_set
from interp.check.loops.memories import CutMemories, Havoc
from interp.check.loops.pairing import NotInductive
from interp.check.loops.states import Arrival, slot_of
from interp.check.refinement.encoding import Encoding, Side
from interp.check.refinement.memories import probe
from memory.allocation import CHANGING, Allocation
from memory.contents import Contents, Entry, Place, Store, Sweep, choose
from memory.memory import Memory
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.bytes import join_bytes, provenance_in
from semantics.terms import FALSE, TRUE, Term, all_of, implies
from semantics.values import Bytes

Identity = tuple[str, int | None]  # an allocation's name and size, which its twin shares


class MemoryInvariant:
    def __init__(self, name: str) -> None:
        self.name = name
        self.writes_non_local = False
        self.facts: set[str] = set()  # those of the caller's allocations that change
        self.listed: set[Identity] = set()  # the allocations known one by one that are written

    @property
    def is_empty(self) -> bool:
        return not (self.writes_non_local or self.facts or self.listed)

    def widen(self, start: Arrival, end: Arrival, is_known: bool = False) -> bool:
        """Takes in what one side changed in one iteration. True if that was anything new.

        With `is_known`, another part of the invariant says what the caller's memory holds.
        """
        before, after = start.memory, end.memory
        known = self.writes_non_local, len(self.facts), len(self.listed)
        self.writes_non_local |= _differ(before.non_local, after.non_local) and not is_known
        self.facts |= {each.fact for each in after.changes if each not in before.changes}
        slots = [slot_of(v, start.registers, before) for v in start.values if v.is_slot]
        for number, then in before.allocations.items():
            now = after.allocations[number]
            if then.pages is not now.pages or then.mapped is not now.mapped:
                raise NotInductive
            if now.is_local and now.exposed is not FALSE:
                raise NotInductive  # an arbitrary number does not show that it gives this away
            if _is_in_use(then) and then not in slots and _differ(then.contents, now.contents):
                self.listed.add(_identity(then))
        if self.facts - {"freed", "exposed"}:
            raise NotInductive
        return known != (self.writes_non_local, len(self.facts), len(self.listed))

    def make_arbitrary(self, side: Side, inputs: Arbitrary, first: Contents) -> Entry | None:
        """`first` is the caller's memory on entry to the function. What is read-only stays so."""
        state, describe = side.machine.state, side.encoding.caller.describe
        memory = state.memory

        def non_local(whole: Place) -> Bytes:
            is_writable = describe(whole.number.trunc(CALLER_BITS).zext(NUMBER_BITS)).writable
            parts = []
            for place in _words(inputs, whole):
                data = _any_bytes(inputs, f"{self.name}: memory", True, place)
                if is_writable is not TRUE:
                    data = choose(is_writable, data, first.read(place, side.choices))
                parts.append(data)
            return join_bytes(parts)

        def is_changed(fact: str, number: Term) -> Term:
            block = number.trunc(CALLER_BITS)
            is_hit = inputs.get(f"{self.name}: {fact}", 1, [block], RARELY)
            return (
                is_hit & describe(block.zext(NUMBER_BITS)).freeable if fact == "freed" else is_hit
            )

        if self.writes_non_local:
            memory.non_local.append(Sweep(lambda _: TRUE, non_local, is_whole=True), state.guard)
        for fact in sorted(self.facts):
            memory.change_non_local(fact, partial(is_changed, fact), state.guard, None)
        for identity, allocation in self._written(memory).items():
            source = partial(_any_bytes, inputs, f"{self.name}: {identity}", False)
            sweep = Sweep(lambda _: TRUE, source, is_whole=True)
            memory.own(allocation).contents.append(sweep, state.guard)
        return memory.non_local.log[-1] if self.writes_non_local else None

    def conjuncts(
        self, encoding: Encoding, havocs: Sequence[Havoc], *both: Memory
    ) -> Iterator[Conjunct]:
        """Of the source's memory at a cut point, and the target's if it has the loop."""
        before, after = both[0], both[-1]
        memories = CutMemories(encoding, before, after, havocs)
        sides = list(zip((encoding.source, encoding.target), both, strict=False))
        if self.writes_non_local:
            yield Conjunct(memories.refine(lambda _: TRUE, {}))
            for side, memory in sides:
                yield Conjunct(_logs_plain_pointers(side, memory.non_local, memories.any_offset()))
        if self.facts:
            number = probe("block", CALLER_BITS, (1, 2, 3, 9)).zext(NUMBER_BITS)
            ours, theirs = (each.non_local_allocation(number) for each in (before, after))
            same = implies(ours.alive, theirs.alive) & implies(ours.exposed, theirs.exposed)
            yield Conjunct(implies(number.any(), same))
        own, other = self._written(before), self._written(after)
        for identity in own.keys() & other.keys() if len(both) == 2 else ():
            yield Conjunct(memories.same_object(own[identity], other[identity]))
        for side, memory in sides:
            for each in self._written(memory).values():
                place = Place(each.number, memories.any_offset(), 1)
                is_plain = _is_plain(side, each.contents.read(place, side.choices))
                yield Conjunct(implies(place.offset.ult(each.size), is_plain))

    def _written(self, memory: Memory) -> dict[Identity, Allocation]:
        found = [a for a in memory.live() if _is_in_use(a) and _identity(a) in self.listed]
        written = {_identity(each): each for each in found}
        if len(written) < len(found):
            raise NotInductive
        return written


def same_allocations(entry: Memory, end: Memory) -> Term:
    """Whether an iteration leaves the allocations that are known one by one as it found them."""
    conditions = []
    for number, now in end.allocations.items():
        if (then := entry.allocations.get(number)) is None:
            conditions.append(~now.alive)
        else:
            conditions += [getattr(then, fact).eq(getattr(now, fact)) for fact in CHANGING]
    return all_of(conditions)


def _identity(allocation: Allocation) -> Identity:
    return allocation.name, allocation.size.value


def _is_in_use(allocation: Allocation) -> bool:
    return allocation.alive is not FALSE and allocation.in_lifetime is not FALSE


def _differ(before: Contents, after: Contents) -> bool:
    serials = ([entry.serial for entry in each.log] for each in (before, after))
    return before.ground is not after.ground or next(serials) != next(serials)


def _any_bytes(inputs: Arbitrary, name: str, by_block: bool, place: Place) -> Bytes:
    key = [place.number.trunc(CALLER_BITS)] * by_block
    parts = []
    for word in _words(inputs, place):
        data = inputs.bytes(name, key, word.offset, word.count)
        parts.append(replace(data, bits=any_set(data.bits, name, [*key, word.offset])))
    return join_bytes(parts)


def _words(inputs: Arbitrary, place: Place) -> Iterator[Place]:
    size = inputs.word if isinstance(inputs, ArbitraryWords) else place.count
    for at in range(0, place.count, size):
        yield Place(place.number, place.offset + at, min(size, place.count - at))


def _logs_plain_pointers(side: Side, contents: Contents, anywhere: Term) -> Term:
    conditions = []
    for entry in contents.log:
        if isinstance(write := entry.write, Store):
            conditions.append(implies(entry.applies & write.when, _is_plain(side, write.data)))
        else:
            block = probe("block", CALLER_BITS, (1, 2, 3, 9)).zext(NUMBER_BITS)
            place = Place(write.extent.number if write.extent else block, anywhere, 1)
            if (is_plain := _is_plain(side, write.source(place))) is not TRUE:
                conditions.append(implies(entry.applies & write.covers(place), is_plain))
    return all_of(conditions)


def _is_plain(side: Side, data: Bytes) -> Term:
    """Whether each pointer in it is one that `Arbitrary` can give."""
    caller = side.encoding.caller
    fragments = side.encoding.target.choices.rename(data.fragments or ())
    origins = dict.fromkeys(map(provenance_in, fragments))
    blocks = ((each, each.trunc(CALLER_BITS)) for each in origins)
    return all_of(each.ult(1 << CALLER_BITS) & caller.public(b).eq(b) for each, b in blocks)
