"""Functions to which all lanes of a scalable vector are alike, however many there are."""

from __future__ import annotations

from interp.analysis.code import callee_name
from interp.ir import Expression, Function, Instruction, Keyword, Local, Number, Operand, words
from interp.ir.intrinsics import PATTERNS, base_name
from interp.ir.vscale import has_scalable_part
from semantics.types import Type, VectorType

_LANEWISE = words.BINARY | words.CASTS | {"icmp", "fcmp", "fneg", "select", "freeze"}
_OF_LANES = {"I", "J", "F", "mask", "i1!", "i32!"}  # in the pattern of such an intrinsic


def is_lanewise(function: Function) -> bool:
    """Whether a fault in some lane would show in any lane that no index names.

    Lanes must share no choice either: a choice that suits each two of them need not suit all.
    """
    if function.blocks[1:]:
        return False
    defined = {each.name for each in function.parameters if "noundef" in each.attributes}
    made = {each.name: each for each in function.instructions()}

    def is_one_value(operand: Operand) -> bool:
        return operand.name in defined if isinstance(operand, Local) else type(operand) is Number

    def maker(operand: Operand) -> Instruction | None:
        if isinstance(operand, Expression):
            return operand.instruction
        return made.get(operand.name) if isinstance(operand, Local) else None

    def fits(each: Instruction) -> bool:
        operands = each.operands
        if not all(fits(o.instruction) for o in operands if isinstance(o, Expression)):
            return False
        name = base_name(callee_name(each)) if each.opcode == "call" else ""
        if each.opcode not in _LANEWISE and not set(PATTERNS.get(name, "?")) <= _OF_LANES:
            if each.opcode in ("insertelement", "extractelement"):
                vector, index = operands[0].type, operands[-1]
                return _lanes(vector) == 0 or type(index) is Number and index.bits < _lanes(vector)
            if each.opcode == "shufflevector":
                first, is_splat = maker(operands[0]), _is_zero(operands[2])
                if first is None or first.opcode != "insertelement" or not is_splat:
                    return False
                return _is_zero(first.operands[2]) and is_one_value(first.operands[1])
            return each.opcode == "ret"
        lanes = _lanes(each.type)
        return all(
            _lanes(o.type) == lanes if has_scalable_part(o.type) else not lanes or is_one_value(o)
            for o in operands
        ) and (each.opcode != "bitcast" or _lanes(operands[0].type) == lanes)

    types = function.result_type, *function.signature.params, *(e.type for e in made.values())
    is_flat = all(_lanes(each) or not has_scalable_part(each) for each in types)
    is_by_value = not any(
        isinstance(value, Type)
        for each in function.parameters
        for value in each.attributes.values()
    )
    return is_flat and is_by_value and all(map(fits, function.instructions()))


def _lanes(type: Type) -> int:
    """Of a scalable vector, for each unit of `vscale`."""
    return type.count if isinstance(type, VectorType) and type.scalable else 0


def _is_zero(operand: Operand) -> bool:
    return operand in (Number(operand.type, 0), Keyword(operand.type, "zeroinitializer"))
