"""What each operation of `atomicrmw` stores, given the old value and the operand."""

from __future__ import annotations

from semantics.rules import bitwise, floats, integer_intrinsics, integers
from semantics.rules.lanes import as_scalar, simple, total
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.terms import Term, const, ite
from semantics.values import Bytes, Scalar, Value, map_leaves


def uinc_wrap(old: Term, limit: Term) -> Term:
    return ite(old.uge(limit), const(old.width, 0), old + 1)


def udec_wrap(old: Term, limit: Term) -> Term:
    return ite(old.eq(0) | old.ugt(limit), limit, old - 1)


def usub_cond(old: Term, amount: Term) -> Term:
    return ite(old.uge(amount), old - amount, old)


def _inverted(lane: Scalar | Bytes) -> Value:
    return Scalar(~as_scalar(lane).bits, lane.poison)


def _nand(site: RuleSite) -> Rule:
    both = bitwise.RULES["and"](site)
    return lambda ctx, operands: map_leaves(_inverted, both(ctx, operands))


UPDATES: dict[str, Builder] = {
    "xchg": lambda site: lambda ctx, operands: operands[1],
    "add": integers.RULES["add"],
    "sub": integers.RULES["sub"],
    "and": bitwise.RULES["and"],
    "nand": _nand,
    "or": bitwise.RULES["or"],
    "xor": bitwise.RULES["xor"],
    "max": integer_intrinsics.RULES["llvm.smax"],
    "min": integer_intrinsics.RULES["llvm.smin"],
    "umax": integer_intrinsics.RULES["llvm.umax"],
    "umin": integer_intrinsics.RULES["llvm.umin"],
    "uinc_wrap": simple("I I I", total(uinc_wrap)),
    "udec_wrap": simple("I I I", total(udec_wrap)),
    "usub_cond": simple("I I I", total(usub_cond)),
    "usub_sat": integer_intrinsics.RULES["llvm.usub.sat"],
    "fadd": floats.RULES["fadd"],
    "fsub": floats.RULES["fsub"],
    "fmax": floats.RULES["llvm.maxnum"],
    "fmin": floats.RULES["llvm.minnum"],
    "fmaximum": floats.RULES["llvm.maximum"],
    "fminimum": floats.RULES["llvm.minimum"],
    "fmaximumnum": floats.RULES["llvm.maximumnum"],
    "fminimumnum": floats.RULES["llvm.minimumnum"],
}
