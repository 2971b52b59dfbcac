"""The constants at which a fold's side conditions change."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import cache

from interp.fuzz.randomness import RandomSource
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import Aggregate, Keyword, Number, Operand, Splat
from semantics.terms import softfloat
from semantics.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    FP128,
    HALF,
    FloatType,
    IntType,
    PointerType,
    Type,
    VectorType,
)

_FORMATS = {
    type: softfloat.Format(type.exponent_bits, type.bits)
    for type in (HALF, BFLOAT, FLOAT, DOUBLE, FP128)
}
_ORDINARY = (1.0, 1.0, 2.0, 0.5, 3.0, 0.1, 128.0, 255.5, 2.0**15, 2.0**24, 2.0**31, 2.0**32)


def lanes_of(constant: Operand) -> list[Operand] | None:
    """Those of a vector of literals, or else None."""
    type = constant.type
    if not isinstance(type, VectorType) or type.scalable:
        return None
    match constant:
        case Aggregate(members=members):
            return list(members)
        case Splat(member=member):
            return [member] * type.count
        case Keyword(word="zeroinitializer"):
            return [zero(type.element)] * type.count
        case Keyword(word=word):
            return [Keyword(type.element, word)] * type.count
    return None


def zero(type: Type) -> Operand:
    if isinstance(type, IntType | FloatType):
        return Number(type, 0)
    return Keyword(type, "null" if isinstance(type, PointerType) else "zeroinitializer")


def splat(type: Type, lane: Operand) -> Operand:
    """In the spelling that every release reads."""
    return Aggregate(type, (lane,) * type.count) if isinstance(type, VectorType) else lane


def integer(type: IntType, number: int) -> Number:
    return Number(type, number % (1 << type.bits))


def signed(number: Number) -> int:
    assert isinstance(number.type, IntType)
    return number.bits - (number.bits >> number.type.bits - 1 << number.type.bits)


def undefined(rng: RandomSource, vocabulary: Vocabulary, type: Type) -> Operand:
    is_undef = rng.chance(60 if "undef" in vocabulary.words else 8)
    return Keyword(type, "undef" if is_undef else "poison")


def some_constant(
    rng: RandomSource, vocabulary: Vocabulary, type: Type, others: Sequence[Number]
) -> Operand:
    """`others` are those that the function has, to which this one is often related."""
    if rng.chance(25 if vocabulary.among(("undef", "poison")) else 1):
        return undefined(rng, vocabulary, type)
    if isinstance(type, VectorType) and not type.scalable:
        lanes = [some_constant(rng, vocabulary, type.element, others)] * type.count
        if vocabulary.among(("splat",)) and rng.chance(60):
            return Splat(type, lanes[0])
        if rng.chance(20):
            lanes[rng.below(type.count)] = some_constant(rng, vocabulary, type.element, others)
        if rng.chance(20):
            lanes[rng.below(type.count)] = undefined(rng, vocabulary, type.element)
        return Aggregate(type, tuple(lanes))
    if isinstance(type, IntType):
        numbers = [signed(each) for each in others if isinstance(each.type, IntType)]
        return integer(type, _some_integer(rng, vocabulary, type.bits, numbers))
    if isinstance(type, FloatType) and type in _FORMATS:
        patterns = [each.bits for each in others if each.type is type]
        return Number(type, _some_float(rng, vocabulary, type, patterns))
    return zero(type)


def _some_integer(
    rng: RandomSource, vocabulary: Vocabulary, width: int, others: Sequence[int]
) -> int:
    if vocabulary.integers and rng.chance(35):
        return rng.pick(vocabulary.integers)
    if others and rng.chance(45):
        c = rng.pick(others)
        power, log = 1 << c % width, abs(c).bit_length() - 1
        near = (c, c, c, c + 1, c - 1, -c, ~c, c * 2, c // 2, width - c, log)
        return rng.pick((*near, power, power - 1, -power))
    top, power = 1 << width - 1, 1 << rng.below(width)
    edges = (0, 0, 1, 1, -1, -1, 2, -2, top, top, top - 1, top + 1, width - 1, width)
    return rng.pick((*edges, power, power, power - 1, -power, rng.below(8), rng.below(256) - 128))


def _some_float(
    rng: RandomSource, vocabulary: Vocabulary, type: FloatType, others: Sequence[int]
) -> int:
    sign = 1 << type.bits - 1
    if vocabulary.integers + vocabulary.floats and rng.chance(30):
        named = rng.pick((*vocabulary.integers, *vocabulary.floats))
        return named % (2 * sign) if isinstance(named, int) else _rounded(named, type)
    if others and rng.chance(25):
        return rng.pick(others) ^ rng.pick((0, sign, sign, 1))
    edges = _edges(type)
    magnitude = rng.pick((*edges, edges[0], *[0] * 6)) if rng.chance(65) else None
    magnitude = _rounded(rng.pick(_ORDINARY), type) if magnitude is None else magnitude
    return magnitude | sign * rng.chance(40)


@cache
def _edges(type: FloatType) -> tuple[int, ...]:
    """Infinity, a NaN, the greatest finite number, the least normal one and the least of all."""
    format = _FORMATS[type]
    return format.infinity, format.nan, format.infinity - 1, 1 << format.fraction_bits, 1


def _rounded(number: float, type: FloatType) -> int:
    bits = int.from_bytes(struct.pack(">d", number))
    return softfloat.fconvert(_FORMATS[DOUBLE], _FORMATS[type], bits)


def converted(number: Number, type: Type) -> Operand:
    """The constant that plays the same part in another type: a sign mask stays a sign mask."""
    old = number.type
    if isinstance(old, IntType) and isinstance(type, IntType):
        value, top = signed(number), 1 << old.bits - 1
        if old.bits >= 8 and 0 <= old.bits - value <= 2:
            value += type.bits - old.bits
        elif old.bits >= 8 and abs(number.bits - top) <= 2:
            value = number.bits - top + (1 << type.bits - 1)
        return integer(type, value)
    if isinstance(type, FloatType) and type in _FORMATS and old in _FORMATS:
        assert isinstance(old, FloatType)
        sign, magnitude = divmod(number.bits, 1 << old.bits - 1)
        if magnitude in _edges(old):
            return Number(type, _edges(type)[_edges(old).index(magnitude)] | sign << type.bits - 1)
        return Number(type, softfloat.fconvert(_FORMATS[old], _FORMATS[type], number.bits))
    return zero(type)
