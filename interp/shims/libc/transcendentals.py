"""sin, exp, pow and their kin, over terms.

Each is an unknown function, but for what C's Annex F fixes and what LLVM takes for granted:
special values, symmetry, the sign, and where the result is NaN.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from interp.machine.approximations import Approximation
from interp.shims.libc.host_math import computed
from semantics.rules.exponents import ldexp
from semantics.rules.fast_math import is_infinite, is_zero, magnitude
from semantics.terms import FALSE, TRUE, Term, any_of, apply, concat, const, ite
from semantics.terms import floats as fp
from semantics.terms.floats import Format, feq, flt, is_nan

LAST_BITS = Approximation("the last bits of libm's results are this machine's", only_widens=True)
Case = tuple[Term, Term]  # a condition, and the result where it holds


class _Numbers:
    def __init__(self, fmt: Format) -> None:
        self.fmt = fmt
        self.zero, self.one = self.of(0), self.of(1)
        self.infinity, self.nan = const(fmt.bits, fmt.infinity), const(fmt.bits, fmt.nan)

    def of(self, integer: int) -> Term:
        return fp.from_int(self.fmt, const(8, integer), signed=True)

    def minus(self, x: Term) -> Term:
        return x ^ self.fmt.sign_bit

    def size(self, x: Term) -> Term:
        return magnitude(x).zext(x.width)

    def above_one(self, x: Term) -> Term:
        return self.size(x).ugt(self.one)

    def is_negative(self, x: Term) -> Term:
        return x.sign() & ~is_zero(x)

    def is_whole(self, x: Term) -> Term:
        return feq(self.fmt, fp.fround(self.fmt, x, "zero"), x)


@dataclass(frozen=True, slots=True)
class _Shape:
    cases: Callable[[_Numbers, Term], list[Case]] = lambda n, x: []
    symmetry: str = ""  # odd or even
    sign: str = ""  # positive, or same as the operand's
    is_within_one: bool = False


def _periodic(n: _Numbers, x: Term) -> list[Case]:
    return [(is_infinite(n.fmt, x), n.nan)]


def _unbounded(n: _Numbers, x: Term) -> list[Case]:
    return [(is_infinite(n.fmt, x), x)]


def _exponential(n: _Numbers, x: Term) -> list[Case]:
    return [(is_zero(x), n.one), (is_infinite(n.fmt, x), ite(x.sign(), n.zero, x))]


def _logarithmic(n: _Numbers, x: Term) -> list[Case]:
    edges = [(is_zero(x), n.minus(n.infinity)), (x.sign(), n.nan), (x.eq(n.one), n.zero)]
    return edges + _unbounded(n, x)


def _log1p(n: _Numbers, x: Term) -> list[Case]:
    edges = [(x.eq(n.minus(n.one)), n.minus(n.infinity)), (x.sign() & n.above_one(x), n.nan)]
    return edges + _unbounded(n, x)


_SHAPES = {
    "sin": _Shape(_periodic, "odd", is_within_one=True),
    "cos": _Shape(lambda n, x: [(is_zero(x), n.one), *_periodic(n, x)], "even", is_within_one=True),
    "tan": _Shape(_periodic, "odd"),
    "asin": _Shape(lambda n, x: [(n.above_one(x), n.nan)], "odd", "same"),
    "acos": _Shape(lambda n, x: [(n.above_one(x), n.nan), (x.eq(n.one), n.zero)], "", "positive"),
    "atan": _Shape(symmetry="odd", sign="same"),
    **dict.fromkeys(("sinh", "asinh", "cbrt"), _Shape(_unbounded, "odd", "same")),
    "cosh": _Shape(lambda n, x: _exponential(n, n.size(x)), "even", "positive"),
    **dict.fromkeys(("tanh", "erf"), _Shape(symmetry="odd", sign="same", is_within_one=True)),
    "acosh": _Shape(
        lambda n, x: [(flt(n.fmt, x, n.one), n.nan), (x.eq(n.one), n.zero)], "", "positive"
    ),
    "atanh": _Shape(lambda n, x: [(n.above_one(x), n.nan)], "odd", "same"),
    **dict.fromkeys(("exp", "exp2", "exp10"), _Shape(_exponential, sign="positive")),
    "expm1": _Shape(sign="same"),
    **dict.fromkeys(("log", "log2", "log10"), _Shape(_logarithmic)),
    "log1p": _Shape(_log1p, sign="same"),
    **dict.fromkeys(("erfc", "lgamma"), _Shape()),
    "logb": _Shape(symmetry="even"),
}
UNARY = (*_SHAPES, "tgamma")
BINARY = ("pow", "atan2", "hypot", "remainder")


def value_of(name: str, fmt: Format, *operands: Term) -> tuple[Term, Term]:
    """With the condition under which every libm gives it."""
    n = _Numbers(fmt)
    cases, general = _cases(name, n, *operands)
    is_exact = any_of([when for when, _ in cases])
    for when, value in reversed(cases):
        general = ite(when, value, general)
    return general, is_exact


def _cases(name: str, n: _Numbers, *operands: Term) -> tuple[list[Case], Term]:
    fmt, x = n.fmt, operands[0]
    if name in ("pow", "powi"):
        return (_pow if name == "pow" else _powi)(n, *operands)
    if name == "hypot":
        a, b = map(n.size, operands)
        cases = [(is_infinite(fmt, a) | is_infinite(fmt, b), n.infinity)]
        cases += [(is_zero(a), b), (is_zero(b), a), (is_nan(fmt, a) | is_nan(fmt, b), n.nan)]
        return cases, n.size(_number(name, n, a, b))
    cases = [(any_of([is_nan(fmt, each) for each in operands]), n.nan)]
    if name not in _SHAPES:
        return cases, (_number if name == "atan2" else _unknown)(name, n, *operands)
    shape = _SHAPES[name]
    if shape.symmetry == "odd" or shape.sign == "same":
        cases.append((is_zero(x), x))
    if name == "exp2" and x.op == "from_int":
        whole = x.args[0] if x.param[2] else x.args[0].zext(x.args[0].width + 1)
        cases.append((TRUE, ldexp(fmt, n.one, whole)))
    if name == "exp2" and x.value is not None and fp.fits_int(fmt, x, 32, True) is TRUE:
        cases.append((n.is_whole(x), ldexp(fmt, n.one, fp.to_int(fmt, x, 32, True))))
    general = _number(name, n, n.size(x) if shape.symmetry else x)
    if shape.is_within_one:
        general = ite(n.above_one(general), n.one, general)
    if shape.sign:
        general = concat([magnitude(general), x.sign() if shape.sign == "same" else FALSE])
    elif shape.symmetry == "odd":
        general = concat([magnitude(general), general.sign() ^ x.sign()])
    return cases + shape.cases(n, x), general


def _unknown(name: str, n: _Numbers, *operands: Term) -> Term:
    if all(each.value is not None for each in operands):
        return computed(name, n.fmt, operands)
    return apply(f"{name} in {n.fmt} of {operands[-1].width} bits", n.fmt.bits, operands)


def _number(name: str, n: _Numbers, *operands: Term) -> Term:
    value = _unknown(name, n, *operands)
    return ite(is_nan(n.fmt, value), n.zero, value)


def is_plain_power(fmt: Format, exponent: Term) -> Term:
    """Whether LLVM turns the power into arithmetic, which leaves errno alone."""
    n = _Numbers(fmt)
    return exponent.eq(n.of(2)) | exponent.eq(n.of(-1))


def _plain_power(n: _Numbers, x: Term, exponent: Term) -> Term | None:
    fmt = n.fmt
    if exponent.value == n.of(2).value:
        return fp.fmul(fmt, x, x)
    if exponent.value == n.of(-1).value:
        return fp.fdiv(fmt, n.one, x)
    if exponent.value == fp.fdiv(fmt, n.one, n.of(2)).value:
        return ite(is_infinite(fmt, x), n.infinity, n.size(fp.fsqrt(fmt, x)))
    return None


def _pow(n: _Numbers, x: Term, y: Term) -> tuple[list[Case], Term]:
    fmt = n.fmt
    cases = [(is_zero(y) | x.eq(n.one), n.one), (y.eq(n.one), x)]
    cases.append((is_nan(fmt, x) | is_nan(fmt, y), n.nan))
    plain = _plain_power(n, x, y)
    # Where both are constants, the host's libm has the last word, as it has in LLVM's folds.
    if plain is not None and (x.value is None or computed("pow", fmt, [x, y]).value == plain.value):
        return [*cases, (TRUE, plain)], x
    if y.value is None and x.value == n.of(10).value:
        return _cases("exp10", n, y)
    if y.value is None and x.value is not None and (power := _power_of_two(n, x.value)) is not None:
        return _cases("exp2", n, y if power == 1 else fp.fmul(fmt, y, _whole(n, power)))
    is_whole = n.is_whole(y)
    is_odd = is_whole & ~n.is_whole(fp.fdiv(fmt, y, n.of(2))) & n.size(y).uge(n.one)
    sign, is_edge = x.sign() & is_odd, is_zero(x) | is_infinite(fmt, x) | is_infinite(fmt, y)
    edge = ite(n.size(x).eq(n.one), n.one, ite(n.above_one(x) ^ y.sign(), n.infinity, n.zero))
    cases += [(is_edge, concat([magnitude(edge), sign])), (x.sign() & ~is_whole, n.nan)]
    return cases, concat([magnitude(_number("pow", n, n.size(x), y)), sign])


def _whole(n: _Numbers, integer: int) -> Term:
    return fp.from_int(n.fmt, const(32, integer), signed=True)


def _power_of_two(n: _Numbers, bits: int) -> int | None:
    power, fraction = divmod(bits - n.one.ones, 1 << n.fmt.fraction_bits)
    return power if power and not fraction and 0 < bits < n.fmt.infinity else None


def _powi(n: _Numbers, x: Term, power: Term) -> tuple[list[Case], Term]:
    """LangRef leaves the order of the multiplications, and so the last bits, open."""
    fmt = n.fmt
    cases = [(power.eq(0) | x.eq(n.one), n.one), (power.eq(1), x), (is_nan(fmt, x), n.nan)]
    if power.value is not None and power.signed in (2, -1):
        return [*cases, (TRUE, _squared_up(n, x, power.signed))], x
    if power.value is not None and x.value is not None:
        return cases, _squared_up(n, x, power.signed)
    if power.value is not None and n.size(x).value is not None:
        size = magnitude(_squared_up(n, n.size(x), power.signed))
    else:
        size = magnitude(_number("powi", n, n.size(x), power))
    return cases, concat([size, x.sign() & power.trunc(1)])


def _squared_up(n: _Numbers, x: Term, power: int) -> Term:
    result, left = None, abs(power)
    while left:
        if left & 1:
            result = x if result is None else fp.fmul(n.fmt, result, x)
        x, left = fp.fmul(n.fmt, x, x), left >> 1
    result = n.one if result is None else result
    return result if power >= 0 else fp.fdiv(n.fmt, n.one, result)
