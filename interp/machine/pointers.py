"""Making pointers, following them to their allocations, and the instructions that change them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from interp.ir import Instruction
from memory.allocation import Allocation
from memory.cases import possible_values
from memory.provenance import ANYWHERE, CAPABILITY_TAG, EXPOSED, number_in, provenance
from semantics.addressing import getelementptr, stays_in_address_space
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, ite
from semantics.types import PointerType, Type, lane_type
from semantics.undef import pin
from semantics.values import NO_PROVENANCE, PROVENANCE_BITS, Scalar

if TYPE_CHECKING:
    from interp.machine.machine import Machine

CAPABILITY_SPACE = 200

Cases = list[tuple[Term, Allocation]]


def space_of(type: Type) -> int:
    pointer = lane_type(type)
    assert isinstance(pointer, PointerType)
    return pointer.space


def is_capability(machine: Machine, space: int) -> bool:
    return machine.target == "cheri" and space == CAPABILITY_SPACE


def pointer_to(machine: Machine, allocation: Allocation, space: int = 0) -> Scalar:
    return make_pointer(machine, allocation.base, allocation.number, space)


def make_pointer(machine: Machine, address: Term, number: Term, space: int) -> Scalar:
    layout = machine.layout
    bits = address.resize(layout.index_bits(space)).zext(layout.pointer_bits(space))
    origin = number.zext(PROVENANCE_BITS)
    return Scalar(bits, FALSE, origin | CAPABILITY_TAG if is_capability(machine, space) else origin)


def address_in(machine: Machine, pointer: Scalar, space: int) -> Term:
    return pointer.bits.trunc(machine.layout.index_bits(space))


def number_of(pointer: Scalar) -> Term:
    assert pointer.provenance is not None
    return number_in(pointer.provenance)


def is_wildcard(number: Term) -> Term:
    """Whether the pointer came from an integer, so that its address decides what it reaches."""
    if number.zeros & EXPOSED & ANYWHERE:
        return FALSE
    patterns = possible_values(number)
    possible = [n for n in (EXPOSED, ANYWHERE) if any(n & ~open == ones for ones, open in patterns)]
    return any_of([number.eq(each) for each in possible])


def targets(machine: Machine, number: Term, address: Term) -> Cases:
    """The allocations that a pointer may reach, each with the condition under which it does."""
    cases = machine.state.memory.lookup(number)
    if cases and cases[0][0] is TRUE or (wild := is_wildcard(number)) is FALSE:
        return cases
    anywhere = number.eq(ANYWHERE)
    if anywhere is TRUE:
        machine.note("integer bytes were loaded as a pointer, which --provenance wildcard allows")
    for allocation in machine.world.allocations_at(machine, address):
        inside = allocation.offset_of(address).ult(allocation.size) | allocation.executable
        reached = wild & allocation.alive & inside & (anywhere | allocation.exposed)
        if allocation.kind == "function":
            reached &= allocation.offset_of(address).eq(0)
        if reached is not FALSE:
            cases.append((reached, allocation))
    return cases


def _in_bounds(machine: Machine, pointer: Scalar, addresses: Sequence[Term]) -> Term:
    number = number_of(pointer)
    cases = machine.state.memory.lookup(number)
    inside = any_of(
        [
            when & all_of([allocation.is_in_bounds(at) for at in addresses])
            for when, allocation in cases
        ]
    )
    if cases and cases[0][0] is TRUE:
        return inside
    # The object of a wildcard pointer is not known, nor that of one freed long ago.
    is_forgotten = not cases and number.value is not None and number.value > ANYWHERE
    unknown = is_wildcard(number) | is_forgotten
    if null_is_valid(machine):
        machine.stop_if("unsupported", number.eq(0), NULL_IS_VALID)
    return inside if unknown is FALSE else inside | unknown & stays_in_address_space(addresses)


NULL_IS_VALID = "an object at address 0, which null_pointer_is_valid allows"


def null_is_valid(machine: Machine) -> bool:
    frames = machine.state.frames
    return bool(frames) and "null_pointer_is_valid" in frames[-1].code.function.attributes


def _getelementptr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    assert instruction.element_type is not None
    return getelementptr(
        operands[0],
        operands[1:],
        instruction.element_type,
        instruction.flags,
        machine.layout.index_bits(space_of(instruction.type)),
        machine.layout,
        partial(_in_bounds, machine),
    )


def _ptrtoint(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    pointer: Scalar = operands[0]
    _require_integral(machine, instruction.operands[0].type)
    number, poison = pin([number_of(pointer), pointer.is_poison])
    for when, allocation in machine.state.memory.lookup(number):
        machine.state.memory.expose(allocation, when & ~poison, machine.state.guard)
    width = machine.layout.bits(lane_type(instruction.type))
    return Scalar(pointer.bits.resize(width), pointer.is_poison)


def _ptrtoaddr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    address = address_in(machine, operands[0], space_of(instruction.operands[0].type))
    width = machine.layout.bits(lane_type(instruction.type))
    return Scalar(address.resize(width), operands[0].is_poison)


def _inttoptr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    _require_integral(machine, instruction.type)
    bits = operands[0].bits.resize(machine.layout.pointer_bits(space_of(instruction.type)))
    reach = provenance(machine.world.reach_of_cast(instruction, bits))
    origin = ite(pin([bits])[0].eq(0) & pin([bits], -1)[0].eq(0), NO_PROVENANCE, reach)
    return Scalar(bits, operands[0].is_poison, origin)


def _require_integral(machine: Machine, type: Type) -> None:
    space = space_of(type)
    if machine.layout.is_non_integral(space) and space != CAPABILITY_SPACE:
        raise Unsupported(f"casting between integers and the non-integral address space {space}")


def _addrspacecast(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    pointer: Scalar = operands[0]
    assert pointer.provenance is not None
    before, after = space_of(instruction.operands[0].type), space_of(instruction.type)
    # In `check` on a gpu, the tag marks what the function itself has cast into a named space.
    marks_casts = machine.target == "gpu" and machine.environment is not None
    if marks_casts and before:
        _leave_out_strays(machine, pointer, before)
    is_tagged = is_capability(machine, after) or marks_casts and after != 0
    origin = (
        pointer.provenance | CAPABILITY_TAG if is_tagged else pointer.provenance & ~CAPABILITY_TAG
    )
    old, width = address_in(machine, pointer, before), machine.layout.index_bits(after)
    address, poison = _resized(machine, old, pointer.provenance, width), pointer.is_poison
    if width < old.width:  # what could not be cast back is too far from its allocation to be used
        poison |= _resized(machine, address, origin, old.width).ne(old)
    result = Scalar(address.zext(machine.layout.pointer_bits(after)), poison, origin)
    if not is_capability(machine, after):
        return result
    return machine.tags.derive(result, pin([address])[0].resize(machine.offset_bits))[0]


def _resized(machine: Machine, address: Term, origin: Term, width: int) -> Term:
    """A narrow pointer holds the low bits of the address, and its allocation has the rest."""
    resized = address.resize(width)
    if width <= address.width:
        return resized
    are_low = machine.environment is not None and machine.environment.windows_are_low
    for when, allocation in machine.state.memory.lookup(number_in(origin)):
        base = allocation.base.resize(width)
        if are_low:
            when &= base.lshr(address.width).any() & (origin.sign() | allocation.is_local)
        resized = ite(when, base + (address - base.trunc(address.width)).sext(width), resized)
    return resized


def _leave_out_strays(machine: Machine, pointer: Scalar, space: int) -> None:
    """A pointer from outside is into the space of its type. Only a cast could show otherwise."""
    assert pointer.provenance is not None
    origin, poison = pin([pointer.provenance, pointer.is_poison])
    for when, allocation in machine.state.memory.lookup(number_in(origin)):
        if not allocation.is_local:
            strays = when & ~origin.sign() & ~poison & allocation.space.ne(space)
            machine.stop_if("excluded", strays, "a pointer is not into the space of its type")


POINTER_OPERATIONS: dict[str, Callable[[Machine, Instruction, Sequence[Any]], Scalar]] = {
    "getelementptr": _getelementptr,
    "ptrtoint": _ptrtoint,
    "ptrtoaddr": _ptrtoaddr,
    "inttoptr": _inttoptr,
    "addrspacecast": _addrspacecast,
}
