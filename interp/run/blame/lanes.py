"""Which lanes and fields of its operands, or which bytes, one lane of a result comes from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from interp.ir import Instruction
from interp.run.blame.history import ExecutedStep
from interp.run.executions import Executions
from semantics.encoding import leaf_types, members_at
from semantics.layout import DataLayout
from semantics.types import ArrayType, StructType, Type, VectorType, member_types
from semantics.values import Bytes, Scalar, leaves

Lane = tuple[ExecutedStep, int]  # a step, and the index of one leaf of its value


def leaves_of(step: ExecutedStep) -> list[Scalar | Bytes]:
    return list(leaves(step.value))


def all_lanes(step: ExecutedStep) -> list[Lane]:
    return [(step, index) for index, _ in enumerate(leaves(step.value))]


def sources(step: ExecutedStep, index: int, execution: Executions) -> list[Lane]:
    inputs = step.inputs

    def number(operand: int, lane: int) -> int:
        found = leaves_of(inputs[operand])
        return execution.sample(found[min(lane, len(found) - 1)].bits) if found else 0

    instruction = step.site.instruction if step.role == "instruction" and inputs else None
    counts = [len(leaves_of(each)) for each in inputs]
    lanes = lane_sources(instruction, index, len(leaves_of(step)), counts, number)
    return [(inputs[operand], lane) for operand, lane in lanes]


def lane_sources(
    instruction: Instruction | None,
    index: int,
    count: int,
    counts: Sequence[int],
    number: Callable[[int, int], int],
) -> list[tuple[int, int]]:
    """The operands and leaves behind one of `count` leaves. `number` gives the value of one.

    `counts` has the leaves of each operand, or 0 for one that does not matter.
    """
    opcode, operands = (instruction.opcode, instruction.operands) if instruction else ("", [])
    if opcode == "select":
        condition = 0, index if isinstance(operands[0].type, VectorType) else 0
        lanes = [condition, (1 if number(*condition) else 2, index)]
    elif opcode == "extractelement":
        lanes = [(1, 0), (0, number(1, 0))]
    elif opcode == "insertelement":
        lanes = [(2, 0), (1, 0) if number(2, 0) == index else (0, index)]
    elif opcode == "shufflevector":
        assert isinstance(operands[0].type, VectorType)
        side, lane = divmod(number(2, index), operands[0].type.count)
        lanes = [(2, index), (min(side, 1), lane)]
    elif instruction and opcode in ("extractvalue", "insertvalue"):
        first, length = _leaves_at(operands[0].type, instruction.indices)
        if opcode == "extractvalue":
            lanes = [(0, first + index)]
        else:
            lanes = [(1, index - first) if 0 <= index - first < length else (0, index)]
    else:
        lanes = []
        for at, own in enumerate(counts):
            lanes += [(at, index)] if own == count else [(at, lane) for lane in range(own)]
    return [(at, lane) for at, lane in lanes if lane < counts[at]]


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


def _leaves_at(type: Type, indices: tuple[int, ...]) -> tuple[int, int]:
    """The first leaf of a member, and how many it has."""
    first = 0
    for index in indices:
        assert isinstance(type, ArrayType | StructType)
        *earlier, type = islice(member_types(type), index + 1)
        first += sum(1 for each in earlier for _ in leaf_types(each))
    return first, sum(1 for _ in leaf_types(type))
