"""The intrinsics on integers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce

from semantics.context import Context
from semantics.rules.integers import Overflows, signed_min
from semantics.rules.lanes import any_poison, as_lanes, as_members, lanewise, simple, strict, total
from semantics.rules.operation import Builder, Flags, Result, Rule, RuleSite, lane_count
from semantics.terms import FALSE, Term, concat, const, ite
from semantics.types import I1, StructType, VectorType
from semantics.values import Scalar, Value

Binary = Callable[[Term, Term], Term]


def smin(a: Term, b: Term) -> Term:
    return ite(a.slt(b), a, b)


def smax(a: Term, b: Term) -> Term:
    return ite(b.slt(a), a, b)


def umin(a: Term, b: Term) -> Term:
    return ite(a.ult(b), a, b)


def umax(a: Term, b: Term) -> Term:
    return ite(b.ult(a), a, b)


def abs_(flags: Flags, a: Term, least_is_poison: Term) -> Result:
    return ite(a.sign(), -a, a), least_is_poison & a.eq(signed_min(a.width))


def ctlz(flags: Flags, a: Term, zero_is_poison: Term) -> Result:
    return a.leading_zeros(), zero_is_poison & a.eq(0)


def cttz(flags: Flags, a: Term, zero_is_poison: Term) -> Result:
    return a.trailing_zeros(), zero_is_poison & a.eq(0)


def _reverse_chunks(size: int, a: Term) -> Term:
    return concat([a.extract(low, size) for low in range(a.width - size, -1, -size)])


def fshl(high: Term, low: Term, amount: Term) -> Term:
    amount = amount.urem(high.width)
    return high << amount | low.lshr(const(high.width, high.width) - amount)


def fshr(high: Term, low: Term, amount: Term) -> Term:
    amount = amount.urem(high.width)
    return high << (const(high.width, high.width) - amount) | low.lshr(amount)


def clmul(a: Term, b: Term) -> Term:
    rows = ((a << at) & b.extract(at, 1).sext(a.width) for at in range(a.width))
    return reduce(operator.xor, rows)


def signed_limit(negative: Term, width: int) -> Term:
    """The least signed number where `negative` holds, else the greatest."""
    return ite(negative, const(width, signed_min(width)), const(width, signed_min(width) - 1))


def clamp_signed(wide: Term, width: int) -> Term:
    low = wide.trunc(width)
    return ite(low.sext(wide.width).eq(wide), low, signed_limit(wide.sign(), width))


def clamp_unsigned(wide: Term, width: int) -> Term:
    low = wide.trunc(width)
    return ite(low.zext(wide.width).eq(wide), low, const(width, -1))


def sadd_sat(a: Term, b: Term) -> Term:
    return ite(a.add_overflows(b, True), signed_limit(a.sign(), a.width), a + b)


def ssub_sat(a: Term, b: Term) -> Term:
    return ite(a.sub_overflows(b, True), signed_limit(a.sign(), a.width), a - b)


def uadd_sat(a: Term, b: Term) -> Term:
    return ite(a.add_overflows(b, False), const(a.width, -1), a + b)


def usub_sat(a: Term, b: Term) -> Term:
    return ite(a.ult(b), const(a.width, 0), a - b)


def sshl_sat(flags: Flags, a: Term, amount: Term) -> Result:
    shifted, limit = a << amount, signed_limit(a.sign(), a.width)
    return ite(shifted.ashr(amount).eq(a), shifted, limit), amount.uge(a.width)


def ushl_sat(flags: Flags, a: Term, amount: Term) -> Result:
    shifted, limit = a << amount, const(a.width, -1)
    return ite(shifted.lshr(amount).eq(a), shifted, limit), amount.uge(a.width)


def _bswap(site: RuleSite) -> Rule:
    site.match("I I")
    site.require(site.lane_bits(site.type) % 16 == 0)
    return lanewise(site, strict(total(partial(_reverse_chunks, 8))))


def _three_way(less: Binary, site: RuleSite) -> Rule:
    site.match("J I I")
    width = site.lane_bits(site.type)
    site.require(width >= 2)

    def compare(a: Term, b: Term) -> Term:
        return ite(less(a, b), const(width, -1), less(b, a).zext(width))

    return lanewise(site, strict(total(compare)))


def with_pairs(site: RuleSite, rule: Rule) -> Rule:
    """Turns a rule that gives a pair for each lane into one that gives a pair of vectors."""
    if not isinstance(site.operand_types[0], VectorType):
        return rule
    return lambda ctx, operands: tuple(
        zip(*map(as_members, as_members(rule(ctx, operands))), strict=True)
    )


def _with_overflow(wrapped: Binary, overflows: Overflows, signed: bool, site: RuleSite) -> Rule:
    if not isinstance(site.type, StructType) or len(site.type.fields) != 2:
        raise site.refusal()
    number, flag = site.type.fields
    site.match("I I I", result=number)
    count = lane_count(number)
    site.require(flag == (I1 if count is None else VectorType(count, I1)))

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Value:
        a, b, poison = operands[0].bits, operands[1].bits, any_poison(operands)
        return Scalar(wrapped(a, b), poison), Scalar(overflows(a, b, signed), poison)

    return with_pairs(site, lanewise(site, rule))


def _fixed_point_product(signed: bool, site: RuleSite) -> Rule:
    site.match("I I I i32")
    width = site.lane_bits(site.type)
    extend, shift = (Term.sext, Term.ashr) if signed else (Term.zext, Term.lshr)
    clamp = clamp_signed if signed else clamp_unsigned

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        a, b, _ = operands
        scale = site.immediate(operands[2]).signed
        site.require(0 <= scale <= width)
        product = extend(a.bits, 2 * width) * extend(b.bits, 2 * width)
        rounded = shift(product, scale)
        inexact = product.trunc(scale).any() if scale else FALSE
        if inexact is not FALSE:  # the direction of rounding is unspecified
            rounded += (inexact & ctx.frozen(1, "rounding")).zext(2 * width)
        return Scalar(clamp(rounded, width), any_poison(operands))

    return lanewise(site, rule)


def _reduction(combine: Binary, site: RuleSite) -> Rule:
    site.require(len(site.operand_types) == 1)
    site.require(site.vector(site.operand_types[0]).element == site.type)
    site.match("I I", result=site.operand_types[0])
    fold = strict(total(lambda *lanes: reduce(combine, lanes)))
    return lambda ctx, operands: fold(ctx, as_lanes(operands[0]))


_EXTREMA: dict[str, Binary] = {"smin": smin, "smax": smax, "umin": umin, "umax": umax}
_WRAPPING: dict[str, tuple[Binary, Overflows]] = {
    "add": (operator.add, Term.add_overflows),
    "sub": (operator.sub, Term.sub_overflows),
    "mul": (operator.mul, Term.mul_overflows),
}
_REDUCTIONS: dict[str, Binary] = {
    "add": operator.add,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    **_EXTREMA,
}

RULES: dict[str, Builder] = {
    "llvm.abs": simple("I I i1", abs_),
    "llvm.scmp": partial(_three_way, Term.slt),
    "llvm.ucmp": partial(_three_way, Term.ult),
    "llvm.ctpop": simple("I I", total(Term.popcount)),
    "llvm.ctlz": simple("I I i1", ctlz),
    "llvm.cttz": simple("I I i1", cttz),
    "llvm.bswap": _bswap,
    "llvm.bitreverse": simple("I I", total(partial(_reverse_chunks, 1))),
    "llvm.fshl": simple("I I I I", total(fshl)),
    "llvm.fshr": simple("I I I I", total(fshr)),
    "llvm.clmul": simple("I I I", total(clmul)),
    "llvm.sadd.sat": simple("I I I", total(sadd_sat)),
    "llvm.ssub.sat": simple("I I I", total(ssub_sat)),
    "llvm.uadd.sat": simple("I I I", total(uadd_sat)),
    "llvm.usub.sat": simple("I I I", total(usub_sat)),
    "llvm.sshl.sat": simple("I I I", sshl_sat),
    "llvm.ushl.sat": simple("I I I", ushl_sat),
    "llvm.smul.fix.sat": partial(_fixed_point_product, True),
    "llvm.umul.fix.sat": partial(_fixed_point_product, False),
    **{f"llvm.{name}": simple("I I I", total(choose)) for name, choose in _EXTREMA.items()},
    **{
        f"llvm.{sign}{name}.with.overflow": partial(_with_overflow, *functions, sign == "s")
        for name, functions in _WRAPPING.items()
        for sign in "su"
    },
    **{
        f"llvm.{prefix}vector.reduce.{name}": partial(_reduction, combine)
        for name, combine in _REDUCTIONS.items()
        for prefix in ("", "experimental.")
    },
}
