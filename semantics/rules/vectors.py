"""Operations that move or number the lanes of fixed vectors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from semantics.context import Context
from semantics.encoding import poison_value
from semantics.rules.lanes import (
    any_poison,
    as_lanes,
    as_members,
    as_scalar,
    at_least,
    pick,
    poison_if,
    select,
)
from semantics.rules.moves import with_fast_math
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.terms import FALSE, TRUE, const
from semantics.types import I1, I64, IntType, StructType, VectorType
from semantics.values import Scalar, Value


def extractelement(ctx: Context, operands: Sequence[Value]) -> Value:
    lanes, index = as_members(operands[0]), as_scalar(operands[1])
    return poison_if(index.is_poison | at_least(index.bits, len(lanes)), pick(index.bits, lanes))


def insertelement(ctx: Context, operands: Sequence[Value]) -> Value:
    lanes, new, index = as_members(operands[0]), operands[1], as_scalar(operands[2])
    inserted = tuple(
        select(index.bits.eq(at) if at.bit_length() <= index.bits.width else FALSE, new, lane)
        for at, lane in enumerate(lanes)
    )
    return poison_if(index.is_poison | at_least(index.bits, len(lanes)), inserted)


def shufflevector(ctx: Context, operands: Sequence[Value]) -> Value:
    lanes = as_members(operands[0]) + as_members(operands[1])

    def lane(index: Scalar) -> Value:
        at = index.bits.value  # the mask is a constant, so a variable in it is undef
        if at is None or at >= len(lanes) or index.poison.value != 0:
            return poison_if(TRUE, lanes[0])
        return lanes[at]

    return tuple(map(lane, as_lanes(operands[2])))


def _reverse(site: RuleSite) -> Rule:
    site.match("T T")
    site.vector(site.type)
    return lambda ctx, operands: as_members(operands[0])[::-1]


def _start(site: RuleSite, index: Value, count: int, within: int) -> int | None:
    """None if the subvector does not fit, which only a scalable vector's length can bring about."""
    start = site.immediate(index).signed
    site.require(start >= 0 and (site.vscale or start <= within - count))
    return start if start <= within - count else None


def _extract(site: RuleSite) -> Rule:
    site.require(site.operand_types[1:] == (I64,))
    whole, part = site.vector(site.operand_types[0]), site.vector(site.type)
    site.require(whole.element == part.element)

    def extract(ctx: Context, operands: Sequence[Value]) -> Value:
        start = _start(site, operands[1], part.count, whole.count)
        if start is None:
            return poison_value(part, site.layout)
        return as_members(operands[0])[start : start + part.count]

    return extract


def _insert(site: RuleSite) -> Rule:
    site.require(site.operand_types[2:] == (I64,) and site.operand_types[0] == site.type)
    whole, part = site.vector(site.type), site.vector(site.operand_types[1])
    site.require(whole.element == part.element)

    def insert(ctx: Context, operands: Sequence[Value]) -> Value:
        lanes, start = as_members(operands[0]), _start(site, operands[2], part.count, whole.count)
        if start is None:
            return poison_value(whole, site.layout)
        return lanes[:start] + as_members(operands[1]) + lanes[start + part.count :]

    return insert


def _splice(start_of: Callable[[int, int], int], site: RuleSite) -> Rule:
    site.match("T T T i32")
    count = site.vector(site.type).count

    def splice(ctx: Context, operands: Sequence[Value]) -> Value:
        start = start_of(site.immediate(operands[2]).signed, count)
        if not 0 <= start <= count:
            site.require(site.vscale)
            return poison_value(site.type, site.layout)
        return as_members(operands[0])[start:] + as_members(operands[1])[:start]

    return splice


def _strands(whole: VectorType, factor: int, site: RuleSite) -> tuple[VectorType, ...]:
    site.require(whole.count % factor == 0)
    return (VectorType(whole.count // factor, whole.element),) * factor


def _interleave(factor: int, site: RuleSite) -> Rule:
    site.require(site.operand_types == _strands(site.vector(site.type), factor, site))
    return lambda ctx, operands: tuple(
        lane for row in zip(*map(as_members, operands), strict=True) for lane in row
    )


def _deinterleave(factor: int, site: RuleSite) -> Rule:
    site.require(len(site.operand_types) == 1)
    strands = _strands(site.vector(site.operand_types[0]), factor, site)
    site.require(isinstance(site.type, StructType) and site.type.fields == strands)
    return lambda ctx, operands: tuple(as_members(operands[0])[at::factor] for at in range(factor))


def _stepvector(site: RuleSite) -> Rule:
    site.match("I")
    count, width = site.vector(site.type).count, site.lane_bits(site.type)
    site.require((count - 1).bit_length() <= width)
    steps = tuple(Scalar(const(width, step)) for step in range(count))
    return lambda ctx, operands: steps


def _active_lane_mask(site: RuleSite) -> Rule:
    mask, types = site.vector(site.type), site.operand_types
    site.require(mask.element == I1 and len(types) == 2)
    site.require(isinstance(types[0], IntType) and types[0] == types[1])
    width = site.lane_bits(types[0]) + mask.count.bit_length()  # the sum does not wrap

    def active(ctx: Context, operands: Sequence[Value]) -> Value:
        scalars = [as_scalar(operand) for operand in operands]
        base, end = (scalar.bits.zext(width) for scalar in scalars)
        poison = any_poison(scalars)
        return tuple(Scalar((base + at).ult(end), poison) for at in range(mask.count))

    return active


def _called(builder: Builder, site: RuleSite) -> Rule:
    """A call that moves lanes may carry fast-math flags, which the instructions cannot."""
    return with_fast_math(site, builder(site))


_ONCE_EXPERIMENTAL: dict[str, Builder] = {
    "vector.reverse": _reverse,
    "vector.extract": _extract,
    "vector.insert": _insert,
    "vector.splice": partial(_splice, lambda offset, count: offset + count * (offset < 0)),
    "stepvector": _stepvector,
    **{f"vector.interleave{n}": partial(_interleave, n) for n in range(2, 9)},
    **{f"vector.deinterleave{n}": partial(_deinterleave, n) for n in range(2, 9)},
}

RULES: dict[str, Builder] = {
    "extractelement": lambda site: extractelement,
    "insertelement": lambda site: insertelement,
    "shufflevector": lambda site: shufflevector,
    "llvm.vector.splice.left": partial(_called, partial(_splice, lambda by, count: by)),
    "llvm.vector.splice.right": partial(_called, partial(_splice, lambda by, count: count - by)),
    "llvm.get.active.lane.mask": _active_lane_mask,
    **{
        f"llvm.{prefix}{name}": partial(_called, builder)
        for name, builder in _ONCE_EXPERIMENTAL.items()
        for prefix in ("", "experimental.")
    },
}
