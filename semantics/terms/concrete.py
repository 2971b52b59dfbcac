"""What each operator means on plain unsigned integers. Every back end is held to this."""

from __future__ import annotations

import operator
from collections.abc import Callable

from semantics.terms import softfloat
from semantics.terms.term import Term


def to_signed(value: int, width: int) -> int:
    return value - (1 << width) if value >> width - 1 else value


def sdiv(a: int, b: int, width: int) -> int:
    a, b = to_signed(a, width), to_signed(b, width)
    quotient = abs(a) // abs(b) if b else -1
    return -quotient if (a < 0) != (b < 0) else quotient


def srem(a: int, b: int, width: int) -> int:
    a, b = to_signed(a, width), to_signed(b, width)
    remainder = abs(a) % abs(b) if b else abs(a)
    return -remainder if a < 0 else remainder


DIVISIONS: dict[str, Callable[[int, int, int], int]] = {
    "udiv": lambda a, b, width: a // b if b else -1,
    "urem": lambda a, b, width: a % b if b else a,
    "sdiv": sdiv,
    "srem": srem,
}
COUNTS: dict[str, Callable[[int, int], int]] = {
    "popcount": lambda a, width: a.bit_count(),
    "leading_zeros": lambda a, width: width - a.bit_length(),
    "trailing_zeros": lambda a, width: (a & -a).bit_length() - 1 if a else width,
}
EXACT: dict[str, Callable[[int, int], int]] = {
    "add_overflows": operator.add,
    "sub_overflows": operator.sub,
    "mul_overflows": operator.mul,
}


def overflows(op: str, a: int, b: int, width: int, signed: bool) -> bool:
    if signed:
        return EXACT[op](to_signed(a, width), to_signed(b, width)) >> width - 1 not in (0, -1)
    return EXACT[op](a, b) >> width != 0


def pack(values: list[int], widths: list[int]) -> int:
    """Concatenates integers, by halves when they are many so that the time is not quadratic."""
    if len(values) > 32:
        half = len(values) // 2
        high = pack(values[half:], widths[half:])
        return pack(values[:half], widths[:half]) | high << sum(widths[:half])
    packed = start = 0
    for index, value in enumerate(values):
        packed |= value << start
        start += widths[index]
    return packed


def _slt(term: Term, a: int, b: int) -> int:
    top = 1 << term.args[0].width - 1
    return a ^ top < b ^ top


def _float(term: Term, *values: int) -> int:
    return softfloat.OPERATIONS[term.op](*term.param, *values)


# From a node and its operands' values to its own, which the caller wraps to the node's width.
MEANING: dict[str, Callable[..., int]] = {
    "add": lambda t, *values: sum(values),
    "mul": lambda t, a, b: a * b,
    "and": lambda t, a, b: a & b,
    "or": lambda t, a, b: a | b,
    "xor": lambda t, a, b: a ^ b,
    "not": lambda t, a: ~a,
    "shl": lambda t, a, b: a << b if b < t.width else 0,
    "lshr": lambda t, a, b: a >> b,
    "ashr": lambda t, a, b: to_signed(a, t.width) >> b,
    "eq": lambda t, a, b: a == b,
    "ult": lambda t, a, b: a < b,
    "slt": _slt,
    "ite": lambda t, c, a, b: a if c else b,
    "extract": lambda t, a: a >> t.param,
    "sext": lambda t, a: to_signed(a, t.args[0].width),
    "concat": lambda t, *values: pack(list(values), [arg.width for arg in t.args]),
    **dict.fromkeys(DIVISIONS, lambda t, a, b: DIVISIONS[t.op](a, b, t.width)),
    **dict.fromkeys(COUNTS, lambda t, a: COUNTS[t.op](a, t.width)),
    **dict.fromkeys(EXACT, lambda t, a, b: overflows(t.op, a, b, t.args[0].width, t.param)),
    **dict.fromkeys(softfloat.OPERATIONS, _float),
}
