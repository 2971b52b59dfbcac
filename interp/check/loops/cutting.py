"""Running a function with its loops cut open: one iteration, from an arbitrary state."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from interp.analysis.loops import Loops
from interp.check.loops.pairing import Action, LoopPair, Schedule, Transition
from interp.machine.explorer import Explorer
from interp.machine.frame import Frame
from interp.machine.machine import Machine, PathEnded
from interp.machine.state import State
from semantics.terms import FALSE, Term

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


class CuttingExplorer(Explorer):
    """Only the outermost frame's loops are cut. Any other is held to the unroll bound.

    A loop's stage is 2n from its step n up to the back edge, and odd from there to the next step.
    `take` gives the condition under which an optional step is taken, and `act` takes a step.
    """

    def __init__(
        self,
        machine: Machine,
        loops: Loops,
        cuts: Mapping[str, Cut],
        take: Callable[[Transition, int], Term],
        act: Callable[[Transition], None],
    ) -> None:
        super().__init__(machine)
        self.loops, self.cuts, self.take, self.act = loops, cuts, take, act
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
        if cut is None or cut.block != frame.block.name or frame.stages[header] % 2 == 0:
            super()._arrive(state)
            return
        machine, number = self.machine, (frame.stages[header] + 1) // 2
        machine.instruction = frame.block.instructions[frame.index]
        if number == len(cut.steps):
            machine.stop("bound", "a loop iterates more often than the target's")
        step = cut.steps[number]
        if step.is_optional:
            taken = self.take(step, number)
            last = number
            if step.action is Action.ENTER:
                last += step.pair.factor
            if (twin := state.fork(~taken)).guard is not FALSE:
                twin.frames[0].stages = frame.stages | {header: 2 * last + 1}
                machine.forks.append(twin)
            state.narrow(taken)
        frame.stages = frame.stages | {header: 2 * number}
        self.act(step)
        if step.action is Action.LEAVE:
            raise PathEnded
