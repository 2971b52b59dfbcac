"""An internal function that is only called by name matters only through its callers."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.code import callee_name, reachable_globals
from interp.analysis.linkage import is_local
from interp.analysis.usage import Usages
from interp.check.modules.matching import Matching, ModuleSide
from interp.check.modules.start_up import PHASES, START_UP, listed, phase_pair
from interp.check.verdict import Pair
from interp.ir import Function, Module, spell


def is_hidden(function: Function, usages: Usages) -> bool:
    """Whether the module holds every call of it."""
    return usages.is_private(function.name) and usages.of(function.name).is_direct


def visible_callers(pair: Pair, matching: Matching) -> list[Pair]:
    """The pairs that other modules can enter and that lead to this one, if it has no other use."""
    source, target, name = pair.source_module, pair.target_module, pair.source.name
    if matching.is_one_module or not is_local(pair.source):
        return []
    if not is_hidden(pair.target, matching.target.usages):
        return [phase_pair(source, target, START_UP)] * _only_constructs(pair.target, target)
    callers = []
    for before in source.functions.values():
        after = target.functions.get(before.name)
        if not (before.blocks and after and after.blocks) or is_hidden(
            after, matching.target.usages
        ):
            continue
        if any(
            name in reachable_globals(*side) for side in ((source, [before]), (target, [after]))
        ):
            callers.append(Pair(f"@{spell(before.name)}", source, before, target, after))
    return callers


def only_constructors_write(matching: Matching, labels: frozenset[str]) -> bool:
    for side, own in (matching.source, {}), (matching.target, matching.labels):
        early = _constructing(side)
        functions = {n: each for n, each in side.module.functions.items() if each not in early}
        later = Usages(replace(side.module, functions=functions))
        names = [each.name for each in side.variables if own.get(each.name, each.name) in labels]
        if any(later.of(name).writes for name in names):
            return False
    return True


def _constructing(side: ModuleSide) -> list[Function]:
    """The functions that run only as constructors, or called by such."""
    module, usages = side.module, side.usages
    found = [module.functions[name] for _, name in listed(module, START_UP)]
    found = [each for each in found if _only_constructs(each, module)]
    for function in found:
        for callee in map(module.functions.get, map(callee_name, function.instructions())):
            is_new = callee is not None and callee not in found and is_hidden(callee, usages)
            if callee and is_new and all(f in found for f, _ in usages.of(callee.name).calls):
                found.append(callee)
    return found


def _only_constructs(function: Function, module: Module) -> bool:
    if not is_local(function) or all(name != function.name for _, name in listed(module, START_UP)):
        return False
    variables = {name: each for name, each in module.variables.items() if name != PHASES[START_UP]}
    usage = Usages(replace(module, variables=variables)).of(function.name)
    return not usage.escapes and not usage.calls
