"""Bit-fields, and logic turned into arithmetic."""

from __future__ import annotations

from interp.ir import Function, Instruction, Module, Number, Operand
from interp.rewrites.editing import Editor, result
from semantics.types import I8, I16, I32, I64, IntType, PointerType

_FIELD = 0xFF


def lower_bit_fields(function: Function, module: Module, frozen: bool) -> None:
    """A stored or returned value that fits eight bits goes through a field of a fresh struct."""
    editor = Editor(function, module)
    for user in editor.plain("store") + editor.all("ret"):
        if user.operands and _fits_field(editor, user.operands[0]):
            user.operands[0] = _through_field(editor, user, user.operands[0], frozen)


def _fits_field(editor: Editor, value: Operand) -> bool:
    if value.type not in (I16, I32, I64):
        return False
    maker = editor.definition(value)
    if maker is not None and maker.opcode == "zext":
        return maker.operands[0].type is I8
    limit = maker.operands[1] if maker is not None and maker.opcode == "and" else value
    return isinstance(limit, Number) and limit.bits <= _FIELD


def _through_field(editor: Editor, before: Instruction, value: Operand, frozen: bool) -> Operand:
    type, size = value.type, editor.layout.store_size(value.type)
    slot = Instruction("alloca", PointerType(editor.layout.alloca_space), name=editor.fresh("s"))
    slot.element_type, slot.align = type, size
    editor.insert(slot, before)
    old = editor.load(before, "old", type, result(slot), size)
    if frozen:
        old = editor.emit(before, "frozen", "freeze", type, old)
    others = Number(type, (1 << 8 * size) - 1 - _FIELD)
    cleared = editor.emit(before, "cleared", "and", type, old, others)
    editor.store(before, editor.emit(before, "new", "or", type, cleared, value), result(slot), size)
    word = editor.load(before, "word", type, result(slot), size)
    return editor.emit(before, "field", "and", type, word, Number(type, _FIELD))


def _with_constant(function: Function, opcode: str) -> list[tuple[Instruction, int, int]]:
    """Each such instruction on scalars, with its constant right operand and its width."""
    return [
        (instruction, constant.bits, instruction.type.bits)
        for instruction in function.instructions()
        if instruction.opcode == opcode
        and isinstance(instruction.type, IntType)
        and isinstance(constant := instruction.operands[1], Number)
    ]


def mask_to_remainder(function: Function, module: Module) -> None:
    for instruction, mask, width in _with_constant(function, "and"):
        if not mask & mask + 1 and mask.bit_length() < width:
            instruction.opcode = "urem"
            instruction.operands[1] = Number(instruction.type, mask + 1)


def shift_to_multiply(function: Function, module: Module) -> None:
    for instruction, amount, width in _with_constant(function, "shl"):
        if amount < width:
            instruction.opcode = "mul"
            instruction.operands[1] = Number(instruction.type, 1 << amount)
            if amount == width - 1:  # The factor is negative, so -1 times it overflows.
                instruction.flags -= {"nsw"}
