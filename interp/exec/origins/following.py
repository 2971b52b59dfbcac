"""Gives an origin to each value that the machine makes or moves and that is not defined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from interp.analysis.code import callee_name
from interp.exec.origins import links as o
from interp.exec.origins.links import Links
from interp.exec.origins.suspects import flawed_register, is_flawed, needs_defined_bytes, state_of
from interp.exec.table import Table
from interp.ir import Function, Instruction, Local, Operand
from interp.machine.machine import Machine
from interp.machine.observer import Observer
from interp.machine.operands import value_of
from interp.machine.outcome import Site, Stop
from interp.machine.pointers import allocation_id
from interp.run.blame.lanes import byte_ranges, lane_sources
from interp.run.describe import unnoticed
from memory.access import Access
from semantics.terms import TRUE
from semantics.values import Scalar, Value, leaves

_READING = ("load", "atomicrmw", "cmpxchg", "va_arg")
_STORED = {"store": 0, "atomicrmw": 1, "cmpxchg": 2}  # which operand
_LONGEST_READ = 1 << 12  # bytes; no value is longer, and a copy is followed by `copied`
Origins = Sequence[int]  # one for each leaf of a value


class Follower(Observer):
    """An origin counts only while its register or byte is not defined, so none is ever cleared."""

    def __init__(self, machine: Machine, table: Table) -> None:
        self.machine, self.links = machine, Links(table.arena)
        self.registers: dict[int, dict[str, Origins]] = defaultdict(dict)  # by depth
        self.blamed = 0  # the origin of what the program was stopped for
        self._site = 0
        self._running: tuple[Function, Instruction | None] = machine.function, None
        # Of this step: its last read, with the origin of each byte, and its last write.
        self._source: Access | None = None
        self._read: list[int] = []
        self._write: Access | None = None
        self._result: Origins = ()
        machine.observer = table.follower = self

    def begin(self, function: Function, instruction: Instruction | None) -> None:
        """Before each step."""
        self._running, self._site = (function, instruction), 0
        self._source, self._read, self._write = None, [], None

    @property
    def site(self) -> int:
        self._site = self._site or self.links.site(*self._running)
        return self._site

    # What the machine tells an observer.

    def accessed(self, access: Access) -> None:
        if access.writing:
            self._write = access
            return
        is_kept = access.count.ones <= _LONGEST_READ and access.allocation.in_lifetime is TRUE
        self._source = access
        self._read = self.links.each_at(_address(access), access.count.ones) if is_kept else []

    def executed(self, instruction: Instruction, result: Value) -> None:
        if instruction.name is None:
            return
        if instruction.opcode in _READING:
            ranges = byte_ranges(instruction.type, self.machine.layout)
            before: Origins = [self._picked(self._read[each.start : each.stop]) for each in ranges]
        else:
            before = self._from_operands(instruction, result)
        self._frame()[instruction.name] = self._derived(result, before)

    def jumped(self, origin: str, label: str, phis: Sequence[tuple[Instruction, Value]]) -> None:
        made = {}
        for phi, value in phis:
            if is_flawed(value):
                self._site = self.links.site(self.machine.state.frames[-1].code.function, phi)
                before = self._of(phi.operands[phi.labels.index(origin)])
                made[phi.name or ""] = self._derived(value, before)
        self._frame().update(made)

    def entered(
        self, function: Function, call: Instruction | None, arguments: Sequence[Value]
    ) -> None:
        given = zip(function.parameters, arguments, strict=False)
        self.registers[len(self.machine.state.frames) + 1] = {
            parameter.name: self._derived(value, self._of(call.operands[at]) if call else ())
            for at, (parameter, value) in enumerate(given)
            if is_flawed(value)
        }

    def returned(self, instruction: Instruction, value: Value) -> None:
        frames = self.machine.state.frames
        if is_flawed(value):
            self._result = self._derived(value, self._of(instruction.operands[0]))
            if len(frames) > 1 and (name := frames[-2].block.instructions[frames[-2].index].name):
                self.registers[len(frames) - 1][name] = self._result

    def stopped(self, stop: Stop) -> None:
        if not self.machine.state.frames:
            self.blamed = self._picked(self._result)
        elif (register := flawed_register(self.machine, stop)) is not None:
            self.blamed = self._picked(self._of(register))
        elif needs_defined_bytes(self.machine, stop) and stop.access is not None:
            self.blamed = self._picked(
                self.links.each_at(_address(stop.access), stop.access.count.ones)
            )
        elif needs_defined_bytes(self.machine, stop):
            self.blamed = self._picked(self._read)

    # What the planes tell of the machine's writes.

    def made(self, address: int, count: int) -> None:
        self.links.of_bytes[address : address + count] = self.links.link(
            self.site, o.IS_UNWRITTEN, 0
        )

    def wrote(self, address: int, count: int) -> None:
        instruction, write, links = self._running[1], self._write, self.links
        offset = address - _address(write) if write else -1
        if instruction is None or write is None or not 0 <= offset < write.count.ones:
            links.stored(address, count, self.site, 0)
        elif instruction.opcode in _STORED:
            self._stored(instruction.operands[_STORED[instruction.opcode]], offset, address, count)
        elif "memset" in callee_name(instruction):
            links.stored(address, count, self.site, self._picked(self._of(instruction.operands[1])))
        elif self._source and self._is_copy(self._source, write, offset, count):
            links.copied(address, _address(self._source) + offset, count, self.site)
        else:
            links.stored(address, count, self.site, 0)

    def copied(self, to: int, source: int, count: int) -> None:
        self.links.copied(to, source, count, self.site)

    def _is_copy(self, source: Access, write: Access, offset: int, count: int) -> bool:
        is_alike = source.count is write.count and source.allocation.in_lifetime is TRUE
        return is_alike and any(self.links.each_at(_address(source) + offset, count))

    def _stored(self, operand: Operand, offset: int, address: int, count: int) -> None:
        """The bytes are those of the operand from `offset` on."""
        ranges, start = list(byte_ranges(operand.type, self.machine.layout)), address - offset
        origins, end = self._of(operand) or [0] * len(ranges), offset
        read = self._picked(self._read)  # by an atomic update
        for each, origin in zip(
            [*ranges, range(offset + count, 1 << 62)], [*origins, 0], strict=True
        ):
            low, high = (min(max(at, offset), offset + count) for at in (each.start, each.stop))
            for first, last, before in (end, low, 0), (low, high, origin or read):  # padding first
                if first < last:
                    self.links.stored(start + first, last - first, self.site, before)
            end = max(end, high)

    def _from_operands(self, instruction: Instruction, result: Value) -> Origins:
        operands = [self._of(each) for each in instruction.operands]
        if not any(map(any, operands)):
            is_pointer = instruction.opcode == "getelementptr" and isinstance(result, Scalar)
            has_left = is_pointer and is_flawed(result)
            return [self._allocation_of(instruction.operands[0])] if has_left else ()

        def number(at: int, lane: int) -> int:
            found = list(leaves(self._value(instruction.operands[at])))
            return found[min(lane, len(found) - 1)].bits.ones

        counts, count = list(map(len, operands)), len(list(leaves(result)))
        return [
            self._picked(
                [
                    operands[at][lane]
                    for at, lane in lane_sources(instruction, index, count, counts, number)
                ]
            )
            for index in range(count)
        ]

    def _allocation_of(self, pointer: Operand) -> int:
        """A link for where the allocation was made that a pointer is about to leave."""
        value = self._value(pointer)
        number = allocation_id(value).value if isinstance(value, Scalar) else None
        allocation = self.machine.state.memory.allocations.get(number or 0)
        if allocation is None or not isinstance(made := allocation.made_at, Site):
            return 0
        return self.links.link(self.links.site(made.function, made.instruction), o.IS_ALLOCATED, 0)

    def _derived(self, value: Value, before: Origins) -> Origins:
        states = list(map(state_of, leaves(value)))
        origins = [*before, *[0] * len(states)]
        return [
            self.links.derive(self.site, state, origin) if state or origin else 0
            for state, origin in zip(states, origins, strict=False)
        ]

    def _of(self, operand: Operand) -> Origins:
        """Empty if it is defined, or a constant."""
        if type(operand) is not Local:
            return ()
        states = list(map(state_of, leaves(self._value(operand))))
        known = self._frame().get(operand.name) or [0] * len(states)
        return (
            [each * bool(state) for each, state in zip(known, states, strict=False)]
            if any(states)
            else ()
        )

    def _value(self, operand: Operand) -> Value:
        if type(operand) is Local:
            return self.machine.state.frames[-1].registers[operand.name]
        with unnoticed(self.machine):
            return value_of(self.machine, operand)

    def _picked(self, origins: Origins) -> int:
        picked = 0
        for each in dict.fromkeys(origins):
            picked = self.links.pick(picked, each)
        return picked

    def _frame(self) -> dict[str, Origins]:
        return self.registers[len(self.machine.state.frames)]


def _address(access: Access) -> int:
    return access.allocation.base.ones + access.offset.ones
