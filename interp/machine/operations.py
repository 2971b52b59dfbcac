"""Finding and applying the rule of an instruction that only computes a value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from interp.ir import Instruction, MetadataOperand
from interp.machine.enforcing import enforce, metadata_attributes, value_attributes
from interp.machine.floats import allowed_ulps, environment_here
from interp.machine.machine import Machine
from interp.machine.pointers import POINTER_OPERATIONS, inspected
from semantics.context import Context
from semantics.encoding import frozen
from semantics.errors import Unsupported
from semantics.rules import Operation, Rule, rule_for
from semantics.types import PointerType, Type, lane_type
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
    rule: Rule | None
    if name == "freeze":
        rule = partial(_freeze, machine)
    elif name in POINTER_OPERATIONS:
        rule = partial(_on_pointers, machine, instruction)
    else:
        operation = _operation(machine, instruction, name, types)
        rule = rule_for(operation, machine.model, machine.layout)
        if rule is not None and name == "icmp" and isinstance(lane_type(types[0]), PointerType):
            rule = partial(_compare_pointers, machine, rule)
    if rule is not None:
        machine.rules[instruction] = rule
    return rule


def _operation(
    machine: Machine, instruction: Instruction, name: str, types: tuple[Type, ...]
) -> Operation:
    predicate = instruction.predicate
    for operand in instruction.operands:  # `vp.icmp` and `vp.fcmp` have theirs as metadata
        if isinstance(operand, MetadataOperand) and isinstance(operand.metadata, bytes):
            predicate = operand.metadata.decode(errors="replace")
    return Operation(
        name,
        instruction.type,
        types,
        instruction.flags - {"tail", "musttail", "notail"},
        predicate,
        instruction.indices,
        allowed_ulps(instruction, machine.module),
        machine.module.vscale,
        environment_here(machine),
    )


def _freeze(machine: Machine, _: Context, operands: Sequence[Value]) -> Value:
    return frozen(operands[0], machine.model, machine.choices)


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
