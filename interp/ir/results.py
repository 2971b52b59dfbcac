"""The type that an instruction yields, where its operands decide it."""

from __future__ import annotations

from interp.ir.errors import Fault
from interp.ir.nodes import Instruction
from semantics.types import I1, ArrayType, StructType, Type, VectorType, lane_type


def with_lanes_of(shape: Type, lane: Type) -> Type:
    """`lane`, in a vector as long as `shape` if that is one."""
    return VectorType(shape.count, lane, shape.scalable) if isinstance(shape, VectorType) else lane


def indexed_type(type: Type, indices: tuple[int, ...]) -> Type:
    """The member that `extractvalue` or `insertvalue` reaches."""
    if not indices:
        raise Fault("at least one index is needed")
    for index in indices:
        if isinstance(type, StructType) and 0 <= index < len(type.fields):
            type = type.fields[index]
        elif isinstance(type, ArrayType) and 0 <= index < type.count:
            type = type.element
        else:
            raise Fault(f"{type} has no field or array element {index}")
    return type


def result_type(instruction: Instruction) -> Type:
    """For every opcode whose text does not spell out its result."""
    types = [operand.type for operand in instruction.operands]
    match instruction.opcode:
        case "icmp" | "fcmp":
            return with_lanes_of(types[0], I1)
        case "select" | "atomicrmw":
            return types[1]
        case "extractelement":
            return lane_type(types[0])
        case "shufflevector":
            return with_lanes_of(types[2], lane_type(types[0]))
        case "extractvalue":
            return indexed_type(types[0], instruction.indices)
        case "cmpxchg":
            return StructType((types[1], I1))
        case "getelementptr":
            for type in types:
                if isinstance(type, VectorType):
                    return with_lanes_of(type, lane_type(types[0]))
    return types[0]
