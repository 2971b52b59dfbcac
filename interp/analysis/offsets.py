"""The steps of a getelementptr, as far as they are known without running it."""

from __future__ import annotations

from interp.ir import Expression, GlobalRef, Instruction, Number, Operand
from semantics.addressing import index_steps
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.terms import const, variable
from semantics.types import PTR, IntType
from semantics.values import Scalar

_UNKNOWN = variable("index", 64)


def strides(instruction: Instruction, layout: DataLayout) -> list[tuple[Operand | None, int]]:
    """Each index with the bytes that one unit of it covers, or None with a known distance."""
    assert instruction.element_type is not None
    operands = instruction.operands[1:]
    indices = [
        Scalar(const(each.type.bits, each.bits))
        if isinstance(each, Number) and isinstance(each.type, IntType)
        else Scalar(_UNKNOWN)
        for each in operands
    ]
    steps = index_steps(indices, instruction.element_type, layout)
    return [
        (operand, stride)
        if index.bits.value is None or index.bits.signed < 0 or index.bits.width > 64
        else (None, index.bits.signed * stride)
        for operand, (index, stride) in zip(operands, steps, strict=True)
    ]


def constant_offset(instruction: Instruction, layout: DataLayout) -> int | None:
    """How far it moves a pointer, if every index is a constant that is not negative."""
    if instruction.type is not PTR or not all(
        isinstance(each, Number) for each in instruction.operands[1:]
    ):
        return None
    try:
        steps = strides(instruction, layout)
    except Unsupported:
        return None
    return None if any(operand for operand, _ in steps) else sum(step for _, step in steps)


def place_of(pointer: Operand, layout: DataLayout) -> tuple[str, int] | None:
    """The global that a constant points into, and how far."""
    offset = 0
    while isinstance(pointer, Expression):
        made = pointer.instruction
        step = constant_offset(made, layout) if made.opcode == "getelementptr" else None
        if step is None and made.opcode != "bitcast":
            return None
        pointer, offset = made.operands[0], offset + (step or 0)
    return (pointer.name, offset) if isinstance(pointer, GlobalRef) else None
