"""The SSE and AVX integer intrinsics. A lane is poison if one that it is computed from is."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial, reduce

from semantics.context import Context
from semantics.rules.integer_intrinsics import Binary, clamp_signed, sadd_sat, ssub_sat, umax, umin
from semantics.rules.lanes import as_lanes, as_scalar, pick, poison_if, select, strict, total
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.terms import Term, concat, const, ite
from semantics.types import I32, IntType, Type, VectorType
from semantics.values import Scalar, Value

Lanes = tuple[Scalar, ...]
# Splits one block of each operand into the inputs of each lane of the result's block.
Grouping = Callable[[Lanes, Lanes], list[Lanes]]

BLOCK_BITS = 128  # wider registers work as several of these, side by side
_NAME = re.compile(r"llvm\.x86\.(?:sse2|ssse3|sse41|avx2|avx512)\.(.+?)(?:\.(?:128|256|512))?")
_LANE_BITS = {"b": 8, "w": 16, "d": 32, "q": 64}


def _registers(site: RuleSite, lane_bits: int, bits: int | None = None) -> VectorType:
    """The vector of such lanes that is as wide as the result, or as `bits`."""
    bits = bits or site.layout.bits(site.vector(site.type))
    site.require(bits in (128, 256, 512))
    return VectorType(bits // lane_bits, IntType(lane_bits))


def _expect(site: RuleSite, result: Type, *operands: Type) -> None:
    site.require(site.type == result and site.operand_types == operands)


def _alongside(size: int, a: Lanes, b: Lanes) -> list[Lanes]:
    return [a[at : at + size] + b[at : at + size] for at in range(0, len(a), size)]


def _in_turn(size: int, a: Lanes, b: Lanes) -> list[Lanes]:
    return [side[at : at + size] for side in (a, b) for at in range(0, len(side), size)]


def _blockwise(old: int, new: int, group: Grouping, function: Callable[..., Term]) -> Builder:
    """Two operands with lanes of `old` bits give one with lanes of `new` bits."""

    def build(site: RuleSite) -> Rule:
        _expect(site, _registers(site, new), _registers(site, old), _registers(site, old))
        lane, step = strict(total(function)), BLOCK_BITS // old

        def rule(ctx: Context, operands: Sequence[Value]) -> Value:
            a, b = map(as_lanes, operands)
            blocks = (group(a[at : at + step], b[at : at + step]) for at in range(0, len(a), step))
            return tuple(lane(ctx, inputs) for block in blocks for inputs in block)

        return rule

    return build


def _vertical(width: int, function: Binary) -> Builder:
    return _blockwise(width, width, partial(_alongside, 1), function)


def _horizontal(width: int, function: Binary) -> Builder:
    return _blockwise(width, width, partial(_in_turn, 2), function)


def _packing(old: int, clamp: Callable[[Term, int], Term]) -> Builder:
    return _blockwise(old, old // 2, partial(_in_turn, 1), lambda x: clamp(x, old // 2))


def _blend(site: RuleSite) -> Rule:
    """The sign of each lane of the third operand takes the second's lane, or else the first's."""
    site.match("T T T T")

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        lanes = zip(*map(as_lanes, operands), strict=True)
        return tuple(poison_if(by.is_poison, select(by.bits.sign(), b, a)) for a, b, by in lanes)

    return rule


def _clamp_to_unsigned(x: Term, width: int) -> Term:
    return ite(x.sign(), const(width, 0), umin(x, const(x.width, (1 << width) - 1)).trunc(width))


def _shift(shift: Binary, a: Term, *count: Term) -> Term:
    """A count past the lane's width shifts everything out, as it does in a term."""
    by = concat(count)
    return shift(a, umin(by, const(by.width, a.width)).resize(a.width))


def _shift_all(shift: Binary, width: int, immediate: bool, site: RuleSite) -> Rule:
    vector = _registers(site, width)
    _expect(site, vector, vector, I32 if immediate else _registers(site, width, BLOCK_BITS))
    lane = strict(total(partial(_shift, shift)))

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        count = (as_scalar(operands[1]),) if immediate else as_lanes(operands[1])[: 64 // width]
        return tuple(lane(ctx, (a, *count)) for a in as_lanes(operands[0]))

    return rule


def _pshufb(site: RuleSite) -> Rule:
    _expect(site, *[_registers(site, 8)] * 3)

    def lane(block: Lanes, control: Scalar) -> Value:
        chosen = as_scalar(pick(control.bits.trunc(4), block))
        kept = Scalar(chosen.bits, chosen.is_poison)
        return poison_if(control.is_poison, select(control.bits.sign(), Scalar(const(8, 0)), kept))

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        table, controls = map(as_lanes, operands)
        return tuple(lane(table[at & -16 :][:16], control) for at, control in enumerate(controls))

    return rule


def pavg(a: Term, b: Term) -> Term:
    return (a.zext(a.width + 1) + b.zext(a.width + 1) + 1).extract(1, a.width)


def psign(a: Term, b: Term) -> Term:
    return ite(b.sign(), -a, ite(b.eq(0), b, a))


def pmaddwd(a0: Term, a1: Term, b0: Term, b1: Term) -> Term:
    return a0.sext(32) * b0.sext(32) + a1.sext(32) * b1.sext(32)


def pmaddubsw(a0: Term, a1: Term, b0: Term, b1: Term) -> Term:
    return sadd_sat(a0.zext(16) * b0.sext(16), a1.zext(16) * b1.sext(16))


def psadbw(*lanes: Term) -> Term:
    pairs = zip(lanes[:8], lanes[8:], strict=True)
    return reduce(operator.add, ((umax(a, b) - umin(a, b)).zext(16) for a, b in pairs)).zext(64)


_SHIFTS: dict[str, Binary] = {"psll": operator.lshift, "psrl": Term.lshr, "psra": Term.ashr}
_PMADDWD = _blockwise(16, 32, partial(_alongside, 2), pmaddwd)
_PMADDUBSW = _blockwise(8, 16, partial(_alongside, 2), pmaddubsw)

_FAMILIES: dict[str, Builder] = {
    **{
        f"{name}{form}.{size}": builder
        for name, shift in _SHIFTS.items()
        for size in "wdq"
        for form, builder in (
            ("", partial(_shift_all, shift, _LANE_BITS[size], False)),
            ("i", partial(_shift_all, shift, _LANE_BITS[size], True)),
            ("v", _vertical(_LANE_BITS[size], partial(_shift, shift))),
        )
    },
    **{f"pavg.{size}": _vertical(_LANE_BITS[size], pavg) for size in "bw"},
    **{f"psign.{size}": _vertical(_LANE_BITS[size], psign) for size in "bwd"},
    **{f"phadd.{size}": _horizontal(_LANE_BITS[size], operator.add) for size in "wd"},
    **{f"phsub.{size}": _horizontal(_LANE_BITS[size], operator.sub) for size in "wd"},
    "phadd.sw": _horizontal(16, sadd_sat),
    "phsub.sw": _horizontal(16, ssub_sat),
    "pshuf.b": _pshufb,
    "pmadd.wd": _PMADDWD,
    "pmaddw.d": _PMADDWD,
    "pmadd.ub.sw": _PMADDUBSW,
    "pmaddubs.w": _PMADDUBSW,
    "pmulh.w": _vertical(16, lambda a, b: (a.sext(32) * b.sext(32)).extract(16, 16)),
    "pmulhu.w": _vertical(16, lambda a, b: (a.zext(32) * b.zext(32)).extract(16, 16)),
    "pmul.hr.sw": _vertical(16, lambda a, b: (a.sext(32) * b.sext(32) + 0x4000).extract(15, 16)),
    "packsswb": _packing(16, clamp_signed),
    "packssdw": _packing(32, clamp_signed),
    "packuswb": _packing(16, _clamp_to_unsigned),
    "packusdw": _packing(32, _clamp_to_unsigned),
    "psad.bw": _blockwise(8, 64, partial(_alongside, 8), psadbw),
}

RULES: dict[str, Builder] = {
    "llvm.wasm.dot": _PMADDWD,
    **{
        f"llvm.x86.{name}": _blend
        for name in ("sse41.pblendvb", "sse41.blendvps", "sse41.blendvpd", "avx2.pblendvb")
        + ("avx.blendv.ps.256", "avx.blendv.pd.256")
    },
}


def builder_for(name: str) -> Builder | None:
    match = _NAME.fullmatch(name)
    return _FAMILIES.get(match[1]) if match else None
