"""Convergent calls, barriers and orderings, as the threads of a warp meet them."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.code import callee_name, reachable_functions
from interp.ir import Function, Instruction, Module
from interp.machine.effects import Effect
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.outcome import Meeting
from memory.access import Access
from semantics.terms import TRUE, Term, any_of
from semantics.values import Value

ACQUIRING = frozenset({"acquire", "acq_rel", "seq_cst"})
RELEASING = frozenset({"release", "acq_rel", "seq_cst"})
_MEMBAR_SCOPES = {"cta": "block", "gl": "device", "sys": ""}

# LLVM knows these to be convergent, whatever their declarations say.
CONVERGENT_INTRINSICS = tuple(
    f"llvm.{name}"
    for name in (
        *("amdgcn.ballot", "amdgcn.readfirstlane", "amdgcn.readlane", "amdgcn.ds.bpermute"),
        *("amdgcn.s.barrier", "amdgcn.wave.barrier"),
        *("nvvm.vote", "nvvm.activemask", "nvvm.shfl", "nvvm.bar"),
    )
)


def thread_of(machine: Machine) -> int:
    warp = machine.state.warp
    return warp.thread if warp else 0


def meet(machine: Machine, name: str) -> dict[int, list[Value]]:
    """The arguments of each thread that is at the current convergent call."""
    state, instruction = machine.state, machine.instruction
    assert instruction is not None
    own, thread, arguments = state.frames, thread_of(machine), {}
    for peer in state.warp.active if state.warp else (0,):
        # A peer that has had its turn has moved on, but its operands are still in its registers.
        state.frames = state.warp.stacks[peer] if state.warp and peer != thread else own
        try:
            arguments[peer] = [value_of(machine, operand) for operand in instruction.operands]
        finally:
            state.frames = own
    if thread == min(arguments):
        machine.outcome.meetings.append(Meeting(name, state.guard, tuple(arguments), machine.site))
    return arguments


def pass_barrier(machine: Machine) -> None:
    """Orders what the threads here did before it ahead of what they do after it."""
    if (warp := machine.state.warp) and not warp.turn:
        warp.clocks = warp.clocks.released(warp.active).acquired(warp.active)


def pass_ordering(machine: Machine, instruction: Instruction, orderings: frozenset[str]) -> None:
    """The running thread acquires or releases, if the instruction has one of these orderings."""
    if orderings.isdisjoint(instruction.orderings) or instruction.syncscope == "singlethread":
        return
    if warp := machine.state.warp:
        passed = warp.clocks.acquired if orderings is ACQUIRING else warp.clocks.released
        warp.clocks = passed([warp.thread])


def as_atomic(instruction: Instruction) -> Instruction:
    """The fence that a call to `llvm.nvvm.membar` is. Any other instruction is itself."""
    prefix, _, level = callee_name(instruction).rpartition(".")
    if prefix != "llvm.nvvm.membar" or level not in _MEMBAR_SCOPES:
        return instruction
    return replace(
        instruction, opcode="fence", orderings=("seq_cst",), syncscope=_MEMBAR_SCOPES[level]
    )


def begin_atomic(
    machine: Machine, instruction: Instruction, pointer: Value, accesses: list[Access]
) -> None:
    """No other thread can synchronise through an allocation that only this one knows."""
    is_ordered = not (ACQUIRING | RELEASING).isdisjoint(instruction.orderings)
    if is_ordered and instruction.syncscope != "singlethread":
        shared = (a.when & (a.allocation.escaped | (not a.allocation.is_local)) for a in accesses)
        synchronises = any_of(shared) if accesses else TRUE
        for watcher in machine.watchers:
            watcher.had_effect(Effect.SYNC, synchronises)
    for watcher in machine.global_watchers:
        watcher.before_atomic(instruction, pointer, accesses)


def end_atomic(machine: Machine, instruction: Instruction, succeeds: Term) -> None:
    if instruction.opcode != "store":
        pass_ordering(machine, instruction, ACQUIRING)
    for watcher in machine.global_watchers:
        watcher.after_atomic(instruction, succeeds)


def is_convergent(instruction: Instruction, module: Module) -> bool:
    if instruction.call is None:
        return False
    name = callee_name(instruction)
    # A callee that is known not to be convergent is not made so by its call.
    callee = module.functions.get(name) or instruction.call
    return "convergent" in callee.attributes or name.startswith(CONVERGENT_INTRINSICS)


def makes_convergent_calls(module: Module, function: Function) -> bool:
    return any(
        is_convergent(instruction, module)
        for each in reachable_functions(module, function)
        for instruction in each.instructions()
    )
