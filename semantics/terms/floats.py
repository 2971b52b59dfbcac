"""Floats, as operators on bit patterns.

They round to nearest, ties to even. A result that is NaN is the positive quiet one with no payload.
"""

from __future__ import annotations

from semantics.terms.softfloat import OPERATIONS, ROUNDING_MODES
from semantics.terms.softfloat import Format as Format
from semantics.terms.term import FALSE, Term, const, node

_COMMUTATIVE = frozenset({"fadd", "fmul", "fma", "feq"})


def operate(op: str, width: int, param: tuple[object, ...], *args: Term) -> Term:
    values = [arg.value for arg in args]
    if None not in values:
        return const(width, OPERATIONS[op](*param, *values))
    if op in _COMMUTATIVE and args[0].digest > args[1].digest:
        args = (args[1], args[0], *args[2:])
    return node(op, width, args, param)


def fadd(fmt: Format, a: Term, b: Term) -> Term:
    return operate("fadd", fmt.bits, (fmt,), a, b)


def fsub(fmt: Format, a: Term, b: Term) -> Term:
    """Addition of the negation, so that both ways to write it are one term."""
    return fadd(fmt, a, b ^ fmt.sign_bit)


def fmul(fmt: Format, a: Term, b: Term) -> Term:
    return operate("fmul", fmt.bits, (fmt,), a, b)


def fdiv(fmt: Format, a: Term, b: Term) -> Term:
    return operate("fdiv", fmt.bits, (fmt,), a, b)


def frem(fmt: Format, a: Term, b: Term) -> Term:
    """C's fmod: the result has the sign of `a`."""
    return operate("frem", fmt.bits, (fmt,), a, b)


def fma(fmt: Format, a: Term, b: Term, c: Term) -> Term:
    return operate("fma", fmt.bits, (fmt,), a, b, c)


def fsqrt(fmt: Format, x: Term) -> Term:
    return operate("fsqrt", fmt.bits, (fmt,), x)


def fround(fmt: Format, x: Term, mode: str) -> Term:
    assert mode in ROUNDING_MODES
    return operate("fround", fmt.bits, (fmt, mode), x)


def fconvert(source: Format, target: Format, x: Term) -> Term:
    return operate("fconvert", target.bits, (source, target), x)


def from_int(fmt: Format, x: Term, signed: bool) -> Term:
    return operate("from_int", fmt.bits, (fmt, x.width, signed), x)


def to_int(fmt: Format, x: Term, width: int, signed: bool) -> Term:
    """Rounds toward zero. Gives 0 where `fits_int` is false."""
    return operate("to_int", width, (fmt, width, signed), x)


def fits_int(fmt: Format, x: Term, width: int, signed: bool) -> Term:
    return operate("fits_int", 1, (fmt, width, signed), x)


def flt(fmt: Format, a: Term, b: Term) -> Term:
    return FALSE if a is b else operate("flt", 1, (fmt,), a, b)


def feq(fmt: Format, a: Term, b: Term) -> Term:
    return ~is_nan(fmt, a) if a is b else operate("feq", 1, (fmt,), a, b)


def is_nan(fmt: Format, x: Term) -> Term:
    return x.trunc(fmt.bits - 1).ugt(fmt.infinity)
