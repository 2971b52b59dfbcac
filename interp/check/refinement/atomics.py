"""Whether other threads can tell the target from the source."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from interp.check.calls.events import Event
from interp.check.calls.ownership import Clock
from interp.check.calls.synchronising import Atomic, Synchronisation, includes_scope
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.memories import Memories
from memory.access import Access
from memory.contents import Place, Sweep
from memory.memory import Memory
from semantics.bytes import slice_bytes
from semantics.encoding import POISON_BYTE
from semantics.terms import FALSE, TRUE, Term, any_of, implies

# A condition that has to hold, and what each side does that it is about.
Requirement = tuple[Term, tuple[Event | None, Event | None]]


class ThreadComparison:
    """The n-th atomic access to a location is the same access on both sides."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.ours, self.theirs = encoding.source.other_threads, encoding.target.other_threads

    def requirements(self) -> Iterator[Requirement]:
        yield from self._atomics()
        for ours in self.ours.synchronisations:
            if ours.location is None:
                yield self._is_kept(ours), (ours.event, self._like(ours))
            if ours.kind == "release":
                yield from self._publishes(ours)
        yield from self._stores()

    def _atomics(self) -> Iterator[Requirement]:
        met: dict[int, Term] = {}
        for ours in self.ours.atomics:
            self.encoding.budget.check()
            for together, theirs in self._counterparts(ours):
                for each in (ours, theirs):
                    met[id(each)] = met.get(id(each), FALSE) | together
                events = ours.event, theirs.event
                yield implies(together, self._same_access(ours, theirs)), events
                in_order = ours.clock.may_move_to(theirs.clock)
                in_order &= implies(ours.is_seq_cst, ours.seq_cst_before.eq(theirs.seq_cst_before))
                moved = replace(theirs.event, name=f"{theirs.event.name}, out of order")
                yield implies(together, in_order), (ours.event, moved)
        for each in self.ours.atomics:
            yield implies(each.when, met.get(id(each), FALSE)), (each.event, None)
        for each in self.theirs.atomics:
            yield implies(each.when & each.writes, met.get(id(each), FALSE)), (None, each.event)

    def _counterparts(self, ours: Atomic) -> list[tuple[Term, Atomic]]:
        found = []
        for theirs in self.theirs.atomics:
            is_same = ours.location.is_same(theirs.location)
            if is_same is TRUE and ours.when is theirs.when:
                return [(ours.when, theirs)]
            if (
                is_same is not FALSE
                and (together := is_same & ours.when & theirs.when) is not FALSE
            ):
                found.append((together, theirs))
        return found

    def _same_access(self, ours: Atomic, theirs: Atomic) -> Term:
        sizes = {each.count.ones for each in (*ours.accesses, *theirs.accesses)}
        if len(sizes) > 1 or ours.reads > theirs.reads or ours.updates != theirs.updates:
            return FALSE
        if not includes_scope(theirs.scope, ours.scope):
            return FALSE
        same = ours.writes.eq(theirs.writes) & implies(ours.is_seq_cst, theirs.is_seq_cst)
        for each in ours.synchronisations:
            same &= self._is_kept(each)
        if ours.data is not None and theirs.data is not None:
            memories = Memories(self.encoding, ours.event.memory, theirs.event.memory)
            same &= implies(ours.writes, memories.bytes_refine(ours.data, theirs.data))
        return same

    def _is_kept(self, ours: Synchronisation) -> Term:
        return implies(ours.event.when, any_of(when for when, _ in self._stand_ins(ours)))

    def _stand_ins(self, ours: Synchronisation) -> list[tuple[Term, Synchronisation]]:
        found = [
            (each.event.when & each.stands_for(ours), each)
            for each in self.theirs.synchronisations
            if includes_scope(each.scope, ours.scope)
        ]
        return [each for each in found if each[0] is not FALSE]

    def _like(self, fence: Synchronisation) -> Event | None:
        """A weaker fence of the target's in its place, to show beside it."""
        for each in self.theirs.synchronisations:
            is_there = each.event.when is TRUE and each.event.index.eq(fence.event.index) is TRUE
            if each.location is None and is_there and each.event.name != fence.event.name:
                return each.event
        return None

    def _publishes(self, ours: Synchronisation) -> Iterator[Requirement]:
        if not (stand_ins := self._stand_ins(ours)):
            return
        before, reads = self._published(ours), ours.event.reads
        same = any_of(
            when
            & Memories(self.encoding, before, each.event.memory).refine(reads.includes, reads.local)
            for when, each in stand_ins
        )
        name = "another thread, at a release,"
        shown = replace(ours.event, name=name, arguments=(), memory=before)
        theirs = replace(stand_ins[-1][1].event, name=name, arguments=())
        yield implies(ours.event.when, same), (shown, theirs)

    def _published(self, release: Synchronisation) -> Memory:
        """Its memory, with poison where no other thread can look without a race, or plainly."""
        memory, acquires = release.event.memory.fork(), release.clock.acquires
        hidden = [
            (each.access, each.guard & each.clock.acquires.ule(acquires))
            for each in self.ours.ownership.accesses[release.accesses_before :]
            if each.access.writing and each.clock.thread == release.clock.thread
        ]
        hidden += [(access, each.guard) for each in self.ours.atomics for access in each.accesses]
        for access, when in hidden:
            allocation = access.allocation
            is_there = allocation.is_symbolic or allocation.number.ones in memory.allocations
            if when is not FALSE and is_there:
                sweep = Sweep.over(access.extent(when), lambda _: POISON_BYTE)
                memory.own(allocation).contents.append(replace(sweep, extent=None), TRUE)
        return memory

    def _stores(self) -> Iterator[Requirement]:
        """The source may not get as far as a store that the target has moved up."""
        source, target = self.encoding.source.outcome, self.encoding.target.outcome
        if not self.theirs.stores or (both := source.returns & target.returns) is FALSE:
            return
        memories = Memories(self.encoding, source.memory, target.memory)
        anywhere = memories.any_offset()
        for event, access, clock in self.theirs.stores:
            self.encoding.budget.check()
            distance = anywhere & 0 if access.count.value == 1 else anywhere
            byte = Place(access.allocation.number, access.offset + distance, 1)
            writes = both & event.when & access.when & distance.ult(access.count)
            found = (
                ()
                if access.allocation.is_local
                else self.ours.ownership.writes(byte, clock, access)
            )
            is_owned = any_of(
                when & self._is_alike(memories, each, access, clock) for when, each in found
            )
            yield implies(self.theirs.races() & writes, is_owned), (None, event)

    def _is_alike(self, memories: Memories, ours: Access, theirs: Access, clock: Clock) -> Term:
        """Other threads may read what an unordered store writes, and see all of it or none."""
        if not ours.atomic:
            return TRUE
        stored = self.ours.ownership.unordered
        if id(theirs) not in stored or id(ours) not in stored:
            return ours.offset.eq(theirs.offset) & ours.count.eq(theirs.count)
        if ours.count.value != theirs.count.value:
            return FALSE
        same = ours.offset.eq(theirs.offset)
        for at in range(theirs.count.ones):
            byte = Place(theirs.allocation.number, theirs.offset + at, 1)
            writes = self.ours.ownership.writes(byte, clock, theirs)
            is_racy = any_of(when for when, each in writes if not each.atomic)  # to read there
            data = (slice_bytes(stored[id(each)][1], 8 * at, 8) for each in (ours, theirs))
            same &= is_racy | memories.bytes_refine(*data)
        return same
