"""LLVM's types. `str` spells one as LLVM does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

_INTERNED: dict[object, Any] = {}


class Type:
    """Equal types are one object, so comparing and hashing cost the same at any depth."""

    __slots__: tuple[str, ...] = ()

    def __new__(cls, *args: Any, **named: Any) -> Self:
        key = (cls, args, *named.items())
        found: Self | None = _INTERNED.get(key)
        if found is None:
            fresh = object.__new__(cls)
            cls.__init__(fresh, *args, **named)
            interned: Self = _INTERNED.setdefault(fresh.__reduce__(), fresh)
            found = _INTERNED[key] = interned
        return found

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__slots__)


@dataclass(frozen=True, slots=True, eq=False)
class IntType(Type):
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@dataclass(frozen=True, slots=True, eq=False)
class ByteType(Type):
    bits: int

    def __str__(self) -> str:
        return f"b{self.bits}"


@dataclass(frozen=True, slots=True, eq=False)
class FloatType(Type):
    name: str
    bits: int
    exponent_bits: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True, eq=False)
class PointerType(Type):
    space: int = 0

    def __str__(self) -> str:
        return f"ptr addrspace({self.space})" if self.space else "ptr"


@dataclass(frozen=True, slots=True, eq=False)
class VectorType(Type):
    count: int
    element: Type
    scalable: bool = False

    def __str__(self) -> str:
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.element}>"


@dataclass(frozen=True, slots=True, eq=False)
class ArrayType(Type):
    count: int
    element: Type

    def __str__(self) -> str:
        return _spell([self])


@dataclass(frozen=True, slots=True, eq=False)
class StructType(Type):
    fields: tuple[Type, ...]
    packed: bool = False
    name: str | None = None  # as spelled after the %, with any quotes
    opaque: bool = False

    def __str__(self) -> str:
        return _spell([self])

    def body(self) -> str:
        return _spell(_body_parts(self))


def _body_parts(struct: StructType) -> list[Type | str]:
    if struct.opaque:
        return ["opaque"]
    fields: list[Type | str] = [part for field in struct.fields for part in (", ", field)][1:]
    inner: list[Type | str] = ["{ ", *fields, " }"] if fields else ["{}"]
    return ["<", *inner, ">"] if struct.packed else inner


def _spell(parts: list[Type | str]) -> str:
    """Without recursion, because types may nest deeper than `str` can."""
    pending, pieces = parts[::-1], []
    while pending:
        part = pending.pop()
        if isinstance(part, ArrayType):
            pending += ("]", part.element, f"[{part.count} x ")
        elif isinstance(part, StructType):
            pending += _body_parts(part)[::-1] if part.name is None else [f"%{part.name}"]
        else:
            pieces.append(str(part))
    return "".join(pieces)


@dataclass(frozen=True, slots=True, eq=False)
class FunctionType(Type):
    result: Type
    params: tuple[Type, ...]
    variadic: bool = False

    def __str__(self) -> str:
        return f"{self.result} ({', '.join([*map(str, self.params), *['...'] * self.variadic])})"


@dataclass(frozen=True, slots=True, eq=False)
class OtherType(Type):
    """A type without bits of its own: void, label, metadata, token, target types."""

    text: str

    def __str__(self) -> str:
        return self.text


VOID = OtherType("void")
LABEL = OtherType("label")
METADATA = OtherType("metadata")
TOKEN = OtherType("token")
I1, I8, I16, I32, I64 = map(IntType, (1, 8, 16, 32, 64))
PTR = PointerType()
HALF = FloatType("half", 16, 5)
BFLOAT = FloatType("bfloat", 16, 8)
FLOAT = FloatType("float", 32, 8)
DOUBLE = FloatType("double", 64, 11)
X86_FP80 = FloatType("x86_fp80", 80, 15)
FP128 = FloatType("fp128", 128, 15)
PPC_FP128 = FloatType("ppc_fp128", 128, 11)


def lane_type(type: Type) -> Type:
    """A vector's element type, or any other type itself."""
    return type.element if isinstance(type, VectorType) else type


def member_types(type: Type) -> tuple[Type, ...]:
    """The types of the lanes, elements or fields of a composite type."""
    if isinstance(type, StructType):
        return type.fields
    assert isinstance(type, VectorType | ArrayType)
    return (type.element,) * type.count
