"""Whether a transformation left a function alone, with all that the function depends on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace

from interp.analysis.annotations import of_module, opaque
from interp.analysis.code import callee_name, reachable_functions
from interp.analysis.linkage import symbol_of
from interp.analysis.usage import Usages
from interp.check.calls.library import with_library_attributes
from interp.check.verdict import Pair
from interp.ir import Function, GlobalRef, Instruction, MetadataRef
from interp.machine.effects import Effect, permitted
from interp.machine.threads import makes_convergent_calls
from interp.shims.registry import SHIMS, plain_name
from semantics.encoding import leaf_types
from semantics.models import Model
from semantics.rules import has_rule
from semantics.types import ByteType, PointerType, Type

_MEANINGLESS = frozenset({"span", "debug_records", "dbg"})


def is_unchanged(pair: Pair) -> bool:
    """Only the numbers of metadata nodes, and debug information, may differ."""
    return are_alike(with_library_attributes(pair), [(pair.source, pair.target)])


def is_only_more_defined(pair: Pair, model: Model) -> bool:
    """Whether a function under this model plainly refines itself under `llvm`.

    It does if each load and store can only give what it may under `llvm`. A freezing load hides
    that never-written bytes are poison, but from no other reader.
    """
    if model.hooks is not None or model.store == "ub":
        return False
    if model.uninit in ("undef", "fixed"):
        return True
    module = pair.source_module
    code = [each for f in reachable_functions(module, pair.source) for each in f.instructions()]
    if model.uninit == "frozen":
        return not any("uninit_is_poison" in each.metadata for each in code)
    return model.load == "freeze" and not any(_reads_bytes(each) for each in code)


def _reads_bytes(instruction: Instruction) -> bool:
    """Whether it may read memory otherwise than as a plain load or a copy does."""
    name = callee_name(instruction)
    if instruction.call is None or name.startswith(("llvm.mem", "llvm.lifetime.")):
        has_bytes = any(isinstance(each, ByteType) for each in leaf_types(instruction.type))
        return has_bytes or instruction.opcode == "va_arg"
    is_built_in = any(not each.needs_process for each in SHIMS.get(plain_name(name), ()))
    is_read = is_built_in and name not in ("free", "realloc")
    is_given_pointer = any(isinstance(e.type, PointerType) for e in instruction.operands)
    return is_read and is_given_pointer or name.startswith("llvm.") and not has_rule(name)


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
    usages = Usages(before)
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
        if isinstance(ours, Function) and isinstance(theirs, Function):
            theirs = _without_unnamed_addr(_without_implied(theirs, ours, pair), ours, usages)
        own, other = _parts(ours), _parts(theirs)
        if type(ours) is not type(theirs) or own.keys() != other.keys():
            return False
        if not own and ours != theirs:
            return False
        pending += [(part, other[key]) for key, part in own.items()]
    return len(set(nodes.values())) == len(nodes) and before.triple == after.triple


def _without_implied(new: Function, old: Function, pair: Pair) -> Function:
    """A declaration without what `inferattrs` has derived from its other attributes."""
    added = new.attributes.keys() - old.attributes.keys()
    if not added or pair.source_module.functions.get(old.name) is not old or old.blocks:
        return new
    implied, effects = (
        {"mustprogress"} if "willreturn" in old.attributes else set(),
        permitted(old.attributes),
    )
    if not effects & Effect.WRITE:
        implied.add("nofree")
        if not effects & Effect.READ and not makes_convergent_calls(
            pair.source_module, pair.source
        ):
            implied.add("nosync")
    kept = {name: value for name, value in new.attributes.items() if name not in added & implied}
    return replace(new, attributes=kept)


def _without_unnamed_addr(new: Function, old: Function, usages: Usages) -> Function:
    """`globalopt` says so of each function that the module only calls."""
    if new.unnamed_addr != "local_unnamed_addr" or old.unnamed_addr:
        return new
    usage = usages.of(old.name)
    return new if usage.escapes or usage.is_compared else replace(new, unnamed_addr="")


def _parts(node: object) -> dict[object, object]:
    if isinstance(node, list | tuple):
        return dict(enumerate(node))
    if is_dataclass(node) and not isinstance(node, Type):
        node = {each.name: getattr(node, each.name) for each in fields(node)}
    if isinstance(node, dict):
        return {key: None if key in _MEANINGLESS else part for key, part in node.items()}
    return {}
