"""Which `!tbaa` access tags say that two accesses do not alias."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interp.ir import Metadata, MetadataTuple, Module, Number

_DEEPEST = 256  # ends the walk through a cycle of types


@dataclass(frozen=True, slots=True)
class AccessTag:
    """The types that enclose an access, from the outermost to the root, each with its offset there.

    The path is empty for a tag that is malformed, which may alias anything.
    """

    path: tuple[tuple[int, int], ...]
    is_constant: bool = False

    def excludes(self, other: AccessTag) -> bool:
        if not self.path or not other.path:
            return False
        is_related = self.path[0] in other.path or other.path[0] in self.path
        return self.path[-1][0] == other.path[-1][0] and not is_related

    def implies(self, other: AccessTag) -> bool:
        """Whether this excludes all that the other does."""
        return not other.path or self.path[-len(other.path) :] == other.path


class TypeDescriptors:
    """Reads one module's tags. Types with the same operands are one type, as LLVM uniques them.

    Two modules that share `numbers` give the same number to the same type.
    """

    def __init__(self, module: Module) -> None:
        self.module = module
        self.numbers: dict[object, int] = {}
        self._types: dict[Metadata, int] = {}
        self._tags: dict[Metadata, AccessTag] = {}

    def tag(self, node: Metadata) -> AccessTag:
        if node not in self._tags:
            self._tags[node] = AccessTag(self._path_of(node), is_constant(node, self.module))
        return self._tags[node]

    def _path_of(self, tag: Metadata) -> tuple[tuple[int, int], ...]:
        match members(tag, self.module):
            case (bytes(), *_):  # before LLVM 3.4, a scalar type was its own tag
                return self._path(tag, 0)
            case (base, accessed, Number(bits=offset), *_):
                is_sized = _is_sized(members(accessed, self.module))
                is_aggregate = is_sized and len(members(accessed, self.module)) > 3
                return () if is_aggregate else self._path(base, offset)
        return ()

    def _path(self, type: Metadata, offset: int) -> tuple[tuple[int, int], ...]:
        path = []
        for _ in range(_DEEPEST):
            path.append((self._number(type), offset))
            if not (fields := _fields(type, members(type, self.module))):
                return tuple(path)
            inner = [each for each in fields if each[1] <= offset] or fields[:1]
            type, offset = inner[-1][0], max(offset - inner[-1][1], 0)
        return ()

    def _number(self, type: Metadata, depth: int = 0) -> int:
        if type not in self._types:
            # A node that is distinct, or contains itself, is known by its name alone.
            self._types[type] = self.numbers.setdefault(type, len(self.numbers))
            node = self.module.resolve(type)
            if isinstance(node, MetadataTuple) and not node.distinct and depth < _DEEPEST:
                operands = tuple(self._operand(each, depth + 1) for each in node.members)
                self._types[type] = self.numbers.setdefault(operands, len(self.numbers))
        return self._types[type]

    def _operand(self, node: Metadata, depth: int) -> object:
        if isinstance(node, Number):
            return str(node.bits)
        return node if isinstance(node, bytes) else self._number(node, depth)


def is_constant(tag: Metadata, module: Module) -> bool:
    """Whether the tag says that the location is constant."""
    operands = members(tag, module)
    if not operands:
        return False
    at = 2 if isinstance(operands[0], bytes) else 3 + _is_sized(members(operands[0], module))
    return any(isinstance(each, Number) and each.bits & 1 for each in operands[at : at + 1])


def fields_of(node: Metadata, module: Module) -> Iterator[tuple[int, int, Metadata]]:
    """The offset, size and tag of each field that a `!tbaa.struct` lists."""
    listed = members(node, module)
    for offset, size, tag in zip(listed[::3], listed[1::3], listed[2::3], strict=False):
        if isinstance(offset, Number) and isinstance(size, Number):
            yield offset.bits, size.bits, tag


def members(node: Metadata, module: Module) -> tuple[Metadata, ...]:
    resolved = module.resolve(node)
    return resolved.members if isinstance(resolved, MetadataTuple) else ()


def _is_sized(type: tuple[Metadata, ...]) -> bool:
    """Whether it has the format of `-new-struct-path-tbaa`: parent, size, name and fields."""
    return len(type) >= 3 and not isinstance(type[0], bytes)


def _fields(type: Metadata, operands: tuple[Metadata, ...]) -> list[tuple[Metadata, int]]:
    """The types directly in a type, with their offsets. A scalar type has its parent."""
    if _is_sized(operands):
        types, offsets = operands[3::3] or operands[:1], operands[4::3]
    elif operands and isinstance(operands[0], bytes):
        types, offsets = operands[1::2], operands[2::2]
    else:
        return []
    starts = [each.bits if isinstance(each, Number) else 0 for each in offsets]
    return list(zip(types, [*starts, 0], strict=False))
