"""Which accesses of threads in lockstep race, by vector clocks."""

from __future__ import annotations

from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Footprint
from semantics.terms import FALSE, TRUE


class Races(Watcher):
    """Finds two threads at the same bytes, one of them writing, with nothing to order them."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.footprints: dict[tuple[int, int, bool, bool], Footprint] = {}

    def accessed(self, access: Access) -> None:
        machine = self.machine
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
        if race is not FALSE:
            machine.host.race(race, both_write)
