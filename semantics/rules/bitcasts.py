"""Reinterpreting bits: `bitcast`, and `bitextract` and `bitinsert` on the byte type."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.context import Context
from semantics.errors import Unsupported
from semantics.raw import (
    from_raw,
    join_raw,
    pack,
    read_uninit,
    slice_keeping_pieces,
    slice_raw,
    unpack,
)
from semantics.rules.lanes import any_poison, as_scalar, at_least, poison_if
from semantics.rules.operation import Builder, Rule, Site
from semantics.terms import FALSE, TRUE, Term, concat, const
from semantics.types import ByteType, FloatType, IntType, PointerType, Type, VectorType, lane_type
from semantics.values import Raw, Scalar, Value, leaves, map_leaves


def _has_bits(type: Type) -> bool:
    return isinstance(lane_type(type), IntType | FloatType | PointerType | ByteType)


def _shaped(lanes: Sequence[Value], type: Type) -> Value:
    return tuple(lanes) if isinstance(type, VectorType) else lanes[0]


def _spread(lane: Scalar | Raw) -> Value:
    return lane if isinstance(lane, Raw) else Scalar(lane.bits, lane.is_poison, lane.provenance)


def _to_bytes(site: Site, value: Value, type: Type) -> Raw:
    seen = value if site.model.logic == "bits" else map_leaves(_spread, value)
    return pack(seen, type, site.layout)


def _from_bytes(site: Site, ctx: Context, raw: Raw) -> Value:
    lane = lane_type(site.type)
    if isinstance(lane, ByteType):
        return _shaped(unpack(raw, site.type, site.layout), site.type)
    parts = unpack(read_uninit(raw, site.model, ctx), site.type, site.layout)
    return _shaped([from_raw(part, lane, site.model.logic == "bits") for part in parts], site.type)


def _regroup(site: Site, value: Value) -> Value:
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


def _bitcast(site: Site) -> Rule:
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


def _field(site: Site, whole: Type, field: Type, offset: Type) -> tuple[int, int]:
    """The width of a field, and the greatest offset at which it fits."""
    site.require(isinstance(whole, ByteType) and _has_bits(field) and isinstance(offset, IntType))
    width = site.layout.bits(field)
    site.require(width <= site.layout.bits(whole))
    return width, site.layout.bits(whole) - width


def _no_pieces(site: Site, *raws: Raw) -> None:
    if any(piece.value != 0 for raw in raws for piece in raw.pieces or ()):
        raise Unsupported(f"{site.name} of pointer bytes at an offset that is not constant")


def _bitextract(site: Site) -> Rule:
    width, last = _field(site, site.operand_types[0], site.type, site.operand_types[1])
    needs_pieces = isinstance(lane_type(site.type), ByteType | PointerType)
    cut = slice_keeping_pieces if needs_pieces else slice_raw

    def bitextract(ctx: Context, operands: Sequence[Value]) -> Value:
        whole, offset = operands[0], as_scalar(operands[1])
        assert isinstance(whole, Raw)
        outside = offset.is_poison | at_least(offset.bits, last + 1)
        if outside is TRUE:
            field = Raw(const(width, 0), const(width, -1), const(width, 0))
        elif offset.bits.value is not None:
            field = cut(whole, offset.bits.value, width)
        else:
            if needs_pieces:
                _no_pieces(site, whole)
            by = offset.bits.resize(whole.bits.width)
            bits, poison, unwritten = (plane.lshr(by).trunc(width) for plane in _planes(whole))
            field = Raw(bits, poison, unwritten)
        return poison_if(outside, _from_bytes(site, ctx, field))

    return bitextract


def _bitinsert(site: Site) -> Rule:
    _, last = _field(site, *site.operand_types)

    def bitinsert(ctx: Context, operands: Sequence[Value]) -> Value:
        whole, offset = operands[0], as_scalar(operands[2])
        assert isinstance(whole, Raw)
        outside = offset.is_poison | at_least(offset.bits, last + 1)
        if outside is TRUE:
            return poison_if(TRUE, whole)
        field = _to_bytes(site, operands[1], site.operand_types[1])
        if offset.bits.value is not None:
            return poison_if(outside, _splice(whole, field, offset.bits.value))
        _no_pieces(site, whole, field)
        return poison_if(outside, _overlay(whole, field, offset.bits.resize(whole.bits.width)))

    return bitinsert


def _planes(raw: Raw) -> tuple[Term, Term, Term]:
    return raw.bits, raw.poison, raw.unwritten


def _splice(whole: Raw, field: Raw, low: int) -> Raw:
    end, width = low + field.bits.width, whole.bits.width
    aligned = min(-(-end // 8) * 8, width)
    below = [slice_keeping_pieces(whole, 0, low)] if low else []
    spans = ((end, aligned), (aligned, width))
    above = [slice_keeping_pieces(whole, at, stop - at) for at, stop in spans if at < stop]
    return join_raw([*below, field, *above])


def _overlay(whole: Raw, field: Raw, low: Term) -> Raw:
    kept = ~(const(field.bits.width, -1).zext(low.width) << low)
    bits, poison, unwritten = (
        old & kept | new.zext(low.width) << low
        for old, new in zip(_planes(whole), _planes(field), strict=True)
    )
    return Raw(bits, poison, unwritten)


RULES: dict[str, Builder] = {
    "bitcast": _bitcast,
    "bitextract": _bitextract,
    "bitinsert": _bitinsert,
}
