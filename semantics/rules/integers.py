"""Integer arithmetic, comparison, and the two pure operations on an address."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from semantics.context import Context
from semantics.rules.lanes import Kernel, any_poison, lanewise, simple, strict
from semantics.rules.operation import Builder, Flags, Result, Rule, RuleSite
from semantics.terms import FALSE, Term
from semantics.types import PointerType, lane_type
from semantics.values import Scalar

Overflows = Callable[[Term, Term, bool], Term]

PREDICATES: dict[str, Callable[[Term, Term], Term]] = {
    name: getattr(Term, name)
    for name in ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
}


def signed_min(width: int) -> int:
    return 1 << (width - 1)


def _wraps(flags: Flags, overflows: Overflows, a: Term, b: Term) -> Term:
    if "nuw" not in flags:
        return overflows(a, b, True) if "nsw" in flags else FALSE
    unsigned = overflows(a, b, False)
    return unsigned | overflows(a, b, True) if "nsw" in flags else unsigned


def add(flags: Flags, a: Term, b: Term) -> Result:
    return a + b, _wraps(flags, Term.add_overflows, a, b)


def sub(flags: Flags, a: Term, b: Term) -> Result:
    return a - b, _wraps(flags, Term.sub_overflows, a, b)


def mul(flags: Flags, a: Term, b: Term) -> Result:
    return a * b, _wraps(flags, Term.mul_overflows, a, b)


def udiv(flags: Flags, a: Term, b: Term) -> Result:
    return a.udiv(b), a.urem(b).ne(0) if "exact" in flags else FALSE


def sdiv(flags: Flags, a: Term, b: Term) -> Result:
    if "exact" in flags and b.value and b.signed > 0 and b.value.bit_count() == 1:
        # Nothing is rounded, so this is the shift that LLVM makes of it, and one term with that.
        return a.ashr(b.value.bit_length() - 1), (a & b - 1).ne(0)
    return a.sdiv(b), a.srem(b).ne(0) if "exact" in flags else FALSE


def urem(flags: Flags, a: Term, b: Term) -> Result:
    return a.urem(b), FALSE


def srem(flags: Flags, a: Term, b: Term) -> Result:
    return a.srem(b), FALSE


def _division(kernel: Kernel, signed: bool) -> Builder:
    def build(site: RuleSite) -> Rule:
        site.match("I I I")
        flags = site.flags

        def divide(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
            a, b = operands
            ctx.ub_if(b.is_poison, "division by poison")
            ctx.ub_if(b.bits.eq(0), "division by zero")
            if signed and (by_minus_one := b.bits.all()) is not FALSE:
                # Poison may be refined to any number, the least included.
                may_be_least = a.bits.eq(signed_min(a.bits.width)) | a.is_poison
                ctx.ub_if(by_minus_one & may_be_least, "signed division overflows")
            bits, inexact = kernel(flags, a.bits, b.bits)
            return Scalar(bits, inexact | a.is_poison)

        return lanewise(site, divide)

    return build


def _icmp(site: RuleSite) -> Rule:
    site.require(site.predicate in PREDICATES and site.operand_types)
    holds = PREDICATES[site.predicate]

    def compare(flags: Flags, a: Term, b: Term) -> Result:
        return holds(a, b), a.sign() ^ b.sign() if "samesign" in flags else FALSE

    lane = lane_type(site.operand_types[0])
    if not isinstance(lane, PointerType):
        return simple("B I I", compare)(site)
    address_bits = site.layout.index_bits(lane.space)

    def compare_addresses(flags: Flags, a: Term, b: Term) -> Result:
        return compare(flags, a.trunc(address_bits), b.trunc(address_bits))

    site.match("B P P")
    is_fat = address_bits < site.layout.pointer_bits(lane.space)
    return lanewise(site, strict(compare_addresses if is_fat else compare, site.flags))


def _ptrmask(site: RuleSite) -> Rule:
    site.match("P P I")
    lane = lane_type(site.type)
    assert isinstance(lane, PointerType)
    site.require(site.lane_bits(site.operand_types[1]) == site.layout.index_bits(lane.space))

    def ptrmask(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        pointer, mask = operands
        cleared = (~mask.bits).zext(pointer.bits.width)
        return Scalar(pointer.bits & ~cleared, any_poison(operands), pointer.provenance)

    return lanewise(site, ptrmask)


RULES: dict[str, Builder] = {
    "add": simple("I I I", add),
    "sub": simple("I I I", sub),
    "mul": simple("I I I", mul),
    "udiv": _division(udiv, signed=False),
    "sdiv": _division(sdiv, signed=True),
    "urem": _division(urem, signed=False),
    "srem": _division(srem, signed=True),
    "icmp": _icmp,
    "llvm.ptrmask": _ptrmask,
}
