"""One execution as a graph: which step made each register and wrote each byte."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from interp.analysis.code import callee_name
from interp.ir import Aggregate, Function, Instruction, Keyword, Local, Number, Operand, Splat
from interp.machine.machine import Machine
from interp.machine.observer import Observer
from interp.machine.operands import value_of
from interp.machine.outcome import Site, Stop
from interp.machine.pointers import allocation_id
from interp.machine.threads import thread_of
from interp.run.describe import unnoticed
from memory.access import Access
from memory.allocation import Allocation
from memory.contents import Place
from semantics.errors import LimitReached, Unsupported
from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Assignment,
    Term,
    bind,
    const,
    evaluate,
)
from semantics.types import VOID, OtherType, Type
from semantics.values import Bytes, Scalar, Value, leaves

_LONGEST_READ = 1024  # bytes that are kept as they were read


@dataclass(slots=True, eq=False)
class ExecutedStep:
    """An instruction that ran, a parameter or a constant operand. `name` is for messages."""

    site: Site
    role: str  # instruction, parameter or constant
    name: str
    type: Type
    value: Value
    inputs: tuple[
        ExecutedStep, ...
    ] = ()  # one for each operand, or none if the value needs no explanation
    reading: Reading | None = None
    branch: ExecutedStep | None = None  # the last before it that went by a free choice
    time: int = 0  # instructions run before it


@dataclass(frozen=True, slots=True)
class Write:
    """A step wrote from `origin` on, and the bytes from `start` to `end` are still its."""

    start: int
    end: int
    origin: int
    step: ExecutedStep


@dataclass(frozen=True, slots=True)
class Reading:
    allocation: Allocation
    start: int
    data: Bytes | None
    writes: list[Write]
    in_lifetime: bool


class Writes:
    """The last write to each byte of one allocation, in order."""

    def __init__(self) -> None:
        self._writes: list[Write] = []

    def within(self, start: int, end: int) -> list[Write]:
        return self._writes[self._overlapping(start, end)]

    def add(self, write: Write) -> None:
        span = self._overlapping(write.start, write.end)
        old, new = self._writes[span], [write]
        if old and old[0].start < write.start:
            new.insert(0, Write(old[0].start, write.start, old[0].origin, old[0].step))
        if old and old[-1].end > write.end:
            new.append(Write(write.end, old[-1].end, old[-1].origin, old[-1].step))
        self._writes[span] = new

    def _overlapping(self, start: int, end: int) -> slice:
        first = bisect_right(self._writes, start, key=lambda write: write.end)
        return slice(first, bisect_left(self._writes, end, first, key=lambda write: write.start))


class History(Observer):
    """Ignores every path but the witness's own."""

    def __init__(self, machine: Machine, witness: Assignment, keeps_all: bool = False) -> None:
        self.machine = machine
        self.witness, self._keeps_all = witness, keeps_all
        self.results: dict[int, ExecutedStep] = {}
        self.stops: list[tuple[Stop, ExecutedStep]] = []
        self._registers: dict[tuple[int, int], dict[str, ExecutedStep]] = {}  # by thread and depth
        self._writes: dict[int, Writes] = defaultdict(Writes)
        self._threads = 0
        self._branch: ExecutedStep | None = None
        self._guard, self._is_on_path = TRUE, True
        self._accesses: tuple[int, list[Access]] = 0, []  # of the step with that number

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if self._is_watched(machine) and self._known(access.when):
            if self._accesses[0] != machine.steps:
                self._accesses = machine.steps, []
            self._accesses[1].append(access)

    def executed(self, instruction: Instruction, result: Value) -> None:
        machine = self.machine
        if not self._is_watched(machine):
            return
        step = self._step(machine, instruction, result, instruction.type)
        if instruction.name is not None:
            self._frame(machine)[instruction.name] = step
        for access in self._current(machine):
            if access.writing:
                self._wrote(step, access.allocation.number, access.offset, access.count)
        is_marker = callee_name(instruction).startswith("llvm.lifetime") and step.inputs
        if is_marker and isinstance(slot := step.inputs[-1].value, Scalar):
            self._wrote(step, allocation_id(slot), FALSE, const(64, -1))

    def jumped(self, origin: str, label: str, phis: Sequence[tuple[Instruction, Value]]) -> None:
        machine = self.machine
        if not self._is_watched(machine):
            return
        branch = machine.state.frames[-1].block.terminator
        if branch.operands and branch.call is None and machine.state.guard is not TRUE:
            step = self._step(machine, branch, (), VOID, branch.operands[:1])
            self._branch = self._branch if _is_plain(step.inputs[0].value) else step
        made = {}
        for phi, value in phis:
            incoming = [phi.operands[phi.labels.index(origin)]]
            made[phi.name or ""] = self._step(machine, phi, value, phi.type, incoming)
        self._frame(machine).update(made)

    def entered(
        self,
        function: Function,
        call: Instruction | None,
        arguments: Sequence[Value],
    ) -> None:
        machine = self.machine
        if not self._is_watched(machine):
            return
        thread = thread_of(machine) if call else self._threads
        self._threads += call is None
        site = machine.site if call else Site(function, None)
        registers = {}
        for index, (parameter, value) in enumerate(
            zip(function.parameters, arguments, strict=False)
        ):
            step = ExecutedStep(site, "parameter", f"%{parameter.name}", parameter.type, value)
            if call and (self._keeps_all or not _is_plain(value)):
                step.inputs = (self._operand(machine, site, call.operands[index]),)
            registers[parameter.name] = step
        accesses = self._current(machine)
        for source, copy in zip(accesses[::2], accesses[1::2], strict=False):  # of byval
            step = ExecutedStep(site, "instruction", "", VOID, (), (), self._read(machine, source))
            self._wrote(step, copy.allocation.number, copy.offset, copy.count)
        self._registers[thread, len(machine.state.frames) + 1] = registers

    def returned(self, instruction: Instruction, value: Value) -> None:
        machine = self.machine
        if not self._is_watched(machine):
            return
        frames, thread = machine.state.frames, thread_of(machine)
        step = self._step(machine, instruction, value, frames[-1].code.function.result_type)
        if len(frames) == 1:
            self.results[thread] = step
        elif name := frames[-2].block.instructions[frames[-2].index].name:
            step.name = f"%{name}"
            self._registers[thread, len(frames) - 1][name] = step

    def stopped(self, stop: Stop) -> None:
        machine = self.machine
        instruction = machine.instruction
        if instruction is None or not machine.state.frames or not self._is_watched(machine):
            return
        if bind([stop.when], self.witness, CHOICE | INPUT)[0] is not FALSE:
            self.stops.append((stop, self._step(machine, instruction, (), VOID)))

    def reading(self, machine: Machine, allocation: Allocation, start: int, count: int) -> Reading:
        data = None
        if 0 < count <= _LONGEST_READ:
            place = Place(allocation.number, const(machine.offset_bits, start), count)
            try:
                with unnoticed(machine):
                    data = allocation.contents.read(place, machine.choices)
            except (Unsupported, LimitReached):
                data = None
        writes = self._writes[self._known(allocation.number)].within(start, start + count)
        return Reading(allocation, start, data, writes, bool(self._known(allocation.in_lifetime)))

    def _step(
        self,
        machine: Machine,
        instruction: Instruction,
        value: Value,
        type: Type,
        operands: Sequence[Operand] | None = None,
    ) -> ExecutedStep:
        site = Site(machine.state.frames[-1].code.function, instruction)
        name = f"%{instruction.name}" if instruction.name else "the result"
        step = ExecutedStep(site, "instruction", name, type, value, time=machine.steps)
        # A plain value ends its chain, which keeps the graph of a long run small.
        is_kept = self._keeps_all or type is VOID or instruction.opcode in _KEEP_INPUTS
        if is_kept or not _is_plain(value):
            operands = instruction.operands if operands is None else operands
            step.inputs = tuple([self._operand(machine, site, each) for each in operands])
            source = next((each for each in self._current(machine) if not each.writing), None)
            step.branch = self._branch
            step.reading = self._read(machine, source) if source else None
        return step

    def _operand(self, machine: Machine, site: Site, operand: Operand) -> ExecutedStep:
        if isinstance(operand, Local) and (step := self._frame(machine).get(operand.name)):
            return step
        value: Value = ()
        if _is_literal(operand):
            try:
                with unnoticed(machine):
                    value = value_of(machine, operand)
            except (Unsupported, LimitReached):
                value = ()
        return ExecutedStep(site, "constant", "an operand", operand.type, value)

    def _read(self, machine: Machine, access: Access) -> Reading:
        start, count = self._known(access.offset), self._known(access.count)
        return self.reading(machine, access.allocation, start, count)

    def _wrote(self, step: ExecutedStep, number: Term, offset: Term, count: Term) -> None:
        start = self._known(offset)
        if size := self._known(count):
            self._writes[self._known(number)].add(Write(start, start + size, start, step))

    def _current(self, machine: Machine) -> list[Access]:
        return self._accesses[1] if self._accesses[0] == machine.steps else []

    def _frame(self, machine: Machine) -> dict[str, ExecutedStep]:
        return self._registers.setdefault((thread_of(machine), len(machine.state.frames)), {})

    def _is_watched(self, machine: Machine) -> bool:
        if machine.state.guard is not self._guard:
            self._guard = machine.state.guard
            self._is_on_path = bool(self._known(self._guard))
        return self._is_on_path

    def _known(self, term: Term) -> int:
        return evaluate([term], self.witness)[0] if term.value is None else term.value


_KEEP_INPUTS = ("ret", "atomicrmw", "cmpxchg")


def _is_literal(operand: Operand) -> bool:
    """Whether it can be evaluated again without effect."""
    if isinstance(operand, Aggregate):
        return all(map(_is_literal, operand.members))
    if isinstance(operand, Splat):
        return _is_literal(operand.member)
    return isinstance(operand, Number | Keyword) and not isinstance(operand.type, OtherType)


def _is_plain(value: Value) -> bool:
    for leaf in leaves(value):
        if leaf.poison.value != 0 or leaf.bits.kinds & (CHOICE | UNDEF):
            return False
        if isinstance(leaf, Bytes):
            if leaf.unwritten.value != 0:
                return False
        elif leaf.provenance is not None and not leaf.provenance.ones and leaf.bits.value != 0:
            return False
    return True
