"""Floats of any format as text, and back. Both ways are exact."""

from __future__ import annotations

import re
from decimal import Decimal

from semantics.rules.fast_math import X87, format_of, packed, unpacked
from semantics.terms import Term, const
from semantics.terms.softfloat import Format, decode, encode
from semantics.types import DOUBLE, FP128, X86_FP80, Type

NUMBER = re.compile(
    rb"\s*([-+]?)(?:(inf(?:inity)?)|(nan)(?:\((\w*)\))?"
    rb"|0x(?=\.?[0-9a-f])([0-9a-f]*)\.?([0-9a-f]*)(?:p([-+]?[0-9]+))?"
    rb"|(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:e([-+]?[0-9]+))?)",
    re.I,
)
_MOST_DIGITS = 12_000  # more than any boundary between two floats has
_FAR = 20_000  # no format reaches this power of two


def long_double(triple: str) -> Type:
    if "msvc" in triple or re.match("(arm64|aarch64)-apple|arm(?!64)|thumb", triple):
        return DOUBLE
    return X86_FP80 if re.match("x86|amd64|i.86|$", triple) else FP128


def written(type: Type, bits: Term, style: str, precision: int | None, alternate: bool) -> str:
    """The magnitude as printf's a, e, f or g has it, without the 0x."""
    fmt = format_of(type)
    size = unpacked(fmt, bits).ones & fmt.sign_bit - 1
    if size >= fmt.infinity:
        return "inf" if size == fmt.infinity else "nan"
    digits, exponent = decode(fmt, size)
    if style == "a":
        return _hexadecimal(fmt, digits, exponent, precision, alternate)
    whole = digits << exponent if exponent >= 0 else digits * 5**-exponent
    number = Decimal((0, Decimal(whole).as_tuple().digits, min(exponent, 0)))
    places, power = 6 if precision is None else precision, ""
    if style == "f":
        body = f"{number:.{places}f}"
    else:
        places = max(places - (style == "g"), 0)
        body, _, power = f"{number or 0.0:.{places}e}".partition("e")
        if style == "g" and -4 <= int(power) <= places:
            body, power = f"{number:.{places - int(power)}f}", ""
    if style == "g" and not alternate and "." in body:
        body = body.rstrip("0").rstrip(".")
    return body + "." * (alternate and "." not in body) + (power and f"e{int(power):+03}")


def _hexadecimal(
    fmt: Format, digits: int, exponent: int, precision: int | None, alternate: bool
) -> str:
    """As in glibc, the first digit has whatever bits the others leave over."""
    places = fmt.fraction_bits // 4
    exponent = exponent + 4 * places if digits else 0
    if precision is not None and precision < places:
        dropped, places = 4 * (places - precision), precision
        digits = digits + (1 << dropped - 1) - 1 + (digits >> dropped & 1) >> dropped
        if fmt == X87 and digits >> 4 * places + 4:
            digits, exponent = digits >> 4, exponent + 4
    text = f"{digits:0{places + 1}x}"
    fraction = text[1:].rstrip("0").ljust(precision or 0, "0")
    return f"{text[0]}{'.' * bool(fraction or alternate)}{fraction}p{exponent:+}"


def parsed(type: Type, found: re.Match[bytes]) -> tuple[Term, bool]:
    """The bits of what `NUMBER` matched, and whether it is out of range."""
    fmt = format_of(type)
    minus, infinity, nan, payload, *parts = (each.decode() for each in found.groups(b""))
    size, is_out_of_range = fmt.infinity, False
    if nan:
        size = fmt.nan | _payload(payload) & (1 << fmt.fraction_bits) - 1
    elif not infinity:
        is_hexadecimal = bool(parts[0] or parts[1])
        top, bottom = _ratio(16, *parts[:3]) if is_hexadecimal else _ratio(10, *parts[3:])
        shift = fmt.fraction_bits + 3 + bottom.bit_length() - top.bit_length()
        quotient, rest = divmod(top << max(shift, 0), bottom << max(-shift, 0))
        size = encode(fmt, 0, quotient << 1 | (rest != 0), -shift - 1)
        digits, exponent = decode(fmt, size)
        is_tiny = not size >> fmt.fraction_bits and digits * bottom != top << -exponent
        is_out_of_range = size == fmt.infinity or is_tiny
    return packed(fmt, const(fmt.bits, size | fmt.sign_bit * (minus == "-"))), is_out_of_range


def _payload(text: str) -> int:
    if not re.fullmatch("0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,21}|[1-9][0-9]{0,18}", text):
        return 0
    return int(text, 16 if "x" in text.lower() else 8 if text[0] == "0" else 10)


def _ratio(base: int, whole: str, fraction: str, power: str) -> tuple[int, int]:
    digits = (whole + fraction).lstrip("0")
    if digits[_MOST_DIGITS:].strip("0"):
        kept = digits[:_MOST_DIGITS] + "1"
    else:
        kept = digits[:_MOST_DIGITS]
    radix, step = (2, 4) if base == 16 else (10, 1)
    scale = int(power.lstrip("+-0")[:18] or 0) * (-1 if power.startswith("-") else 1)
    scale += step * (len(digits) - len(kept) - len(fraction))
    scale = max(-_FAR - step * len(kept), min(scale, _FAR))
    number = int(kept or "0", 16) if base == 16 else int(Decimal(kept or "0"))
    return (number * radix**scale, 1) if scale >= 0 else (number, radix**-scale)
