"""The float operators of terms as Python's own, for float and double.

The operators give only the preferred NaN, and in a Python float any NaN stands for that one.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from interp.exec.jit.source import negation
from interp.exec.jit.symbols import Int, literal, range_of
from interp.exec.plain import bits_of, float_of
from semantics.terms import Term
from semantics.terms.floats import fits_int
from semantics.terms.softfloat import DOUBLE, FLOAT, OPERATIONS

if TYPE_CHECKING:
    from interp.exec.jit.printer import Printer

_FORMATS = {32: FLOAT, 64: DOUBLE}
_EXACT_IN_DOUBLE = 1 << 53
_NOT_FLOATS = ("to_int", "fits_int", "flt", "feq")


def divided_by_zero(dividend: float, zero: float) -> float:
    return float_of(OPERATIONS["fdiv"](DOUBLE, bits_of(dividend, 64), bits_of(zero, 64)), 64)


def text_of(number: float) -> str:
    if math.isfinite(number):
        return f"({number!r})"
    return "nan" if number != number else "inf" if number > 0 else "(-inf)"


def exactly(printer: Printer, term: Term) -> str:
    """A Python float for the term. Leaves if it is a NaN that may not be the preferred one."""
    text = real(printer, term)
    if not _has_one_nan(printer, term):
        text = printer.source.named(text)
        printer.source.leave_if(f"{text} != {text}")
    return text


def real(printer: Printer, term: Term) -> str:
    """A Python float that is the term, except for the sign and payload of a NaN."""
    if term.value is not None:
        return text_of(float_of(term.value, term.width))
    if (known := printer.reals.get(term)) is not None:
        return known
    if (inner := _without_nan_choice(term)) is not term:
        return real(printer, inner)
    if term.op == "ite":
        condition, a, b = term.args
        return f"({real(printer, a)} if {printer.number(condition).text} else {real(printer, b)})"
    if (negated := _negated(term)) is not None:
        return f"(-{real(printer, negated)})"
    is_positive = term.op == "concat" and term.args[1].value == 0
    if is_positive and (whole := _signed(term.args[0], term.width)) is not None:
        return f"abs({real(printer, whole)})"
    if _is_native(term) and (text := _computed(printer, term)) is not None:
        if term.width == 32:
            printer.source.line(f"single[0] = {text}")
            text = printer.reals[term] = printer.source.named("single[0]")
        return text
    bits = printer.generic(term) if _is_result(term) else printer.form(term, signed=False)
    return f"float_of({bits.text}, {term.width})"


def condition(printer: Printer, term: Term) -> Int | None:
    """The condition, if it is about floats."""
    if term.op in ("flt", "feq") and _is_native(term):
        a, b = (real(printer, arg) for arg in term.args)
        return Int(f"({a} {'<' if term.op == 'flt' else '=='} {b})", 0, 1)
    if term.op == "fits_int" and _is_native(term) and term.param[1] > 1:
        low, high = range_of(*term.param[1:])
        is_exact = high < _EXACT_IN_DOUBLE  # otherwise Python compares with an integer, exactly
        ends = [text_of(float(n)) if is_exact else literal(n).text for n in (low - 1, high + 1)]
        return Int(f"({ends[0]} < {real(printer, term.args[0])} < {ends[1]})", 0, 1)
    tested = _tested_for_nan(term)
    if tested is not None and (tested in printer.reals or _is_result(tested)):
        name = printer.reals[tested] = printer.source.named(real(printer, tested))
        return negation(Int(f"({name} != {name})", 0, 1))
    return None


def number(printer: Printer, term: Term) -> Int | None:
    """The integer, if it comes from a float."""
    if term.op == "to_int" and _is_native(term):
        fmt, width, signed = term.param
        if printer.settled.get(fits_int(fmt, term.args[0], width, signed)):
            return Int(f"int({real(printer, term.args[0])})", *range_of(width, signed))
    elif term in printer.reals or _is_result(term):
        return Int(f"bits_of({real(printer, term)}, {term.width})", 0, term.mask)
    return None


def _computed(printer: Printer, term: Term) -> str | None:
    """On doubles. Rounding that to a float is exact, since a double has over twice the digits."""
    op, args, named = term.op, term.args, printer.source.named
    if op == "fadd":
        a, b = sorted(args, key=lambda arg: _negated(arg) is not None)
        negated = _negated(b)
        sign, b = ("+", b) if negated is None else ("-", negated)
        return f"({real(printer, a)} {sign} {real(printer, b)})"
    if op == "fmul":
        return f"({real(printer, args[0])} * {real(printer, args[1])})"
    if op == "fdiv":
        if args[1].value is not None and float_of(args[1].value, term.width):
            return f"({real(printer, args[0])} / {real(printer, args[1])})"
        x, y = (named(real(printer, arg)) for arg in args)
        return f"({x} / {y} if {y} else divided_by_zero({x}, {y}))"
    if op == "fsqrt":
        x = named(real(printer, args[0]))
        return f"(sqrt({x}) if {x} >= 0.0 else nan)"
    if op == "fconvert":
        return real(printer, args[0])
    if op == "from_int" and 1 < args[0].width <= 128:
        whole = printer.form(args[0], signed=term.param[2])
        if term.width == 64 or whole.lies_in(-_EXACT_IN_DOUBLE, _EXACT_IN_DOUBLE):
            return f"float({whole.text})"
    return None


def _is_native(term: Term) -> bool:
    if term.op not in OPERATIONS:
        return False
    formats = term.param[:2] if term.op == "fconvert" else term.param[:1]
    return all(each in _FORMATS.values() for each in formats)


def _is_result(term: Term) -> bool:
    """Whether it is a float or a double that an operator gives."""
    if term.op not in OPERATIONS or term.op in _NOT_FLOATS:
        return False
    return bool(term.param[term.op == "fconvert"] == _FORMATS.get(term.width))


def _has_one_nan(printer: Printer, term: Term) -> bool:
    term = _without_nan_choice(term)
    if term.value is not None:
        return bits_of(float_of(term.value, term.width), term.width) == term.value
    if term.op == "ite":
        return all(_has_one_nan(printer, arm) for arm in term.args[1:])
    return term.op == "var" and term in printer.reals or _is_result(term)


def _negated(term: Term) -> Term | None:
    is_flip = term.op == "xor" and term.args[1].value == 1 << term.width - 1
    return term.args[0] if is_flip else None


def _signed(magnitude: Term, width: int) -> Term | None:
    """The float of which these are all the bits but the sign."""
    fits = magnitude.op == "extract" and magnitude.param == 0 and magnitude.width == width - 1
    return magnitude.args[0] if fits and magnitude.args[0].width == width else None


def _tested_for_nan(term: Term) -> Term | None:
    """The float of which the condition says that it is no NaN."""
    if term.op != "ult" or (fmt := _FORMATS.get(term.args[0].width + 1)) is None:
        return None
    return _signed(term.args[0], fmt.bits) if term.args[1].value == fmt.infinity + 1 else None


def _without_nan_choice(term: Term) -> Term:
    """The result of an operator, from a choice between it and the NaN that it gives anyway."""
    if term.op != "ite" or term.args[2].value != _FORMATS[term.width].nan:
        return term
    test, result, _ = term.args
    return result if _is_result(result) and _tested_for_nan(test) is result else term
