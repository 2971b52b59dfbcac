"""Which lanes and fields of its operands, or which bytes, one lane of a result comes from."""

from __future__ import annotations

from collections.abc import Iterator

from interp.run.blame.history import ExecutedStep
from interp.run.executions import Executions
from semantics.encoding import members_at
from semantics.layout import DataLayout
from semantics.types import ArrayType, StructType, Type, VectorType
from semantics.values import Bytes, Scalar, leaves

Lane = tuple[ExecutedStep, int]  # a step, and the index of one leaf of its value


def leaves_of(step: ExecutedStep) -> list[Scalar | Bytes]:
    return list(leaves(step.value))


def all_lanes(step: ExecutedStep) -> list[Lane]:
    return [(step, index) for index, _ in enumerate(leaves(step.value))]


def sources(step: ExecutedStep, index: int, execution: Executions) -> list[Lane]:
    instruction, inputs = step.site.instruction, step.inputs
    opcode = instruction.opcode if instruction and step.role == "instruction" and inputs else ""

    def number(operand: ExecutedStep, lane: int = 0) -> int:
        found = leaves_of(operand)
        return execution.sample(found[min(lane, len(found) - 1)].bits) if found else 0

    if opcode == "select":
        condition = inputs[0], index if isinstance(inputs[0].value, tuple) else 0
        lanes = [condition, (inputs[1 if number(*condition) else 2], index)]
    elif opcode == "extractelement":
        lanes = [(inputs[1], 0), (inputs[0], number(inputs[1]))]
    elif opcode == "insertelement":
        lanes = [
            (inputs[2], 0),
            (inputs[1], 0) if number(inputs[2]) == index else (inputs[0], index),
        ]
    elif opcode == "shufflevector":
        assert isinstance(inputs[0].type, VectorType)
        side, lane = divmod(number(inputs[2], index), inputs[0].type.count)
        lanes = [(inputs[2], index), (inputs[min(side, 1)], lane)]
    elif instruction and opcode in ("extractvalue", "insertvalue"):
        first = _first_leaf(inputs[0], instruction.indices)
        if opcode == "extractvalue":
            lanes = [(inputs[0], first + index)]
        else:
            is_new = 0 <= index - first < len(leaves_of(inputs[1]))
            lanes = [(inputs[1], index - first) if is_new else (inputs[0], index)]
    else:
        count, lanes = len(leaves_of(step)), []
        for each in inputs:
            lanes += [(each, index)] if len(leaves_of(each)) == count else all_lanes(each)
    return [(each, lane) for each, lane in lanes if lane < len(leaves_of(each))]


def byte_ranges(type: Type, layout: DataLayout, start: int = 0) -> Iterator[range]:
    """The bytes of each leaf. Lanes that do not fill bytes get all those of their vector."""
    if isinstance(type, ArrayType | StructType):
        for member, offset in members_at(type, layout):
            yield from byte_ranges(member, layout, start + offset)
    elif isinstance(type, VectorType) and layout.bits(type.element) % 8 == 0:
        size = layout.store_size(type.element)
        yield from (range(at, at + size) for at in range(start, start + size * type.count, size))
    else:
        count = type.count if isinstance(type, VectorType) else 1
        yield from [range(start, start + layout.store_size(type))] * count


def _first_leaf(aggregate: ExecutedStep, indices: tuple[int, ...]) -> int:
    value, first = aggregate.value, 0
    for index in indices:
        if not isinstance(value, tuple) or index >= len(value):
            break
        first += sum(1 for _ in leaves(value[:index]))
        value = value[index]
    return first
