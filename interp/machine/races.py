"""Which accesses of threads in lockstep race, by vector clocks."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from interp.machine.watching import Watcher
from memory.footprint import Footprint
from semantics.terms import FALSE, TRUE

if TYPE_CHECKING:
    from interp.machine.access import Access
    from interp.machine.machine import Machine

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


class Races(Watcher):
    """Finds two threads at the same bytes, one of them writing, with nothing to order them."""

    def __init__(self) -> None:
        self.footprints: dict[tuple[int, int, bool, bool], Footprint] = {}

    def accessed(self, machine: Machine, access: Access) -> None:
        warp = machine.state.warp
        if warp is None or access.is_external:
            return
        thread, clock = warp.thread, warp.clocks.known[warp.thread]
        race = both_write = FALSE
        for (who, releases, writing, atomic), footprint in self.footprints.items():
            is_unordered = who != thread and releases >= clock[who]
            if is_unordered and (writing or access.writing) and not (atomic and access.atomic):
                race |= (meets := footprint.meets(access.extent(TRUE)))
                both_write |= meets & (writing and access.writing)
        key = thread, clock[thread], access.writing, access.atomic
        self.footprints.setdefault(key, Footprint()).add(access.extent(machine.state.guard))
        if machine.environment is None:
            if race is TRUE:
                machine.note("the threads race, and the result is that of running them in lockstep")
        elif machine.choices.side == "source":
            machine.stop_if("race", race, "two threads race")
        else:
            # Lockstep is one way to run the target, so a fault that it shows is real. A racing
            # read is no fault by itself: that is what lets a load be speculated.
            machine.stop_if("excuse", both_write, "two threads race to write the same bytes")
