"""Running a function with its loops cut open: one iteration, from an arbitrary state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from interp.analysis.loops import Loops
from interp.check.loops.pairing import Action, LoopPair, Schedule, Transition
from interp.machine.explorer import Explorer
from interp.machine.explorer import step as plain_step
from interp.machine.frame import Frame
from interp.machine.machine import Machine, PathEnded
from interp.machine.state import State
from semantics.terms import FALSE, Term, implies
from semantics.values import Scalar, Value

_BEFORE = -1


@dataclass(frozen=True, slots=True)
class Cut:
    """One side's steps at one loop, and the cuts inside it during each pair's iteration."""

    block: str
    steps: list[Transition]
    inner: Mapping[LoopPair, Mapping[str, Cut]]


def source_cuts(schedules: Mapping[str, Schedule], with_unpaired: bool) -> dict[str, Cut]:
    return {
        header: Cut(
            each.pairs[0].cut,
            each.steps,
            {pair: source_cuts(pair.inner, with_unpaired) for pair in each.pairs},
        )
        for header, each in schedules.items()
        if with_unpaired or each.pairs[0].target
    }


def target_cuts(schedules: Mapping[str, Schedule]) -> dict[str, Cut]:
    return {
        pair.target.header: Cut(
            pair.target.header,
            [Transition(Action.ENTER, pair), Transition(Action.LEAVE, pair)],
            {pair: target_cuts(pair.inner)},
        )
        for each in schedules.values()
        for pair in each.pairs
        if pair.target
    }


class Steps(Protocol):
    """What one side does at its cuts."""

    running: LoopPair | None  # the innermost pair in whose iteration a path is stepping

    def start(self) -> None:
        """The function has been entered."""

    def arrive(self, pair: LoopPair) -> None:
        """The path has come to the loop whose first pair this is."""

    def settle(self, value: Value) -> Value:
        """The same as this value, which was computed outside the loops, but perhaps simpler."""

    def condition(self, step: Transition, number: int) -> Term:
        """When an optional step, or that of a lane, is taken."""

    def take(self, step: Transition) -> None: ...

    def owe(self, pair: LoopPair, condition: Term) -> None:
        """The run goes on as if the condition held, which the proof has to show."""

    def measure(self, pair: LoopPair, length: Term) -> None:
        """The target has asked for this explicit vector length."""


class CuttingExplorer(Explorer):
    """Only the outermost frame's loops are cut. Any other is held to the unroll bound.

    A loop's stage is 2n from its step n up to the back edge, and odd from there to the next step.
    A lane of a strict pair runs under the guard of the first, as in the target, and not under the
    exit tests of the lanes before it.
    """

    def __init__(
        self, machine: Machine, loops: Loops, cuts: Mapping[str, Cut], steps: Steps
    ) -> None:
        super().__init__(machine)
        self.loops, self.cuts, self.steps = loops, cuts, steps
        self._entered: dict[LoopPair, tuple[tuple[Term, ...], tuple[Term, ...], Term]] = {}
        self._next: dict[tuple[str, int], Transition | None] = {}  # by header and step
        self._step = self._step_and_settle
        machine.has_forked = True  # so that every jump comes back to the agenda

    def _around(self, frame: Frame) -> list[tuple[str, Cut | None]]:
        """The loops that the frame is in, from the outermost."""
        found, cuts = [], self.cuts
        for header, loop in self.loops.natural.items():
            if frame.block.name in loop.body:
                found.append((header, cut := cuts.get(header)))
                stage = frame.stages.get(header, _BEFORE)
                step = cut.steps[stage // 2] if cut and stage != _BEFORE else None
                cuts = cut.inner[step.pair] if cut and step and step.action is Action.ENTER else {}
        return found

    def _step_and_settle(self, machine: Machine) -> bool:
        frame = machine.state.frames[-1]
        name = frame.block.instructions[frame.index].name
        went_on = plain_step(machine)
        if went_on and name is not None and not frame.stages and frame.caller is None:
            frame.registers[name] = self.steps.settle(frame.registers[name])
        return went_on

    def _start(self, threads: Sequence[Sequence[Value]]) -> None:
        super()._start(threads)
        self.steps.start()

    def _advance(self, state: State) -> None:
        try:
            super()._advance(state)
        finally:
            self.steps.running = None

    def _schedule(self, state: State, has_stepped: bool = True) -> None:
        for header, stage in state.frames[0].stages.items() if state.frames else ():
            frame = state.frames[0]
            if (step := self._next.get((header, stage // 2))) is None:
                continue
            if step.lane and frame.block.name not in self.loops.natural[header].body:
                goes = self.steps.condition(step, stage // 2 + 1)
                self.steps.owe(step.pair, ~(state.guard & goes))
                state.narrow(~goes)
            if isinstance(length := frame.registers.get(step.pair.length or ""), Scalar):
                self.steps.measure(step.pair, length.bits)
        super()._schedule(state, has_stepped)

    def _position(self, state: State) -> tuple[object, ...]:
        frame = state.frames[0]
        around = self._around(frame)
        stages = {h: frame.stages.get(h, _BEFORE) for h, cut in around if cut}
        if frame.came_back_from is not None and frame.block.name in stages:
            frame.came_back_from = None
            stages[frame.block.name] |= 1
        frame.stages = stages
        name, rank, *rest = frame.position()
        assert isinstance(rank, tuple)
        staged = [stages.get(header, 0) for header, _ in around] + [0] * len(rank)
        own = name, tuple(zip(rank, staged, strict=False)), *rest
        return own, *(each.position() for each in state.frames[1:])

    def _arrive(self, state: State) -> None:
        frame = state.frames[0]
        header, cut = (self._around(frame) or [("", None)])[-1]
        if cut is not None and header == frame.block.name and frame.stages[header] == _BEFORE:
            self.steps.arrive(cut.steps[0].pair)
        if cut is None or cut.block != frame.block.name or frame.stages[header] % 2 == 0:
            super()._arrive(state)
        else:
            self._transit(state, header, cut)
        if cut is not None and (number := frame.stages[header] // 2) >= 0:
            step = cut.steps[number]
            is_paired = step.action is Action.ENTER or any(
                each.action is Action.LEAVE and each.pair is step.pair
                for each in cut.steps[number + 1 :]
                if step.action is Action.ITERATE
            )
            self.steps.running = step.pair if is_paired else None

    def _transit(self, state: State, header: str, cut: Cut) -> None:
        frame = state.frames[0]
        machine, number = self.machine, (frame.stages[header] + 1) // 2
        machine.instruction = frame.block.instructions[frame.index]
        if number == len(cut.steps):
            machine.stop("bound", "a loop iterates more often than the target's")
        step = cut.steps[number]
        if step.is_optional or step.lane:
            taken = self.steps.condition(step, number)
            last = number + step.pair.factor * (step.action is Action.ENTER)
            if step.lane:
                last += step.pair.factor - step.lane - 1
            if (twin := state.fork(~taken)).guard is not FALSE:
                twin.frames[0].stages = frame.stages | {header: 2 * last + 1}
                machine.forks.append(twin)
            if step.lane:
                arrived = state.guard
                state.path, state.wider, state.guard = self._entered[step.pair]
                self.steps.owe(step.pair, implies(state.guard & taken, arrived))
            state.narrow(taken)
        if step.action is Action.ENTER:
            self._entered[step.pair] = state.path, state.wider, state.guard
        frame.stages = frame.stages | {header: 2 * number}
        self._next[header, number] = next(iter(cut.steps[number + 1 :]), None)
        self.steps.take(step)
        if step.action is Action.LEAVE:
            raise PathEnded
