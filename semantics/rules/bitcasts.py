"""Reinterpreting bits: `bitcast`, and `bitextract` and `bitinsert` on the byte type."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.bytes import (
    join_bytes,
    pack,
    read_uninit,
    scalar_from_bytes,
    slice_bytes,
    slice_keeping_fragments,
    unpack,
)
from semantics.context import Context
from semantics.errors import Unsupported
from semantics.rules.lanes import any_poison, as_scalar, at_least, poison_if
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.terms import FALSE, TRUE, Term, concat, const
from semantics.types import ByteType, FloatType, IntType, PointerType, Type, VectorType, lane_type
from semantics.values import Bytes, Scalar, Value, leaves, map_leaves


def _has_bits(type: Type) -> bool:
    return isinstance(lane_type(type), IntType | FloatType | PointerType | ByteType)


def _shaped(lanes: Sequence[Value], type: Type) -> Value:
    return tuple(lanes) if isinstance(type, VectorType) else lanes[0]


def _spread(lane: Scalar | Bytes) -> Value:
    return lane if isinstance(lane, Bytes) else Scalar(lane.bits, lane.is_poison, lane.provenance)


def _to_bytes(site: RuleSite, value: Value, type: Type) -> Bytes:
    seen = value if site.model.logic == "bits" else map_leaves(_spread, value)
    return pack(seen, type, site.layout)


def _from_bytes(site: RuleSite, ctx: Context, data: Bytes) -> Value:
    lane = lane_type(site.type)
    if isinstance(lane, ByteType):
        return _shaped(unpack(data, site.type, site.layout), site.type)
    parts = unpack(read_uninit(data, site.model, ctx), site.type, site.layout)
    return _shaped(
        [scalar_from_bytes(part, lane, site.model.logic == "bits") for part in parts], site.type
    )


def _regroup(site: RuleSite, value: Value) -> Value:
    """A cast between numbers, where a lane is poison if it overlaps one that is."""
    order = -1 if site.layout.big_endian else 1
    lanes = [as_scalar(lane) for lane in leaves(value)][::order]
    bits = concat([lane.bits for lane in lanes])
    old, new = lanes[0].bits.width, site.lane_bits(site.type)
    regrouped = [
        Scalar(bits.extract(low, new), any_poison(lanes[low // old : (low + new - 1) // old + 1]))
        for low in range(0, bits.width, new)
    ]
    return _shaped(regrouped[::order], site.type)


def _bitcast(site: RuleSite) -> Rule:
    (source,) = site.operand_types
    site.require(_has_bits(source) and _has_bits(site.type))
    site.require(site.layout.bits(source) == site.layout.bits(site.type))
    kinds = {type(lane_type(source)), type(lane_type(site.type))}
    if kinds == {PointerType}:
        site.require(site.lane_bits(source) == site.lane_bits(site.type))
        return lambda ctx, operands: _shaped(list(leaves(operands[0])), site.type)
    site.require(PointerType not in kinds or ByteType in kinds)

    def bitcast(ctx: Context, operands: Sequence[Value]) -> Value:
        (value,) = operands
        if ByteType in kinds or (
            site.model.logic == "bits" and any(lane.poison is not FALSE for lane in leaves(value))
        ):
            return _from_bytes(site, ctx, _to_bytes(site, value, source))
        return _regroup(site, value)

    return bitcast


def _field(site: RuleSite, whole: Type, field: Type, offset: Type) -> tuple[int, int]:
    """The width of a field, and the greatest offset at which it fits."""
    site.require(isinstance(whole, ByteType) and _has_bits(field) and isinstance(offset, IntType))
    width = site.layout.bits(field)
    site.require(width <= site.layout.bits(whole))
    return width, site.layout.bits(whole) - width


def _no_fragments(site: RuleSite, *chunks: Bytes) -> None:
    if any(fragment.value != 0 for data in chunks for fragment in data.fragments or ()):
        raise Unsupported(f"{site.name} of pointer bytes at an offset that is not constant")


def _bitextract(site: RuleSite) -> Rule:
    width, last = _field(site, site.operand_types[0], site.type, site.operand_types[1])
    needs_fragments = isinstance(lane_type(site.type), ByteType | PointerType)
    cut = slice_keeping_fragments if needs_fragments else slice_bytes

    def bitextract(ctx: Context, operands: Sequence[Value]) -> Value:
        whole, offset = operands[0], as_scalar(operands[1])
        assert isinstance(whole, Bytes)
        outside = offset.is_poison | at_least(offset.bits, last + 1)
        if outside is TRUE:
            field = Bytes(const(width, 0), const(width, -1), const(width, 0))
        elif offset.bits.value is not None:
            field = cut(whole, offset.bits.value, width)
        else:
            if needs_fragments:
                _no_fragments(site, whole)
            by = offset.bits.resize(whole.bits.width)
            bits, poison, unwritten = (plane.lshr(by).trunc(width) for plane in _planes(whole))
            field = Bytes(bits, poison, unwritten)
        return poison_if(outside, _from_bytes(site, ctx, field))

    return bitextract


def _bitinsert(site: RuleSite) -> Rule:
    _, last = _field(site, *site.operand_types)

    def bitinsert(ctx: Context, operands: Sequence[Value]) -> Value:
        whole, offset = operands[0], as_scalar(operands[2])
        assert isinstance(whole, Bytes)
        outside = offset.is_poison | at_least(offset.bits, last + 1)
        if outside is TRUE:
            return poison_if(TRUE, whole)
        field = _to_bytes(site, operands[1], site.operand_types[1])
        if offset.bits.value is not None:
            return poison_if(outside, _splice(whole, field, offset.bits.value))
        _no_fragments(site, whole, field)
        return poison_if(outside, _overlay(whole, field, offset.bits.resize(whole.bits.width)))

    return bitinsert


def _planes(data: Bytes) -> tuple[Term, Term, Term]:
    return data.bits, data.poison, data.unwritten


def _splice(whole: Bytes, field: Bytes, low: int) -> Bytes:
    end, width = low + field.bits.width, whole.bits.width
    aligned = min(-(-end // 8) * 8, width)
    below = [slice_keeping_fragments(whole, 0, low)] if low else []
    spans = ((end, aligned), (aligned, width))
    above = [slice_keeping_fragments(whole, at, stop - at) for at, stop in spans if at < stop]
    return join_bytes([*below, field, *above])


def _overlay(whole: Bytes, field: Bytes, low: Term) -> Bytes:
    kept = ~(const(field.bits.width, -1).zext(low.width) << low)
    bits, poison, unwritten = (
        old & kept | new.zext(low.width) << low
        for old, new in zip(_planes(whole), _planes(field), strict=True)
    )
    return Bytes(bits, poison, unwritten)


RULES: dict[str, Builder] = {
    "bitcast": _bitcast,
    "bitextract": _bitextract,
    "bitinsert": _bitinsert,
}
