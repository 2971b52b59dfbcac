"""The same function on other types: odd widths, other floats, vectors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from interp.fuzz.mutations.constants import converted, integer, lanes_of, splat, zero
from interp.fuzz.mutations.mutator import Mutator, declare, is_fixed, is_simple
from interp.fuzz.mutations.values import change_lane
from interp.ir import (
    Aggregate,
    Attributes,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Number,
    Operand,
)
from interp.ir.intrinsics import PATTERNS
from interp.ir.results import with_lanes_of
from interp.rewrites.editing import Editor, intrinsic
from semantics.types import (
    I1,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

_NOT_LANEWISE = {"getelementptr", "switch", "extractelement", "insertelement", "shufflevector"}
_NOT_LANEWISE |= {"ptrmask"}
_RESIZING = {"zext": "trunc", "sext": "trunc", "trunc": "sext", "fpext": "fptrunc"}
_RESIZING["fptrunc"] = "fpext"


def _types_in(m: Mutator) -> list[Type]:
    operands = (each.type for user in m.homes for each in user.operands if isinstance(each, Local))
    return [*operands, *(each.type for each in m.homes if each.name is not None)]


def change_type(m: Mutator, of_any_width: bool = False) -> bool:
    """An `i1` is mostly a condition, which cannot change."""
    lanes = [lane_type(each) for each in _types_in(m)]
    lanes = [each for each in lanes if isinstance(each, IntType | FloatType)]
    lanes = [each for each in lanes if each is not I1] or lanes * of_any_width
    if not lanes or not can_retype(m):
        return False
    old = m.rng.pick(lanes)
    new = m.integer_type() if isinstance(old, IntType) else m.float_type()
    if new is old:
        return False
    table: dict[Type, Type] = {old: new}
    if m.all("bitcast") and isinstance(old, FloatType):
        table[IntType(old.bits)] = IntType(new.bits)
    retype(m, lambda type: with_lanes_of(type, table.get(lane_type(type), lane_type(type))))
    return True


def vectorise(m: Mutator) -> bool:
    """Mostly with a poison lane in a constant, which a fold's matcher may allow and then reuse."""
    is_lanewise = all((intrinsic(each) or each.opcode) not in _NOT_LANEWISE for each in m.homes)
    is_scalar = not any(isinstance(each, VectorType) for each in _types_in(m))
    if not (is_lanewise and is_scalar and can_retype(m)) or any(b.operands for b in m.all("br")):
        return False
    count = m.rng.pick((2, 2, 2, 2, 3, 1))
    retype(m, lambda t: VectorType(count, t) if isinstance(t, IntType | FloatType) else t)
    if m.rng.chance(70):
        change_lane(m)
    return True


def can_retype(m: Editor) -> bool:
    """Atomics need certain sizes, and the type of a callee may be part of its meaning."""
    return all(
        not each.orderings
        and (
            each.call is None
            or f"llvm.{intrinsic(each)}" in PATTERNS
            or (
                each.type is VOID
                and not intrinsic(each)
                and isinstance(each.call.callee, GlobalRef)
            )
        )
        for each in m.homes
    )


def retype(m: Editor, simple: Callable[[Type], Type], lane: int = 0) -> None:
    """The result may be invalid. A constant that is no longer a vector keeps this lane."""

    def new_type(type: Type) -> Type:
        if isinstance(type, StructType) and type.name is None:
            return StructType(tuple(map(new_type, type.fields)), type.packed)
        return simple(type) if is_simple(type) else type

    def new_operand(operand: Operand, type: Type) -> Operand:
        lanes = lanes_of(operand)
        if type is operand.type:
            return operand
        if isinstance(operand, Local | Keyword):
            return zero(type) if operand == zero(operand.type) else replace(operand, type=type)
        if isinstance(operand, Number):
            same = operand.type is lane_type(type)
            return splat(type, operand if same else converted(operand, lane_type(type)))
        if lanes and isinstance(type, VectorType):
            return Aggregate(type, tuple(new_operand(each, type.element) for each in lanes))
        return lanes[lane % len(lanes)] if lanes else operand

    function = m.function
    for parameter in function.parameters:
        parameter.type = _with_attributes(parameter.attributes, parameter.type, new_type)
    function.result_type = _with_attributes(
        function.result_attributes, function.result_type, new_type
    )
    for each in list(m.homes):
        old = list(each.operands)
        each.operands = [
            operand if _keeps_type(each, at) else new_operand(operand, new_type(operand.type))
            for at, operand in enumerate(old)
        ]
        if each.call:
            for attributes, operand in zip(each.call.argument_attributes, old, strict=False):
                _with_attributes(attributes, operand.type, new_type)
            _with_attributes(each.call.result_attributes, each.type, new_type)
        if new_type(each.type) is not each.type:
            each.type, each.metadata = new_type(each.type), {}
        if each.opcode == "alloca" and each.element_type:
            each.element_type = new_type(each.element_type)
        _repair(m, each)


def _keeps_type(user: Instruction, index: int) -> bool:
    is_index = user.opcode in ("getelementptr", "extractelement") and index > 0
    is_index |= (user.opcode, index) == ("insertelement", 2)
    is_literal = not isinstance(user.operands[index], Local)
    return is_literal and (is_index or user.opcode != "switch" and is_fixed(user, index))


def _with_attributes(attributes: Attributes, old: Type, new_type: Callable[[Type], Type]) -> Type:
    new = new_type(old)
    before, after = lane_type(old), lane_type(new)
    if new is not old:
        for name in ("zeroext", "signext", "returned"):
            attributes.pop(name, None)
    if before is not after and isinstance(bounds := attributes.pop("range", None), tuple):
        assert isinstance(before, IntType) and isinstance(after, IntType)
        ends = (converted(integer(before, each), after) for each in bounds)
        low, high = (each.bits for each in ends if isinstance(each, Number))
        if low != high:
            attributes["range"] = low, high
    return new


def _repair(m: Editor, each: Instruction) -> None:
    if site := each.call:
        signature = FunctionType(each.type, tuple(operand.type for operand in each.operands))
        if signature is not site.signature:
            name = f"llvm.{intrinsic(each)}" if intrinsic(each) else "use"
            site.callee, site.signature, site.convention = (
                declare(m.module, name, signature),
                signature,
                "",
            )
    elif each.opcode in _RESIZING:
        growth = m.layout.bits(each.type) - m.layout.bits(each.operands[0].type)
        if growth == 0:
            each.opcode, each.flags = "bitcast", frozenset()
        elif (growth < 0) != each.opcode.endswith("trunc"):
            each.opcode, each.flags = _RESIZING[each.opcode], frozenset()
