"""The float operators on columns, by way of `double`.

It holds each narrower number exactly, and has more than twice the digits. So a sum, product,
quotient or root that is rounded to it first is still rounded correctly.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from semantics.solver.columns import Column, as_signed
from semantics.terms import softfloat
from semantics.terms.softfloat import Format
from semantics.terms.term import Term

# The types that hold a format's bits and its numbers, and how far up in them its bits lie.
_STORAGE: dict[Format, tuple[Any, Any, int]] = {
    softfloat.HALF: (np.uint16, np.float16, 0),
    softfloat.BFLOAT: (np.uint32, np.float32, 16),
    softfloat.FLOAT: (np.uint32, np.float32, 0),
    softfloat.DOUBLE: (np.uint64, np.float64, 0),
}
_DIGITS = softfloat.DOUBLE.fraction_bits + 1


def _numbers(fmt: Format, bits: Column) -> Column:
    word, real, shift = _STORAGE[fmt]
    return (bits.astype(word) << shift).view(real).astype(np.float64)


def _bits(fmt: Format, numbers: Column) -> Column:
    word, real, shift = _STORAGE[fmt]
    if fmt != softfloat.DOUBLE:  # A cast may go by way of `float`, and round twice.
        least = 3 - (1 << fmt.exponent_bits - 1)
        last_place = np.maximum(np.frexp(numbers)[1], least) - fmt.fraction_bits - 1
        numbers = np.ldexp(np.rint(np.ldexp(numbers, -last_place)), last_place)
    return np.where(np.isnan(numbers), word(fmt.nan), numbers.astype(real).view(word) >> shift)


def _away(numbers: Column) -> Column:
    whole = np.trunc(numbers)
    return whole + np.copysign(np.abs(numbers - whole) >= 0.5, numbers)


_ROUNDINGS: dict[str, Callable[[Column], Column]] = {
    "nearest-even": np.rint,
    "nearest-away": _away,
    "up": np.ceil,
    "down": np.floor,
    "zero": np.trunc,
}


def _arithmetic(operate: Callable[..., Column]) -> Callable[..., Column]:
    return lambda fmt, *columns: _bits(fmt, operate(*(_numbers(fmt, each) for each in columns)))


def _fits_int(fmt: Format, width: int, signed: bool, a: Column) -> Column:
    whole, limit = np.trunc(_numbers(fmt, a)), 2.0 ** (width - signed)
    return (whole >= -limit * signed) & (whole < limit)


def _to_int(fmt: Format, width: int, signed: bool, a: Column) -> Column:
    numbers = np.where(_fits_int(fmt, width, signed, a), np.trunc(_numbers(fmt, a)), 0)
    return numbers.astype(np.int64 if signed else np.uint64).view(np.uint64)


def _from_int(fmt: Format, width: int, signed: bool, a: Column) -> Column:
    whole = as_signed(a, width) if signed else a
    return _bits(fmt, whole.astype(np.float64))


_OPERATIONS: dict[str, Callable[..., Column]] = {
    "fadd": _arithmetic(np.add),
    "fmul": _arithmetic(np.multiply),
    "fdiv": _arithmetic(np.divide),
    "frem": _arithmetic(np.fmod),
    "fsqrt": _arithmetic(np.sqrt),
    "flt": lambda fmt, a, b: _numbers(fmt, a) < _numbers(fmt, b),
    "feq": lambda fmt, a, b: _numbers(fmt, a) == _numbers(fmt, b),
    "fround": lambda fmt, mode, a: _bits(fmt, _ROUNDINGS[mode](_numbers(fmt, a))),
    "fconvert": lambda source, target, a: _bits(target, _numbers(source, a)),
    "from_int": _from_int,
    "to_int": _to_int,
    "fits_int": _fits_int,
}


def covers(term: Term) -> bool:
    if term.op not in _OPERATIONS or term.param[0] not in _STORAGE:
        return False
    if term.op == "fconvert":
        return term.param[1] in _STORAGE
    if term.op == "from_int" and term.param[0] != softfloat.DOUBLE:
        return bool(term.param[1] <= _DIGITS)
    return "int" not in term.op or term.param[1] <= 64


def operate(term: Term, *operands: Column) -> Column:
    return _OPERATIONS[term.op](*term.param, *operands)
