"""Python's unbounded integers as expressions, each with the bounds that follow."""

from __future__ import annotations

from interp.exec.jit.source import Source, between, negation
from interp.exec.jit.symbols import Int, literal, range_of


def _made(text: str, low: int, high: int, align: int = 1) -> Int:
    return literal(low) if low == high else Int(f"({text})", low, high, align)


def add(a: Int, b: Int) -> Int:
    if a.value == 0 or b.value == 0:
        return b if a.value == 0 else a
    return _made(f"{a.text} + {b.text}", a.low + b.low, a.high + b.high, min(a.align, b.align))


def subtract(a: Int, b: Int) -> Int:
    if b.value == 0:
        return a
    return _made(f"{a.text} - {b.text}", a.low - b.high, a.high - b.low, min(a.align, b.align))


def multiply(a: Int, b: Int) -> Int:
    if a.value == 1 or b.value == 1:
        return b if a.value == 1 else a
    corners = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    return _made(f"{a.text} * {b.text}", min(corners), max(corners), a.align * b.align)


def shift_right(a: Int, amount: Int) -> Int:
    if amount.value == 0:
        return a
    corners = [x >> y for x in (a.low, a.high) for y in (amount.low, amount.high)]
    return _made(f"{a.text} >> {amount.text}", min(corners), max(corners))


def shift_left(a: Int, amount: Int) -> Int:
    corners = [x << y for x in (a.low, a.high) for y in (amount.low, amount.high)]
    return _made(f"{a.text} << {amount.text}", min(corners), max(corners))


def invert(a: Int) -> Int:
    return _made(f"~{a.text}", ~a.high, ~a.low)


def bitwise(operator: str, a: Int, b: Int) -> Int:
    if a.value is not None and b.value is not None:
        x, y = a.value, b.value
        return literal({"&": x & y, "|": x | y, "^": x ^ y}[operator])
    text = f"{a.text} {operator} {b.text}"
    ceilings = [each.high for each in (a, b) if each.low >= 0]
    align = max(a.align, b.align) if operator == "&" else 1
    if operator == "&" and ceilings:
        return _made(text, 0, min(ceilings), align)
    length = max((~n if n < 0 else n).bit_length() for n in (a.low, a.high, b.low, b.high))
    return _made(text, 0 if len(ceilings) == 2 else -1 << length, (1 << length) - 1, align)


def choose(condition: Int, a: Int, b: Int) -> Int:
    if condition.value is not None:
        return a if condition.value else b
    text = f"{a.text} if {condition.text} else {b.text}"
    return _made(text, min(a.low, b.low), max(a.high, b.high), min(a.align, b.align))


def floor_divide(a: Int, b: Int) -> Int:
    """Of numbers that are not negative, where the divisor is known not to be zero."""
    return _made(f"{a.text} // {b.text}", a.low // max(b.high, 1), a.high // max(b.low, 1))


def remainder(a: Int, b: Int) -> Int:
    return _made(f"{a.text} % {b.text}", 0, max(min(a.high, b.high - 1), 0))


def towards_zero(a: Int, b: Int, is_quotient: bool) -> Int:
    """C's quotient or remainder. Python rounds down, which is the same where the signs agree."""
    x, y, operator = a.text, b.text, "//" if is_quotient else "%"
    agree = f"{x} >= 0" if b.low >= 0 else f"({x} < 0) == ({y} < 0)"
    text = f"{x} {operator} {y} if {agree} else -(-{x} {operator} {y})"
    low, high = min(a.low, 0), max(a.high, 0)
    if not is_quotient:
        most = max(-b.low, b.high) - 1
        return _made(text, max(low, -most), min(high, most))
    if b.low < 0:
        return _made(text, min(low, -high), max(high, -low))
    return _made(text, -(-low // max(b.low, 1)), high // max(b.low, 1))


def less(a: Int, b: Int) -> Int:
    if b.value is not None:
        return between(a, min(a.low, b.value - 1), b.value - 1)
    if a.value is not None:
        return negation(between(b, min(b.low, a.value), a.value))
    if a.high < b.low or a.low >= b.high:
        return literal((a.high < b.low) & 1)
    if_true = (a.text, a.low, b.high - 1), (b.text, a.low + 1, b.high)
    if_false = (a.text, b.low, a.high), (b.text, b.low, a.high)
    named = (tuple(b for b in bounds if b[0].isidentifier()) for bounds in (if_true, if_false))
    return Int(f"({a.text} < {b.text})", 0, 1, 1, *named)


def equal(a: Int, b: Int) -> Int:
    if a.high < b.low or b.high < a.low or a.value is not None and b.value is not None:
        return literal((a.value is not None and a.value == b.value) & 1)
    if a.value is not None:
        a, b = b, a
    if_false: tuple[tuple[str, int, int], ...] = ()
    if b.value in (a.low, a.high) and a.text.isidentifier():
        if_false = ((a.text, a.low + (b.value == a.low), a.high - (b.value == a.high)),)
    return Int(f"({a.text} == {b.text})", 0, 1, 1, (), if_false)


def both(a: Int, b: Int) -> Int:
    if a.value is not None or b.value is not None:
        return literal(0) if 0 in (a.value, b.value) else b if a.value else a
    return Int(f"({a.text} and {b.text})", 0, 1, 1, a.if_true + b.if_true)


def either(a: Int, b: Int) -> Int:
    if a.value is not None or b.value is not None:
        return literal(1) if 1 in (a.value, b.value) else b if a.value == 0 else a
    return Int(f"({a.text} or {b.text})", 0, 1, 1, (), a.if_false + b.if_false)


def wrapped(source: Source, number: Int, width: int, signed: bool, keeps: bool = True) -> Int:
    """In the signed or the unsigned range. With `keeps`, a local's conversion is made only once."""
    number = source.facts.narrowed(number)
    low, high = range_of(width, signed)
    if number.lies_in(low, high):
        return number
    if number.value is not None:
        return literal((number.value - low) % (1 << width) + low)
    key = number.text, width, signed
    if isinstance(known := source.facts.forms.get(key), Int):
        return source.facts.narrowed(known)
    mask, half = literal((1 << width) - 1).text, literal(-low).text
    if not low:
        text = f"({number.text} & {mask})"
    elif number.text.isidentifier() and number.lies_in(0, 2 * high + 1):
        name, span = number.text, literal(1 << width).text
        text = f"({name} if {name} < {half} else {name} - {span})"
    else:
        text = f"(({number.text} + {half} & {mask}) - {half})"
    result = Int(text, low, high, min(number.align, 1 << width))
    if keeps and number.text.isidentifier():
        result = source.facts.forms[key] = source.atom(result)
    return result
