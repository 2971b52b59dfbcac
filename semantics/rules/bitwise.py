"""Logic, shifts and changes of width: what `logic=bits` lets keep poison bit by bit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from semantics.bytes import narrow_mask
from semantics.context import Context
from semantics.rules.lanes import Kernel, lanewise, strict
from semantics.rules.operation import Builder, Flags, Result, Rule, RuleSite
from semantics.terms import FALSE, Term
from semantics.values import Scalar

# Takes the operands, and gives the poison mask of the result.
MaskRule = Callable[..., Term]

POISON_FLAGS = frozenset({"nuw", "nsw", "exact", "disjoint", "nneg"})


def and_(flags: Flags, a: Term, b: Term) -> Result:
    return a & b, FALSE


def or_(flags: Flags, a: Term, b: Term) -> Result:
    return a | b, (a & b).any() if "disjoint" in flags else FALSE


def xor(flags: Flags, a: Term, b: Term) -> Result:
    return a ^ b, FALSE


def shl(flags: Flags, a: Term, amount: Term) -> Result:
    shifted, poison = a << amount, amount.uge(a.width)
    if "nuw" in flags:
        poison |= shifted.lshr(amount).ne(a)
    if "nsw" in flags:
        poison |= shifted.ashr(amount).ne(a)
    return shifted, poison


def _shift_right(shift: Callable[[Term, Term], Term], flags: Flags, a: Term, by: Term) -> Result:
    shifted, poison = shift(a, by), by.uge(a.width)
    if "exact" in flags:
        poison |= (shifted << by).ne(a)
    return shifted, poison


def trunc(width: int, flags: Flags, a: Term) -> Result:
    low, poison = a.trunc(width), FALSE
    if "nuw" in flags:
        poison |= low.zext(a.width).ne(a)
    if "nsw" in flags:
        poison |= low.sext(a.width).ne(a)
    return low, poison


def zext(width: int, flags: Flags, a: Term) -> Result:
    if "nneg" in flags:  # mostly what LLVM made of a sext, with which it is then one term
        return a.sext(width), a.sign()
    return a.zext(width), FALSE


def sext(width: int, flags: Flags, a: Term) -> Result:
    return a.sext(width), FALSE


def _and_mask(a: Scalar, b: Scalar) -> Term:
    """A defined 0 wins."""
    in_a, in_b = a.poison_mask, b.poison_mask
    return in_a & (in_b | b.bits) | in_b & a.bits


def _or_mask(a: Scalar, b: Scalar) -> Term:
    """A defined 1 wins."""
    in_a, in_b = a.poison_mask, b.poison_mask
    return in_a & (in_b | ~b.bits) | in_b & ~a.bits


def _xor_mask(a: Scalar, b: Scalar) -> Term:
    width = max(a.poison.width, b.poison.width)
    return a.poison.sext(width) | b.poison.sext(width)


def _shifted_mask(shift: Callable[[Term, Term], Term], a: Scalar, amount: Scalar) -> Term:
    undefined = amount.is_poison | amount.bits.uge(a.bits.width)
    return shift(a.poison_mask, amount.bits) | undefined.sext(a.bits.width)


def _bit_by_bit(site: RuleSite, kernel: Kernel, mask: MaskRule) -> Rule:
    flags = site.flags
    whole = strict(kernel, flags)
    if site.model.logic != "bits" or flags & POISON_FLAGS:
        return lanewise(site, whole)

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        bits, poison = kernel(flags, *[operand.bits for operand in operands])
        if any(operand.poison is not FALSE for operand in operands):
            poison = narrow_mask(mask(*operands))
        return Scalar(bits, poison)

    return lanewise(site, rule)


def _binary(kernel: Kernel, mask: MaskRule) -> Builder:
    def build(site: RuleSite) -> Rule:
        site.match("I I I")
        return _bit_by_bit(site, kernel, mask)

    return build


def _resize(kernel: Kernel, move: Callable[[Term, int], Term]) -> Builder:
    def build(site: RuleSite) -> Rule:
        site.match("J I")
        width = site.lane_bits(site.type)
        return _bit_by_bit(site, partial(kernel, width), lambda a: move(a.poison_mask, width))

    return build


RULES: dict[str, Builder] = {
    "and": _binary(and_, _and_mask),
    "or": _binary(or_, _or_mask),
    "xor": _binary(xor, _xor_mask),
    "shl": _binary(shl, partial(_shifted_mask, Term.__lshift__)),
    "lshr": _binary(partial(_shift_right, Term.lshr), partial(_shifted_mask, Term.lshr)),
    "ashr": _binary(partial(_shift_right, Term.ashr), partial(_shifted_mask, Term.ashr)),
    "trunc": _resize(trunc, Term.trunc),
    "zext": _resize(zext, Term.zext),
    "sext": _resize(sext, Term.sext),
}
