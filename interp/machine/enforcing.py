"""The attributes and metadata that constrain one value, and holding the value to them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from interp.analysis.code import callee_name
from interp.ir import Attributes, Instruction, MetadataTuple, Module, Number
from interp.machine.access import check_accessible
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.machine.pointers import address_in, space_of
from memory.based_on import with_one_tag
from semantics.bytes import for_noundef
from semantics.choices import change_terms
from semantics.rules import has_rule
from semantics.rules.fast_math import VALUE_FLAGS
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.types import FloatType, PointerType, Type, lane_type
from semantics.undef import fill_undefs
from semantics.value_attributes import (
    NO_ATTRIBUTES,
    ValueAttributes,
    apply_attributes,
    excluded_classes,
)
from semantics.values import Bytes, Scalar, Value, leaves, map_leaves

_FLAGS = ("nonnull", "noundef")
_AMOUNTS = ("align", "dereferenceable", "dereferenceable_or_null", "nofpclass")
_NAMES = frozenset({"range", *_FLAGS, *_AMOUNTS})


def value_attributes(*sources: Attributes) -> ValueAttributes:
    """All that these attribute sets say together."""
    found: list[dict[str, Any]] = [each for each in sources if not _NAMES.isdisjoint(each)]
    if not found:
        return NO_ATTRIBUTES
    ranges = [[each["range"]] for each in found if isinstance(each.get("range"), tuple)]
    ranges += [each["range"] for each in found if isinstance(each.get("range"), list)]
    nofpclass = 0
    for each in found:
        nofpclass |= each.get("nofpclass", 0)
    return ValueAttributes(
        tuple(ranges),
        nonnull=any("nonnull" in each for each in found),
        noundef=any("noundef" in each for each in found),
        nofpclass=nofpclass,
        align=max(each.get("align") or 1 for each in found),
        dereferenceable=max(each.get("dereferenceable", 0) for each in found),
        dereferenceable_or_null=max(each.get("dereferenceable_or_null", 0) for each in found),
    )


def metadata_attributes(instruction: Instruction, module: Module) -> Attributes:
    """Those of an instruction's metadata that constrain its value, spelled as attributes."""
    found: Attributes = {}
    for name in _NAMES.intersection(instruction.metadata):
        node = module.resolve(instruction.metadata[name])
        members = node.members if isinstance(node, MetadataTuple) else ()
        numbers = [member.bits for member in members if isinstance(member, Number)]
        if name in _FLAGS:
            found[name] = None
        elif numbers:
            pairs = list(zip(numbers[::2], numbers[1::2], strict=False))
            found[name] = pairs if name == "range" else numbers[0]
    return found


def said_by_call(call: Instruction, module: Module) -> tuple[Attributes, ...]:
    """What a call says of its result, in attributes, metadata and flags."""
    assert call.call is not None
    classes = excluded_classes(call.flags)
    is_ruled = classes and has_rule(callee_name(call))  # which sees to the flags itself
    of_flags: Attributes = {"nofpclass": classes} if classes and not is_ruled else {}
    return call.call.result_attributes, metadata_attributes(call, module), of_flags


def of_argument(machine: Machine, call: Call, index: int) -> ValueAttributes:
    """`sret` and `byref` say that the pointer is dereferenceable, and `sret` that it is aligned."""
    sets, layout = list(call.argument_attributes(index)), machine.layout
    for each in sets[:2]:
        if isinstance(type := each.get("sret") or each.get("byref"), Type):
            sets.append({"dereferenceable": layout.store_size(type)})
            if "sret" in each and not any("align" in other for other in sets):
                sets.append({"align": layout.alignment(type)})
    return value_attributes(*sets)


def of_result(machine: Machine, made: Call) -> ValueAttributes:
    call, declared = made.instruction, made.result_attributes[0]
    attributes = value_attributes(declared, *said_by_call(call, machine.module))
    if call.flags.isdisjoint(VALUE_FLAGS) or has_rule(callee_name(call)):
        return attributes
    of_arguments, extra_poison = ValueAttributes(nofpclass=excluded_classes(call.flags)), FALSE
    for operand, argument in zip(call.operands, made.arguments, strict=True):
        if of_arguments.nofpclass and isinstance(operand.type, FloatType):
            checked = apply_attributes(argument, operand.type, of_arguments)
            extra_poison |= any_of([leaf.poison.any() for leaf in leaves(checked)])
    return attributes if extra_poison is FALSE else replace(attributes, extra_poison=extra_poison)


def enforce(
    machine: Machine, value: Value, type: Type, attributes: ValueAttributes, what: str
) -> Value:
    """The value with the poison that its attributes give, after the UB that they give."""
    if attributes is NO_ATTRIBUTES:
        return value
    if attributes.nonnull and isinstance(lane := lane_type(type), PointerType):
        attributes = replace(attributes, address_bits=machine.layout.index_bits(lane.space))
    if attributes.may_poison:
        value = apply_attributes(value, type, attributes)
    if attributes.needs_defined:
        value = with_one_tag(value, machine.choices)
        reason = f"{what} is poison or undef, against noundef"
        if isinstance(value, Scalar):
            value = machine.rule_out_undef(value, reason)
        machine.ub_if(is_undef_or_poison(machine, value), reason)
        value = assume_noundef(value)
    if isinstance(type, PointerType):
        assert isinstance(value, Scalar)
        counts = (
            (attributes.dereferenceable, TRUE),
            (attributes.dereferenceable_or_null, address_in(machine, value, type.space).any()),
        )
        for count, when in counts:
            if count:
                reason = f"dereferenceable({count}) on {what}"
                check_accessible(machine, value, space_of(type), count, reason, when=when)
    return value


def is_undef_or_poison(machine: Machine, value: Value) -> Term:
    parts = leaves(with_one_tag(value, machine.choices))
    return any_of(
        [machine.choices.is_undef_or_poison(for_noundef(leaf, machine.model)) for leaf in parts]
    )


def assume_noundef(value: Value) -> Value:
    """A value that has been shown to be defined, without the terms that said when it is not."""

    def defined(leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Scalar):
            return Scalar(leaf.bits, FALSE, leaf.provenance)
        zero = const(leaf.bits.width, 0)
        return Bytes(leaf.bits, zero, zero, leaf.fragments)

    return change_terms(map_leaves(defined, value), fill_undefs)
