"""Operands as values, and initialisers as bytes."""

from __future__ import annotations

from typing import Literal
from zlib import crc32

from interp.ir import (
    Aggregate,
    BlockAddress,
    Expression,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Number,
    Operand,
    Splat,
    String,
    Verbatim,
)
from interp.machine.inrange import within_range
from interp.machine.machine import Machine
from interp.machine.operations import compute
from memory.contents import Contents, Place
from semantics.encoding import build, encode, leaf_of, members_at
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.terms import FALSE, TRUE, Term, const
from semantics.terms.term import interrupt
from semantics.types import ArrayType, IntType, StructType, Type, VectorType
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value


def value_of(machine: Machine, operand: Operand) -> Value:
    """One use of an operand."""
    if type(operand) is Local:
        state = machine.state
        value = state.frames[-1].registers[operand.name]
        if state.ruled_out is not None and type(value) is Scalar:
            value = state.ruled_out.narrow(value)
        return machine.choices.use(value)
    if type(operand) is Number and type(operand.type) is IntType:
        return Scalar(const(operand.type.bits, operand.bits))
    return _constant(machine, operand)


def evaluate(machine: Machine, instruction: Instruction) -> Value:
    """An instruction that only computes, whether it stands in a block or in a constant."""
    result = compute(machine, instruction, [value_of(machine, o) for o in instruction.operands])
    if type(result) is Scalar and result.bits.value is not None or instruction.name is None:
        return result
    return machine.choices.computed(result)


def _constant(machine: Machine, operand: Operand) -> Value:
    if isinstance(operand, GlobalRef):
        return _address_of(machine, operand.name)
    machine.admit(operand.type)
    match operand:
        case Number(type, bits):
            return leaf_of(type, const(machine.layout.bits(type), bits))
        case Keyword(type, word):
            return build(type, lambda leaf: _keyword(machine, leaf, word))
        case Aggregate(_, members):
            return tuple(value_of(machine, each) for each in members)
        case Splat(VectorType(count=count, scalable=False), member):
            return tuple(value_of(machine, member) for _ in range(count))
        case String(_, data):
            return tuple(Scalar(const(8, byte)) for byte in data)
        case Expression(_, instruction):
            if instruction.inrange is not None:
                return within_range(machine, evaluate(machine, instruction), instruction.inrange)
            return evaluate(machine, instruction)
        case BlockAddress(type, function, block):
            return Scalar(
                block_address(function, block, machine.layout.bits(type)), FALSE, NO_PROVENANCE
            )
    raise Unsupported(
        operand.what if isinstance(operand, Verbatim) else f"a {operand.type} constant"
    )


def block_address(function: str, block: str, width: int) -> Term:
    return const(width, crc32(f"{function}:{block}".encode(errors="replace")) << 1 | 1)


def initialise(
    machine: Machine, contents: Contents, number: Term, at: int, constant: Operand
) -> None:
    """Writes a constant into zeroed memory, so that padding is zero as in an object file."""
    layout, type = machine.layout, constant.type
    planes = contents.writable_planes()
    interrupt.get()()
    if isinstance(constant, Keyword) and constant.word in ("zeroinitializer", "null"):
        return
    if isinstance(constant, String) and planes is not None:
        planes.write_bytes(at, constant.data)
    elif planes is not None and (table := _as_table(constant, layout)) is not None:
        planes.write_bytes(at, table)
    elif isinstance(constant, Aggregate) and isinstance(type, ArrayType | StructType):
        for member, (_, offset) in zip(constant.members, members_at(type, layout), strict=True):
            initialise(machine, contents, number, at + offset, member)
    elif isinstance(constant, Keyword) and planes is not None and _fills_bytes(type, layout):
        size, zero = layout.store_size(type), const(8, 0)
        byte = (
            Bytes(machine.undef(8), zero, zero)
            if constant.word == "undef"
            else Bytes(zero, ~zero, zero)
        )
        planes.fill(at, size, byte, machine.choices)
    elif data := encode(value_of(machine, constant), type, layout, machine.choices):
        place = Place(number, const(machine.offset_bits, at), data.bits.width // 8)
        contents.write(place, data, TRUE, TRUE, machine.choices)


def _as_table(constant: Operand, layout: DataLayout) -> bytes | None:
    """The bytes of an array of plain numbers."""
    if not isinstance(constant, Aggregate) or not isinstance(constant.type, ArrayType):
        return None
    numbers = [each.bits for each in constant.members if isinstance(each, Number)]
    size = layout.alloc_size(constant.type.element)
    if (
        not numbers
        or len(numbers) < constant.type.count
        or layout.bits(constant.type.element) != 8 * size
    ):
        return None
    order: Literal["big", "little"] = "big" if layout.big_endian else "little"
    return b"".join((each & (1 << 8 * size) - 1).to_bytes(size, order) for each in numbers)


def spelled_out(constant: Operand) -> int:
    """How many of a constant's members its text gives one by one."""
    if isinstance(constant, Aggregate):
        return sum(map(spelled_out, constant.members))
    return len(constant.data) if isinstance(constant, String) else 1


def _fills_bytes(type: Type, layout: DataLayout) -> bool:
    """Whether no bit of it is padding that has to be zero."""
    if isinstance(type, ArrayType):
        return _fills_bytes(type.element, layout)
    if isinstance(type, StructType):
        return all(_fills_bytes(field, layout) for field in type.fields)
    return layout.bits(type) % 8 == 0


def _keyword(machine: Machine, type: Type, word: str) -> Scalar | Bytes:
    width = machine.layout.bits(type)
    if word == "undef":
        return leaf_of(type, machine.undef(width))
    return leaf_of(type, const(width, 0), TRUE if word == "poison" else FALSE)


def _address_of(machine: Machine, name: str) -> Value:
    if (pointer := machine.globals.get(name)) is not None:
        return pointer
    alias = machine.module.aliases.get(name)
    if alias is None or alias.kind != "alias":
        raise Unsupported(f"the address of @{name}")
    return value_of(machine, alias.target)
