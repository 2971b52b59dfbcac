"""Values to bytes and back. This is where the load models differ.

Bytes are a `Raw` in address order: the lowest address is the least significant byte.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from semantics.choices import Choices
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.raw import from_raw, join_raw, pack, read_uninit, slice_raw, unpack
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.types import (
    VOID,
    ArrayType,
    ByteType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
    member_types,
)
from semantics.values import NO_PROVENANCE, Raw, Scalar, Value


@dataclass(frozen=True, slots=True)
class LoadMarks:
    """The marks that were proposed to change the model for one load."""

    uninit_is_poison: bool = False
    freeze_bits: bool = False


PLAIN_LOAD = LoadMarks()


def plain(bits: Term) -> Raw:
    """Written bytes without poison or provenance."""
    zero = const(bits.width, 0)
    return Raw(bits, zero, zero)


def build(type: Type, make: Callable[[Type], Scalar | Raw]) -> Value:
    """A value of the type, from one call of `make` for each lane or field."""
    if isinstance(type, VectorType) and type.scalable:
        raise Unsupported("scalable vectors")
    if isinstance(type, VectorType | ArrayType | StructType):
        return tuple(build(member, make) for member in member_types(type))
    if isinstance(type, OtherType):
        if type == VOID:
            return ()
        raise Unsupported(f"values of type {type}")
    return make(type)


def leaf_types(type: Type) -> Iterator[Type]:
    if isinstance(type, VectorType | ArrayType | StructType):
        for member in member_types(type):
            yield from leaf_types(member)
    elif type != VOID:
        yield type


def leaf_of(type: Type, bits: Term, poison: Term = FALSE) -> Scalar | Raw:
    """A lane or field with these bits, and no provenance."""
    if isinstance(type, ByteType):
        return Raw(bits, poison.sext(bits.width), const(bits.width, 0))
    return Scalar(bits, poison, NO_PROVENANCE if isinstance(type, PointerType) else None)


def poison_value(type: Type, layout: DataLayout) -> Value:
    return build(type, lambda leaf: leaf_of(leaf, const(layout.bits(leaf), 0), TRUE))


def encode(value: Value, type: Type, layout: DataLayout, choices: Choices) -> Raw | None:
    """What a store writes, or None for a type without bytes. Padding between fields is undef."""
    if not isinstance(type, ArrayType | StructType):
        return _encode_packed(value, type, layout)
    assert isinstance(value, tuple)
    parts, end = [], 0
    for member, (member_type, offset) in zip(value, members_at(type, layout), strict=True):
        if (raw := encode(member, member_type, layout, choices)) is not None:
            if offset > end:
                parts.append(plain(choices.undef(8 * (offset - end), "padding")))
            parts.append(raw)
            end = offset + raw.bits.width // 8
    if (size := layout.store_size(type)) > end:
        parts.append(plain(choices.undef(8 * (size - end), "padding")))
    return join_raw(parts) if parts else None


def decode(
    raw: Raw | None,
    type: Type,
    layout: DataLayout,
    model: Model,
    choices: Choices,
    marks: LoadMarks = PLAIN_LOAD,
) -> Value:
    """What a load gives: `uninit`, then the padding rule for odd sizes, then `load`."""
    if isinstance(type, ArrayType | StructType):
        return tuple(
            decode(_cut(raw, offset, member, layout), member, layout, model, choices, marks)
            for member, offset in members_at(type, layout)
        )
    assert raw is not None
    value = _decode_packed(raw, type, layout, model, choices, marks)
    freezes = model.load == "freeze" or marks.freeze_bits
    is_raw = isinstance(lane_type(type), ByteType)  # which ignores `load`, however that is set
    return choices.freeze(value) if freezes and not is_raw else value


def is_indefinite(raw: Raw | None, type: Type, layout: DataLayout, choices: Choices) -> Term:
    """Whether a load with `!noundef` would meet a poison, undef or never-written bit."""
    if raw is None:
        return FALSE
    if isinstance(type, ArrayType | StructType):
        return any_of(
            [
                is_indefinite(_cut(raw, offset, member, layout), member, layout, choices)
                for member, offset in members_at(type, layout)
            ]
        )
    width = layout.bits(type)
    if width == raw.bits.width:
        return choices.is_indefinite(raw)
    padding = slice_raw(in_value_order(raw, layout), width, raw.bits.width - width)
    return choices.is_indefinite(raw) | padding.bits.any()


def members_at(type: ArrayType | StructType, layout: DataLayout) -> Iterator[tuple[Type, int]]:
    if isinstance(type, StructType):
        return zip(type.fields, layout.field_offsets(type), strict=True)
    stride = layout.alloc_size(type.element)
    return ((type.element, index * stride) for index in range(type.count))


def in_value_order(raw: Raw, layout: DataLayout) -> Raw:
    """Turns address order into order of significance, and back."""
    if not layout.big_endian:
        return raw
    return join_raw([slice_raw(raw, low, 8) for low in range(raw.bits.width - 8, -1, -8)])


def _cut(raw: Raw | None, offset: int, type: Type, layout: DataLayout) -> Raw | None:
    size = layout.store_size(type)
    return slice_raw(raw, 8 * offset, 8 * size) if raw is not None and size else None


def _encode_packed(value: Value, type: Type, layout: DataLayout) -> Raw:
    raw = pack(value, type, layout)
    if spare := -raw.bits.width % 8:
        zero = const(spare, 0)
        poison = zero if isinstance(type, VectorType) else raw.poison.all().sext(spare)
        raw = join_raw([raw, Raw(zero, poison, zero)])
    return in_value_order(raw, layout)


def _decode_packed(
    raw: Raw, type: Type, layout: DataLayout, model: Model, choices: Choices, marks: LoadMarks
) -> Value:
    raw = in_value_order(raw, layout)
    lane, width = lane_type(type), layout.bits(type)
    is_raw = isinstance(lane, ByteType)
    spoiled = FALSE
    if width < raw.bits.width:
        padding = slice_raw(raw, width, raw.bits.width - width)
        raw = slice_raw(raw, 0, width)
        if not is_raw and (model.uninit != "frozen" or marks.uninit_is_poison):
            padding = read_uninit(padding, model, choices, marks.uninit_is_poison)
        spoiled = (padding.poison | padding.bits & ~padding.unwritten).any()
    if not is_raw:
        raw = read_uninit(raw, model, choices, marks.uninit_is_poison)
    if spoiled.value != 0:
        raw = Raw(raw.bits, raw.poison | spoiled.sext(width), raw.unwritten, raw.pieces)
    keep_mask = model.load != "spread" or marks.freeze_bits
    lanes: list[Value] = [
        each if is_raw else from_raw(each, lane, keep_mask) for each in unpack(raw, type, layout)
    ]
    return tuple(lanes) if isinstance(type, VectorType) else lanes[0]
