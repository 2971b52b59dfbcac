"""math.h, and the intrinsics that stand for its inexact functions. Python's `math` computes them.

That is the host's libm, but for the gamma functions.
A function of floats is computed on doubles and then rounded. None of them sets errno.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from interp.exec.plain import bits_of, float_of
from interp.exec.process import Process
from interp.exec.regions import Pointer
from interp.shims.libc.calling import define
from semantics.terms import softfloat

Real = Callable[..., float]

# Python raises an exception at a pole or outside the domain, where numpy gives what C gives.
_INEXACT: dict[str, tuple[Real, Callable[..., object]]] = {
    name: (getattr(math, name), getattr(np, name.replace("a", "arc", name[0] == "a")))
    for name in (
        *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh"),
        *("atanh", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "cbrt"),
    )
}


def _total(quick: Real, careful: Callable[..., object]) -> Real:
    def compute(*operands: float) -> float:
        try:
            return quick(*operands)
        except (ValueError, OverflowError):
            with np.errstate(all="ignore"):
                return float(np.asarray(careful(*operands)))

    return compute


def _both(signature: str, name: str, function: Real, intrinsic: bool = False) -> None:
    define(signature, name, f"{name}f", *[f"llvm.{name}"] * intrinsic, pure=True)(function)


def _rounding(mode: str) -> Real:
    return lambda x: float_of(softfloat.fround(softfloat.DOUBLE, mode, bits_of(x, 64)), 64)


def _directed(to_integer: Callable[[float], int]) -> Real:
    return lambda x: math.copysign(to_integer(x), x) if math.isfinite(x) else x


def _to_long(rounded: Real) -> Callable[[float], int]:
    """Out of range, the result is unspecified."""
    return lambda x: int(rounded(x)) if abs(x) < 2.0**63 else -1 << 63


def _fma(format: softfloat.Format) -> Real:
    width = format.bits
    return lambda *xs: float_of(softfloat.fma(format, *(bits_of(x, width) for x in xs)), width)


def _powi(base: float, exponent: int) -> float:
    """By squaring. LangRef leaves the order, and so the last bits, open."""
    result, left = 1.0, abs(exponent)
    while left:
        result, base, left = result * base if left & 1 else result, base * base, left >> 1
    return result if exponent >= 0 else 1 / result if result else math.copysign(math.inf, result)


def _gamma_at_edge(x: float) -> float:
    is_pole = x < 0 and (math.isinf(x) or x.is_integer())
    return math.nan if is_pole else math.copysign(math.inf, x)


def _logb(x: float) -> float:
    return -math.inf if not x else math.frexp(x)[1] - 1.0 if math.isfinite(x) else abs(x)


for _name, _ways in _INEXACT.items():
    _both("f:f", _name, _total(*_ways), intrinsic=True)
_both("f:f", "exp10", _total(lambda x: math.pow(10, x), lambda x: math.inf), intrinsic=True)
_both("f:ff", "pow", _total(math.pow, np.power), intrinsic=True)
_both("f:ff", "atan2", math.atan2, intrinsic=True)
_both("f:f", "sqrt", lambda x: math.sqrt(x) if x >= 0 else math.nan)
_both("f:ff", "hypot", _total(lambda x, y: abs(complex(x, y)), np.hypot))
_both("f:ff", "fmod", _total(math.fmod, np.fmod))
_both("f:ff", "remainder", _total(math.remainder, lambda x, y: math.nan))
_both("f:f", "tgamma", _total(math.gamma, _gamma_at_edge))
_both("f:f", "lgamma", _total(math.lgamma, lambda x: math.inf))
_both("f:f", "logb", _logb)
define("f:ff", "nextafter", pure=True)(math.nextafter)
_both("f:f", "erf", math.erf)
_both("f:f", "erfc", math.erfc)
_both("f:f", "fabs", abs)
_both("f:ff", "copysign", math.copysign)
_both("f:ff", "fmin", lambda x, y: y if x != x or y < x else x)
_both("f:ff", "fmax", lambda x, y: y if x != x or y > x else x)
_both("f:ff", "fdim", lambda x, y: 0.0 if x <= y else x - y)
_both("f:f", "floor", _directed(math.floor))
_both("f:f", "ceil", _directed(math.ceil))
_both("f:f", "trunc", _directed(math.trunc))
_both("f:f", "round", _rounding("nearest-away"))
for _name in ("rint", "nearbyint", "roundeven"):
    _both("f:f", _name, _directed(round))
for _name in ("l", "ll"):
    _both("i:f", f"{_name}round", _to_long(_rounding("nearest-away")))
    _both("i:f", f"{_name}rint", _to_long(round))
for _name in ("ldexp", "scalbn"):
    _both("f:fi", _name, _total(math.ldexp, lambda x, _: x * math.inf))
define("f:fff", "fma", pure=True)(_fma(softfloat.DOUBLE))
define("f:fff", "fmaf", pure=True)(_fma(softfloat.FLOAT))
define("t:f", "llvm.modf", pure=True)(math.modf)
define("f:fi", "llvm.powi", pure=True)(_powi)


@define("f:fw", "frexp", "frexpf")
def _frexp(process: Process, number: float, to: Pointer) -> float:
    fraction, exponent = math.frexp(number)
    process.write_integer(to, exponent, 4)
    return fraction


@define("f:fw", "modf", "modff")
def _modf(process: Process, number: float, to: Pointer) -> float:
    fraction, whole = math.modf(number)
    size = 8 if process.calling == "modf" else 4
    process.write_integer(to, bits_of(whole, 8 * size), size)
    return fraction
