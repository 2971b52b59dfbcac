"""One call in progress."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import inf

from interp.analysis.code import Code
from interp.ir import Block, Function, Instruction
from interp.machine.effects import Effect
from interp.machine.outcome import Site
from interp.machine.watching import Scope
from memory.memory import Memory
from semantics.rules import select
from semantics.terms import TRUE, Term
from semantics.types import Type
from semantics.value_attributes import NO_ATTRIBUTES, ValueAttributes
from semantics.values import Value


@dataclass(frozen=True, slots=True, eq=False)
class HeaderState:
    """A path as it was at a loop's header."""

    registers: dict[str, Value]
    memory: Memory
    counts: tuple[Term, ...]  # of all that it had drawn from the environment, its events first
    progress: Term
    depth: int  # how many conditions its path had


@dataclass(slots=True, eq=False, kw_only=True)
class Activation:
    """What every call has, whether or not its callee has a body."""

    effects: Effect = Effect.ALL  # those that its attributes permit
    slots: list[int] = field(default_factory=list)  # allocations that end with the call
    scopes: tuple[Scope, ...] = ()  # those that watch what it does, its callers' included
    own_scopes: tuple[Scope, ...] = ()
    result_attributes: ValueAttributes = NO_ATTRIBUTES
    relaxing: Instruction | None = None  # the call, if its fast-math flags let the result vary


@dataclass(slots=True, eq=False)
class Frame(Activation):
    """A call to a body. While a callee runs, `index` stays at the call."""

    code: Code
    block: Block
    registers: dict[str, Value]
    caller: Site | None
    index: int = 0
    extra_arguments: tuple[tuple[Type, Value], ...] = ()  # those that `...` took
    callers: frozenset[Function] = frozenset()  # the functions of the frames below
    # For the unroll bound: how often each loop, and the function itself, was entered again on a
    # narrower path, and that path.
    iterations: dict[str, tuple[int, Term]] = field(default_factory=dict)
    recursion: tuple[int, Term] = (0, TRUE)
    came_back_from: str | None = None  # the latch, while it waits at the end of an iteration
    # Replaced, never changed. By header: all iterations so far and some of their states, and how
    # far an induction has got with the loop.
    snapshots: dict[str, tuple[int, tuple[HeaderState, ...]]] = field(default_factory=dict)
    stages: dict[str, int] = field(default_factory=dict)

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

    def merge(self, other: Frame, here: Term, is_top: bool) -> None:
        """Keeps its own registers where `here` holds, and takes the other's elsewhere."""
        mine, theirs = self.registers, other.registers
        names = mine.keys() & theirs.keys()
        if is_top and (self.index == 0 or self.block.instructions[self.index - 1].opcode == "phi"):
            names &= self.code.live[self.block.name]
        self.registers = {
            name: mine[name]
            if mine[name] is theirs[name]
            else select(here, mine[name], theirs[name])
            for name in names
        }
        self.slots = sorted({*self.slots, *other.slots})
        self.snapshots = {h: s for h, s in self.snapshots.items() if other.snapshots.get(h) is s}
        for header, iterations in other.iterations.items():
            if iterations[0] > self.iterations.get(header, (-1,))[0]:
                self.iterations[header] = iterations


def merge_stacks(frames: list[Frame], others: list[Frame], here: Term) -> None:
    for frame, other in zip(frames, others, strict=True):
        frame.merge(other, here, frame is frames[-1])
