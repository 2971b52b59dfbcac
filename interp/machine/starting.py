"""Getting a machine ready to run one function."""

from __future__ import annotations

from collections.abc import Iterator
from difflib import get_close_matches

from interp.analysis.code import reachable_functions
from interp.ir import Function, Instruction, Module, spell
from interp.machine import object_metadata
from interp.machine.alias_metadata import (
    OF_SCOPES,
    OF_TYPES,
    ScopedAliasing,
    TypeBasedAliasing,
    covers_callee,
)
from interp.machine.invariants import (
    InvariantGroups,
    Invariants,
    is_invariant_load,
    starts_invariant,
)
from interp.machine.machine import Machine
from interp.machine.parallel_loops import ParallelAccesses
from interp.machine.races import Races
from interp.machine.settings import Settings
from interp.machine.tail_calls import TailCalls, may_break_tail_marker
from interp.machine.threads import makes_convergent_calls
from interp.machine.watching import Watcher
from semantics.errors import InputError

_MOST_LISTED = 12


def choose_function(module: Module, name: str | None = None) -> Function:
    """The definition of that name. Without one: the only one, main, or the only exported one."""
    defined = {key: each for key, each in module.functions.items() if each.blocks}
    if name is None:
        exported = [k for k, f in defined.items() if f.linkage not in ("internal", "private")]
        for names in (list(defined), ["main"] * ("main" in defined), exported):
            if len(names) == 1:
                return defined[names[0]]
        problem = "choose a function with -f"
    else:
        bare = name.removeprefix("@")
        for spelling in (name, bare, bare.strip('"')):
            if spelling in defined:
                return defined[spelling]
        problem = f"@{bare} has no body" if bare in module.functions else f"there is no @{bare}"
    if not defined:
        raise InputError(f"{module.path}: no function is defined")
    similar = get_close_matches(name or "", defined, _MOST_LISTED) * (len(defined) > _MOST_LISTED)
    listed = [f"@{spell(each)}" for each in similar or list(defined)[:_MOST_LISTED]]
    rest = f" and {len(defined) - len(listed)} more" if len(defined) > len(listed) else ""
    raise InputError(f"{module.path}: {problem}; it defines {', '.join(listed)}{rest}")


def thread_count(module: Module, function: Function, settings: Settings) -> int:
    return settings.threads or (2 if makes_convergent_calls(module, function) else 1)


def add_watchers(machine: Machine, threads: int) -> None:
    """Only those that the function gives cause for, since each slows every access."""
    functions = reachable_functions(machine.module, machine.function)
    checks, module = machine.host.checks_alias_metadata, machine.module
    code = [each for function in functions for each in function.instructions()]
    loads = any(is_invariant_load(each, module, by_type=checks) for each in code)
    if loads or checks and any(map(starts_invariant, code)):
        machine.global_watchers.append(Invariants(machine))
    if checks:
        machine.global_watchers += _for_alias_metadata(machine, functions, code)
    if any(map(may_break_tail_marker, functions)):
        machine.global_watchers.append(TailCalls(machine))
    if any(not object_metadata.KINDS.isdisjoint(each.metadata) for each in code):
        machine.global_watchers.append(object_metadata.ObjectMetadata(machine))
    if threads > 1:
        machine.global_watchers.append(Races(machine))


def _for_alias_metadata(
    machine: Machine, functions: list[Function], code: list[Instruction]
) -> Iterator[Watcher]:
    kinds = {kind for each in code for kind in each.metadata}
    on_calls = any(map(covers_callee, code))
    if not kinds.isdisjoint(OF_TYPES):
        yield TypeBasedAliasing(machine, on_calls)
    if kinds >= OF_SCOPES:
        scoped = [each for each in code if not OF_SCOPES.isdisjoint(each.metadata)]
        yield ScopedAliasing(machine, scoped, on_calls)
    if "invariant.group" in kinds:
        yield InvariantGroups(machine)
    if "llvm.access.group" in kinds:
        yield ParallelAccesses(machine, functions)
