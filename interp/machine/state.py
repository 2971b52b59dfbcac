"""One path through a function: its frames, its memory and the condition that selects it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf
from typing import TYPE_CHECKING

from interp.analysis.code import Code
from interp.ir import Block
from interp.machine.outcome import Site
from memory.memory import Memory
from semantics.choices import Choices
from semantics.rules import select
from semantics.terms import TRUE, Term, all_of, const, ite
from semantics.types import Type
from semantics.value_attributes import NO_ATTRIBUTES, ValueAttributes
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.threads import Warp
    from interp.machine.watching import Scope

COUNT_BITS = 24


@dataclass(slots=True, eq=False)
class Frame:
    """While a callee runs, `index` stays at the call."""

    code: Code
    block: Block
    registers: dict[str, Value]
    caller: Site | None
    index: int = 0
    slots: list[int] = field(default_factory=list)  # allocations that end with the frame
    scopes: tuple[Scope, ...] = ()  # promises in force here, the callers' included
    own_scopes: tuple[Scope, ...] = ()
    result_attributes: ValueAttributes = NO_ATTRIBUTES
    extra_arguments: tuple[tuple[Type, Value], ...] = ()  # those that `...` took
    # For bounding loops and recursion: how often each went round on a narrower path, and that path.
    iterations: dict[str, tuple[int, Term]] = field(default_factory=dict)
    recursion: tuple[int, Term] = (0, TRUE)
    came_back_from: str | None = None  # set while it waits at the end of a iteration

    def copy(self) -> Frame:
        return replace(
            self,
            registers=self.registers.copy(),
            slots=self.slots.copy(),
            iterations=self.iterations.copy(),
        )

    def position(self) -> tuple[object, ...]:
        rank = self.code.ranks[self.block.name]
        if self.came_back_from is not None:
            # After all else in the loop, so that the paths of one iteration merge before the next.
            is_header = len(rank) > 1 and rank[-1] == rank[-2]
            rank = (*(rank[:-1] if is_header else self.code.ranks[self.came_back_from]), inf)
        return self.code.function.name, rank, self.block.name, self.index


@dataclass(slots=True, eq=False)
class State:
    frames: list[Frame]
    memory: Memory
    path: tuple[Term, ...] = ()
    guard: Term = TRUE  # all of `path`
    wider: tuple[Term, ...] = ()  # the guard as it was before each condition of `path`
    results: tuple[Value, ...] = ()
    events: Term = const(COUNT_BITS, 0)  # observable calls so far
    epoch: Term = const(COUNT_BITS, 0)  # those of them that may have written
    decisions: dict[Term, bool] = field(default_factory=dict)  # taken for the current instruction
    warp: Warp | None = None  # the other threads, if there are any

    def fork(self, condition: Term) -> State:
        twin = replace(
            self,
            frames=[frame.copy() for frame in self.frames],
            memory=self.memory.fork(),
            decisions=self.decisions.copy(),
            warp=self.warp and self.warp.copy(),
        )
        twin.narrow(condition)
        return twin

    def narrow(self, condition: Term) -> None:
        if condition is not TRUE and condition not in self.path:
            self.path += (condition,)
            self.wider += (self.guard,)
            self.guard &= condition

    def merge(self, other: State, choices: Choices) -> None:
        """Takes in a path that has come to the same place."""
        shared = 0
        for mine, theirs in zip(self.path, other.path, strict=False):
            if mine is not theirs:
                break
            shared += 1
        here, there = self._since(shared), other._since(shared)
        merge_stacks(self.frames, other.frames, here)
        if self.warp and other.warp:
            self.warp.merge(other.warp, here)
        self.memory.merge(here, other.memory, choices)
        pairs = zip(self.results, other.results, strict=True)
        self.results = tuple(select(here, *pair) for pair in pairs)
        self.events = ite(here, self.events, other.events)
        self.epoch = ite(here, self.epoch, other.epoch)
        self.guard = (*self.wider, self.guard)[shared]
        self.path, self.wider = self.path[:shared], self.wider[:shared]
        self.narrow(here | there)

    def _since(self, start: int) -> Term:
        return all_of(self.path[start:]) if start else self.guard


def merge_stacks(frames: list[Frame], others: list[Frame], here: Term) -> None:
    for frame, other in zip(frames, others, strict=True):
        _merge_frames(frame, other, here, frame is frames[-1])


def _merge_frames(frame: Frame, other: Frame, here: Term, is_top: bool) -> None:
    names = frame.registers.keys() & other.registers.keys()
    if is_top and (frame.index == 0 or frame.block.instructions[frame.index - 1].opcode == "phi"):
        names &= frame.code.live[frame.block.name]
    mine, theirs = frame.registers, other.registers
    frame.registers = {
        name: mine[name] if mine[name] is theirs[name] else select(here, mine[name], theirs[name])
        for name in names
    }
    frame.slots = sorted({*frame.slots, *other.slots})
    for header, iterations in other.iterations.items():
        if iterations[0] > frame.iterations.get(header, (-1,))[0]:
            frame.iterations[header] = iterations
