"""An atomic access synchronises with nothing if its variable is only read, or only written."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.linkage import is_local
from interp.check.modules.matching import Matching, ModuleSide
from interp.check.verdict import Pair
from interp.ir import Instruction, Module, copy_module


def without_idle_atomics(pair: Pair, matching: Matching) -> Pair:
    """The same programs, with plain accesses in their place."""
    ours, theirs = _idle(matching.source), _idle(matching.target)
    if not ours and not theirs:
        return pair
    source = _made_plain(pair.source_module, ours | theirs)
    target = source if matching.is_one_module else _made_plain(pair.target_module, theirs)
    before, after = source.functions[pair.source.name], target.functions[pair.target.name]
    return replace(pair, source_module=source, source=before, target_module=target, target=after)


def _idle(side: ModuleSide) -> set[Instruction]:
    names = [each.name for each in side.variables if is_local(each)]
    usages = [side.usages.of(name) for name in names if side.usages.is_private(name)]
    return {
        access
        for each in usages
        if not (each.reads and each.writes)
        for _, access in each.reads + each.writes
        if access.orderings
    }


def _made_plain(module: Module, accesses: set[Instruction]) -> Module:
    copy = copy_module(module)
    for name, function in module.functions.items():
        for old, new in zip(
            function.instructions(), copy.functions[name].instructions(), strict=True
        ):
            if old in accesses:
                new.orderings, new.syncscope, new.flags = (), "", new.flags - {"atomic"}
    return copy
