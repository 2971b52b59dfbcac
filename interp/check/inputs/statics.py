"""The globals of a check. Both sides have each one at the same place."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from interp.analysis.code import (
    all_operands,
    callee_name,
    globals_in,
    listed_callees,
    reachable_functions,
)
from interp.analysis.linkage import is_declaration, is_final, is_fixed, is_local
from interp.check.inputs.caller import Caller
from interp.check.inputs.unknowns import EITHER, RARELY
from interp.check.verdict import Pair
from interp.ir import Function, GlobalVariable, Module
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.pointers import make_pointer, space_of
from interp.machine.statics import (
    Static,
    fill_variable,
    size_and_alignment,
    static_allocation,
)
from memory.allocation import Allocation
from memory.provenance import CALLER_BITS
from semantics.errors import LimitReached, Unsupported
from semantics.layout import DataLayout
from semantics.rules import select
from semantics.terms import FALSE, Term, any_of
from semantics.types import FunctionType
from semantics.values import Scalar

MOST_GLOBALS = 200


class Statics:
    """Blocks are numbered from the top, which leaves the small numbers to pointer arguments."""

    def __init__(self, pair: Pair, also: tuple[str, ...] = ()) -> None:
        self.pair, self.also = pair, also

    @cached_property
    def _sides(self) -> list[dict[str, list[Static]]]:
        """For the source and the target, its globals by label."""
        pair, labels = self.pair, self.pair.globals
        sides = (
            (pair.source_module, pair.source, labels.source),
            (pair.target_module, pair.target, labels.target),
        )
        wanted = {own.get(n, n) for module, root, own in sides for n in _addressed(module, root)}
        wanted.update(self.also)
        found: list[dict[str, list[Static]]] = [{}, {}]
        for statics, (module, _, own) in zip(found, sides, strict=True):
            for name in sorted(wanted | own.keys()):
                if (label := own.get(name, name)) in wanted and (static := _static(module, name)):
                    statics.setdefault(label, []).append(static)
        return found

    @cached_property
    def _labels(self) -> dict[int, str]:
        """By block. The private ones come first, so that one comparison tells them."""
        plan, (ours, theirs) = self.pair.globals, self._sides
        labels = sorted(
            ours.keys() | theirs.keys(),
            key=lambda label: (label not in plan.sealed, label not in plan.private, label),
        )
        if len(labels) > MOST_GLOBALS:
            raise LimitReached(f"a check can take {MOST_GLOBALS} globals, not {len(labels)}")
        return {(1 << CALLER_BITS) - 1 - index: each for index, each in enumerate(labels)}

    @cached_property
    def by_block(self) -> dict[int, Static]:
        """The source's. Where it is defined here, it is as aligned as either side has it."""
        layout, found = self.pair.source_module.layout, {}
        for block, label in self._labels.items():
            versions = [each for side in self._sides for each in side.get(label, ())]
            first, last = versions[0], versions[-1]
            _require_same_shape(first, last, layout)
            aligns = [size_and_alignment(each, layout)[1] for each in versions]
            is_raised = max(aligns) > aligns[0] and not is_declaration(first)
            found[block] = replace(first, align=max(aligns)) if is_raised else first
        return found

    def define(self, machine: Machine, caller: Caller, exact: bool) -> dict[str, Term]:
        """Unless `exact`, a pointer that may be anything sees a constant as arbitrary bytes.

        That only adds inputs, so it is sound for a proof, and it keeps tables out of every load.
        Gives what the linker may have done, in words, and when it did.
        """
        memory, plan = machine.state.memory, self.pair.globals
        own = self._sides[machine.function is self.pair.target]
        for block, static in self.by_block.items():
            if block not in caller.fixed:
                caller.fixed[block] = static_allocation(machine, static, block)
                if isinstance(static, GlobalVariable) and not is_final(static):
                    caller.open_ended.add(block)
            caller.private |= {block} if self._labels[block] in plan.private else set()
            caller.sealed |= {block} if self._labels[block] in plan.sealed else set()
        filled, linked = [], dict[str, Term]()
        for block, static in self.by_block.items():
            label, allocation = self._labels[block], caller.describe(caller.fixed[block].number)
            versions = own.get(label, [static])
            is_null = FALSE
            if _may_be_null(static, self.pair.source_module):
                is_null = caller.unknowns.get(f"@{label} is null", 1, (), RARELY)
                linked[f"makes {allocation.name} null"] = is_null
            for each in versions:
                if label in own or each.name not in machine.globals:
                    machine.globals[each.name] = _address(machine, each, allocation, is_null)
            if isinstance(variable := versions[0], Function):
                memory.add(allocation)
            elif label in plan.uncompared and not _is_known(static):
                allocation.contents = memory.non_local.copy()
                memory.add(allocation)
            elif _is_known(static) or label in plan.isolated or label in plan.initialised:
                if label in plan.initialised:
                    allocation.kind = "caller"  # so that it is compared at the end
                memory.add(allocation)
                filled.append((variable if variable.initializer else static, allocation))
        for name, alias in machine.module.aliases.items():
            if name in machine.globals:  # It has a block, since the linker may replace it.
                is_replaced = caller.unknowns.get(f"@{name} is replaced", 1, (), EITHER)
                linked[f"replaces @{name}"] = is_replaced
                kept = value_of(machine, alias.target)
                pointer = select(is_replaced, machine.globals[name], kept)
                assert isinstance(pointer, Scalar)
                machine.globals[name] = pointer
        for static, allocation in filled:
            assert isinstance(static, GlobalVariable)
            fill_variable(machine, static, allocation)
        memory.shadowed = frozenset(
            allocation.number.ones
            for _, allocation in filled
            if allocation.number.ones in caller.private or not exact and allocation.kind != "caller"
        )
        return linked


def _address(machine: Machine, static: Static, allocation: Allocation, is_null: Term) -> Scalar:
    address, number = (e & ~is_null.sext(e.width) for e in (allocation.base, allocation.number))
    if ranges := _absolute_ranges(static, machine.module):
        bits = address.resize(machine.layout.pointer_bits(static.space))
        inside = any_of(
            (bits - low).ule((high - low - 1) % (1 << bits.width)) for low, high in ranges
        )
        machine.ub_if(~inside, f"{allocation.name} lies outside its !absolute_symbol range")
    return make_pointer(machine, address, number, static.space)


def _may_be_null(static: Static, module: Module) -> bool:
    ranges = _absolute_ranges(static, module)
    return static.linkage == "extern_weak" or any(
        not low or 0 < high <= low for low, high in ranges
    )


def _absolute_ranges(static: Static, module: Module) -> list[tuple[int, int]]:
    attached = static.metadata if isinstance(static, Function) else dict(static.attachments)
    node = module.resolve(attached.get("absolute_symbol"))
    ends = [getattr(each, "bits", 0) for each in getattr(node, "members", ())]
    return list(zip(ends[::2], ends[1::2], strict=False))


def _static(module: Module, name: str) -> Static | None:
    alias = module.aliases.get(name)
    if alias and not is_final(alias) and not isinstance(alias.value_type, FunctionType):
        return GlobalVariable(name, alias.value_type, space=space_of(alias.target.type))
    return module.variables.get(name) or module.functions.get(name)


def _is_known(static: Static) -> bool:
    return isinstance(static, GlobalVariable) and is_fixed(static)


def _addressed(module: Module, root: Function) -> list[str]:
    """The globals in reach, without the functions that are only ever called by name."""
    operands = []
    for function in reachable_functions(module, root):
        for each in function.instructions():
            is_direct = callee_name(each) in module.functions and not (
                each.call and each.call.bundles
            )
            operands += each.operands if is_direct else all_operands(each)
            operands += listed_callees(each, module)
    return [name for name in globals_in(module, operands) if not name.startswith("llvm.")]


def _require_same_shape(source: Static, target: Static, layout: DataLayout) -> None:
    (size, align), (new_size, new_align) = (
        size_and_alignment(each, layout) for each in (source, target)
    )
    changes = {
        "kind": type(source) is not type(target),
        "size": size != new_size and is_final(source),
        "address space": source.space != target.space,
        "alignment, to a lower one": new_align < align and is_local(source),
    }
    for what, is_changed in changes.items():
        if is_changed:
            raise Unsupported(f"@{source.name}, which the target changes in {what}")
