"""A target's data layout: the size and alignment of every type."""

from __future__ import annotations

import re
from typing import NamedTuple

from semantics.errors import InputError, Unsupported
from semantics.types import (
    ArrayType,
    ByteType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)

_DEFAULTS = (
    "p:64:64-i1:8-i8:8-i16:16-i32:32-i64:32:64-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-a:0:64"
)
_NUMBER = r"[0-9]{1,8}"
_POINTER = re.compile(rf"p([uefzo]*)({_NUMBER})?(?:\([^()]*\))?((?::{_NUMBER}){{2,4}})")
_SCALAR = re.compile(rf"([ifv](?=[1-9])|a)({_NUMBER})?((?::{_NUMBER}){{1,2}})")
_SPACE = re.compile(rf"([AGP])({_NUMBER})")
_FUNCTION = re.compile(rf"F([in])({_NUMBER})")
_NON_INTEGRAL = re.compile(rf"ni(:{_NUMBER})+")
# Mangling, native widths and stack alignment: none changes a size or an offset.
_IRRELEVANT = re.compile(r"m:[a-z]|n[0-9]+(:[0-9]+)*|S[0-9]+|s[0-9:]*")


class _Alignments(NamedTuple):
    abi: int
    preferred: int


class _Pointer(NamedTuple):
    bits: int
    index_bits: int
    alignment: _Alignments


class _TypeLayout(NamedTuple):
    bits: int
    alignment: _Alignments
    offsets: tuple[int, ...] = ()


def align_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class DataLayout:
    """Sizes, offsets and alignments are in bytes, unless their name says bits."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.big_endian = False
        self.alloca_space = self.global_space = self.program_space = 0
        self._pointers: dict[int, _Pointer] = {}
        self._non_integral: set[int] = set()
        self._null_is_ones: set[int] = set()
        self._alignments: dict[str, dict[int, _Alignments]] = {kind: {} for kind in "ifva"}
        self._vectors_align_as_elements = False
        self._function_pointers = "n", 8
        self._shapes: dict[Type, _TypeLayout] = {}
        for part in (f"{_DEFAULTS}-{text}" if text else _DEFAULTS).split("-"):
            self._read(part)

    def __repr__(self) -> str:
        return f"DataLayout({self.text!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataLayout) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)

    def pointer_bits(self, space: int = 0) -> int:
        return self._pointer(space).bits

    def index_bits(self, space: int = 0) -> int:
        return self._pointer(space).index_bits

    def is_non_integral(self, space: int) -> bool:
        return space in self._non_integral

    def null_is_zero(self, space: int) -> bool:
        return space not in self._null_is_ones

    def bits(self, type: Type) -> int:
        return self._shape(type).bits

    def store_size(self, type: Type) -> int:
        return (self._shape(type).bits + 7) // 8

    def alloc_size(self, type: Type) -> int:
        shape = self._shape(type)
        return align_up((shape.bits + 7) // 8, shape.alignment.abi)

    def alignment(self, type: Type) -> int:
        return self._shape(type).alignment.abi

    def preferred_alignment(self, type: Type) -> int:
        return self._shape(type).alignment.preferred

    def function_alignment(self, own: int) -> int:
        """That of a pointer to a function which is itself so aligned."""
        kind, bits = self._function_pointers
        return max(bits // 8, own if kind == "n" else 1)

    def field_offsets(self, struct: StructType) -> tuple[int, ...]:
        return self._shape(struct).offsets

    def _pointer(self, space: int) -> _Pointer:
        return self._pointers.get(space) or self._pointers[0]

    def _shape(self, type: Type) -> _TypeLayout:
        shape = self._shapes.get(type)
        if shape is None:
            shape = self._shapes[type] = self._measure(type)
        return shape

    def _measure(self, type: Type) -> _TypeLayout:
        match type:
            case IntType(bits) | ByteType(bits):
                listed = self._alignments["i"]
                nearest = min((width for width in listed if width >= bits), default=max(listed))
                return _TypeLayout(bits, listed[nearest])
            case FloatType(bits=bits):
                return _TypeLayout(bits, self._listed_or_natural("f", bits))
            case PointerType(space):
                return _TypeLayout(self._pointer(space).bits, self._pointer(space).alignment)
            case VectorType(count, element, scalable=False):
                lane = self._shape(element)
                bits = count * lane.bits
                if self._vectors_align_as_elements and bits not in self._alignments["v"]:
                    return _TypeLayout(bits, lane.alignment)
                return _TypeLayout(bits, self._listed_or_natural("v", bits))
            case VectorType():
                raise Unsupported(f"the scalable vector type {type}")
            case ArrayType(count, element):
                alignment = self._shape(element).alignment
                return _TypeLayout(count * self.alloc_size(element) * 8, alignment)
            case StructType(opaque=False):
                return self._measure_struct(type)
        raise Unsupported(f"the size of the type {type}")

    def _measure_struct(self, struct: StructType) -> _TypeLayout:
        offsets, size, strictest = [], 0, 1
        for field in struct.fields:
            natural = self._shape(field).alignment.abi
            alignment = 1 if struct.packed else natural
            offsets.append(align_up(size, alignment))
            size = offsets[-1] + self.alloc_size(field)
            strictest = max(strictest, alignment)
        least = self._alignments["a"][0]
        abi = 1 if struct.packed else max(strictest, least.abi)
        both = _Alignments(abi, max(strictest, least.preferred))
        return _TypeLayout(align_up(size, strictest) * 8, both, tuple(offsets))

    def _listed_or_natural(self, kind: str, bits: int) -> _Alignments:
        natural = 1 << ((bits + 7) // 8 - 1).bit_length()
        return self._alignments[kind].get(bits, _Alignments(natural, natural))

    def _read(self, part: str) -> None:
        if part in ("e", "E"):
            self.big_endian = part == "E"
        elif part == "ve":
            self._vectors_align_as_elements = True
        elif found := _POINTER.fullmatch(part):
            self._read_pointer(part, found[1], int(found[2] or 0), _numbers(found[3]))
        elif found := _SCALAR.fullmatch(part):
            width = 0 if found[1] == "a" else int(found[2])
            self._alignments[found[1]][width] = _alignment(part, _numbers(found[3]))
        elif found := _SPACE.fullmatch(part):
            name = {"A": "alloca_space", "G": "global_space", "P": "program_space"}[found[1]]
            setattr(self, name, int(found[2]))
        elif found := _FUNCTION.fullmatch(part):
            self._function_pointers = found[1], int(found[2])
        elif _NON_INTEGRAL.fullmatch(part):
            self._non_integral.update(_numbers(part[2:]))
        elif not _IRRELEVANT.fullmatch(part):
            raise InputError(f"the data layout has a malformed part {part!r}")

    def _read_pointer(self, part: str, flags: str, space: int, numbers: list[int]) -> None:
        bits = numbers[0]
        index_bits = numbers[3] if len(numbers) == 4 else bits
        if not 0 < index_bits <= bits < 1 << 24:
            raise InputError(f"the data layout has an impossible pointer or index width: {part!r}")
        self._pointers[space] = _Pointer(bits, index_bits, _alignment(part, numbers[1:3]))
        if "z" in flags and "o" in flags:
            raise InputError(f"the data layout makes null both all zeros and all ones: {part!r}")
        (self._null_is_ones.add if "o" in flags else self._null_is_ones.discard)(space)
        if set(flags) - set("zo"):
            self._non_integral.add(space)


def _numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(":")[1:]]


def _alignment(part: str, bits: list[int]) -> _Alignments:
    if any(n % 8 or n & (n - 1) or n >> 16 for n in bits) or bits[-1] < bits[0]:
        raise InputError(f"the data layout has an impossible alignment: {part!r}")
    return _Alignments(max(bits[0] // 8, 1), max(bits[-1] // 8, 1))
