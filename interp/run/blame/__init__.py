"""Where a result came from: the instructions behind poison, undef or undefined behaviour.

Variables are named in the order that they are made, so a second run of the same inputs makes the
same ones, and a witness from the first run picks one execution of the second to watch.
"""

from __future__ import annotations

from interp.machine.machine import Machine
from interp.machine.outcome import Stop
from interp.run.blame.history import History
from interp.run.blame.walk import Walk
from interp.run.describe import Describer
from interp.run.results import Cause
from memory.allocation import Allocation
from semantics.solver.pipeline import Budget
from semantics.terms import FALSE, TRUE, Assignment


class Blame(History):
    """Make one before the machine runs, and ask afterwards. Chains start at their origin."""

    def __init__(
        self, machine: Machine, witness: Assignment, budget: Budget, keeps_all: bool = False
    ) -> None:
        """With `keeps_all`, plain values can be traced back too, which takes memory."""
        super().__init__(machine, witness, keeps_all)
        self.describer = Describer(machine, TRUE, budget, witness)
        machine.observer = self

    def behind_stop(self, stop: Stop) -> list[Cause]:
        """What led to the stop's operands. The stop may be from either run."""
        alike = [
            (met.when is not stop.when, index)
            for index, (met, _) in enumerate(self.stops)
            if met.site.instruction is stop.site.instruction and met.reason == stop.reason
        ]
        return Walk(self.describer).from_stop(*self.stops[min(alike)[1]]) if alike else []

    def behind_result(self, thread: int = 0, varies: bool = False) -> list[Cause]:
        """`varies` says that other executions give another value, so a branch may be the cause."""
        step = self.results.get(thread)
        return [] if step is None else Walk(self.describer).from_result(step, varies)

    def behind_bytes(self, allocation: Allocation, start: int, count: int = 1) -> list[Cause]:
        """What led to the least defined of these bytes, as the run left them."""
        machine = self.describer.machine
        outcome = machine.outcome
        # Of a run that does not return, the record is from where it ended.
        final = allocation if outcome.returns is FALSE else outcome.memory.current(allocation)
        reading = self.reading(machine, final, start, count)
        return Walk(self.describer).from_bytes(reading)
