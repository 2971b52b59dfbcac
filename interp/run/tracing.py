"""Recording each instruction's value, for --trace."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from interp.ir import Instruction, spell
from interp.machine.access import read
from interp.machine.machine import Machine
from interp.machine.observer import Observer
from interp.machine.outcome import Site
from interp.machine.threads import thread_of
from interp.run.describe import Describer, unnoticed
from interp.run.notation.syntax import join_tokens
from interp.run.results import Location, Traced
from memory.access import Access
from semantics.errors import LimitReached, Undecided, Unsupported
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, Term
from semantics.types import VOID, Type
from semantics.values import Value

MOST_TRACED = 20_000  # instructions
_MOST_BYTES = 32  # of one write

Show = Callable[[Describer], str]


class Tracer(Observer):
    """Where a branch is undecided, each arm is shown over the executions that take it."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._steps: list[tuple[Site, int, int, Term, Show]] = []
        self._writes: list[Access] = []
        self.is_cut_short = False

    def accessed(self, access: Access) -> None:
        if access.writing and not self.is_cut_short:
            self._writes.append(access)

    def executed(self, instruction: Instruction, result: Value) -> None:
        machine = self.machine
        if instruction.type == VOID:
            self._record(machine, instruction, self._written(machine))
        else:
            self._record(machine, instruction, _value(result, instruction.type))

    def jumped(self, origin: str, label: str, phis: Sequence[tuple[Instruction, Value]]) -> None:
        machine = self.machine
        branch = machine.state.frames[-1].block.terminator
        if branch.call is None:
            self._record(machine, branch, lambda _: f"to %{spell(label)}")
        for phi, value in phis:
            self._record(machine, phi, _value(value, phi.type))

    def entered(self, function: object, call: Instruction | None, arguments: object) -> None:
        machine = self.machine
        if call is not None:
            self._record(machine, call, lambda _: "")

    def returned(self, instruction: Instruction, value: Value) -> None:
        machine = self.machine
        type = machine.state.frames[-1].code.function.result_type
        self._record(machine, instruction, _value(value, type))

    def steps(self, machine: Machine, budget: Budget) -> Iterator[Traced]:
        describers: dict[Term, Describer | None] = {}
        for site, depth, thread, guard, show in self._steps:
            try:
                if guard not in describers:
                    describer = Describer(machine, guard, budget)
                    describers[guard] = None if describer.find(TRUE) is None else describer
                if (found := describers[guard]) is None:
                    continue
                text = show(found)
            except Undecided:
                text = "(undecided)"
            yield Traced(Location.of(site), depth, thread, text)

    def _record(self, machine: Machine, instruction: Instruction, show: Show) -> None:
        self._writes = []
        if len(self._steps) == MOST_TRACED:
            self.is_cut_short = True
            return
        state = machine.state
        site = Site(state.frames[-1].code.function, instruction)
        self._steps.append((site, len(state.frames), thread_of(machine), state.guard, show))

    def _written(self, machine: Machine) -> Show:
        accesses = [each.in_memory(machine.state.memory) for each in self._writes]
        count = accesses[0].count.value if accesses else None
        if not count or accesses[0].allocation.alive.value == 0:
            return lambda _: ""
        try:
            with unnoticed(machine):
                data = read(machine, accesses, min(count, _MOST_BYTES))
        except (Unsupported, LimitReached):
            return lambda _: ""
        rest = " ..." * (count > _MOST_BYTES)
        return lambda seer: join_tokens(seer.with_pointers(seer.byte_tokens(data))) + rest


def _value(value: Value, type: Type) -> Show:
    return lambda describer: describer.value(value, type, typed=False)
