"""What a module shows of an internal variable: who reaches it, and what it can hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from interp.analysis.code import callee_name
from interp.analysis.linkage import is_fixed, is_local
from interp.check.modules.matching import Matching, ModuleSide
from interp.check.modules.ranges import Range, stored_range
from interp.check.verdict import Globals, Pair
from interp.ir import (
    Aggregate,
    Function,
    GlobalRef,
    GlobalVariable,
    Instruction,
    Keyword,
    Local,
    MetadataTuple,
    Module,
    Number,
    Operand,
    copy_module,
)
from semantics.types import IntType

_MOST_VALUES = 16
_ONTO = (
    "add",
    "sub",
    "xor",
    "phi",
    "select",
    "freeze",
    "trunc",
    "bitcast",
)  # any value, if given any

Versions = tuple[GlobalVariable | None, GlobalVariable | None]


def plan(matching: Matching) -> Globals:
    private, isolated = set(), set()
    for label, (before, after) in _local_variables(matching):
        versions = _present(before, after, matching)
        is_passed = any(side.root.name in side.usages.of(e.name).receivers for side, e in versions)
        if is_passed or all(is_fixed(each) for _, each in versions):
            continue
        side, first = versions[0]
        if stands_alone(before, after, matching):
            isolated.add(label)
        if label in isolated or side.usages.is_private(first.name):
            private.add(label)
    return Globals(
        {}, matching.labels, frozenset(private), frozenset(isolated), frozenset(isolated)
    )


def stands_alone(
    before: GlobalVariable | None, after: GlobalVariable | None, matching: Matching
) -> bool:
    """Whether on each side it never changes or is never read, so that no call affects another."""
    return all(
        is_fixed(each) or _is_unchanged(each, side) or _is_unread(each, side)
        for side, each in _present(before, after, matching)
    )


def possibly_constrained(matching: Matching, isolated: frozenset[str]) -> dict[str, bool]:
    """The variables that a counterexample may give contents which no run of the program does.

    For each, whether both sides keep it in the same form.
    """
    found = {}
    for label, (before, after) in _local_variables(matching) if not matching.is_one_module else ():
        if label in isolated or all(is_fixed(e) for _, e in _present(before, after, matching)):
            continue
        if before is None or after is None or before.name != after.name:  # a guess, if renamed
            found[label] = False
        elif matching.source.usages.is_private(before.name) and not _may_hold_anything(
            before, after, matching
        ):
            found[label] = not _is_unread(after, matching.target)
    return found


def are_only_lost(matching: Matching, labels: Collection[str]) -> bool:
    """Whether they can hold anything, and the target has no variable that could stand for them."""
    source, target = matching.source, matching.target
    if any(
        is_local(each) and not each.constant and matching.original(each) is None
        for each in target.module.variables.values()
    ):
        return False
    variables = [source.module.variables.get(label) for label in labels]
    return all(
        each and not matching.counterpart(each) and _is_set_freely(each, source)
        for each in variables
    )


def without_successor(matching: Matching, labels: Collection[str]) -> frozenset[str]:
    """Those variables of the source that no pair takes to be one of the target's."""
    names = matching.target.module.variables
    taken = matching.renamed.union(names, (name.rpartition(".")[0] for name in names))
    return frozenset(each for each in labels if each in matching.source.module.variables) - taken


def escapes(matching: Matching, labels: frozenset[str]) -> bool:
    """Whether other code may get at one of these variables."""
    return any(
        not is_fixed(each) and not side.usages.is_private(each.name)
        for label, versions in _local_variables(matching)
        for side, each in _present(*versions, matching)
        if label in labels
    )


def with_known_values(pair: Pair, matching: Matching) -> Pair:
    """The same programs, with what the source's stores imply written on its loads.

    Where the target shrank a variable of two values to a boolean, it gets the old form back.
    """
    known = {e.name: ranges for e in matching.in_play() if (ranges := _ranges(e, matching.source))}
    if not known:
        return pair
    source = copy_module(pair.source_module)
    target = source if matching.is_one_module else copy_module(pair.target_module)
    for name, ranges in known.items():
        variable = source.variables[name]
        values = _values(variable, matching.source)
        for function in source.functions.values():
            is_spared = matching.is_one_module and function.name == pair.target.name
            for each in () if is_spared else function.instructions():
                if each.opcode == "load" and _is_at(each.operands[0], name):
                    each.metadata.setdefault("range", ranges)
                    each.metadata |= {"noundef": MetadataTuple()} if values else {}
        after = matching.target.module.variables.get(name)
        is_shrunk = after and after.value_type == IntType(1) != variable.value_type
        if after and is_shrunk and len(values) == 2 and _values(after, matching.target)[:1] == [0]:
            _widen(target, variable, values)
    functions = source.functions[pair.source.name], target.functions[pair.target.name]
    return replace(
        pair, source_module=source, source=functions[0], target_module=target, target=functions[1]
    )


def _local_variables(matching: Matching) -> Iterator[tuple[str, Versions]]:
    found: dict[str, Versions] = {}
    for each in filter(is_local, matching.source.variables):
        found[each.name] = each, matching.counterpart(each)
    for each in filter(is_local, matching.target.variables):
        found.setdefault(matching.labels.get(each.name, each.name), (matching.original(each), each))
    return ((label, both) for label, both in found.items() if all(is_local(e) for e in both if e))


def _present(
    before: GlobalVariable | None, after: GlobalVariable | None, matching: Matching
) -> list[tuple[ModuleSide, GlobalVariable]]:
    versions = (matching.source, before), (matching.target, after)
    return [(side, each) for side, each in versions if each is not None]


def _is_unread(variable: GlobalVariable, side: ModuleSide) -> bool:
    return side.usages.is_private(variable.name) and not side.usages.of(variable.name).reads


def _is_unchanged(variable: GlobalVariable, side: ModuleSide) -> bool:
    start = variable.initializer
    if (
        start is None
        or variable.externally_initialized
        or not side.usages.is_private(variable.name)
    ):
        return False

    def keeps(write: Instruction) -> bool:
        if write.orderings:  # A load may synchronise with it, whatever its value.
            return False
        if write.opcode == "store" and write.operands[0] == start:
            return not isinstance(start, Aggregate)  # whose padding a store makes undef
        is_memset = callee_name(write).startswith("llvm.memset.")
        is_zeroing = (is_memset or write.opcode == "store") and _is_zero(write.operands[is_memset])
        return is_zeroing and _is_zero(start)

    return all(keeps(write) for _, write in side.usages.of(variable.name).writes)


def _is_zero(operand: Operand) -> bool:
    if isinstance(operand, Keyword):
        return operand.word in ("zeroinitializer", "null")
    return isinstance(operand, Number) and operand.bits == 0


def _is_at(pointer: Operand, name: str) -> bool:
    return isinstance(pointer, GlobalRef) and pointer.name == name


def _is_plain_integer(variable: GlobalVariable, side: ModuleSide) -> bool:
    """Whether it is only ever loaded and stored as a whole."""
    type, usage = variable.value_type, side.usages.of(variable.name)
    if not isinstance(type, IntType) or variable.externally_initialized:
        return False
    if not side.usages.is_private(variable.name) or not usage.is_direct:
        return False
    stored = {write.operands[0].type for _, write in usage.writes}
    return stored | {read.type for _, read in usage.reads} <= {type}


def _values(variable: GlobalVariable, side: ModuleSide) -> list[int]:
    """All that an integer can hold, beginning with its initialiser. Empty if that is not known."""
    if not is_local(variable) or not _is_plain_integer(variable, side):
        return []
    writes = side.usages.of(variable.name).writes
    stored = [variable.initializer, *(write.operands[0] for _, write in writes)]
    if not all(each and (isinstance(each, Number) or _is_zero(each)) for each in stored):
        return []
    values = list(dict.fromkeys(getattr(each, "bits", 0) for each in stored))
    return values if len(values) <= _MOST_VALUES else []


def _ranges(variable: GlobalVariable, side: ModuleSide) -> MetadataTuple | None:
    """A `!range` for its loads, if it changes within one."""
    type = variable.value_type
    if not (is_local(variable) and isinstance(type, IntType) and _is_plain_integer(variable, side)):
        return None
    values = _values(variable, side)
    ranges: list[Range | None] = [(each, each) for each in sorted(values)]
    ranges = ranges or [stored_range(variable, side)]
    ends = [end % (1 << type.bits) for each in ranges if each for end in (each[0], each[1] + 1)]
    return (
        MetadataTuple(tuple(Number(type, e) for e in ends)) if ends and len(values) != 1 else None
    )


def _widen(module: Module, original: GlobalVariable, values: list[int]) -> None:
    """False stands for the first value."""
    name, type = original.name, original.value_type
    first, second = (Number(type, each) for each in values)
    align = max(original.align or 0, module.variables[name].align or 0) or None
    module.variables[name] = replace(
        module.variables[name], value_type=type, initializer=first, align=align
    )
    for block in (block for each in module.functions.values() for block in each.blocks):
        for index, each in reversed(list(enumerate(block.instructions))):
            if each.opcode == "store" and _is_at(each.operands[1], name):
                each.operands[0] = first if _is_zero(each.operands[0]) else second
            elif each.opcode == "load" and _is_at(each.operands[0], name):
                wide = Local(type, f"{each.name} as {type}")
                test = Instruction(
                    "icmp", each.type, [wide, first], each.name, predicate="ne", span=each.span
                )
                each.type, each.name = type, wide.name
                block.instructions.insert(index + 1, test)


def _may_hold_anything(before: GlobalVariable, after: GlobalVariable, matching: Matching) -> bool:
    """Anything that `check` lets it hold, and as far as LLVM's passes could find out."""
    source, target = matching.source, matching.target
    if values := _values(before, source):
        return len(values) > 1 and set(values) == set(_values(after, target))
    usage = source.usages.of(before.name)
    if not usage.writes or stands_alone(None, after, matching):
        return False
    if not usage.is_direct or any(write.opcode != "store" for _, write in usage.writes):
        return True
    return _is_set_freely(before, source)


def _is_set_freely(variable: GlobalVariable, side: ModuleSide) -> bool:
    usage = side.usages.of(variable.name)
    return usage.is_direct and any(
        _is_free(f, write.operands[0], side) for f, write in usage.writes
    )


def _is_free(function: Function, value: Operand, side: ModuleSide) -> bool:
    """Whether it comes from other modules, and nothing on the way bounds it."""
    code = side.usages.code(function)

    def is_tested(name: str | None) -> bool:
        return any(each.opcode in ("icmp", "switch") for each in code.users.get(name or "", ()))

    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if not isinstance(value, Local) or value.name in seen or is_tested(value.name):
            continue
        seen.add(value.name)
        made = code.definitions.get(value.name)
        if made is None:
            (parameter,) = (each for each in function.parameters if each.name == value.name)
            if not is_local(function) and "range" not in parameter.attributes:
                return True
        elif made.opcode == "load":
            accesses = side.usages.slot_accesses(function, made.operands[0]) or []
            if not any(is_tested(each.name) for each in accesses):
                pending += [each.operands[0] for each in accesses if each.opcode == "store"]
        elif made.opcode in _ONTO and not made.flags:
            pending += made.operands[made.opcode == "select" :]
    return False
