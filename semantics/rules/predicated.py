"""The `llvm.vp.*` intrinsics that need no memory, each from the rule that it predicates."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from semantics.context import Context, Guarded
from semantics.rules.lanes import (
    as_lanes,
    as_members,
    as_scalar,
    at_least,
    pick,
    poison_if,
    select,
)
from semantics.rules.moves import with_fast_math
from semantics.rules.operation import Builder, Rule, RuleSite, lane_count
from semantics.terms import FALSE, TRUE, Term, const
from semantics.types import I1, I32, METADATA, Type, VectorType, lane_type
from semantics.values import Scalar, Value

Lookup = Callable[[str], Builder | None]

_PREFIXES = ("llvm.vp.", "llvm.experimental.vp.")
_SCALAR_NAMES = {
    "roundtozero": "llvm.trunc",
    "reduce.fmax": "llvm.maxnum",
    "reduce.fmin": "llvm.minnum",
    "reduce.fmaximum": "llvm.maximum",
    "reduce.fminimum": "llvm.minimum",
}


def is_predicated(name: str) -> bool:
    return name.startswith(_PREFIXES)


def builder_for(name: str, lookup: Lookup) -> Builder | None:
    """`name` has no type suffix, and `lookup` finds the rule of an unpredicated operation."""
    word = name.partition(".vp.")[2]
    if word in _OWN:
        return _OWN[word]
    plain = _SCALAR_NAMES.get(word, word.removeprefix("reduce."))
    if (builder := lookup(plain) or lookup(f"llvm.{plain}")) is None:
        return None
    return partial(_reduction if word.startswith("reduce.") else _each_lane, plain, builder)


def enabled_lanes(ctx: Context, mask: Sequence[Scalar], length: Value) -> list[Scalar]:
    """The mask, with the lanes from the explicit vector length on switched off."""
    within = _within(ctx, length, len(mask))
    return [Scalar(on.bits & each, on.poison & each) for on, each in zip(mask, within, strict=True)]


def _within(ctx: Context, length: Value, count: int) -> list[Term]:
    evl = as_scalar(length)
    too_long = evl.is_poison | at_least(evl.bits, count + 1)
    ctx.ub_if(too_long, "the explicit vector length is more than the number of lanes")
    return [evl.bits.ugt(index) for index in range(count)]


def _without_predicate(site: RuleSite, vector_at: int = 0) -> tuple[Type, ...]:
    site.require(len(site.operand_types) > vector_at + 2)
    *types, mask, length = site.operand_types
    count = site.vector(types[vector_at]).count
    site.require(mask == VectorType(count, I1) and length == I32)
    site.require(all(lane_count(type) in (None, count) for type in (site.type, *types)))
    return tuple(type for type in types if type != METADATA)


def _unless_off(on: Scalar, value: Value) -> Value:
    return poison_if(on.poison | ~on.bits, value)


def _each_lane(name: str, builder: Builder, site: RuleSite) -> Rule:
    types = tuple(map(lane_type, _without_predicate(site)))
    lane = builder(
        replace(site, name=name, type=site.vector(site.type).element, operand_types=types)
    )

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        results = []
        for at, on in enumerate(enabled_lanes(ctx, as_lanes(operands[-2]), operands[-1])):
            inputs = [x[at] if isinstance(x, tuple) else x for x in operands[: len(types)]]
            results.append(_unless_off(on, lane(Guarded(ctx, on.bits | on.poison), inputs)))
        return tuple(results)

    return rule


def _reduction(name: str, builder: Builder, site: RuleSite) -> Rule:
    types = tuple(map(lane_type, _without_predicate(site, 1)))
    step = builder(replace(site, name=name, operand_types=types))

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        total, enabled = operands[0], enabled_lanes(ctx, as_lanes(operands[2]), operands[3])
        for lane, on in zip(as_members(operands[1]), enabled, strict=True):
            total = poison_if(on.poison, select(on.bits, step(ctx, (total, lane)), total))
        return total

    return rule


def _select(merges: bool, site: RuleSite) -> Rule:
    site.match("T B T T i32")
    count = site.vector(site.type).count

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        pivot, results = as_scalar(operands[3]), []
        within = (
            [pivot.bits.ugt(at) for at in range(count)] if merges else _within(ctx, pivot, count)
        )
        for on, yes, no, inside in zip(*map(as_lanes, operands[:3]), within, strict=True):
            chosen = poison_if(on.poison, select(on.bits, yes, no))
            beyond = no if merges else poison_if(TRUE, no)
            results.append(poison_if(pivot.is_poison, select(inside, chosen, beyond)))
        return tuple(results)

    return with_fast_math(site, rule)


def _reverse(site: RuleSite) -> Rule:
    site.match("T T B i32")

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        lanes, last = as_members(operands[0]), as_scalar(operands[2]).bits - 1
        enabled = enabled_lanes(ctx, as_lanes(operands[1]), operands[2])
        return tuple(_unless_off(on, pick(last - at, lanes)) for at, on in enumerate(enabled))

    return with_fast_math(site, rule)


def _splice(site: RuleSite) -> Rule:
    site.match("T T T i32 B i32 i32")

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        first, second = as_members(operands[0]), as_members(operands[1])
        offset, length = site.immediate(operands[2]), as_scalar(operands[4]).bits
        _within(ctx, operands[4], len(first))
        outside = offset.slt(-length) | offset.sge(length)
        ctx.ub_if(outside, "the offset of vp.splice is outside its first vector")
        start = length + offset if offset.signed < 0 else offset

        def lane(index: Term) -> Value:
            return select(index.ult(length), pick(index, first), pick(index - length, second))

        enabled = enabled_lanes(ctx, as_lanes(operands[3]), operands[5])
        return tuple(_unless_off(on, lane(start + at)) for at, on in enumerate(enabled))

    return with_fast_math(site, rule)


def _trailing_zeros(is_predicated: bool, site: RuleSite) -> Rule:
    """`cttz.elts`: the index of the first enabled lane that is not zero."""
    types = _without_predicate(site) if is_predicated else site.operand_types
    site.require(types[1:] == (I1,))
    count, width = site.vector(types[0]).count, site.lane_bits(site.type)
    site.require(count.bit_length() <= width)

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        enabled, length = [Scalar(TRUE)] * count, const(width, count)
        if is_predicated:
            enabled = enabled_lanes(ctx, as_lanes(operands[2]), operands[3])
            length = as_scalar(operands[3]).bits.resize(width)
        result: Value = Scalar(length, site.immediate(operands[1]))
        poison = FALSE
        for at, lane in reversed(list(enumerate(as_lanes(operands[0])))):
            on = enabled[at]
            result = select(on.bits & lane.bits.any(), Scalar(const(width, at)), result)
            poison |= on.poison | on.bits & lane.is_poison
        return poison_if(poison, result)

    return rule


_OWN: dict[str, Builder] = {
    "select": partial(_select, False),
    "merge": partial(_select, True),
    "reverse": _reverse,
    "splice": _splice,
    "cttz.elts": partial(_trailing_zeros, True),
}
RULES: dict[str, Builder] = {"llvm.experimental.cttz.elts": partial(_trailing_zeros, False)}
