"""Values to bytes and back. This is where the load models differ.

Bytes are a `Bytes` in address order: the lowest address is the least significant byte.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from semantics.bytes import join_bytes, pack, read_uninit, scalar_from_bytes, slice_bytes, unpack
from semantics.choices import Choices
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import Model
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
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value


@dataclass(frozen=True, slots=True)
class LoadMetadata:
    """The marks that were proposed to change the model for one load."""

    uninit_is_poison: bool = False
    freeze_bits: bool = False


PLAIN_LOAD = LoadMetadata()
POISON_BYTE = Bytes(const(8, 0), const(8, -1), const(8, 0))


def plain(bits: Term) -> Bytes:
    """Written bytes without poison or provenance."""
    zero = const(bits.width, 0)
    return Bytes(bits, zero, zero)


def build(type: Type, make: Callable[[Type], Scalar | Bytes]) -> Value:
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


def leaf_of(type: Type, bits: Term, poison: Term = FALSE) -> Scalar | Bytes:
    """A lane or field with these bits, and no provenance."""
    if isinstance(type, ByteType):
        return Bytes(bits, poison.sext(bits.width), const(bits.width, 0))
    return Scalar(bits, poison, NO_PROVENANCE if isinstance(type, PointerType) else None)


def poison_value(type: Type, layout: DataLayout) -> Value:
    return build(type, lambda leaf: leaf_of(leaf, const(layout.bits(leaf), 0), TRUE))


def encode(value: Value, type: Type, layout: DataLayout, choices: Choices) -> Bytes | None:
    """What a store writes, or None for a type without bytes. Padding between fields is undef."""
    if not isinstance(type, ArrayType | StructType):
        return _encode_packed(value, type, layout)
    assert isinstance(value, tuple)
    parts, end = [], 0
    for member, (member_type, offset) in zip(value, members_at(type, layout), strict=True):
        if (data := encode(member, member_type, layout, choices)) is not None:
            if offset > end:
                parts.append(plain(choices.undef(8 * (offset - end), "padding")))
            parts.append(data)
            end = offset + data.bits.width // 8
    if (size := layout.store_size(type)) > end:
        parts.append(plain(choices.undef(8 * (size - end), "padding")))
    return join_bytes(parts) if parts else None


def decode(
    data: Bytes | None,
    type: Type,
    layout: DataLayout,
    model: Model,
    choices: Choices,
    marks: LoadMetadata = PLAIN_LOAD,
) -> Value:
    """What a load gives: `uninit`, then the padding rule for odd sizes, then `load`."""
    if isinstance(type, ArrayType | StructType):
        return tuple(
            decode(_cut(data, offset, member, layout), member, layout, model, choices, marks)
            for member, offset in members_at(type, layout)
        )
    assert data is not None
    value = _decode_packed(data, type, layout, model, choices, marks)
    freezes = model.load == "freeze" or marks.freeze_bits
    is_byte_type = isinstance(
        lane_type(type), ByteType
    )  # which ignores `load`, however that is set
    return choices.freeze(value) if freezes and not is_byte_type else value


def is_indefinite(data: Bytes | None, type: Type, layout: DataLayout, choices: Choices) -> Term:
    """Whether a load with `!noundef` would meet a poison, undef or never-written bit."""
    if data is None:
        return FALSE
    if isinstance(type, ArrayType | StructType):
        return any_of(
            [
                is_indefinite(_cut(data, offset, member, layout), member, layout, choices)
                for member, offset in members_at(type, layout)
            ]
        )
    width = layout.bits(type)
    if width == data.bits.width:
        return choices.is_indefinite(data)
    padding = slice_bytes(in_value_order(data, layout), width, data.bits.width - width)
    return choices.is_indefinite(data) | padding.bits.any()


def members_at(type: ArrayType | StructType, layout: DataLayout) -> Iterator[tuple[Type, int]]:
    if isinstance(type, StructType):
        return zip(type.fields, layout.field_offsets(type), strict=True)
    stride = layout.alloc_size(type.element)
    return ((type.element, index * stride) for index in range(type.count))


def in_value_order(data: Bytes, layout: DataLayout) -> Bytes:
    """Turns address order into order of significance, and back."""
    if not layout.big_endian:
        return data
    return join_bytes([slice_bytes(data, low, 8) for low in range(data.bits.width - 8, -1, -8)])


def _cut(data: Bytes | None, offset: int, type: Type, layout: DataLayout) -> Bytes | None:
    size = layout.store_size(type)
    return slice_bytes(data, 8 * offset, 8 * size) if data is not None and size else None


def _encode_packed(value: Value, type: Type, layout: DataLayout) -> Bytes:
    data = pack(value, type, layout)
    if spare := -data.bits.width % 8:
        zero = const(spare, 0)
        poison = zero if isinstance(type, VectorType) else data.poison.all().sext(spare)
        data = join_bytes([data, Bytes(zero, poison, zero)])
    return in_value_order(data, layout)


def _decode_packed(
    data: Bytes, type: Type, layout: DataLayout, model: Model, choices: Choices, marks: LoadMetadata
) -> Value:
    data = in_value_order(data, layout)
    lane, width = lane_type(type), layout.bits(type)
    is_byte_type = isinstance(lane, ByteType)
    spoiled = FALSE
    if width < data.bits.width:
        padding = slice_bytes(data, width, data.bits.width - width)
        data = slice_bytes(data, 0, width)
        if not is_byte_type and (model.uninit != "frozen" or marks.uninit_is_poison):
            padding = read_uninit(padding, model, choices, marks.uninit_is_poison)
        spoiled = (padding.poison | padding.bits & ~padding.unwritten).any()
    if not is_byte_type:
        data = read_uninit(data, model, choices, marks.uninit_is_poison)
    if spoiled.value != 0:
        data = Bytes(data.bits, data.poison | spoiled.sext(width), data.unwritten, data.fragments)
    keep_mask = model.load != "spread" or marks.freeze_bits
    lanes: list[Value] = [
        each if is_byte_type else scalar_from_bytes(each, lane, keep_mask)
        for each in unpack(data, type, layout)
    ]
    return tuple(lanes) if isinstance(type, VectorType) else lanes[0]
