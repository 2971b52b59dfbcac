"""LLVM's types. `str` spells one as LLVM does."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Lock
from typing import Any, ClassVar, Self, TypeVar
from weakref import ref

_T = TypeVar("_T", bound="Type")
_LEAST_TO_SWEEP = 512


class _Table:
    """The types in use. A campaign makes new signatures without end, so the rest are let go.

    It is swept, since a WeakValueDictionary's callbacks could swallow a Ctrl-C.
    """

    def __init__(self) -> None:
        self.entries: dict[object, ref[Any]] = {}
        self._limit, self._lock = _LEAST_TO_SWEEP, Lock()

    def intern(self, key: object, fresh: _T) -> _T:
        """`key` is how the type was asked for, which may leave out defaults."""
        with self._lock:
            if len(self.entries) >= self._limit:
                self.entries = {k: entry for k, entry in self.entries.items() if entry()}
                self._limit = max(_LEAST_TO_SWEEP, 2 * len(self.entries))
            full_key = fresh.__reduce__()
            entry = self.entries.get(full_key)
            found: _T = (entry and entry()) or fresh
            self.entries[key] = self.entries[full_key] = ref(found)
            return found


_TABLE = _Table()


class Type:
    """Equal types are one object, so comparing and hashing cost the same at any depth."""

    __slots__ = ("__weakref__",)
    __match_args__: ClassVar[tuple[str, ...]] = ()

    def __new__(cls, *args: Any, **named: Any) -> Self:
        key = (cls, args, *named.items())
        entry = _TABLE.entries.get(key)
        found: Self | None = entry() if entry else None
        if found is None:
            fresh = object.__new__(cls)
            cls.__init__(fresh, *args, **named)
            found = _TABLE.intern(key, fresh)
        return found

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, name) for name in self.__match_args__)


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
