"""What `check` adds to the machine's rules for alias metadata and invariant memory."""

from __future__ import annotations

from collections.abc import Sequence

from interp.check.calls.environment import Environment
from interp.check.inputs.unknowns import RARELY
from interp.ir import Instruction, Metadata, Module
from interp.machine.alias_metadata import TypeBasedAliasing, covers_callee
from interp.machine.effects import Effect, permitted
from interp.machine.invariants import Invariants, is_invariant_load, starts_invariant
from interp.machine.watching import ExternalAccesses, watcher_of
from memory.footprint import Extent
from memory.provenance import CALLER_BITS
from semantics.terms import FALSE, Term


def restricts_callees(code: Sequence[Instruction], module: Module) -> bool:
    """Whether it matters just which bytes external code accesses."""
    return any(
        covers_callee(each) or starts_invariant(each) or is_invariant_load(each, module)
        for each in code
    )


def connect_watchers(environment: Environment) -> None:
    """Once the machine has its watchers, and before either side runs."""
    watchers, source = environment.machine.global_watchers, environment.source
    own = watcher_of(watchers, TypeBasedAliasing)
    if own and source and (other := watcher_of(source.machine.global_watchers, TypeBasedAliasing)):
        own.follow(other)
    if own and (tags := _errno_tags(environment)):
        own.errno = [own.types.tag(each) for each in tags]
    if invariants := watcher_of(watchers, Invariants):
        invariants.callers_writes = (
            _callers_writes(environment, "before the call"),
            _callers_writes(environment, "after the return"),
        )


def _errno_tags(environment: Environment) -> Sequence[Metadata]:
    """They matter only where some callee of either side may write errno and not all memory."""
    pair, module = environment.callees.pair, environment.machine.module
    functions = (*pair.source_module.functions.values(), *pair.target_module.functions.values())
    effects = (permitted(each.attributes) for each in functions if not each.blocks)
    if not any(Effect.WRITE_ERRNO in each and Effect.WRITE_OTHER not in each for each in effects):
        return ()
    return module.named_metadata.get("llvm.errno.tbaa", ())


def _callers_writes(environment: Environment, when: str) -> ExternalAccesses:
    """The caller may change any range of each of its allocations, while they are live."""
    inputs = environment.inputs

    def writes(extent: Extent) -> Term:
        block = extent.number.trunc(CALLER_BITS)
        if (is_callers := extent.number.ult(1 << CALLER_BITS)) is FALSE:
            return FALSE
        changes = inputs.get(f"the caller writes {when}", 1, [block], RARELY)
        changes &= is_callers & inputs.caller.facts(block).writable
        changes &= environment.written_part(when, (), extent.number).meets(extent)
        told = environment.side_effect("the caller", f"changes these bytes {when}", changes)
        environment.side_effects.append(told)
        return changes

    return ExternalAccesses(lambda _: FALSE, writes)
