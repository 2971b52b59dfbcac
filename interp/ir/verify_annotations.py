"""Checks the attributes, metadata and intrinsics whose shape running a program relies on."""

from __future__ import annotations

from interp.ir import words
from interp.ir.errors import Fault
from interp.ir.intrinsics import PATTERNS, base_name, overload_name
from interp.ir.literals import spell
from interp.ir.nodes import (
    Attributes,
    GlobalRef,
    Instruction,
    Metadata,
    MetadataTuple,
    Module,
    Number,
)
from interp.ir.verify_types import holds_floats, is_sized
from semantics.types import I64, VOID, FunctionType, IntType, PointerType, Type, lane_type

_FOR_POINTERS = words.TYPE_ATTRIBUTES | {
    *("align", "nonnull", "noalias", "captures", "dereferenceable", "dereferenceable_or_null"),
    *("readnone", "readonly", "writeonly", "writable", "initializes", "dead_on_unwind"),
}
_BYTE_COUNTS = ("align", "dereferenceable", "dereferenceable_or_null")


def check_attributes(attributes: Attributes, type: Type) -> None:
    lane = lane_type(type)
    for name, argument in attributes.items():
        if (
            (name in _FOR_POINTERS and not isinstance(lane, PointerType))
            or (name in ("range", "zeroext", "signext") and not isinstance(lane, IntType))
            or (name == "nofpclass" and not holds_floats(type))
            or (name == "noundef" and type is VOID)
        ):
            raise Fault(f"`{name}` cannot describe a value of type {type}", name)
        if name in ("byval", "byref") and isinstance(argument, Type) and not is_sized(argument):
            raise Fault(f"`{name}` needs a type that has a size, not {argument}", name)
        if name == "align" and isinstance(argument, int) and argument.bit_count() != 1:
            raise Fault("an alignment is a power of two")


def _check_intrinsic(name: str, signature: FunctionType) -> None:
    base = base_name(name)
    if base not in PATTERNS:
        return
    lane = lane_type(signature.result)
    too_narrow = isinstance(lane, IntType) and (
        (base == "llvm.bswap" and lane.bits % 16) or (base.endswith("cmp") and lane.bits < 2)
    )
    if too_narrow or overload_name(base, signature) is None:
        raise Fault(f"{base} cannot have the type {signature}", f"@{spell(name)}")


def check_annotations(instruction: Instruction, module: Module) -> None:
    if instruction.call:
        _check_call(instruction, module)
    for kind, node in instruction.metadata.items():
        if kind == "range":
            _check_range(_numbers(kind, node, module), instruction.type)
        elif kind in _BYTE_COUNTS or kind == "nonnull":
            if not isinstance(instruction.type, PointerType):
                raise Fault(f"!{kind} describes a pointer, not {instruction.type}", f"!{kind}")
            if kind != "nonnull":
                _check_byte_count(kind, _numbers(kind, node, module))


def _check_call(call: Instruction, module: Module) -> None:
    site = call.call
    assert site is not None
    check_attributes(site.result_attributes, call.type)
    for operand, attributes in zip(call.operands, site.argument_attributes, strict=False):
        if attributes:
            check_attributes(attributes, operand.type)
    if not (isinstance(site.callee, GlobalRef) and site.callee.name.startswith("llvm.")):
        return
    name = site.callee.name
    _check_intrinsic(name, site.signature)
    declared = module.functions.get(name)
    if declared and not declared.implicit and declared.signature is not site.signature:
        raise Fault(f"@{spell(name)} has the type {declared.signature}, not {site.signature}")
    parts = PATTERNS.get(base_name(name), ())[1:]
    for number, (part, operand) in enumerate(zip(parts, call.operands, strict=False), 1):
        if part[-1] == "!" and not isinstance(operand, Number):
            raise Fault(f"argument {number} of {base_name(name)} must be a literal")


def _numbers(kind: str, node: Metadata, module: Module) -> list[Number]:
    resolved = module.resolve(node)
    members = resolved.members if isinstance(resolved, MetadataTuple) else ()
    numbers = [member for member in members if isinstance(member, Number)]
    if not numbers or len(numbers) != len(members):
        raise Fault(f"!{kind} needs a node that holds integers", f"!{kind}")
    return numbers


def _check_range(bounds: list[Number], type: Type) -> None:
    lane = lane_type(type)
    if not isinstance(lane, IntType):
        raise Fault(f"!range describes integers, not {type}", "!range")
    if len(bounds) % 2 or any(bound.type is not lane for bound in bounds):
        raise Fault(f"!range needs pairs of {lane}", "!range")
    if any(low == high for low, high in zip(bounds[::2], bounds[1::2], strict=True)):
        raise Fault("the ends of a range must differ", "!range")


def _check_byte_count(kind: str, numbers: list[Number]) -> None:
    if len(numbers) != 1 or numbers[0].type is not I64:
        raise Fault(f"!{kind} needs one i64", f"!{kind}")
    if kind == "align" and numbers[0].bits.bit_count() != 1:
        raise Fault("an alignment is a power of two", "!align")
