"""Which `!tbaa` access tags claim that two accesses do not meet."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from interp.ir import Metadata, MetadataTuple, Module, Number

_DEEPEST = 256  # ends the walk through a cycle of types


@dataclass(frozen=True, slots=True)
class AccessTag:
    """The types that enclose an access, from the outermost to the root, each with its offset there.

    The path is empty for a tag that could not be read, which is taken to exclude any other.
    """

    node: Metadata
    path: tuple[tuple[Metadata, int], ...]

    def excludes(self, other: AccessTag) -> bool:
        if not self.path or not other.path:
            return self.node != other.node
        is_related = self.path[0] in other.path or other.path[0] in self.path
        return self.path[-1][0] == other.path[-1][0] and not is_related


def tag_of(node: Metadata, module: Module) -> AccessTag:
    match members(node, module):
        case (bytes(), *_):  # before LLVM 3.4, a scalar type was its own tag
            return AccessTag(node, _path(node, 0, module))
        case (base, _, Number(bits=offset), *_):
            return AccessTag(node, _path(base, offset, module))
    return AccessTag(node, ())


def fields_of(node: Metadata, module: Module) -> Iterator[tuple[int, int, AccessTag]]:
    """The offset, size and tag of each field that a `!tbaa.struct` lists."""
    listed = members(node, module)
    for offset, size, tag in zip(listed[::3], listed[1::3], listed[2::3], strict=False):
        if isinstance(offset, Number) and isinstance(size, Number):
            yield offset.bits, size.bits, tag_of(tag, module)


def members(node: Metadata, module: Module) -> tuple[Metadata, ...]:
    resolved = module.resolve(node)
    return resolved.members if isinstance(resolved, MetadataTuple) else ()


def _path(type: Metadata, offset: int, module: Module) -> tuple[tuple[Metadata, int], ...]:
    path = []
    for _ in range(_DEEPEST):
        path.append((type, offset))
        name, *fields = members(type, module) or (None,)
        if not isinstance(name, bytes):
            break
        if not fields:
            return tuple(path)
        if len(fields) <= 2:  # a scalar type and its parent, or a struct of one field
            type = fields[0]
            continue
        starts = [each.bits if isinstance(each, Number) else 0 for each in fields[1::2]]
        at = max((index for index, start in enumerate(starts) if start <= offset), default=0)
        type, offset = fields[2 * at], offset - starts[at]
    return ()
