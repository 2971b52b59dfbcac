"""Pairs for what a program does outside its functions: starting and shutting down."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from interp.analysis.code import reachable_globals
from interp.analysis.linkage import is_fixed, symbols_of
from interp.check.modules.matching import Matching
from interp.check.modules.symbols import (
    SymbolChange,
    built_by_constructors,
    changes_in,
    initialiser_change,
)
from interp.check.verdict import Labels, Pair
from interp.ir import (
    Aggregate,
    Block,
    CallSite,
    Function,
    GlobalRef,
    Instruction,
    Local,
    Module,
    Number,
    Parameter,
)
from semantics.types import PTR, VOID

START_UP, SHUT_DOWN = "start-up", "shut-down"
PHASES = {START_UP: "llvm.global_ctors", SHUT_DOWN: "llvm.global_dtors"}
_CALLER, _BETWEEN = "after start-up", "the rest of the program"


def listed(module: Module, phase: str) -> list[tuple[int, str]]:
    """The constructors or destructors, with their priorities, in the order that they run."""
    variable = module.variables.get(PHASES[phase])
    entries = getattr(variable and variable.initializer, "members", ())
    found = [
        (getattr(entry.members[0], "bits", 0), entry.members[1].name)
        for entry in entries
        if isinstance(entry, Aggregate) and len(entry.members) > 1
        if isinstance(entry.members[0], Number) and isinstance(entry.members[1], GlobalRef)
        if entry.members[1].name in module.functions
    ]
    # LangRef leaves the order within a priority open, so both sides get the same.
    return sorted(found, key=lambda each: each[0], reverse=phase == SHUT_DOWN)


def phase_pair(source: Module, target: Module, phase: str) -> Pair:
    lists = [listed(each, phase) for each in (source, target)]
    if sorted(lists[0]) == sorted(lists[1]):
        lists[1] = lists[0]
    sides = [
        _calling(module, phase, own) for module, own in zip((source, target), lists, strict=True)
    ]
    return Pair(phase, *sides[0], *sides[1])


def phase_pairs(source: Module, target: Module, pairs: Sequence[Pair]) -> list[Pair]:
    """Those that have something to compare which these pairs of functions leave out."""
    start, end = (phase_pair(source, target, each) for each in PHASES)
    matching, covered = Matching(start), {pair.source.name for pair in pairs}
    covered.update(reachable_globals(source, [pair.source for pair in pairs]))
    differs = [sorted(listed(source, each)) != sorted(listed(target, each)) for each in PHASES]
    differs[0] |= bool(changes_in(matching, symbols_of(source).keys() - covered))
    differs[0] |= any(
        (before := source.variables.get(name))
        and (after := matching.counterpart(before))
        and not name.startswith("llvm.")
        and initialiser_change(before, after, matching)
        for name in built_by_constructors(source) + built_by_constructors(target)
    )
    return [pair for pair, is_needed in zip((start, end), differs, strict=True) if is_needed]


def priority_changes(pair: Pair) -> list[SymbolChange]:
    """Other modules' constructors run between them."""
    ours, theirs = (
        {name: priority for priority, name in listed(each, pair.source.name)}
        for each in (pair.source_module, pair.target_module)
    )
    return [
        SymbolChange(name, "changes when {} runs", f"priority {ours[name]}", f"priority {priority}")
        for name, priority in theirs.items()
        if ours.get(name, priority) != priority
    ]


def set_by_constructors(matching: Matching) -> frozenset[str]:
    """The labels of the variables that constructors find as their initialisers leave them."""
    source, target = matching.source.module, matching.target.module
    versions = [
        (labels.get(name, name), source.variables.get(labels.get(name, name), variable))
        for module, labels in ((source, Labels()), (target, matching.labels))
        for name in built_by_constructors(module)
        if (variable := module.variables.get(name)) and not name.startswith("llvm.")
    ]
    return frozenset(
        label
        for label, each in versions
        if each.initializer and not (each.externally_initialized or is_fixed(each))
    )


def after_start_up(pair: Pair, later: bool) -> Pair:
    """The same call after the constructors. If it is `later`, any other code has run between."""
    sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
    if not any(listed(module, START_UP) for module, _ in sides):
        return pair
    between = {_BETWEEN: Function(_BETWEEN, VOID, [])} if later else {}
    source, target = (
        _calling(
            replace(module, functions=module.functions | between),
            _CALLER,
            [*listed(module, START_UP), *((0, name) for name in between)],
            root,
        )
        for module, root in sides
    )
    return Pair(pair.name, *source, *target)


def _calling(
    module: Module, name: str, first: list[tuple[int, str]], last: Function | None = None
) -> tuple[Module, Function]:
    """The module with one more function, which calls these and returns what the last does."""
    instructions = [_call(module.functions[each], []) for _, each in first]
    parameters = [Parameter(each.type, each.name) for each in last.parameters] if last else []
    result_type = last.result_type if last else VOID
    results = [] if result_type is VOID else [Local(result_type, f"result {name}")]
    if last is not None:
        instructions.append(_call(last, parameters))
        instructions[-1].name = results[0].name if results else None
    block = Block(name, [*instructions, Instruction("ret", VOID, [*results])])
    function = Function(name, result_type, parameters, [block])
    return replace(module, functions=module.functions | {name: function}), function


def _call(callee: Function, parameters: list[Parameter]) -> Instruction:
    attributes = [dict(each.attributes) for each in callee.parameters[: len(parameters)]]
    site = CallSite(
        GlobalRef(PTR, callee.name), callee.signature, attributes, dict(callee.result_attributes)
    )
    site.convention = callee.convention
    return Instruction(
        "call", callee.result_type, [Local(e.type, e.name) for e in parameters], call=site
    )
