"""Which operand, or which bytes, a program's undefined behaviour is about."""

from __future__ import annotations

from interp.analysis.code import callee_name
from interp.exec.origins import links as o
from interp.exec.table import FRAME_SLOT
from interp.ir import Instruction, Local
from interp.machine.call_site import Call
from interp.machine.enforcing import metadata_attributes, of_argument, value_attributes
from interp.machine.machine import Machine
from interp.machine.outcome import Stop
from interp.machine.pointers import allocation_id
from memory.provenance import FIRST_NUMBER
from semantics.terms import TRUE, UNDEF
from semantics.values import Bytes, Scalar, Value, leaves

_COPIES = ("memcpy", "memmove", "llvm.memcpy", "llvm.memmove")


def state_of(leaf: Scalar | Bytes) -> int:
    if leaf.poison.value != 0:
        is_partly = leaf.poison.value not in (None, leaf.poison.mask)
        return o.IS_PARTLY_POISON if is_partly else o.IS_POISON
    if leaf.bits.kinds & UNDEF:
        return o.IS_UNDEF
    is_unwritten = isinstance(leaf, Bytes) and leaf.unwritten.value != 0
    return o.IS_UNWRITTEN if is_unwritten else o.IS_DEFINED


def is_flawed(value: Value) -> bool:
    return any(map(state_of, leaves(value)))


def flawed_register(machine: Machine, stop: Stop) -> Local | None:
    """The first that the stopped instruction needs to be defined, and that is not."""
    return next((each for each, value in _needed(machine, stop) if is_flawed(value)), None)


def forgotten_number(machine: Machine, stop: Stop) -> int:
    """That of an allocation which the instruction went to, and which has no record any more."""
    for _, value in _needed(machine, stop):
        if isinstance(value, Scalar) and value.provenance is not None and not is_flawed(value):
            number = allocation_id(value).ones
            if (
                FIRST_NUMBER <= number < FRAME_SLOT
                and number not in machine.state.memory.allocations
            ):
                return number
    return 0


def needs_defined_bytes(machine: Machine, stop: Stop) -> bool:
    """Whether the instruction may have stopped at bytes that it could read, for their state."""
    instruction, access = stop.site.instruction, stop.access
    if instruction is None or access and (access.writing or access.is_valid() is not TRUE):
        return False
    if instruction.opcode == "load":
        return value_attributes(metadata_attributes(instruction, machine.module)).needs_defined
    if instruction.call is None:
        return instruction.opcode == "cmpxchg"
    return not _has_body(machine, instruction) and not callee_name(instruction).startswith(_COPIES)


def _needed(machine: Machine, stop: Stop) -> list[tuple[Local, Value]]:
    instruction, frames = stop.site.instruction, machine.state.frames
    if instruction is None or not frames or stop.access is not None:
        return []
    opcode, operands, registers = instruction.opcode, instruction.operands, frames[-1].registers
    if site := instruction.call:
        call = Call(instruction, site, machine.module.functions.get(callee_name(instruction)), [])
        marked = [
            x for at, x in enumerate(operands) if of_argument(machine, call, at).needs_defined
        ]
        operands = [site.callee, *marked, *([] if _has_body(machine, instruction) else operands)]
    elif opcode == "store":
        operands = operands[::-1] if machine.model.store == "ub" else operands[1:]
    elif opcode in ("udiv", "sdiv", "urem", "srem"):
        divisor = registers[x.name] if type(x := operands[1]) is Local else ()
        is_zero = any(each.bits.value == 0 and not state_of(each) for each in leaves(divisor))
        operands = [] if is_zero else operands[::-1]
    elif opcode == "ret" and not frames[-1].result_attributes.needs_defined:
        operands = []
    return [(each, registers[each.name]) for each in operands if type(each) is Local]


def _has_body(machine: Machine, call: Instruction) -> bool:
    callee = machine.module.functions.get(callee_name(call))
    return callee is not None and bool(callee.blocks)
