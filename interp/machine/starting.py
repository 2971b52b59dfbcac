"""Getting a machine ready to run one function."""

from __future__ import annotations

from interp.ir import Function, Module
from interp.machine.code import reachable_functions
from interp.machine.invariants import Invariants
from interp.machine.machine import Machine
from interp.machine.settings import Settings
from interp.machine.threads import Races, makes_convergent_calls


def thread_count(module: Module, function: Function, settings: Settings) -> int:
    return settings.threads or (2 if makes_convergent_calls(module, function) else 1)


def add_watchers(machine: Machine, threads: int) -> None:
    """Only those that the function gives cause for, since each slows every access."""
    functions = reachable_functions(machine.module, machine.function)
    if any("invariant.load" in each.metadata for f in functions for each in f.instructions()):
        machine.watchers.append(Invariants())
    if threads > 1:
        machine.watchers.append(Races())
