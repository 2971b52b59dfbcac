"""What a function and an instruction say about floats, beyond the operation itself."""

from __future__ import annotations

import struct
from functools import partial

from interp.analysis.code import callee_name
from interp.ir import Instruction, MetadataTuple, Module, Number
from interp.machine.machine import Machine
from semantics.context import Latitude
from semantics.encoding import leaf_types
from semantics.errors import Unsupported
from semantics.float_environment import MODE_BITS, DenormalMode, FloatEnvironment, float_environment
from semantics.rules import has_rule
from semantics.rules.fast_math import REWRITE_FLAGS, either_zero, format_of, packed, unpacked
from semantics.types import FLOAT, FloatType, Type
from semantics.values import Bytes, Scalar, Value, map_leaves


def environment_here(machine: Machine) -> FloatEnvironment:
    frames = machine.state.frames
    attributes = frames[-1].code.function.attributes if frames else {}
    return float_environment(machine.module.triple, attributes, partial(_dynamic_mode, machine))


def allowed_ulps(instruction: Instruction, module: Module) -> float:
    if "fpmath" not in instruction.metadata:
        return 0.0
    match module.resolve(instruction.metadata["fpmath"]):
        case MetadataTuple((Number(type, bits),)) if type is FLOAT and 0 < bits < 0x7F800000:
            return float(struct.unpack("<f", bits.to_bytes(4, "little"))[0])
    raise Unsupported("!fpmath that is not one positive float")


def relaxes_floats(call: Instruction) -> bool:
    """Whether a call has `nsz`, a rewrite flag or `!fpmath`, and no rule that sees to them."""
    is_flagged = "nsz" in call.flags or not REWRITE_FLAGS.isdisjoint(call.flags)
    return (is_flagged or "fpmath" in call.metadata) and not has_rule(callee_name(call))


def relaxed_argument(machine: Machine, call: Instruction, value: Value, type: Type) -> Value:
    if "nsz" not in call.flags or _float_in(type) is None:
        return value
    return map_leaves(lambda x: Scalar(either_zero(machine, x.bits), x.poison), value)


def relaxed_result(machine: Machine, call: Instruction, value: Value, has_body: bool) -> Value:
    """A callee without a body may be a mathematical function, which rounds."""
    if (type := _float_in(call.type)) is None:
        return value
    value = relaxed_argument(machine, call, value, call.type)
    flags, ulps = call.flags & REWRITE_FLAGS, allowed_ulps(call, machine.module)
    if not flags and not ulps:
        return value
    fmt = format_of(type)
    latitude = Latitude(flags, ulps, None if has_body else fmt)

    def vary(leaf: Scalar | Bytes) -> Value:
        return Scalar(packed(fmt, machine.inexact(unpacked(fmt, leaf.bits), latitude)), leaf.poison)

    return map_leaves(vary, value)


def _float_in(type: Type) -> FloatType | None:
    """The type of all its lanes and fields, if that is one float type."""
    types = set(leaf_types(type))
    return only if len(types) == 1 and isinstance(only := types.pop(), FloatType) else None


def _dynamic_mode(machine: Machine) -> DenormalMode:
    modes = (f"the dynamic denormal mode for {each}" for each in ("results", "operands"))
    return DenormalMode(*(machine.host.launch_parameter(name, MODE_BITS) for name in modes))
