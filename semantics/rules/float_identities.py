"""Float arithmetic with LLVM's exact identities applied, so that both spellings are one term.

A result may be any NaN where IEEE 754 gives one, since its bits are chosen afterwards.
"""

from __future__ import annotations

from collections.abc import Callable

from semantics.terms import FALSE, Term, const, ite
from semantics.terms import floats as fp
from semantics.terms.floats import Format

Binary = Callable[[Format, Term, Term], Term]


def _by_cases(operation: Binary) -> Binary:
    """LLVM folds a `select` into an operand, with the operation's identity as one of its arms."""

    def split(fmt: Format, a: Term, b: Term) -> Term:
        identities = (0, _bias(fmt) << fmt.fraction_bits)
        for at, x in enumerate((a, b)):
            if x.op == "ite" and any(
                arm.value is not None and arm.value & ~fmt.sign_bit in identities
                for arm in x.args[1:]
            ):
                yes, no = ((a, arm) if at else (arm, b) for arm in x.args[1:])
                return ite(x.args[0], operation(fmt, *yes), operation(fmt, *no))
        return operation(fmt, a, b)

    return split


def _sign_last(operation: Binary) -> Binary:
    """A product or quotient is the same wherever a negation, or `fabs` of both, stands."""

    def negated(fmt: Format, a: Term, b: Term) -> Term:
        if a.value is not None and b.value is not None:
            return operation(fmt, a, b)
        (a, first), (b, second) = _without_negation(fmt, a), _without_negation(fmt, b)
        x, y = _under_fabs(a), _under_fabs(b)
        if x is not None and y is not None:
            return negated(fmt, x, y) & ~fmt.sign_bit ^ (first ^ second)
        return operation(fmt, a, b) ^ (first ^ second)

    return negated


def _without_negation(fmt: Format, x: Term) -> tuple[Term, int]:
    is_negation = x.op == "xor" and x.args[1].value == fmt.sign_bit
    flip = fmt.sign_bit if is_negation else (x.value or 0) & fmt.sign_bit
    return x ^ flip, flip


def _under_fabs(x: Term) -> Term | None:
    size = x.trunc(x.width - 1)
    if x.sign() is FALSE and size.op == "extract" and not size.param:
        return size.args[0] if size.args[0].width == x.width else None
    return None


@_by_cases
def fadd(fmt: Format, a: Term, b: Term) -> Term:
    for x, other in ((a, b), (b, a)):
        if other.value == fmt.sign_bit:
            return x
    return fp.fadd(fmt, a, b)


@_by_cases
def fsub(fmt: Format, a: Term, b: Term) -> Term:
    return fadd(fmt, a, b ^ fmt.sign_bit)


@_by_cases
@_sign_last
def fmul(fmt: Format, a: Term, b: Term) -> Term:
    for x, factor in ((a, b), (b, a)):
        if x.value is None and (power := _power_of_two(fmt, factor)) in (0, 1):
            return fp.fadd(fmt, x, x) if power else x
    return fp.fmul(fmt, a, b)


@_by_cases
@_sign_last
def fdiv(fmt: Format, a: Term, b: Term) -> Term:
    if a.value is not None or (power := _power_of_two(fmt, b)) is None or power == _bias(fmt):
        return fp.fdiv(fmt, a, b)
    reciprocal = _bias(fmt) - power << fmt.fraction_bits
    return fmul(fmt, a, const(fmt.bits, reciprocal))


def fma(fmt: Format, a: Term, b: Term, c: Term) -> Term:
    if c.value == fmt.sign_bit or 0 in (_power_of_two(fmt, a), _power_of_two(fmt, b)):
        return fadd(fmt, fmul(fmt, a, b), c)
    return fp.fma(fmt, a, b, c)


def fconvert(source: Format, target: Format, x: Term) -> Term:
    """With over twice the digits and ample range, computing wide and then rounding is no different.

    That is what lets LLVM do `float` arithmetic that C has promoted to `double` as `float`.
    """
    is_ample = source.fraction_bits > 2 * target.fraction_bits + 2
    if x.value is None and is_ample and source.exponent_bits >= target.exponent_bits + 3:
        wide, flip = _without_negation(source, x)
        if wide.op in _ROUNDS_TWICE_AS_ONCE and wide.param[0] == source:
            operands = [_narrowed(source, target, each) for each in wide.args]
            if len(exact := [each for each in operands if each is not None]) == len(operands):
                return _ROUNDS_TWICE_AS_ONCE[wide.op](target, *exact) ^ target.sign_bit * bool(flip)
        if (narrow := _narrowed(source, target, x)) is not None:
            return narrow
    return fp.fconvert(source, target, x)


def _narrowed(wide: Format, narrow: Format, x: Term) -> Term | None:
    """The same number in the narrow format, if it plainly has one there."""
    if x.value is not None:
        result = fp.fconvert(wide, narrow, x)
        return result if fp.fconvert(narrow, wide, result).value == x.value else None
    x, flip = _without_negation(wide, x)
    if x.op == "fconvert" and x.param == (narrow, wide):
        return x.args[0] ^ narrow.sign_bit * bool(flip)
    return None


_ROUNDS_TWICE_AS_ONCE: dict[str, Callable[..., Term]] = {
    "fadd": fadd,
    "fmul": fmul,
    "fdiv": fdiv,
    "fsqrt": fp.fsqrt,
}


def _power_of_two(fmt: Format, x: Term) -> int | None:
    """The exponent, if the magnitude is a constant, normal power of two."""
    if x.value is None:
        return None
    size = x.value & ~fmt.sign_bit
    field, fraction = divmod(size, 1 << fmt.fraction_bits)
    return None if fraction or size in (0, fmt.infinity) else field - _bias(fmt)


def _bias(fmt: Format) -> int:
    return (1 << fmt.exponent_bits - 1) - 1
