"""Float literals: every spelling up to LLVM 23's is read, and LLVM 22's is written."""

from __future__ import annotations

import math
import re
import struct

from interp.ir.errors import Fault
from interp.ir.literals import read_digits
from semantics.types import BFLOAT, DOUBLE, FLOAT, FP128, HALF, PPC_FP128, X86_FP80, FloatType

_LETTERS = {HALF: "H", BFLOAT: "R", X86_FP80: "K", FP128: "L", PPC_FP128: "M"}
_PATTERN = re.compile(r"(f0x|0x[HRKLM]?)([0-9a-fA-F]+)")
_DECIMAL = re.compile(r"([-+]?)([0-9]{1,20000})\.([0-9]{0,20000})(?:[eE]([-+]?[0-9]{1,9}))?")
_HEXADECIMAL = re.compile(r"([-+]?)0x([0-9a-fA-F]+)\.([0-9a-fA-F]*)[pP]([-+]?[0-9]{1,9})")
_SPECIAL = re.compile(r"([-+])(?:(inf|qnan)|(s?nan)\(0x([0-9a-fA-F]+)\))")
_WORD = (1 << 64) - 1


def read_float(token: str, type: FloatType) -> int | None:
    """The bit pattern of a float literal, or None if the token is not one."""
    if found := _PATTERN.fullmatch(token):
        return _from_pattern(found[1], found[2], type)
    if type is PPC_FP128:
        return _as_double_pair(token)
    if found := _DECIMAL.fullmatch(token):
        digits = (found[2] + found[3]).lstrip("0") or "0"
        # Beyond these bounds every format overflows or underflows alike.
        power = max(-6000 - len(digits), min(int(found[4] or 0) - len(found[3]), 6000))
        ratio = read_digits(digits) * 10 ** max(power, 0), 10 ** max(-power, 0)
        return _signed(found[1], _round(*ratio, type)[0], type)
    if found := _HEXADECIMAL.fullmatch(token):
        whole = int(found[2] + found[3], 16)
        power = max(-20000 - whole.bit_length(), min(int(found[4]) - 4 * len(found[3]), 20000))
        return _signed(found[1], _round(whole << max(power, 0), 1 << max(-power, 0), type)[0], type)
    if found := _SPECIAL.fullmatch(token):
        payload = int(found[4] or "0", 16)
        return _signed(found[1], _special(found[2] or found[3], payload, type), type)
    return None


def spell_float(bits: int, type: FloatType) -> str:
    if type in _LETTERS:
        shown = _swap_words(bits) if type.bits == 128 else bits
        return f"0x{_LETTERS[type]}{shown:0{type.bits // 4}X}"
    if type is FLOAT:
        bits = _widen(bits)
    value = _double(bits)
    short = f"{value:.5e}".replace("e", "0e")
    return short if math.isfinite(value) and float(short) == value else f"0x{bits:X}"


def _double(bits: int) -> float:
    return float(struct.unpack("<d", bits.to_bytes(8, "little"))[0])


def _widen(bits: int) -> int:
    if bits >> 23 & 0xFF == 0xFF:  # The hardware would quieten a signalling NaN.
        return bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    (value,) = struct.unpack("<f", bits.to_bytes(4, "little"))
    return int.from_bytes(struct.pack("<d", value), "little")


def _swap_words(bits: int) -> int:
    return (bits & _WORD) << 64 | bits >> 64


def _fraction_bits(type: FloatType) -> int:
    return type.bits - type.exponent_bits - 1 - (type is X86_FP80)


def _pack(exponent: int, fraction: int, type: FloatType) -> int:
    if type is X86_FP80:  # It alone stores the leading bit.
        return exponent << 64 | (exponent > 0) << 63 | fraction
    return exponent << _fraction_bits(type) | fraction


def _signed(sign: str, magnitude: int, type: FloatType) -> int:
    return (sign == "-") << (type.bits - 1) | magnitude


def _round(numerator: int, denominator: int, type: FloatType) -> tuple[int, bool]:
    """The nearest float to a ratio, ties to even, and whether it is exact."""
    if not numerator:
        return 0, True
    precision, bias = _fraction_bits(type), (1 << type.exponent_bits - 1) - 1
    exponent = numerator.bit_length() - denominator.bit_length()
    exponent -= numerator << max(-exponent, 0) < denominator << max(exponent, 0)
    exponent = max(exponent, 1 - bias)
    divisor = denominator << max(exponent - precision, 0)
    significand, rest = divmod(numerator << max(precision - exponent, 0), divisor)
    significand += 2 * rest + (significand & 1) > divisor
    biased, fraction = divmod((exponent + bias - 1 << precision) + significand, 1 << precision)
    if biased > 2 * bias:
        raise Fault(f"this constant is too large for {type}")
    return _pack(biased, fraction, type), not rest


def _special(word: str, payload: int, type: FloatType) -> int:
    quiet = 1 << _fraction_bits(type) - 1
    if payload >= quiet or word == "snan" and not payload:
        raise Fault(f"this payload makes no NaN of type {type}")
    fraction = payload | quiet * (word in ("qnan", "nan"))
    return _pack((1 << type.exponent_bits) - 1, fraction, type)


def _as_double_pair(token: str) -> int | None:
    leading = read_float(token, DOUBLE)
    if leading is not None and math.isfinite(value := _double(leading)):
        exact = _round(*abs(value).as_integer_ratio(), FP128)[0]
        if read_float(token.lstrip("+-"), FP128) != exact:
            raise Fault("spell a ppc_fp128 that is not exactly a double with 0xM")
    return leading


def _from_pattern(prefix: str, digits: str, type: FloatType) -> int:
    bits = int(digits, 16)
    if prefix == "0x" and bits <= _WORD:
        return bits if type in (DOUBLE, PPC_FP128) else _from_double(bits, type)
    if prefix not in ("f0x", f"0x{_LETTERS.get(type)}") or bits >> type.bits:
        raise Fault(f"this bit pattern is not one of type {type}")
    if prefix in ("0xL", "0xM"):  # The low word comes first.
        if len(digits) < 16:
            return bits << 64
        return int(digits[16:] or "0", 16) << 64 | int(digits[:16], 16)
    if prefix == "0xK":
        return int(digits[:4], 16) << 64 | int(digits[4:] or "0", 16)
    return bits


def _from_double(bits: int, type: FloatType) -> int:
    value = _double(bits)
    if math.isfinite(value):
        magnitude, exact = _round(*abs(value).as_integer_ratio(), type)
    else:
        fraction, lost = divmod(bits % (1 << 52) << _fraction_bits(type), 1 << 52)
        magnitude, exact = _pack((1 << type.exponent_bits) - 1, fraction, type), not lost
    if not exact:
        raise Fault(f"this constant is the bits of a double that {type} cannot hold exactly")
    return _signed("-" * (bits >> 63), magnitude, type)
