"""Entering and leaving a function that has a body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from interp.ir import Attributes, CallSite, Function, Instruction
from interp.machine.access import check_access, copy
from interp.machine.allocating import allocate, release
from interp.machine.control import jump
from interp.machine.opening import open_scopes
from interp.machine.pointers import pointer_to, space_of
from interp.machine.state import Frame
from interp.machine.value_attributes import enforce, result_attributes_of, value_attributes
from semantics.errors import LimitReached, Unsupported
from semantics.terms import TRUE, const
from semantics.types import Type
from semantics.values import Scalar, Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine

_UNSUPPORTED_PARAMETERS = ("inalloca", "preallocated", "swifterror")


def enter(
    machine: Machine, function: Function, arguments: Sequence[Value], call: Instruction | None
) -> None:
    state, site = machine.state, call.call if call else None
    if len(state.frames) >= machine.limits.depth:
        raise LimitReached(f"calls nest more than {machine.limits.depth} deep (--max-depth)")
    if "naked" in function.attributes:
        raise Unsupported("a naked function")
    frame = Frame(machine.code(function), function.blocks[0], {}, machine.site if call else None)
    if state.guard is not TRUE:
        _count_recursion(machine, frame)
    declared = [parameter.attributes for parameter in function.parameters]
    claims = [
        (declared[index] if index < len(declared) else {}, _claims_at(site, index))
        for index in range(len(arguments))
    ]
    types = [operand.type for operand in call.operands] if call else function.signature.params
    values = [
        _pass(machine, frame, f"argument {index + 1} of @{function.name}", *each)
        for index, each in enumerate(zip(arguments, types, claims, strict=True))
    ]
    frame.extra_arguments = tuple(zip(types, values, strict=True))[len(declared) :]
    frame.registers = {p.name: value for p, value in zip(function.parameters, values, strict=False)}
    if call:
        frame.result_attributes = result_attributes_of(machine, call, function, values)
    else:
        frame.result_attributes = value_attributes(function.result_attributes)
    frame.scopes = state.frames[-1].scopes if state.frames else ()
    if machine.observer is not None:
        machine.observer.entered(machine, function, call, values)
    state.frames.append(frame)
    machine.instruction = None
    if not machine.world.vouches_for(frame, site):
        open_scopes(machine, frame, site)


def ret(machine: Machine, instruction: Instruction) -> None:
    state = machine.state
    frame = state.frames[-1]
    function = frame.code.function
    value = machine.operand(instruction.operands[0]) if instruction.operands else ()
    for number in frame.slots:
        if slot := state.memory.allocations.get(number):
            release(machine, slot)
    what = f"the result of @{function.name}"
    value = enforce(machine, value, function.result_type, frame.result_attributes, what)
    for scope in frame.own_scopes:
        value = scope.returned(machine, value)
    if machine.observer is not None:
        machine.observer.returned(machine, instruction, value)
    state.frames.pop()
    if not state.frames:
        state.results = (value,)
        return
    caller = state.frames[-1]
    call = caller.block.instructions[caller.index]
    if call.name is not None:
        caller.registers[call.name] = value
    if call.opcode == "invoke":
        jump(machine, call.labels[0])
    else:
        caller.index += 1


def copy_by_value(
    machine: Machine, pointer: Value, type: Type, claims: Attributes, what: str
) -> Scalar:
    """The callee's own copy of a `byval` argument."""
    copied, space = claims["byval"], space_of(type)
    assert isinstance(copied, Type)
    size = const(machine.offset_bits, machine.layout.alloc_size(copied))
    align = max(
        value_attributes(claims).align, 1 if "align" in claims else machine.layout.alignment(copied)
    )
    source = check_access(machine, pointer, space, size, f"the copy of {what}", when=size.any())
    own = pointer_to(machine, allocate(machine, "byval", what, size, align, space), space)
    copy(
        machine,
        check_access(machine, own, space, size, what, writing=True, when=size.any()),
        source,
    )
    return own


def _claims_at(site: CallSite | None, index: int) -> Attributes:
    return site.argument_attributes[index] if site else {}


def _pass(
    machine: Machine,
    frame: Frame,
    what: str,
    value: Value,
    type: Type,
    claims: tuple[Attributes, Attributes],
) -> Value:
    if not any(claims):
        return value
    merged = claims[0] | claims[1]
    for name in _UNSUPPORTED_PARAMETERS:
        if name in merged:
            raise Unsupported(f"the attribute {name}")
    value = enforce(machine, value, type, value_attributes(*claims), what)
    if "byval" in merged:
        value = copy_by_value(machine, value, type, merged, what)
        frame.slots.append(machine.next_number - 1)
    return value


def _count_recursion(machine: Machine, frame: Frame) -> None:
    guard = machine.state.guard
    outer = next((each for each in reversed(machine.state.frames) if each.code is frame.code), None)
    depth, outer_guard = outer.recursion if outer else (0, guard)
    frame.recursion = depth + (outer_guard is not guard), guard
    if outer_guard is not guard and not machine.may_iterate(depth + 1, "a recursion"):
        machine.leave_if(TRUE)
