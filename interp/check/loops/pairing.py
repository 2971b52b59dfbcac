"""Which of the target's loops stand for each of the source's, and how their iterations line up.

All of it is guesswork. A wrong guess can only lose a proof.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop, Loops
from interp.check.loops.factors import factors, is_vectorised, vector_length
from interp.ir import Module, Number
from interp.ir.flow import Dominance

_MOST_ITERATIONS = 64  # of the source's, to one of the target's


class NotInductive(Exception):
    """No proof by induction is to be had along these lines."""


class Sides(NamedTuple):
    source: Loops
    target: Loops
    vscale: int
    module: Module  # the source's
    will_return: bool  # whether the source has to


@dataclass(eq=False)
class LoopPair:
    """`factor` iterations of the source's loop to one of the target's, if the target has one."""

    source: Loop
    target: Loop | None
    cut: str  # the block at which the source's state is compared with that at the target's header
    factor: int = 1
    inner: dict[str, Schedule] = field(default_factory=dict)  # by the source's header
    is_strict: bool = False  # the source is to make them all, and leave only after the last
    length: str | None = None  # the target's explicit vector length, if that says how many
    is_changed_rest: bool = False  # it finishes what an unrolled loop began, and is no plain copy
    ends: bool = False  # it is UB for the source's loop to go on for ever without progress
    is_outermost: bool = False


class Action(Enum):
    PEEL = auto()  # one iteration, if the target made it before its loop
    ENTER = auto()  # go to an arbitrary state, if the target enters its loop
    ITERATE = auto()
    LEAVE = auto()  # end the path, if the target takes its back edge


@dataclass(frozen=True, slots=True)
class Transition:
    """What a path does when it comes to the cut point. It always may, unless `is_optional`."""

    action: Action
    pair: LoopPair
    is_optional: bool = False
    lane: int = 0  # for a strict pair, how many of its iterations have been made


@dataclass(frozen=True, slots=True)
class Alignment:
    cut: str
    factors: tuple[int, ...]  # one for each of the target's loops
    peels: bool = False
    has_rest: bool = True  # the target makes the last few iterations outside any loop


class Schedule:
    """How one of the source's loops is run, to keep step with the target's loops for it."""

    def __init__(self, loop: Loop, partners: list[Loop], sides: Sides) -> None:
        self.loop, self._partners, self._sides = loop, partners, sides
        self._alignments = _alignments(loop, partners, sides)
        self.pairs: list[LoopPair] = []
        self.steps: list[Transition] = []
        if not self.try_another():
            raise NotInductive

    def try_another(self) -> bool:
        if (alignment := next(self._alignments, None)) is None:
            return False
        self.pairs, self.steps = [], []
        partners: list[Loop | None] = [*self._partners] or [None]
        for partner, factor in zip(partners, alignment.factors or (1,), strict=True):
            inner = pair_loops(self._sides, self.loop, partner)
            self.pairs.append(pair := LoopPair(self.loop, partner, alignment.cut, factor, inner))
            sides = self._sides
            pair.is_outermost = sides.source.parent(self.loop) is None
            pair.ends = sides.will_return or sides.source.must_progress(self.loop, sides.module)
            if partner and factor == 1 and max(alignment.factors) > 1:
                pair.is_changed_rest = _outline(self.loop) != _outline(partner)
            if partner and factor > 1 and not inner and _runs_through(self.loop, partner):
                length = vector_length(partner)
                pair.is_strict, pair.length = True, length.name if length else None
        is_exact = len(self.pairs) == 1 and self.pairs[0].factor == 1 and not alignment.peels
        for pair in self.pairs:
            is_vector = pair.target is not None and is_vectorised(self.loop, pair.target)
            peeled = max(pair.factor - 1, 1) * (alignment.peels and not is_vector)
            self.steps += [Transition(Action.PEEL, pair, True)] * peeled
            self.steps += [Transition(Action.ENTER, pair, not is_exact)]
            lanes = (lane * pair.is_strict for lane in range(1, pair.factor))
            self.steps += [Transition(Action.ITERATE, pair, lane=lane) for lane in lanes]
            self.steps += [Transition(Action.LEAVE, pair, not is_exact)]
        rest = (pair.factor - 1 or alignment.peels) * alignment.has_rest
        self.steps += [Transition(Action.ITERATE, pair)] * rest
        return True


def pair_loops(
    sides: Sides, source: Loop | None = None, target: Loop | None = None
) -> dict[str, Schedule]:
    """For the loops directly inside these two, or for the outermost ones."""
    ours = sides.source.inside(source)
    theirs = sides.target.inside(target) if target or not source else []
    ours, theirs = (sorted(each, key=lambda x: x.code.ranks[x.header]) for each in (ours, theirs))
    likeness = {
        (one, other): _likeness(one, other) - abs(i / len(ours) - j / len(theirs)) / 16
        for i, one in enumerate(ours)
        for j, other in enumerate(theirs)
    }
    owners: dict[Loop, Loop] = {}
    for one, other in sorted(likeness, key=likeness.__getitem__, reverse=True):
        is_taken = one in owners.values() and len(ours) >= len(theirs)
        if other not in owners and not is_taken:
            owners[other] = one
    return {
        one.header: Schedule(one, [each for each in theirs if owners[each] is one], sides)
        for one in ours
    }


def all_schedules(schedules: dict[str, Schedule]) -> Iterator[Schedule]:
    """Each before those inside it."""
    for schedule in schedules.values():
        yield schedule
        for pair in schedule.pairs:
            yield from all_schedules(pair.inner)


def _alignments(loop: Loop, partners: list[Loop], sides: Sides) -> Iterator[Alignment]:
    """Rotation moves the header to just behind an exit test."""
    if not partners:
        yield Alignment(loop.header, ())
        return
    cuts = [loop.header, *_behind_exits(loop, sides.source)[:2]]
    if len(cuts) > 1 and _tests_last(partners[0]) and not _tests_last(loop):
        cuts[:2] = cuts[1], cuts[0]
    guesses = [factors(loop, each, sides.vscale, each is partners[-1]) for each in partners]
    likely, other = (tuple(each[at] for each in guesses) for at in (0, -1))
    if max(likely) > _MOST_ITERATIONS:
        return
    if likely[-1] > 1 and (1 in likely or is_vectorised(loop, partners[-1])):
        yield Alignment(cuts[0], likely, has_rest=False)
    if not any(map(vector_length, partners)):
        yield from (Alignment(cut, likely, peels) for peels in (False, True) for cut in cuts)
    elif likely[-1] == 1:
        yield Alignment(cuts[0], likely)
    for each in dict.fromkeys((other, (1,) * len(partners))):
        if each != likely and max(each) <= _MOST_ITERATIONS:
            yield Alignment(cuts[0], each)


def _outline(loop: Loop) -> list[object]:
    return [(each.opcode, each.flags) for each in loop.instructions]


def _runs_through(source: Loop, target: Loop) -> bool:
    """Whether nothing but the target's one exit test can end an iteration early."""
    blocks = target.code.blocks
    exits = sum(not target.body.issuperset(blocks[each].terminator.labels) for each in target.body)
    calls = (callee_name(each) for each in source.instructions if each.call)
    return exits == 1 and all(name.startswith("llvm.") for name in calls)


def _behind_exits(loop: Loop, loops: Loops) -> list[str]:
    code, dominance = loop.code, Dominance(loop.code.function)
    own = loop.body.difference(*(each.body for each in loops.inside(loop)))
    found = {
        label
        for name in own
        if not loop.body.issuperset(labels := code.blocks[name].terminator.labels)
        for label in own.intersection(labels) - {loop.header}
        if all(dominance.holds(label, latch) for latch in loop.latches)
    }
    return sorted(found, key=code.ranks.__getitem__)


def _tests_last(loop: Loop) -> bool:
    return any(
        not loop.body.issuperset(loop.code.blocks[each].terminator.labels) for each in loop.latches
    )


def _likeness(source: Loop, target: Loop) -> float:
    ours, theirs = _features(source), _features(target)
    return (ours & theirs).total() / (ours | theirs).total()


def _features(loop: Loop) -> Counter[object]:
    found: Counter[object] = Counter(name for name in loop.body if not name.isdigit())
    for each in loop.instructions:
        found[callee_name(each) or each.opcode] += 1
        found.update(each.bits for each in each.operands if isinstance(each, Number))
        if each.name and not each.name.isdigit():
            found[each.name] += 1
    return found
