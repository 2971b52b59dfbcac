"""Which bytes a thread has to itself, and when.

An access shows that no other thread writes its bytes from the acquire before it until the release
after it, or the two would race. If it is a write, no other thread reads them either.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interp.machine.machine import Machine
from interp.machine.threads import thread_of
from memory.access import Access
from memory.contents import Place
from memory.footprint import Extent
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.values import Bytes

COUNT_BITS = 16


def counted(machine: Machine, name: str, width: int = COUNT_BITS) -> Term:
    """One of the running thread's counters."""
    return machine.state.counters.get(f"{name} of thread {thread_of(machine)}", const(width, 0))


def set_count(machine: Machine, name: str, value: Term) -> None:
    state = machine.state
    state.counters = state.counters | {f"{name} of thread {thread_of(machine)}": value}


def count(machine: Machine, name: str, when: Term) -> None:
    if when is not FALSE:
        set_count(machine, name, counted(machine, name) + when.zext(COUNT_BITS))


@dataclass(frozen=True, slots=True)
class Clock:
    """How many acquires and releases a thread has passed. The target counts only the source's."""

    thread: int
    acquires: Term
    releases: Term

    @classmethod
    def of(cls, machine: Machine) -> Clock:
        return cls(thread_of(machine), counted(machine, "acquires"), counted(machine, "releases"))

    def may_move_to(self, other: Clock) -> Term:
        """An access may move down past an acquire and up past a release, but not back."""
        if self.thread != other.thread:
            return FALSE
        return self.acquires.ule(other.acquires) & other.releases.ule(self.releases)


@dataclass(frozen=True, slots=True)
class PlainAccess:
    """One that orders nothing: it is not atomic, or `unordered`."""

    access: Access
    guard: Term
    clock: Clock
    is_unshared: Term  # `noalias` keeps other threads from it, whatever the clock
    has_escaped: bool  # it is to one of the function's own allocations that others may know

    @property
    def extent(self) -> Extent:
        return self.access.extent(self.guard)

    def holds_at(self, clock: Clock) -> Term:
        return self.clock.may_move_to(clock) | self.is_unshared & (
            self.clock.thread == clock.thread
        )


class Ownership:
    """The source's plain accesses, in order."""

    def __init__(self) -> None:
        self.accesses: list[PlainAccess] = []
        self.unordered: dict[int, tuple[Access, Bytes]] = {}  # either side's stores, by identity
        self._by_place: dict[object, list[PlainAccess]] = {}

    def add(self, made: PlainAccess) -> None:
        same = self._by_place.setdefault(_key(made.access), [])
        self.accesses.append(made)
        same.append(made)

    def owns(self, place: Place, clock: Clock) -> Term:
        """Whether no other thread can write the byte then."""
        return any_of(when for when, _ in self.covering(place, clock))

    def covering(self, place: Place, clock: Clock) -> Iterator[tuple[Term, Access]]:
        for each in self.accesses:
            if (when := covers(each.extent, place)) is not FALSE:
                yield when & each.holds_at(clock), each.access

    def plainly_writes(self, machine: Machine, access: Access, clock: Clock) -> bool:
        """Whether the source has this very write, which then costs the solver nothing."""
        return any(
            stands_for(each.access, access)
            and not each.access.atomic
            and machine.state.given(each.guard) is TRUE
            and each.holds_at(clock) is TRUE
            for each in self._by_place.get(_key(access), ())
        )

    def writes(self, place: Place, clock: Clock, like: Access) -> Iterator[tuple[Term, Access]]:
        for each in self.accesses:
            if not stands_for(each.access, like):
                continue
            extent, size, room = each.extent, like.count.value, each.access.count.value
            shift = like.offset - extent.offset
            if shift.value is not None and size and room:  # as in a loop, where most are apart
                if not -size < shift.signed < room:
                    continue
                is_inside = 0 <= shift.signed <= room - size
                hit = covers(extent, Place(place.number, like.offset, 1) if is_inside else place)
            else:
                hit = covers(extent, place)
            yield hit & each.holds_at(clock), each.access

    def owns_a_local(self, machine: Machine, writing: bool) -> Term:
        """The allocations that have escaped count as one, since each side has its own."""
        clock = Clock.of(machine)
        return any_of(
            machine.state.given(each.guard) & each.holds_at(clock)
            for each in self.accesses
            if each.has_escaped and each.access.writing >= writing
        )


def stands_for(ours: Access, theirs: Access) -> bool:
    """Whether the source's access keeps other threads from all that the target's write needs."""
    return ours.writing and not ours.allocation.is_local and ours.atomic <= theirs.atomic


def covers(extent: Extent, byte: Place) -> Term:
    if (is_same := extent.number.eq(byte.number)) is FALSE:
        return FALSE
    return extent.when & is_same & (byte.offset - extent.offset).ult(extent.count)


def _key(access: Access) -> object:
    terms = access.when, access.allocation.number, access.offset, access.count
    return tuple(each if each.value is None else each.value for each in terms)
