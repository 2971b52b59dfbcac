"""The globals of a check. Both sides have each one at the same place."""

from __future__ import annotations

from functools import cached_property

from interp.analysis.code import (
    all_operands,
    callee_name,
    globals_in,
    listed_callees,
    reachable_functions,
)
from interp.check.inputs.caller import Caller
from interp.check.verdict import Pair
from interp.ir import Function, GlobalVariable, Module, print_operand
from interp.machine.machine import Machine
from interp.machine.pointers import make_pointer
from interp.machine.statics import (
    Static,
    fill_variable,
    is_final,
    size_and_alignment,
    static_allocation,
)
from memory.provenance import CALLER_BITS
from semantics.errors import LimitReached, Unsupported

MOST_GLOBALS = 200


class Statics:
    """Blocks are numbered from the top, which leaves the small numbers to pointer arguments."""

    def __init__(self, pair: Pair, also: tuple[str, ...] = ()) -> None:
        self.pair, self.also = pair, also

    @cached_property
    def by_block(self) -> dict[int, Static]:
        pair = self.pair
        sides = (pair.target_module, pair.target), (pair.source_module, pair.source)
        names = {name for module, root in sides for name in _addressed(module, root)}
        statics = []
        for name in sorted(names.union(self.also)):
            versions = [found for module, _ in sides if (found := _static(module, name))]
            if versions:
                _require_same_shape(versions[-1], versions[0], pair.source_module)
                statics.append(versions[0])
        if len(statics) > MOST_GLOBALS:
            raise LimitReached(f"a check can take {MOST_GLOBALS} globals, not {len(statics)}")
        return {(1 << CALLER_BITS) - 1 - index: each for index, each in enumerate(statics)}

    def changed_constants(self) -> list[str]:
        before, after = self._constants
        return [name for name in before if after.get(name, before[name]) != before[name]]

    def may_be_merged(self) -> bool:
        """Whether the target does without an `unnamed_addr` constant that has an equal."""
        before, after = self._constants
        return any(
            self.pair.source_module.variables[name].unnamed_addr
            and any(text == equal for other, equal in (before | after).items() if other != name)
            for name, text in before.items()
            if name not in after
        )

    @cached_property
    def _constants(self) -> list[dict[str, str]]:
        """For each side, the initialisers of those that it reaches."""
        pair, found = self.pair, []
        for module, root in (pair.source_module, pair.source), (pair.target_module, pair.target):
            variables = map(module.variables.get, _addressed(module, root))
            found.append(
                {
                    each.name: print_operand(each.initializer)
                    for each in variables
                    if each and each.initializer and _is_known(each)
                }
            )
        return found

    def define(self, machine: Machine, caller: Caller, exact: bool) -> None:
        """Unless `exact`, a pointer that may be anything sees a constant as arbitrary bytes.

        That only adds inputs, so it is sound for a proof, and it keeps tables out of every load.
        """
        memory, constants = machine.state.memory, []
        for block, static in self.by_block.items():
            if block not in caller.fixed:
                caller.fixed[block] = static_allocation(machine, static, block)
                if isinstance(static, GlobalVariable) and not is_final(static):
                    caller.open_ended.add(block)
        for block, static in self.by_block.items():
            allocation = caller.describe(caller.fixed[block].number)
            if static.linkage != "extern_weak":
                pointer = make_pointer(machine, allocation.base, allocation.number, static.space)
                machine.globals[static.name] = pointer
            own = _static(machine.module, static.name) or static
            if isinstance(own, Function):
                memory.add(allocation)
            elif _is_known(own):
                memory.add(allocation)
                constants.append((own, allocation))
        for variable, allocation in constants:
            fill_variable(machine, variable, allocation)
        if not exact:
            memory.shadowed = frozenset(allocation.number.ones for _, allocation in constants)


def _static(module: Module, name: str) -> Static | None:
    return module.variables.get(name) or module.functions.get(name)


def _is_known(variable: GlobalVariable) -> bool:
    return variable.constant and is_final(variable) and not variable.externally_initialized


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


def _require_same_shape(source: Static, target: Static, module: Module) -> None:
    if source is target:
        return
    (size, align), (new_size, new_align) = (
        size_and_alignment(each, module.layout) for each in (source, target)
    )
    changes = {
        "kind": type(source) is not type(target),
        "size": size != new_size,
        "address space": source.space != target.space,
        "alignment, to a lower one": new_align < align,
    }
    if isinstance(source, GlobalVariable) and isinstance(target, GlobalVariable):
        changes["constness"] = source.constant != target.constant
    for what, is_changed in changes.items():
        if is_changed:
            raise Unsupported(f"@{source.name}, which the target changes in {what}")
