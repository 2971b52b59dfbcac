"""Threads in lockstep. They part at a branch, and meet again at its immediate post-dominator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from interp.analysis.code import callee_name, reachable_functions
from interp.ir import Function, Instruction, Module
from interp.machine.outcome import Meeting
from interp.machine.races import Clocks
from interp.machine.state import COUNT_BITS, Frame, State, merge_stacks
from semantics.rules import select
from semantics.terms import Term, const, ite
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.machine import Machine

# LLVM knows these to be convergent, whatever their declarations say.
CONVERGENT_INTRINSICS = tuple(
    f"llvm.{name}"
    for name in (
        *("amdgcn.ballot", "amdgcn.readfirstlane", "amdgcn.readlane", "amdgcn.ds.bpermute"),
        *("amdgcn.s.barrier", "amdgcn.wave.barrier"),
        *("nvvm.vote", "nvvm.activemask", "nvvm.shfl", "nvvm.bar"),
    )
)


@dataclass(frozen=True, slots=True)
class Group:
    """Threads that run together, until they reach `block` at this depth or return from it."""

    threads: tuple[int, ...]
    depth: int = 1
    block: str | None = None


@dataclass(slots=True)
class Warp:
    """The running thread's frames and counters are the state's own; these are everyone's."""

    stacks: list[list[Frame]]
    results: list[Value]
    events: list[Term]
    clocks: Clocks
    groups: list[Group]
    turn: int = 0  # the running thread's place in the top group
    last_fork: tuple[int, str | None] = (1, None)  # where the current instruction's paths rejoin

    @classmethod
    def starting(cls, stacks: list[list[Frame]]) -> Warp:
        count = len(stacks)
        events, everyone = [const(COUNT_BITS, 0)] * count, Group(tuple(range(count)))
        warp = cls(stacks, [()] * count, events, Clocks.starting(count), [everyone])
        warp._look_ahead()
        return warp

    @property
    def active(self) -> tuple[int, ...]:
        return self.groups[-1].threads

    @property
    def thread(self) -> int:
        return self.active[self.turn]

    def copy(self) -> Warp:
        return replace(
            self,
            stacks=[[frame.copy() for frame in stack] for stack in self.stacks],
            results=self.results.copy(),
            events=self.events.copy(),
            groups=self.groups.copy(),
        )

    def position(self) -> tuple[object, ...] | None:
        """Equal for paths that can be merged, and least for the one to run first.

        None in the middle of an instruction. Paths on which threads have parted run before
        those on which they have met again, so that they catch up.
        """
        if self.turn:
            return None
        order = (self.thread, *range(len(self.stacks)))
        places = [[frame.position() for frame in self.stacks[thread]] for thread in order]
        groups = [(each.threads, each.depth, each.block or "") for each in self.groups]
        return 1 / (1 + len(groups)), places[0], groups, places, self.clocks

    def merge(self, other: Warp, here: Term) -> None:
        """All but the running thread, which is the state's to merge."""
        for thread, stack in enumerate(self.stacks):
            if thread != self.thread:
                merge_stacks(stack, other.stacks[thread], here)
                self.results[thread] = select(here, self.results[thread], other.results[thread])
                self.events[thread] = ite(here, self.events[thread], other.events[thread])

    def pass_turn(self, state: State) -> None:
        """After one instruction of the running thread, makes the next one the state's own."""
        thread = self.thread
        self.stacks[thread], self.events[thread] = state.frames, state.events
        if not state.frames:
            self.results[thread] = state.results[0]
        self.turn += 1
        if self.turn == len(self.active):
            self.turn = 0
            self._regroup()
        if not self.groups:
            state.frames, state.results, state.warp = [], tuple(self.results), None
            return
        state.frames, state.events = self.stacks[self.thread], self.events[self.thread]

    def _regroup(self) -> None:
        places: dict[object, list[int]] = {}
        for thread in self.active:
            place = tuple((frame.block, frame.index) for frame in self.stacks[thread])
            places.setdefault(place, []).append(thread)
        if len(places) > 1:
            self.groups += [
                Group(tuple(each), *self.last_fork) for each in reversed(places.values())
            ]
        while self.groups and self._has_arrived(self.groups[-1]):
            self.groups.pop()
        if self.groups:
            self._look_ahead()

    def _has_arrived(self, group: Group) -> bool:
        stack = self.stacks[group.threads[0]]
        if len(stack) != group.depth:
            return len(stack) < group.depth
        return stack[-1].block.name == group.block

    def _look_ahead(self) -> None:
        stack = self.stacks[self.active[0]]
        frame = stack[-1]
        if frame.block.instructions[frame.index].call is not None:
            self.last_fork = len(stack) + 1, None  # threads may call different functions
        else:
            self.last_fork = len(stack), frame.code.rejoins[frame.block.name]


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
            arguments[peer] = [machine.operand(operand) for operand in instruction.operands]
        finally:
            state.frames = own
    if thread == min(arguments):
        machine.outcome.meetings.append(Meeting(name, state.guard, tuple(arguments), machine.site))
    return arguments


def pass_barrier(machine: Machine) -> None:
    """Orders what the threads here did before it ahead of what they do after it."""
    if (warp := machine.state.warp) and not warp.turn:
        warp.clocks = warp.clocks.released(warp.active).acquired(warp.active)


def pass_ordering(machine: Machine, acquires: bool) -> None:
    """The running thread acquires or releases."""
    if warp := machine.state.warp:
        warp.clocks = (warp.clocks.acquired if acquires else warp.clocks.released)([warp.thread])


def is_convergent(instruction: Instruction, module: Module) -> bool:
    if instruction.call is None:
        return False
    name = callee_name(instruction)
    declared = module.functions[name].attributes if name in module.functions else {}
    claims = declared | instruction.call.attributes
    return "convergent" in claims or name.startswith(CONVERGENT_INTRINSICS)


def makes_convergent_calls(module: Module, function: Function) -> bool:
    return any(
        is_convergent(instruction, module)
        for each in reachable_functions(module, function)
        for instruction in each.instructions()
    )
