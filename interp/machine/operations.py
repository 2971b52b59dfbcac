"""Finding and applying the rule of an instruction that only computes a value."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from interp.ir import Instruction
from interp.machine.machine import Machine
from interp.machine.pointers import POINTER_OPERATIONS, inspected
from interp.machine.value_attributes import enforce, metadata_attributes, value_attributes
from semantics.context import Context
from semantics.errors import Unsupported
from semantics.rules import Operation, Rule, intrinsic_base, rule_for
from semantics.types import FLOAT, FloatType, PointerType, Type, lane_type
from semantics.values import Bytes, Scalar, Value, map_leaves


def compute(machine: Machine, instruction: Instruction, operands: Sequence[Value]) -> Value:
    rule = machine.rules.get(instruction) or rule_of(machine, instruction, instruction.opcode)
    if rule is None:
        raise Unsupported(f"the instruction {instruction.opcode}")
    result = rule(machine, operands)
    if type(result) is tuple and instruction.opcode in ("shufflevector", "getelementptr"):
        # Each lane that copies an undef is a use of its own.
        return tuple(map(machine.choices.use, result))
    if instruction.opcode == "inttoptr":
        attributes = value_attributes(metadata_attributes(instruction, machine.module))
        return enforce(machine, result, instruction.type, attributes, "the result of inttoptr")
    return result


def rule_of(machine: Machine, instruction: Instruction, name: str) -> Rule | None:
    """The rule of an opcode, or of the intrinsic of that name."""
    types = tuple(operand.type for operand in instruction.operands)
    types = types[:1] if name == "phi" else types
    for type in (instruction.type, *types):
        machine.admit(type)
    _require_ieee(machine, name, types, instruction.type)
    rule: Rule | None
    if name == "freeze":
        rule = partial(_freeze, machine)
    elif name in POINTER_OPERATIONS:
        rule = partial(_on_pointers, machine, instruction)
    else:
        flags = flags_of(instruction) - {"tail", "musttail", "notail"}
        operation = Operation(
            name, instruction.type, types, flags, instruction.predicate, instruction.indices
        )
        rule = rule_for(operation, machine.model, machine.layout)
        if rule is not None and name == "icmp" and isinstance(lane_type(types[0]), PointerType):
            rule = partial(_compare_pointers, machine, rule)
    if rule is not None:
        machine.rules[instruction] = rule
    return rule


def flags_of(instruction: Instruction) -> frozenset[str]:
    """`!fpmath` allows an approximate result, as `afn` does."""
    return instruction.flags | {"afn"} if "fpmath" in instruction.metadata else instruction.flags


def _require_ieee(machine: Machine, name: str, operands: Sequence[Type], result: Type) -> None:
    """Refuses float arithmetic in a function that lets subnormals be flushed to zero."""
    types = [lane_type(type) for type in (result, *operands)]
    if not machine.state.frames or not any(isinstance(type, FloatType) for type in types):
        return
    if intrinsic_base(name) in _MOVES_BITS:
        return
    attributes = machine.state.frames[-1].code.function.attributes
    for key in ("denormal_fpenv", '"denormal-fp-math"', '"denormal-fp-math-f32"'):
        modes = str(attributes.get(key) or "")
        if FLOAT not in types:
            modes = "" if "f32" in key else modes.partition("float:")[0]
        if re.search("preserve|positive|dynamic", modes):
            raise Unsupported(f"{name} in a function whose {key} may flush subnormals")


_MOVES_BITS = frozenset(
    {"phi", "select", "freeze", "bitcast", "fneg", "llvm.fabs", "llvm.copysign", "llvm.is.fpclass"}
    | {"extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"}
)


def _freeze(machine: Machine, _: Context, operands: Sequence[Value]) -> Value:
    return machine.choices.freeze(operands[0])


def _compare_pointers(
    machine: Machine, rule: Rule, context: Context, operands: Sequence[Value]
) -> Value:
    def seen(leaf: Scalar | Bytes) -> Value:
        return inspected(machine, leaf) if isinstance(leaf, Scalar) else leaf

    return rule(context, [map_leaves(seen, each) for each in operands])


def _on_pointers(
    machine: Machine, instruction: Instruction, _: Context, operands: Sequence[Value]
) -> Value:
    operation = POINTER_OPERATIONS[instruction.opcode]
    lanes = next((len(each) for each in operands if isinstance(each, tuple)), None)
    if lanes is None:
        return operation(machine, instruction, operands)
    return tuple(
        operation(machine, instruction, [o[lane] if isinstance(o, tuple) else o for o in operands])
        for lane in range(lanes)
    )
