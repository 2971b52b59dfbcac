"""Whether a transformation left a function alone, with all that the function depends on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, is_dataclass

from interp.analysis.annotations import of_module, opaque
from interp.analysis.linkage import symbol_of
from interp.check.verdict import Pair
from interp.ir import GlobalRef, MetadataRef
from semantics.types import Type

_MEANINGLESS = frozenset({"span", "debug_records", "dbg"})


def is_unchanged(pair: Pair) -> bool:
    """Only the numbers of metadata nodes, and debug information, may differ."""
    return are_alike(pair, [(pair.source, pair.target)])


def are_alike(pair: Pair, parts: Iterable[tuple[object, object]]) -> bool:
    """Whether each part of the source is that of the target, with all that it refers to."""
    before, after = pair.source_module, pair.target_module
    if before is after or before.unreadable or after.unreadable:
        return False
    if set(opaque(of_module(before))) != set(opaque(of_module(after))):
        return False
    pending = list(parts)
    symbols: set[str] = {pair.source.name}
    nodes: dict[str, str] = {}
    for ours, theirs in pending:
        if isinstance(ours, MetadataRef) and isinstance(theirs, MetadataRef):
            if ours.name not in nodes:
                pending.append((before.resolve(ours), after.resolve(theirs)))
            if nodes.setdefault(ours.name, theirs.name) != theirs.name:
                return False
            continue
        if isinstance(ours, GlobalRef) and ours.name not in symbols:
            symbols.add(ours.name)
            pending.append((symbol_of(before, ours.name), symbol_of(after, ours.name)))
        own, other = _parts(ours), _parts(theirs)
        if type(ours) is not type(theirs) or own.keys() != other.keys():
            return False
        if not own and ours != theirs:
            return False
        pending += [(part, other[key]) for key, part in own.items()]
    return len(set(nodes.values())) == len(nodes) and before.triple == after.triple


def _parts(node: object) -> dict[object, object]:
    if isinstance(node, list | tuple):
        return dict(enumerate(node))
    if is_dataclass(node) and not isinstance(node, Type):
        node = {each.name: getattr(node, each.name) for each in fields(node)}
    if isinstance(node, dict):
        return {key: None if key in _MEANINGLESS else part for key, part in node.items()}
    return {}
