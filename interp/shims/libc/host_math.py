"""The inexact functions of libm on constants, as the host's own libm computes them.

A function of a narrower format is computed on doubles and then rounded, as LLVM folds it.
"""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from struct import pack, unpack

import numpy as np

from semantics.errors import Unsupported
from semantics.rules.fast_math import X87, packed, unpacked
from semantics.terms import Term, const
from semantics.terms.floats import Format, fconvert
from semantics.terms.softfloat import DOUBLE


def _gamma_at_edge(x: float) -> float:
    is_pole = x < 0 and (math.isinf(x) or x.is_integer())
    return math.nan if is_pole else math.copysign(math.inf, x)


def _logb(x: float) -> float:
    return -math.inf if not x else math.frexp(x)[1] - 1.0 if math.isfinite(x) else abs(x)


_IN_PYTHON: dict[str, Callable[..., float]] = {
    "exp10": lambda x: math.pow(10, x),
    "hypot": lambda x, y: abs(complex(x, y)),  # math.hypot is not libm's
    "tgamma": math.gamma,
    "logb": _logb,
}
# Python raises an exception at a pole or outside the domain, where numpy gives what C gives.
_AT_EDGES: dict[str, Callable[..., object]] = {
    "exp10": lambda x: np.power(type(x)(10), x),
    "tgamma": _gamma_at_edge,
    "lgamma": lambda x: math.inf,
    "remainder": lambda x, y: math.nan,
}


def computed(name: str, fmt: Format, operands: Sequence[Term]) -> Term:
    if fmt.bits > DOUBLE.bits:
        return _extended(name, fmt, operands)
    numbers = [unpack("<d", pack("<Q", fconvert(fmt, DOUBLE, x).ones))[0] for x in operands]
    try:
        result = (_IN_PYTHON.get(name) or getattr(math, name))(*numbers)
    except (ValueError, OverflowError):
        result = float(_by_numpy(name, numbers))
    return fconvert(DOUBLE, fmt, const(64, unpack("<Q", pack("<d", result))[0]))


class _LongDouble(ctypes.c_longdouble):
    """A subclass, which ctypes does not round to a Python float."""


def _extended(name: str, fmt: Format, operands: Sequence[Term]) -> Term:
    is_ours = np.finfo(np.longdouble).nmant == fmt.fraction_bits
    if not is_ours or (function := getattr(ctypes.CDLL(None), f"{name}l", None)) is None:
        raise Unsupported(f"{name} of a long double, which this machine cannot compute")
    size, width = ctypes.sizeof(_LongDouble), 80 if fmt == X87 else fmt.bits
    data = (packed(fmt, each).ones.to_bytes(size, "little") for each in operands)
    function.restype = _LongDouble
    result = function(*map(_LongDouble.from_buffer_copy, data))
    return unpacked(fmt, const(width, int.from_bytes(bytes(result), "little")))


def _by_numpy(name: str, numbers: Sequence[object]) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.asarray((_AT_EDGES.get(name) or getattr(np, name))(*numbers))
