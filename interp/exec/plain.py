"""Values as Python's own, where they are plainly defined, and in a box where they are not.

A plain integer is signed, except that an i1 is 0 or 1. A plain float or double is a Python float,
in which any NaN stands for the preferred one. A plain pointer is a region and an address.
"""

from __future__ import annotations

from struct import Struct
from typing import Any, TypeAlias

from interp.exec.regions import Pointer, ProgramWorld
from memory.provenance import NUMBER_BITS
from semantics.encoding import leaf_of
from semantics.terms import FALSE, TRUE, const
from semantics.terms.softfloat import DOUBLE as DOUBLE_FORMAT
from semantics.terms.softfloat import FLOAT as FLOAT_FORMAT
from semantics.types import (
    DOUBLE,
    FLOAT,
    PTR,
    VOID,
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    member_types,
)
from semantics.values import PROVENANCE_BITS, Bytes, Scalar, Value

Loose: TypeAlias = Any  # a plain value or a Box

_CODECS = {32: (Struct("<f"), FLOAT_FORMAT.nan), 64: (Struct("<d"), DOUBLE_FORMAT.nan)}


class Leave(Exception):
    """The quick way does not apply. Nothing has been changed, so the machine can take over."""


class Box:
    """A lane or field that only the machine can work with."""

    __slots__ = ("leaf",)

    def __init__(self, leaf: Scalar | Bytes | None) -> None:
        self.leaf = leaf


# All of it, of any type. Only a stack slot that a local stands for is ever UNSET.
POISON, UNDEF, UNSET = Box(None), Box(None), Box(None)


def float_of(bits: int, width: int) -> float:
    value: float = _CODECS[width][0].unpack(bits.to_bytes(width // 8, "little"))[0]
    return value


def bits_of(value: float, width: int) -> int:
    codec, nan = _CODECS[width]
    try:
        return int.from_bytes(codec.pack(value), "little") if value == value else nan
    except OverflowError:
        return bits_of(value * float("inf"), width)


def has_plain_form(type: Type) -> bool:
    return type is PTR or isinstance(type, IntType | FloatType)


def is_real(type: Type) -> bool:
    """Whether its plain form is a Python float. That of any other float is its bits."""
    return type is DOUBLE or type is FLOAT


def loosen(world: ProgramWorld, leaf: Scalar | Bytes, type: Type) -> Loose:
    """For use where no promise is in force, so a pointer's tag no longer matters."""
    if isinstance(leaf, Bytes):
        return Box(leaf)
    if leaf.poison is not FALSE:
        return POISON if leaf.poison is TRUE else Box(leaf)
    if (bits := leaf.bits.value) is None:
        return Box(leaf)
    if leaf.provenance is not None:
        if type is not PTR or (provenance := leaf.provenance.value) is None:
            return Box(leaf)
        number = provenance & (1 << NUMBER_BITS) - 1
        # A trip through memory may turn an address without provenance into a wildcard.
        return (world.region_of(number, bits), bits) if number or not bits else Box(leaf)
    width = leaf.bits.width
    if is_real(type):
        value = float_of(bits, width)
        return value if value == value or bits == _CODECS[width][1] else Box(leaf)
    return bits if width == 1 else leaf.bits.signed


def tighten(loose: Loose, type: Type, width: int) -> Scalar | Bytes:
    """The machine's form of a lane or field."""
    if isinstance(loose, Box):
        return loose.leaf or leaf_of(type, const(width, 0), TRUE)
    if isinstance(loose, tuple):
        return pointer_value(loose, width)
    return Scalar(const(width, bits_of(loose, width) if is_real(type) else loose))


def pointer_value(pointer: Pointer, width: int) -> Scalar:
    region, address = pointer
    return Scalar(const(width, address), FALSE, const(PROVENANCE_BITS, region.published()))


def assemble(type: Type, leaves: list[Scalar | Bytes]) -> Value:
    """The value that has these lanes and fields, which are taken from the front of the list."""
    if isinstance(type, VectorType | ArrayType | StructType):
        return tuple([assemble(member, leaves) for member in member_types(type)])
    return () if type is VOID else leaves.pop(0)
