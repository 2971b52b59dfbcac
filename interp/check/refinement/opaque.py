"""Holding a pair against the opaque rows of the LangRef table, of which running shows nothing."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from interp.analysis.annotations import (
    Annotation,
    has_any,
    of_callee,
    of_instruction,
    of_module,
    of_symbol,
    opaque,
)
from interp.analysis.code import callee_name, reachable_functions, reachable_globals
from interp.analysis.fingerprints import fingerprints
from interp.analysis.linkage import Symbol, is_declaration, is_local, symbol_of
from interp.check.calls.library import declarations
from interp.check.verdict import Pair
from interp.ir import Function, Instruction, Module, spell
from semantics.langref import TABLE, Position, Section, Touches, Treatment

_OPAQUE = frozenset(
    name
    for rows in TABLE.values()
    for row in rows
    if any(row.at(each).is_opaque for each in Position)
    for name in row.names
)
_ONLY_IF_EXPORTED = frozenset({"comdat", "partition", "dso_local", "type", "vcall_visibility"})


@dataclass(frozen=True, slots=True)
class _Carrier:
    """An instruction, with what is opaque on it and on its callee."""

    function: Function
    instruction: Instruction
    own: tuple[Annotation, ...]
    inherited: tuple[Annotation, ...]

    @property
    def operation(self) -> tuple[str, str]:
        each = self.instruction
        return "call" if each.call else each.opcode, callee_name(each)


def opaque_change(pair: Pair) -> str:
    """Why the verdict cannot be `holds`, if the target treats something opaque as it may not."""
    change = next(_changes(pair), "")
    return change and f"the target {change}, which is not modelled"


def variant_in_use(pair: Pair) -> str:
    """Why a counterexample may be none, if the target calls what an attribute offers instead."""
    module = pair.source_module
    before = reachable_functions(module, pair.source)
    new = {each.name for each in reachable_functions(pair.target_module, pair.target)}
    new -= {each.name for each in before}
    for instruction in (each for function in before for each in function.instructions() if new):
        for each in (*of_instruction(instruction, module), *of_callee(instruction, module)):
            if each.row.touches is Touches.VARIANT and any(name in each.argument for name in new):
                return f"the target calls what {each} names, which is not modelled"
    return ""


def symbol_change(before: Symbol, source: Module, after: Symbol, target: Module) -> str:
    ours, theirs = _on_symbol(before, source), _on_symbol(after, target)
    if is_local(before) or {"hidden", "protected"}.intersection(before.qualifiers):
        ours, theirs = (
            [each for each in side if each.name not in _ONLY_IF_EXPORTED] for side in (ours, theirs)
        )
    change = _change(ours, theirs)
    return change and f"{change} (@{spell(after.name)})"


def _changes(pair: Pair) -> Iterator[str]:
    source, target = pair.source_module, pair.target_module
    changes = [symbol_change(pair.source, source, pair.target, target)]
    if source is not target:
        changes.append(_change(opaque(of_module(source)), opaque(of_module(target))))
        reached = set(reachable_globals(source, [pair.source]))
        for name in reachable_globals(target, [pair.target]):
            before, after = symbol_of(source, name), symbol_of(target, name)
            if name.startswith("llvm.") or after is None:
                continue
            if name not in reached and name in declarations() and is_declaration(after):
                continue  # A library function that the target begins to call.
            if before is None and variant_in_use(pair):
                continue
            if before is None:
                changes.append(_change((), list(filter(_is_assumption, _on_symbol(after, target)))))
            elif before.linkage != "available_externally":  # which may become a declaration
                changes.append(symbol_change(before, source, after, target))
    yield from filter(None, changes)
    yield from _instruction_changes(pair)


def _on_symbol(symbol: Symbol, module: Module) -> list[Annotation]:
    return opaque(of_symbol(symbol, module))


def _is_assumption(annotation: Annotation) -> bool:
    return annotation.treatment is Treatment.DROPPABLE and annotation.section is not Section.SYMBOL


def _change(
    ours: Collection[Annotation], theirs: Collection[Annotation], still: Collection[Annotation] = ()
) -> str:
    """`still` are those that hold in the target without standing there."""
    had = {(each.section, each.name, each.slot) for each in ours}
    for each in theirs:
        if each not in ours and (each.section, each.name, each.slot) in had:
            return f"changes {each}"
        if each not in ours and not each.treatment.may_be_added:
            return f"adds {each}"
    lost = (each for each in ours if each not in theirs and each not in still)
    return next((f"drops {each}" for each in lost if not each.treatment.may_be_dropped), "")


def _carriers(module: Module, root: Function) -> list[_Carrier]:
    carriers, inherited = [], dict[str, tuple[Annotation, ...]]()
    for function in reachable_functions(module, root):
        for each in function.instructions():
            if (callee := callee_name(each)) not in inherited:
                inherited[callee] = tuple(opaque(of_callee(each, module)))
            is_plain = not (each.call and each.call.bundles or has_any(each, _OPAQUE))
            own = () if is_plain else tuple(opaque(of_instruction(each, module)))
            carriers.append(_Carrier(function, each, own, inherited[callee]))
    return carriers


def _instruction_changes(pair: Pair) -> Iterator[str]:
    """An instruction is held against its twin if it has one, and else against all like it."""
    ours = _carriers(pair.source_module, pair.source)
    theirs = _carriers(pair.target_module, pair.target)
    yield from _duplicated(ours, theirs)
    if not any(each.own for each in ours + theirs):
        return
    before, after = _places(ours, pair.source), _places(theirs, pair.target)
    twins: dict[object, set[tuple[Annotation, ...]]] = defaultdict(set)
    alike: dict[object, set[tuple[Annotation, ...]]] = defaultdict(set)
    for each in ours:
        twins[before[each.instruction]].add(each.own)
        alike[each.operation].add(each.own)
    for each in theirs:
        twin = twins.get(after[each.instruction])
        changes = [
            _change(own, each.own, each.inherited)
            for own in twin or alike.get(each.operation) or [()]
        ]
        if twin is None:
            changes += [f"may move {one}" for one in each.own if _is_tied_to_its_place(one)]
        yield from sorted(filter(None, changes))
    kept = set(after.values())
    for each in ours:
        if before[each.instruction] not in kept:
            yield from (f"drops {one}" for one in each.own if one.section is Section.BUNDLE)


def _is_tied_to_its_place(annotation: Annotation) -> bool:
    is_conditional = _is_assumption(annotation) and annotation.row.touches is Touches.PATH
    return is_conditional or annotation.section is Section.BUNDLE


def _places(carriers: list[_Carrier], root: Function) -> dict[Instruction, object]:
    pinned = {each.instruction for each in carriers if each.own}
    return {
        instruction: (function is root or function.name, number)
        for function in dict.fromkeys(each.function for each in carriers)
        for instruction, number in fingerprints(function, pinned).items()
    }


def _duplicated(ours: list[_Carrier], theirs: list[_Carrier]) -> Iterator[str]:
    before, after = (
        Counter(
            each.operation
            for each in side
            if any(one.name == "noduplicate" for one in each.own + each.inherited)
        )
        for side in (ours, theirs)
    )
    return ("duplicates a noduplicate call" for each in after - before if each in before)
