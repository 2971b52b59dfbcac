"""The intrinsics that LLVM's vectorisers emit to size, compress and reduce vectors."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.context import Context
from semantics.errors import Unsupported
from semantics.rules.lanes import any_poison, as_lanes, as_members, as_scalar, poison_if, select
from semantics.rules.moves import with_fast_math
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.terms import TRUE, const, ite
from semantics.types import I1, I32, IntType, VectorType
from semantics.values import Scalar, Value


def _known_vscale(site: RuleSite) -> int:
    if not site.vscale:
        raise Unsupported(f"{site.name} where vscale is not known")
    return site.vscale


def _vscale(site: RuleSite) -> Rule:
    site.match("I")
    width, vscale = site.lane_bits(site.type), _known_vscale(site)
    result = Scalar(const(width, vscale), const(1, vscale.bit_length() > width))
    return lambda ctx, operands: result


def _vector_length(site: RuleSite) -> Rule:
    """The hardware may take fewer lanes than fit, so long as that adds no iteration."""
    site.match("i32 I i32 i1")

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        most = site.immediate(operands[1]).signed
        most *= _known_vscale(site) if site.immediate(operands[2]) is TRUE else 1
        site.require(0 < most < 1 << 31)
        count = as_scalar(operands[0])
        left = count.bits.zext(max(count.bits.width, 32) + 2)
        if (fits := left.ule(most)) is TRUE:
            return Scalar(left.trunc(32), count.is_poison)
        fewer = ctx.frozen(max((most - 1).bit_length() - 1, 1), "vector length").zext(left.width)
        suffices = fewer.ult(most) & ((most - fewer) * (left + (most - 1)).udiv(most)).uge(left)
        taken = ite(suffices, most - fewer, const(left.width, most))
        return Scalar(ite(fits, left, taken).trunc(32), count.is_poison)

    return rule


def _partial_sum(site: RuleSite) -> Rule:
    """Only the sum of the result's lanes is specified."""
    site.require(len(site.operand_types) == 2 and site.operand_types[0] == site.type)
    result, wide = map(site.vector, site.operand_types)
    site.require(isinstance(result.element, IntType) and result.element == wide.element)
    site.require(wide.count % result.count == 0)
    width = site.lane_bits(result)

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        lanes = as_lanes(operands[0]) + as_lanes(operands[1])
        zero, poison = const(width, 0), any_poison(lanes)
        sums = [
            sum((lane.bits for lane in lanes[at :: result.count]), zero)
            for at in range(result.count)
        ]
        moved = [ctx.frozen(width, "partial reduction") for _ in sums[1:]]
        moved.append(-sum(moved, zero))
        return tuple(Scalar(a + b, poison) for a, b in zip(sums, moved, strict=True))

    return rule


def _last_active(site: RuleSite) -> Rule:
    site.require(len(site.operand_types) == 3)
    data = site.vector(site.operand_types[0])
    site.require(site.operand_types[1:] == (VectorType(data.count, I1), data.element))
    site.require(site.type == data.element)

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        result, mask = operands[2], as_lanes(operands[1])
        for lane, on in zip(as_members(operands[0]), mask, strict=True):
            result = select(on.bits, lane, result)
        return poison_if(any_poison(mask), result)

    return with_fast_math(site, rule)


def _compress(site: RuleSite) -> Rule:
    site.match("T T B T")

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        results, mask = as_members(operands[2]), as_lanes(operands[1])
        taken = const(I32.bits, 0)
        for lane, on in zip(as_members(operands[0]), mask, strict=True):
            results = tuple(
                select(on.bits & taken.eq(at), lane, old) for at, old in enumerate(results)
            )
            taken += on.bits.zext(taken.width)
        return poison_if(any_poison(mask), results)

    return with_fast_math(site, rule)


RULES: dict[str, Builder] = {
    "llvm.vscale": _vscale,
    "llvm.experimental.get.vector.length": _vector_length,
    "llvm.vector.partial.reduce.add": _partial_sum,
    "llvm.experimental.vector.partial.reduce.add": _partial_sum,
    "llvm.experimental.vector.extract.last.active": _last_active,
    "llvm.experimental.vector.compress": _compress,
}
