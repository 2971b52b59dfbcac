"""Float arithmetic, comparison and conversion, as instructions and as intrinsics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from semantics.context import Context
from semantics.rules import exponents, float_identities
from semantics.rules.fast_math import (
    choice_for,
    excluded,
    format_of,
    fp_class_test,
    is_signalling,
    is_zero,
    magnitude,
    packed,
    rewritable,
)
from semantics.rules.float_operation import FloatKernel, float_rule, number_in, sign_rule
from semantics.rules.integer_intrinsics import signed_limit, with_pairs
from semantics.rules.lanes import any_poison, as_lanes, as_scalar, lanewise, pick, strict, total
from semantics.rules.operation import Builder, Flags, LaneRule, Result, Rule, RuleSite
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const, ite, same
from semantics.terms import floats as fp
from semantics.terms.floats import Format, feq, flt, is_nan
from semantics.types import StructType
from semantics.values import Scalar, Value

Relation = Callable[[Format, Term, Term], Term]

_ORDERED: dict[str, Relation] = {
    "false": lambda fmt, a, b: FALSE,
    "oeq": feq,
    "olt": flt,
    "ogt": lambda fmt, a, b: flt(fmt, b, a),
    "ole": lambda fmt, a, b: flt(fmt, a, b) | feq(fmt, a, b),
    "oge": lambda fmt, a, b: flt(fmt, b, a) | feq(fmt, a, b),
    "one": lambda fmt, a, b: flt(fmt, a, b) | flt(fmt, b, a),
    "ord": lambda fmt, a, b: ~(is_nan(fmt, a) | is_nan(fmt, b)),
}
_NEGATION_OF = {
    "true": "false",
    "une": "oeq",
    "uge": "olt",
    "ule": "ogt",
    "ugt": "ole",
    "ult": "oge",
    "ueq": "one",
    "uno": "ord",
}
_ROUNDINGS = {
    "floor": "down",
    "ceil": "up",
    "trunc": "zero",
    "round": "nearest-away",
    "roundeven": "nearest-even",
    "rint": "nearest-even",
    "nearbyint": "nearest-even",
}


def _plain(function: Callable[..., Term]) -> FloatKernel:
    """The kernel of a function that makes no choice of its own."""
    return lambda ctx, fmt, *operands: function(fmt, *operands)


def _arithmetic(signature: str, kernel: FloatKernel, kind: str = "rounding") -> Builder:
    def build(site: RuleSite) -> Rule:
        site.match(signature)
        fmt, floats = format_of(site.type), signature.count("F") - 1
        return lanewise(site, float_rule(kernel, site, fmt, fmt, floats=floats, kind=kind))

    return build


def _on_sign(signature: str, function: Callable[..., Term]) -> Builder:
    def build(site: RuleSite) -> Rule:
        site.match(signature)
        return lanewise(site, sign_rule(function, site))

    return build


def fneg(x: Term) -> Term:
    return x ^ 1 << x.width - 1


def fabs(x: Term) -> Term:
    return magnitude(x).zext(x.width)


def copysign(x: Term, sign: Term) -> Term:
    return concat([magnitude(x), sign.sign()])


def fmuladd(ctx: Context, fmt: Format, a: Term, b: Term, c: Term) -> Term:
    fused = float_identities.fma(fmt, a, b, c)
    separate = float_identities.fadd(fmt, float_identities.fmul(fmt, a, b), c)
    if same(fused, separate):
        return fused
    return ite(choice_for(ctx, (a, b, c), 1, "fmuladd"), fused, separate)


def _extremum(name: str, site: RuleSite) -> LaneRule:
    """The least or greatest of any number of operands, as `minnum` or one of its five kin."""
    fmt, flags = format_of(site.type), site.flags
    least, propagates = name.startswith("min"), name.endswith("imum")

    def better(ctx: Context, a: Term, b: Term) -> Term:
        low, high = (a, b) if least else (b, a)
        zeros = is_zero(a) & is_zero(b) & (a.sign() ^ b.sign())
        # Here `nsz` only frees the order of opposite zeros.
        is_free = "nsz" in flags and zeros is not FALSE
        tie = choice_for(ctx, (a, b), 1, "nsz") if is_free else low.sign()
        by_nan = is_nan(fmt, a if propagates else b)
        return ite(by_nan | flt(fmt, low, high) | zeros & tie, a, b)

    def kernel(ctx: Context, fmt: Format, *operands: Term) -> Term:
        best = reduce(partial(better, ctx), operands)
        if name not in ("minnum", "maxnum") or "nnan" in flags:
            return best
        signals = any_of(is_signalling(fmt, x) for x in operands)
        if signals is FALSE:
            return best
        # A signalling NaN may swallow what it meets, and operands meet in any order.
        index = choice_for(ctx, operands, len(operands).bit_length(), "nan")
        survivor = pick(index, [Scalar(x) for x in (best, *operands)])
        return ite(signals, as_scalar(survivor).bits, best)

    return float_rule(kernel, replace(site, flags=flags - {"nsz"}), fmt, fmt, kind="selecting")


def _binary_extremum(name: str, site: RuleSite) -> Rule:
    site.match("F F F")
    return lanewise(site, _extremum(name, site))


def _reduce_extremum(name: str, site: RuleSite) -> Rule:
    site.require([site.vector(type).element for type in site.operand_types] == [site.type])
    fold = _extremum(name, site)
    return lambda ctx, operands: fold(ctx, as_lanes(operands[0]))


def _reduce_in_order(opcode: str, site: RuleSite) -> Rule:
    site.require(len(site.operand_types) == 2)
    start, vector = site.operand_types
    step = RULES[opcode](replace(site, operand_types=(start, site.vector(vector).element)))

    def rule(ctx: Context, operands: Sequence[Value]) -> Value:
        return reduce(lambda a, b: step(ctx, (a, b)), as_lanes(operands[1]), operands[0])

    return rule


def _fcmp(site: RuleSite) -> Rule:
    site.match("B F F")
    fmt, flags, negated = (
        format_of(site.operand_types[0]),
        site.flags,
        site.predicate in _NEGATION_OF,
    )
    site.require(negated or site.predicate in _ORDERED)
    relation = _ORDERED[_NEGATION_OF.get(site.predicate, site.predicate)]

    def fcmp(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        a, b = (number_in(site, fmt, operand.bits) for operand in operands)
        holds = ~relation(fmt, a, b) if negated else relation(fmt, a, b)
        poison = any_poison(operands, excluded(flags, fmt, (a, b)))
        return Scalar(rewritable(ctx, flags & {"reassoc"}, holds), poison)

    return lanewise(site, fcmp)


def _is_fpclass(site: RuleSite) -> Rule:
    site.match("B F i32")
    type = site.operand_types[0]
    format_of(type)

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        x, mask = operands
        return Scalar(fp_class_test(x.bits, type, site.immediate(mask).signed), x.is_poison)

    return lanewise(site, rule)


def _convert(site: RuleSite) -> Rule:
    site.match("G F")
    source, target = format_of(site.operand_types[0]), format_of(site.type)
    kernel = _plain(lambda fmt, x: float_identities.fconvert(fmt, target, x))
    kind = "rounding" if target.bits < source.bits else "exact"
    return lanewise(site, float_rule(kernel, site, source, target, kind=kind))


def _from_integer(signed: bool, site: RuleSite) -> Rule:
    site.match("F I")
    fmt = format_of(site.type)

    def convert(flags: Flags, x: Term) -> Result:
        bits = fp.from_int(fmt, x, signed)
        poison = excluded(flags - {"nnan"}, fmt, [bits])
        return packed(fmt, bits), poison | x.sign() if "nneg" in flags else poison

    return lanewise(site, strict(convert, site.flags))


def _to_integer(signed: bool, site: RuleSite) -> Rule:
    site.match("I F")
    fmt, width = format_of(site.operand_types[0]), site.lane_bits(site.type)

    def convert(flags: Flags, x: Term) -> Result:
        x = number_in(site, fmt, x)
        return fp.to_int(fmt, x, width, signed), ~fp.fits_int(fmt, x, width, signed)

    return lanewise(site, strict(convert))


def _to_integer_saturating(signed: bool, site: RuleSite) -> Rule:
    site.match("I F")
    fmt, width = format_of(site.operand_types[0]), site.lane_bits(site.type)

    def convert(x: Term) -> Term:
        x = number_in(site, fmt, x)
        limit = signed_limit(x.sign(), width) if signed else (~x.sign()).sext(width)
        outside = ite(is_nan(fmt, x), const(width, 0), limit)
        return ite(fp.fits_int(fmt, x, width, signed), fp.to_int(fmt, x, width, signed), outside)

    return lanewise(site, strict(total(convert)))


def _round_to_integer(mode: str, site: RuleSite) -> Rule:
    site.match("I F")
    fmt, width = format_of(site.operand_types[0]), site.lane_bits(site.type)

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        whole = fp.fround(fmt, number_in(site, fmt, operands[0].bits), mode)
        bits, fits = fp.to_int(fmt, whole, width, True), fp.fits_int(fmt, whole, width, True)
        if fits is not TRUE:
            bits = ite(fits, bits, ctx.frozen(width, "out of range"))
        return Scalar(bits, any_poison(operands))

    return lanewise(site, rule)


def _frexp(site: RuleSite) -> Rule:
    if not isinstance(site.type, StructType) or len(site.type.fields) != 2:
        raise site.refusal()
    fraction_type, exponent_type = site.type.fields
    site.match("F F", result=fraction_type)
    site.match("I F", result=exponent_type)
    fmt, width = format_of(fraction_type), site.lane_bits(exponent_type)
    site.require(width > fmt.exponent_bits)
    fraction_of = float_rule(_plain(exponents.fraction), site, fmt, fmt, kind="exact")

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Value:
        fraction = as_scalar(fraction_of(ctx, operands))
        power = exponents.exponent(ctx, fmt, number_in(site, fmt, operands[0].bits), width)
        return fraction, Scalar(power, fraction.poison)

    return with_pairs(site, lanewise(site, rule))


_EXTREMA = ("minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum")

RULES: dict[str, Builder] = {
    "fneg": _on_sign("F F", fneg),
    "fadd": _arithmetic("F F F", _plain(float_identities.fadd)),
    "fsub": _arithmetic("F F F", _plain(float_identities.fsub)),
    "fmul": _arithmetic("F F F", _plain(float_identities.fmul)),
    "fdiv": _arithmetic("F F F", _plain(float_identities.fdiv)),
    "frem": _arithmetic("F F F", _plain(fp.frem)),
    "fcmp": _fcmp,
    "fptrunc": _convert,
    "fpext": _convert,
    "sitofp": partial(_from_integer, True),
    "uitofp": partial(_from_integer, False),
    "fptosi": partial(_to_integer, True),
    "fptoui": partial(_to_integer, False),
    "llvm.fptosi.sat": partial(_to_integer_saturating, True),
    "llvm.fptoui.sat": partial(_to_integer_saturating, False),
    "llvm.fabs": _on_sign("F F", fabs),
    "llvm.copysign": _on_sign("F F F", copysign),
    "llvm.sqrt": _arithmetic("F F", _plain(fp.fsqrt)),
    "llvm.fma": _arithmetic("F F F F", _plain(float_identities.fma)),
    "llvm.fmuladd": _arithmetic("F F F F", fmuladd),
    "llvm.canonicalize": _arithmetic("F F", _plain(lambda fmt, x: x), kind="canonical"),
    "llvm.ldexp": _arithmetic("F F I", _plain(exponents.ldexp)),
    "llvm.frexp": _frexp,
    "llvm.is.fpclass": _is_fpclass,
    "llvm.lround": partial(_round_to_integer, _ROUNDINGS["round"]),
    "llvm.llround": partial(_round_to_integer, _ROUNDINGS["round"]),
    "llvm.lrint": partial(_round_to_integer, _ROUNDINGS["rint"]),
    "llvm.llrint": partial(_round_to_integer, _ROUNDINGS["rint"]),
    **{
        f"llvm.{name}": _arithmetic("F F", _plain(partial(fp.fround, mode=mode)), kind="exact")
        for name, mode in _ROUNDINGS.items()
    },
    **{f"llvm.{name}": partial(_binary_extremum, name) for name in _EXTREMA},
    **{
        f"llvm.{prefix}.{opcode}": partial(_reduce_in_order, opcode)
        for prefix in ("vector.reduce", "experimental.vector.reduce.v2")
        for opcode in ("fadd", "fmul")
    },
    "llvm.vector.reduce.fmin": partial(_reduce_extremum, "minnum"),
    "llvm.vector.reduce.fmax": partial(_reduce_extremum, "maxnum"),
    "llvm.vector.reduce.fminimum": partial(_reduce_extremum, "minimum"),
    "llvm.vector.reduce.fmaximum": partial(_reduce_extremum, "maximum"),
}
