"""The state of one side at a cut point: what varies in the loop, and how to read and replace it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop
from interp.check.loops.pairing import NotInductive
from interp.ir import Instruction, Local
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id
from memory.allocation import Allocation
from memory.contents import Place
from memory.memory import Memory
from semantics.encoding import decode, encode, leaf_types
from semantics.terms import FALSE, TRUE, Term, const
from semantics.types import ByteType, FloatType, IntType, PointerType, Type
from semantics.values import Bytes, Scalar, Value, leaves, map_leaves


class Variable(NamedTuple):
    """One lane of a register that a loop changes, or what a scalar stack slot holds."""

    is_source: bool
    name: str
    lane: int
    type: Type
    is_slot: bool = False
    is_lane: bool = False


Values = dict[Variable, Scalar]


@dataclass(frozen=True, slots=True, eq=False)
class Arrival:
    """A path at a cut point, and how far the whole run had got by then."""

    guard: Term
    values: Values
    registers: dict[str, Value]
    memory: Memory
    counts: dict[str, Term]  # what it has drawn from the environment
    progress: Term
    stops: int
    choices: int
    allocations: int
    tags: int


def variables_of(loop: Loop, cut: str, is_source: bool) -> list[Variable]:
    live = loop.code.live[cut]
    found = [
        Variable(is_source, each.name, lane, type, is_lane=type != each.type)
        for each in loop.instructions
        if each.name in live and each.name
        for lane, type in enumerate(leaf_types(each.type))
    ]
    if any(isinstance(each.type, ByteType) for each in found):
        raise NotInductive
    return found + [
        Variable(is_source, each.name or "", 0, each.element_type, is_slot=True)
        for each in _stored_slots(loop)
        if each.element_type
    ]


def arrival(machine: Machine, variables: list[Variable]) -> Arrival:
    state, values = machine.state, {}
    registers = state.frames[0].registers
    for each in variables:
        value: Value
        if not each.is_slot:
            value = list(leaves(registers[each.name]))[each.lane]
        elif (slot := slot_of(each, registers, state.memory)).in_lifetime is FALSE:
            continue
        else:
            data = slot.contents.read(_start(machine, slot, each.type), machine.choices)
            value = held_in(machine, data, each.type)
        assert isinstance(value, Scalar)
        values[each] = value
    return Arrival(
        state.guard,
        values,
        registers.copy(),
        state.memory.fork(),
        {"events": state.events, "epoch": state.epoch, **state.counters},
        state.progress,
        len(machine.outcome.stops),
        machine.choices.count,
        machine.next_number,
        machine.tags.count,
    )


def assign(machine: Machine, values: Mapping[Variable, Scalar], counts: Mapping[str, Term]) -> None:
    state = machine.state
    registers = state.frames[0].registers
    for each, value in values.items():
        if each.is_slot:
            slot = state.memory.own(slot_of(each, registers, state.memory))
            data = encode(value, each.type, machine.layout, machine.choices)
            assert data is not None
            place = _start(machine, slot, each.type)
            slot.contents.write(place, data, TRUE, state.guard, machine.choices)
        else:
            registers[each.name] = _with_lane(registers[each.name], each.lane, value)
    counters = dict(counts)
    state.events = counters.pop("events", state.events)
    state.epoch = counters.pop("epoch", state.epoch)
    state.counters = state.counters | counters


def slot_of(variable: Variable, registers: Mapping[str, Value], memory: Memory) -> Allocation:
    pointer = registers[variable.name]
    assert isinstance(pointer, Scalar)
    return memory.allocations[allocation_id(pointer).ones]


def _with_lane(whole: Value, lane: int, value: Scalar) -> Value:
    lanes = count()
    return map_leaves(lambda old: value if next(lanes) == lane else old, whole)


def _start(machine: Machine, slot: Allocation, type: Type) -> Place:
    return Place(slot.number, const(machine.offset_bits, 0), machine.layout.store_size(type))


def held_in(machine: Machine, data: Bytes, type: Type) -> Scalar:
    """A value that no load can tell from these bytes."""
    model = machine.model
    if data.unwritten.value != 0 and model.uninit not in ("undef", "poison"):
        raise NotInductive
    plain = replace(model, load="spread") if model.load == "freeze" else model
    value = decode(data, type, machine.layout, plain, machine.choices)
    assert isinstance(value, Scalar)
    return value


def _stored_slots(loop: Loop) -> Iterator[Instruction]:
    """The allocas that the loop stores to, and that are only ever loaded and stored whole."""
    inside = set(loop.instructions)
    for each in loop.code.function.blocks[0].instructions:
        type, users = each.element_type, loop.code.users.get(each.name or "", [])
        is_scalar = isinstance(type, PointerType) or (
            isinstance(type, IntType | FloatType) and type.bits % 8 == 0
        )
        if each.opcode == "alloca" and is_scalar and not each.operands:
            is_stored = any(user.opcode == "store" and user in inside for user in users)
            if is_stored and all(_is_whole_access(user, each) for user in users):
                yield each


def _is_whole_access(user: Instruction, slot: Instruction) -> bool:
    if user.flags:
        return False
    if user.opcode == "store":
        value = user.operands[0]
        is_itself = isinstance(value, Local) and value.name == slot.name
        return value.type == slot.element_type and not is_itself
    is_load = user.opcode == "load" and user.type == slot.element_type
    return is_load or callee_name(user).startswith("llvm.lifetime.")
