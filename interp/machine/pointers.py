"""Making pointers, following them to their allocations, and the instructions that change them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from interp.ir import Instruction
from interp.machine.approximations import WILDCARD_PROVENANCE
from interp.machine.effects import Use
from interp.machine.machine import Machine
from memory.allocation import Allocation
from memory.cases import possible_values
from memory.provenance import ANYWHERE, CAPABILITY_TAG, is_wildcard, number_in, provenance
from semantics.addressing import getelementptr, stays_in_address_space
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, ite
from semantics.types import PointerType, Type, lane_type
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, PROVENANCE_BITS, Scalar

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


def allocation_id(pointer: Scalar) -> Term:
    assert pointer.provenance is not None
    return number_in(pointer.provenance)


def pointees(machine: Machine, number: Term, address: Term) -> Cases:
    """The allocations that a pointer may access, each with the condition under which it does."""
    cases = machine.state.memory.lookup(number)
    if cases and cases[0][0] is TRUE or (wild := is_wildcard(number)) is FALSE:
        return cases
    anywhere = number.eq(ANYWHERE)
    if anywhere is TRUE:
        machine.approximate(WILDCARD_PROVENANCE)
    for allocation in machine.host.allocations_at(address):
        inside = allocation.offset_of(address).ult(allocation.size) | allocation.executable
        reached = wild & allocation.alive & inside & (anywhere | allocation.exposed)
        if allocation.kind == "function":
            reached &= allocation.offset_of(address).eq(0)
        if reached is not FALSE:
            cases.append((reached, allocation))
    return cases


def inspected(machine: Machine, pointer: Scalar) -> Scalar:
    """The pointer as an instruction sees it that looks at its address."""
    for watcher in machine.watchers:
        pointer = watcher.inspected(pointer)
    return pointer


def revoke_uncaptured(machine: Machine, tag: int, captured: Use, when: Term) -> None:
    """Pointers based on the tag keep only the provenance that was captured."""
    reading, writing = (
        when & (each not in captured) for each in (Use.READ_PROVENANCE, Use.PROVENANCE)
    )
    machine.tags.revoke(tag, reading, writing)


def null_is_valid(machine: Machine, space: int) -> bool:
    """Whether an object may lie at address 0, as the running function sees it."""
    if space:
        return not is_capability(machine, space)
    return "null_pointer_is_valid" in machine.site.function.attributes


def is_based_on_null(number: Term) -> Term:
    """Whether the code itself made the pointer without provenance. One from outside had some."""
    return number.eq(0) & ((0, 0) in possible_values(number))


def is_addressable(machine: Machine, allocation: Allocation, space: int) -> Term:
    """Whether a pointer into that address space can be to the allocation."""
    bits = machine.layout.index_bits(space)
    if allocation.is_symbolic and bits < allocation.base.width and machine.target == "flat":
        # No allocated object wraps, or is larger than the index type can count.
        size, room = allocation.size, ~allocation.base & (1 << bits) - 1
        fits = size.ule(room) & size.ult(1 << bits - 1)
        machine.host.out_of_range(~fits & allocation.number.any(), "an object is not in its space")
    may_be_at_null = machine.host.has_objects_at_null or allocation.base.value == 0
    if may_be_at_null and not null_is_valid(machine, space):
        return allocation.base.any()
    return TRUE


def _in_bounds(machine: Machine, space: int, pointer: Scalar, addresses: Sequence[Term]) -> Term:
    number = allocation_id(pointer)
    cases = machine.state.memory.lookup(number)
    inside = any_of(
        [
            when & is_addressable(machine, each, space) & all_of(map(each.is_in_bounds, addresses))
            for when, each in cases
        ]
    )
    if cases and cases[0][0] is TRUE:
        return inside
    # The object of a wildcard pointer is not known, nor that of one freed long ago.
    is_forgotten = not cases and number.value is not None and number.value > ANYWHERE
    unknown, may_be_null = is_wildcard(number) | is_forgotten, null_is_valid(machine, space)
    if may_be_null:
        unknown |= is_based_on_null(number)
    if unknown is FALSE:
        return inside
    return inside | unknown & stays_in_address_space(addresses, may_be_null)


def _getelementptr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    assert instruction.element_type is not None
    return getelementptr(
        operands[0],
        operands[1:],
        instruction.element_type,
        instruction.flags,
        machine.layout.index_bits(space_of(instruction.type)),
        machine.layout,
        partial(_in_bounds, machine, space_of(instruction.type)),
    )


def _ptrtoint(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    pointer: Scalar = operands[0]
    _require_integral(machine, instruction.operands[0].type)
    number, poison = fill_undefs([allocation_id(pointer), pointer.is_poison])
    for when, allocation in machine.state.memory.lookup(number):
        for watcher in machine.watchers:
            watcher.exposing(pointer, allocation, when & ~poison)
        machine.state.memory.expose(allocation, when & ~poison, machine.state.guard)
    width = machine.layout.bits(lane_type(instruction.type))
    return Scalar(inspected(machine, pointer).bits.resize(width), pointer.is_poison)


def _ptrtoaddr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    address = address_in(
        machine, inspected(machine, operands[0]), space_of(instruction.operands[0].type)
    )
    width = machine.layout.bits(lane_type(instruction.type))
    return Scalar(address.resize(width), operands[0].is_poison)


def _inttoptr(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    _require_integral(machine, instruction.type)
    bits = operands[0].bits.resize(machine.layout.pointer_bits(space_of(instruction.type)))
    for watcher in machine.global_watchers:
        watcher.cast_to_pointer(instruction, bits)
    wildcard = provenance(machine.host.provenance_of_cast(instruction, bits))
    # Null and undef are associated with no address.
    is_loose = fill_undefs([bits])[0].eq(0) | machine.choices.may_be_undef(bits)
    origin = ite(is_loose, NO_PROVENANCE, wildcard)
    return Scalar(bits, operands[0].is_poison, origin)


def _require_integral(machine: Machine, type: Type) -> None:
    space = space_of(type)
    if machine.layout.is_non_integral(space) and space != CAPABILITY_SPACE:
        raise Unsupported(f"casting between integers and the non-integral address space {space}")


def _addrspacecast(machine: Machine, instruction: Instruction, operands: Sequence[Any]) -> Scalar:
    pointer: Scalar = operands[0]
    assert pointer.provenance is not None
    before, after = space_of(instruction.operands[0].type), space_of(instruction.type)
    origin = pointer.provenance & ~CAPABILITY_TAG
    if is_capability(machine, after):
        origin |= CAPABILITY_TAG
    origin = machine.host.cast_provenance(pointer, before, after, origin)
    old, width = address_in(machine, pointer, before), machine.layout.index_bits(after)
    address, poison = _resized(machine, old, pointer.provenance, width), pointer.is_poison
    if width < old.width:  # what could not be cast back is too far from its allocation to be used
        poison |= _resized(machine, address, origin, old.width).ne(old)
    result = Scalar(address.zext(machine.layout.pointer_bits(after)), poison, origin)
    if not is_capability(machine, after):
        return result
    return machine.tags.derive(result, fill_undefs([address])[0].resize(machine.offset_bits))[0]


def _resized(machine: Machine, address: Term, origin: Term, width: int) -> Term:
    """A narrow pointer holds the low bits of the address, and its allocation has the rest."""
    resized = address.resize(width)
    if width <= address.width:
        return resized
    for when, allocation in machine.state.memory.lookup(number_in(origin)):
        base = allocation.base.resize(width)
        when &= machine.host.restores_high_bits(allocation, origin, address.width)
        resized = ite(when, base + (address - base.trunc(address.width)).sext(width), resized)
    return resized


POINTER_OPERATIONS: dict[str, Callable[[Machine, Instruction, Sequence[Any]], Scalar]] = {
    "getelementptr": _getelementptr,
    "ptrtoint": _ptrtoint,
    "ptrtoaddr": _ptrtoaddr,
    "inttoptr": _inttoptr,
    "addrspacecast": _addrspacecast,
}
