"""An internal function that is only called by name matters only through its callers."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.code import reachable_globals
from interp.analysis.linkage import is_local
from interp.analysis.usage import Usages
from interp.check.modules.matching import Matching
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
        names = [each.name for each in side.variables if own.get(each.name, each.name) in labels]
        pending = [function for name in names for function, _ in side.usages.of(name).writes]
        for function in pending:
            if is_hidden(function, side.usages):
                callers = {each for each, _ in side.usages.of(function.name).calls}
                pending += callers.difference(pending)
            elif not _only_constructs(function, side.module):
                return False
    return True


def _only_constructs(function: Function, module: Module) -> bool:
    if not is_local(function) or all(name != function.name for _, name in listed(module, START_UP)):
        return False
    variables = {name: each for name, each in module.variables.items() if name != PHASES[START_UP]}
    usage = Usages(replace(module, variables=variables)).of(function.name)
    return not usage.escapes and not usage.calls
