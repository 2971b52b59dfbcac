"""Instructions that only compute a value, whether they stand in a block or in a constant."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from interp.ir import Instruction
from interp.machine.pointers import POINTER_OPERATIONS
from semantics.context import Context
from semantics.errors import Unsupported
from semantics.rules import Operation, Rule, rule_for
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine


def compute(machine: Machine, instruction: Instruction) -> Value:
    rule = machine.rules.get(instruction) or rule_of(machine, instruction, instruction.opcode)
    if rule is None:
        raise Unsupported(f"the instruction {instruction.opcode}")
    return rule(machine, [machine.operand(operand) for operand in instruction.operands])


def rule_of(machine: Machine, instruction: Instruction, name: str) -> Rule | None:
    """The rule of an opcode, or of the intrinsic of that name."""
    types = tuple(operand.type for operand in instruction.operands)
    for type in (instruction.type, *types):
        machine.admit(type)
    rule: Rule | None
    if name == "freeze":
        rule = partial(_freeze, machine)
    elif name in POINTER_OPERATIONS:
        rule = partial(_on_pointers, machine, instruction)
    else:
        flags = instruction.flags - {"tail", "musttail", "notail"}
        operation = Operation(
            name, instruction.type, types, flags, instruction.predicate, instruction.indices
        )
        rule = rule_for(operation, machine.model, machine.layout)
    if rule is not None:
        machine.rules[instruction] = rule
    return rule


def _freeze(machine: Machine, _: Context, operands: Sequence[Value]) -> Value:
    return machine.choices.freeze(operands[0])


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
