"""Values to bytes and back. This is where the load models differ.

Bytes are a `Bytes` in address order: the lowest address is the least significant byte.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from semantics.bytes import (
    as_bytes,
    for_noundef,
    join_bytes,
    pack,
    read_uninit,
    scalar_from_bytes,
    slice_bytes,
    unpack,
)
from semantics.choices import Choices
from semantics.context import StoreContext
from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import CUSTOM, Model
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
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, fragments_outside, map_leaves


@dataclass(frozen=True, slots=True)
class LoadMetadata:
    """The metadata kinds that were proposed to change the model for one load."""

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


def stored(value: Value, model: Model, ctx: StoreContext) -> Value:
    """What a store or `memset` makes of a value before it is encoded: the `store` switch."""
    if not model.changes_stores:
        return value

    def store(leaf: Scalar | Bytes) -> Bytes:
        data = as_bytes(leaf) if model.hooks is None else model.hooks.store(as_bytes(leaf), ctx)
        poison, width = data.poison, data.bits.width
        if model.store == "keep" or poison.value == 0:
            return data
        if model.store == "ub":
            ctx.ub_if(poison.any(), "a store of poison, which this model forbids")
            return Bytes(data.bits, const(width, 0), data.unwritten, data.fragments)
        bits = data.bits & ~poison | ctx.undef(width) & poison
        return Bytes(
            bits, const(width, 0), data.unwritten & ~poison, fragments_outside(data, poison)
        )

    return map_leaves(store, value)


def frozen(value: Value, model: Model, choices: Choices) -> Value:
    """The `freeze` instruction. It keeps what a never-written bit is known to read as."""
    if model.uninit in ("fixed", CUSTOM):
        value = map_leaves(
            lambda leaf: read_uninit(leaf, model, choices) if isinstance(leaf, Bytes) else leaf,
            value,
        )
    return choices.freeze(value)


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
    metadata: LoadMetadata = PLAIN_LOAD,
) -> Value:
    """What a load gives: `uninit`, then the padding rule for odd sizes, then `load`."""
    if isinstance(type, ArrayType | StructType):
        return tuple(
            decode(_cut(data, offset, member, layout), member, layout, model, choices, metadata)
            for member, offset in members_at(type, layout)
        )
    assert data is not None
    value = _decode_packed(data, type, layout, model, choices, metadata)
    freezes = model.load == "freeze" or metadata.freeze_bits
    is_byte_type = isinstance(lane_type(type), ByteType)  # which ignores `load`
    return choices.freeze(value) if freezes and not is_byte_type else value


def violates_noundef(
    data: Bytes | None, type: Type, layout: DataLayout, choices: Choices, model: Model
) -> Term:
    """Whether a load with `!noundef` would meet a poison, undef or never-written bit."""
    if data is None:
        return FALSE
    if isinstance(type, ArrayType | StructType):
        return any_of(
            [
                violates_noundef(_cut(data, offset, member, layout), member, layout, choices, model)
                for member, offset in members_at(type, layout)
            ]
        )
    width = layout.bits(type)
    indefinite = choices.is_undef_or_poison(for_noundef(data, model))
    if width == data.bits.width:
        return indefinite
    padding = slice_bytes(in_value_order(data, layout), width, data.bits.width - width)
    return indefinite | padding.bits.any()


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
        data = join_bytes([data, Bytes(zero, data.poison.all().sext(spare), zero)])
    return in_value_order(data, layout)


def _decode_packed(
    data: Bytes,
    type: Type,
    layout: DataLayout,
    model: Model,
    choices: Choices,
    metadata: LoadMetadata,
) -> Value:
    data = in_value_order(data, layout)
    lane, width = lane_type(type), layout.bits(type)
    is_byte_type = isinstance(lane, ByteType)
    bad_padding = FALSE
    if width < data.bits.width:
        padding = slice_bytes(data, width, data.bits.width - width)
        data = slice_bytes(data, 0, width)
        if not is_byte_type and (model.uninit != "frozen" or metadata.uninit_is_poison):
            padding = read_uninit(padding, model, choices, metadata.uninit_is_poison)
        bad_padding = (padding.poison | padding.bits & ~padding.unwritten).any()
    if not is_byte_type:
        data = read_uninit(data, model, choices, metadata.uninit_is_poison)
    if bad_padding.value != 0:
        data = Bytes(
            data.bits, data.poison | bad_padding.sext(width), data.unwritten, data.fragments
        )
    keep_mask = model.load != "spread" or metadata.freeze_bits

    def scalar(part: Bytes) -> Scalar:
        if model.hooks is None:
            return scalar_from_bytes(part, lane, keep_mask)
        value = model.hooks.load(scalar_from_bytes(part, lane, True), choices)
        return value if keep_mask else Scalar(value.bits, value.is_poison, value.provenance)

    lanes: list[Value] = [
        each if is_byte_type else scalar(each) for each in unpack(data, type, layout)
    ]
    return tuple(lanes) if isinstance(type, VectorType) else lanes[0]
