"""One path through a function: its frames, its memory and the condition that selects it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from interp.machine.frame import Frame, merge_stacks
from interp.machine.ruled_out import RuledOut
from interp.machine.warp import COUNT_BITS, Warp
from memory.memory import Memory
from semantics.choices import Choices
from semantics.rules import select
from semantics.terms import FALSE, TRUE, Term, all_of, const, ite
from semantics.values import Value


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
    progress: Term = const(COUNT_BITS, 0)  # what else `mustprogress` accepts, in `check`
    counters: dict[str, Term] = field(default_factory=dict)  # the host's; replaced, never changed
    decisions: dict[Term, bool] = field(default_factory=dict)  # taken for the current instruction
    ruled_out: RuledOut | None = None  # kept only where the inputs are open
    warp: Warp | None = None  # the other threads, if there are any

    def fork(self, condition: Term) -> State:
        twin = replace(
            self,
            frames=[frame.copy() for frame in self.frames],
            memory=self.memory.fork(),
            decisions=self.decisions.copy(),
            ruled_out=self.ruled_out and self.ruled_out.copy(),
            warp=self.warp and self.warp.copy(),
        )
        twin.narrow(condition)
        return twin

    def narrow(self, condition: Term) -> None:
        if condition is not TRUE and condition not in self.path:
            self.path += (condition,)
            self.wider += (self.guard,)
            self.guard &= condition

    def given(self, condition: Term) -> Term:
        """An earlier guard, or a condition under one, without what this path plainly settles."""
        if condition is self.guard or condition in self.wider or condition in self.path:
            return TRUE
        return FALSE if self.guard & condition is FALSE else condition

    def count(self, name: str, width: int) -> Term:
        """How often this was called before on this path."""
        before = self.counters.get(name, const(width, 0))
        self.counters = self.counters | {name: before + 1}
        return before

    def pass_turn(self, warp: Warp) -> None:
        """After one instruction of the running thread, makes the next thread this state's own."""
        warp.pass_turn(self.frames, self.events, self.results)
        if warp.groups:
            self.frames, self.events = warp.stacks[warp.thread], warp.events[warp.thread]
        else:
            self.frames, self.results, self.warp = [], tuple(warp.results), None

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
        if self.ruled_out and other.ruled_out:
            self.ruled_out.merge(other.ruled_out)
        self.memory.merge(here, other.memory, choices)
        pairs = zip(self.results, other.results, strict=True)
        self.results = tuple(select(here, *pair) for pair in pairs)
        self.events = ite(here, self.events, other.events)
        self.epoch = ite(here, self.epoch, other.epoch)
        self.progress = ite(here, self.progress, other.progress)
        if self.counters is not other.counters:
            self.counters = {
                name: ite(
                    here, self.counters.get(name, each & 0), other.counters.get(name, each & 0)
                )
                for name, each in (self.counters | other.counters).items()
            }
        self.guard = (*self.wider, self.guard)[shared]
        self.path, self.wider = self.path[:shared], self.wider[:shared]
        self.narrow(here | there)

    def _since(self, start: int) -> Term:
        return all_of(self.path[start:]) if start else self.guard
