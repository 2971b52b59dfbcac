"""Masked vector loads and stores, each as one conditional access for each lane."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from interp.ir import Number
from interp.machine.access import check_access, read, write
from interp.machine.calls import Call
from interp.machine.loads import decoded
from interp.machine.machine import Machine
from interp.machine.pointers import space_of
from interp.machine.value_attributes import enforce, settled
from interp.shims.registry import Library
from memory.access import Access
from semantics.encoding import encode
from semantics.errors import Unsupported
from semantics.rules import select
from semantics.terms import Term, const
from semantics.types import I1, PointerType, Type, VectorType, lane_type
from semantics.value_attributes import ValueAttributes
from semantics.values import Scalar, Value, leaves

BUILTINS = Library()


# Before LLVM 22 the alignment was an argument, after the pointer.
@BUILTINS.define("x:pi?xx", "llvm.masked.load", "llvm.masked.expandload")
@BUILTINS.define("x:xi?xx", "llvm.masked.gather")
def _load(machine: Machine, call: Call) -> Value:
    last = len(call.arguments) - 1
    type, size = _lane(machine, call, call.instruction.type)
    if call.type_of(last) is not call.instruction.type:
        raise _refusal(call)
    lanes = _accesses(machine, call, call.instruction.type, 0, last - 1, writing=False)
    return tuple(
        select(on, decoded(machine, read(machine, accesses, size), type), otherwise)
        for (on, accesses), otherwise in zip(lanes, leaves(call.arguments[last]), strict=True)
    )


@BUILTINS.define("v:xpi?x", "llvm.masked.store", "llvm.masked.compressstore")
@BUILTINS.define("v:xxi?x", "llvm.masked.scatter")
def _store(machine: Machine, call: Call) -> Value:
    type, _ = _lane(machine, call, call.type_of(0))
    lanes = _accesses(machine, call, call.type_of(0), 1, len(call.arguments) - 1, writing=True)
    for (on, accesses), value in zip(lanes, leaves(call.arguments[0]), strict=True):
        data = encode(value, type, machine.layout, machine.choices)
        assert data is not None
        write(machine, accesses, data, on)
    return ()


def _accesses(
    machine: Machine, call: Call, vector: Type, pointer_at: int, mask_at: int, writing: bool
) -> Iterator[tuple[Term, list[Access]]]:
    """For each lane, whether it is switched on, and the bytes that it then reaches."""
    lane, size = _lane(machine, call, vector)
    pointers, mask, type = (
        call.arguments[pointer_at],
        call.type_of(mask_at),
        call.type_of(pointer_at),
    )
    shapes = [each for each in (vector, mask, type) if not isinstance(each, PointerType)]
    if (
        lane_type(mask) is not I1
        or not isinstance(lane_type(type), PointerType)
        or len({isinstance(each, VectorType) and each.count for each in shapes}) > 1
    ):
        raise _refusal(call)
    if mask_at > pointer_at + 1:
        align = call.instruction.operands[pointer_at + 1]
        if not isinstance(align, Number) or align.bits.bit_count() > 1:
            raise _refusal(call)
        marks = ValueAttributes(align=align.bits or machine.layout.alignment(lane))
        pointers = enforce(machine, pointers, type, marks, "the pointer")
    is_dense = "expand" in call.name or "compress" in call.name
    offset = const(machine.layout.bits(lane_type(type)), 0)
    for index, flag in enumerate(leaves(call.arguments[mask_at])):
        doubt = machine.choices.is_indefinite(flag)
        machine.stop_if("unsupported", doubt, f"@{call.name} with poison or undef in its mask")
        (on,) = (each.bits for each in leaves(settled(flag)))
        pointer = pointers[index] if isinstance(pointers, tuple) else pointers
        assert isinstance(pointer, Scalar)
        if not isinstance(pointers, tuple):
            pointer = replace(pointer, bits=pointer.bits + offset)
            offset += on.zext(offset.width) * size if is_dense else size
        what = f"lane {index} of the masked {'store' if writing else 'load'}"
        yield on, check_access(machine, pointer, space_of(type), size, what, writing, when=on)


def _lane(machine: Machine, call: Call, vector: Type) -> tuple[Type, int]:
    if not isinstance(vector, VectorType) or vector.scalable:
        raise _refusal(call)
    machine.admit(vector)
    size, spare = divmod(machine.layout.bits(vector.element), 8)
    if spare:
        raise Unsupported(f"@{call.name} on lanes that are not whole bytes")
    return vector.element, size


def _refusal(call: Call) -> Unsupported:
    return Unsupported(f"@{call.name} at these types")
