"""Threads in lockstep. They part at a branch, and meet again at its immediate post-dominator."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from interp.machine.frame import Frame, merge_stacks
from semantics.rules import select
from semantics.terms import Term, const, ite
from semantics.values import Value

COUNT_BITS = 24  # of a count of observable events
Clock = tuple[int, ...]  # for each thread, how many of its releases are known to have happened


@dataclass(frozen=True, slots=True, order=True)
class Clocks:
    """An acquire follows every earlier release, whichever location that was to."""

    known: tuple[Clock, ...]  # to each thread
    published: Clock

    @classmethod
    def starting(cls, count: int) -> Clocks:
        return cls(((0,) * count,) * count, (0,) * count)

    def released(self, threads: Collection[int]) -> Clocks:
        known = tuple(
            tuple(n + (who == thread and who in threads) for who, n in enumerate(clock))
            for thread, clock in enumerate(self.known)
        )
        return Clocks(known, _latest(self.published, *(known[each] for each in threads)))

    def acquired(self, threads: Collection[int]) -> Clocks:
        known = tuple(
            _latest(clock, self.published) if thread in threads else clock
            for thread, clock in enumerate(self.known)
        )
        return replace(self, known=known)


def _latest(*clocks: Clock) -> Clock:
    return tuple(map(max, *clocks))


@dataclass(frozen=True, slots=True)
class Group:
    """Threads that run together, until they reach `block` at this depth or return from it."""

    threads: tuple[int, ...]
    depth: int = 1
    block: str | None = None


@dataclass(slots=True)
class Warp:
    """The running thread's frames and counters are the state's own; these are everyone's."""

    stacks: list[list[Frame]]
    results: list[Value]
    events: list[Term]
    clocks: Clocks
    groups: list[Group]
    turn: int = 0  # the running thread's place in the top group
    last_fork: tuple[int, str | None] = (1, None)  # where the current instruction's paths rejoin

    @classmethod
    def starting(cls, stacks: list[list[Frame]]) -> Warp:
        count = len(stacks)
        events, everyone = [const(COUNT_BITS, 0)] * count, Group(tuple(range(count)))
        warp = cls(stacks, [()] * count, events, Clocks.starting(count), [everyone])
        warp._look_ahead()
        return warp

    @property
    def active(self) -> tuple[int, ...]:
        return self.groups[-1].threads

    @property
    def thread(self) -> int:
        return self.active[self.turn]

    def copy(self) -> Warp:
        return replace(
            self,
            stacks=[[frame.copy() for frame in stack] for stack in self.stacks],
            results=self.results.copy(),
            events=self.events.copy(),
            groups=self.groups.copy(),
        )

    def position(self) -> tuple[object, ...] | None:
        """Equal for paths that can be merged, and least for the one to run first.

        None in the middle of an instruction. Paths on which threads have parted run before
        those on which they have met again, so that they catch up.
        """
        if self.turn:
            return None
        order = (self.thread, *range(len(self.stacks)))
        places = [[frame.position() for frame in self.stacks[thread]] for thread in order]
        groups = [(each.threads, each.depth, each.block or "") for each in self.groups]
        return 1 / (1 + len(groups)), places[0], groups, places, self.clocks

    def merge(self, other: Warp, here: Term) -> None:
        """All but the running thread, which is the state's to merge."""
        for thread, stack in enumerate(self.stacks):
            if thread != self.thread:
                merge_stacks(stack, other.stacks[thread], here)
                self.results[thread] = select(here, self.results[thread], other.results[thread])
                self.events[thread] = ite(here, self.events[thread], other.events[thread])

    def pass_turn(self, frames: list[Frame], events: Term, results: tuple[Value, ...]) -> None:
        """After one instruction, takes back what the state had of the running thread."""
        thread = self.thread
        self.stacks[thread], self.events[thread] = frames, events
        if not frames:
            self.results[thread] = results[0]
        self.turn += 1
        if self.turn == len(self.active):
            self.turn = 0
            self._regroup()

    def _regroup(self) -> None:
        places: dict[object, list[int]] = {}
        for thread in self.active:
            place = tuple((frame.block, frame.index) for frame in self.stacks[thread])
            places.setdefault(place, []).append(thread)
        if len(places) > 1:
            self.groups += [
                Group(tuple(each), *self.last_fork) for each in reversed(places.values())
            ]
        while self.groups and self._has_arrived(self.groups[-1]):
            self.groups.pop()
        if self.groups:
            self._look_ahead()

    def _has_arrived(self, group: Group) -> bool:
        stack = self.stacks[group.threads[0]]
        if len(stack) != group.depth:
            return len(stack) < group.depth
        return stack[-1].block.name == group.block

    def _look_ahead(self) -> None:
        stack = self.stacks[self.active[0]]
        frame = stack[-1]
        if frame.block.instructions[frame.index].call is not None:
            self.last_fork = len(stack) + 1, None  # threads may call different functions
        else:
            self.last_fork = len(stack), frame.code.rejoins[frame.block.name]
