"""Which of the target's loops stand for each of the source's, and how their iterations line up.

All of it is guesswork. A wrong guess can only lose a proof.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from interp.analysis.code import callee_name
from interp.analysis.loops import Loop, Loops
from interp.ir import Local, Number
from interp.ir.flow import Dominance
from semantics.types import IntType, VectorType

_MOST_ITERATIONS = 64  # of the source's, to one of the target's
_BOOKKEEPING = frozenset({"br", "phi", "icmp", "add", "getelementptr", "zext", "sext", "trunc"})


class NotInductive(Exception):
    """No proof by induction is to be had along these lines."""


@dataclass(eq=False)
class LoopPair:
    """`factor` iterations of the source's loop to one of the target's, if the target has one."""

    source: Loop
    target: Loop | None
    cut: str  # the block at which the source's state is compared with that at the target's header
    factor: int = 1
    inner: dict[str, Schedule] = field(default_factory=dict)  # by the source's header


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


@dataclass(frozen=True, slots=True)
class Alignment:
    cut: str
    peels: bool
    is_unrolled: bool


class Schedule:
    """How one of the source's loops is run, to keep step with the target's loops for it."""

    def __init__(self, loop: Loop, partners: list[Loop], sides: tuple[Loops, Loops]) -> None:
        self.loop, self._partners, self._sides = loop, partners, sides
        self._alignments = _alignments(loop, partners, sides[0])
        self.pairs: list[LoopPair] = []
        self.steps: list[Transition] = []
        self.try_another()

    def try_another(self) -> bool:
        if (alignment := next(self._alignments, None)) is None:
            return False
        self.pairs, self.steps = [], []
        partners: list[Loop | None] = [*self._partners] or [None]
        for partner in partners:
            factor = _factor(self.loop, partner) if partner and alignment.is_unrolled else 1
            inner = pair_loops(self._sides, self.loop, partner)
            self.pairs.append(LoopPair(self.loop, partner, alignment.cut, factor, inner))
        is_exact = len(self.pairs) == 1 and self.pairs[0].factor == 1 and not alignment.peels
        for pair in self.pairs:
            peeled = max(pair.factor - 1, 1) * alignment.peels
            self.steps += [Transition(Action.PEEL, pair, True)] * peeled
            self.steps += [Transition(Action.ENTER, pair, not is_exact)]
            self.steps += [Transition(Action.ITERATE, pair)] * (pair.factor - 1)
            self.steps += [Transition(Action.LEAVE, pair, not is_exact)]
        # What is left over where the target has no loop for the remainder.
        self.steps += [Transition(Action.ITERATE, pair)] * (pair.factor - 1 or alignment.peels)
        return True


def pair_loops(
    sides: tuple[Loops, Loops], source: Loop | None = None, target: Loop | None = None
) -> dict[str, Schedule]:
    """For the loops directly inside these two, or for the outermost ones."""
    ours = sides[0].inside(source)
    theirs = sides[1].inside(target) if target or not source else []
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


def _alignments(loop: Loop, partners: list[Loop], loops: Loops) -> Iterator[Alignment]:
    """Rotation moves the header to just behind an exit test."""
    cuts = [loop.header, *_behind_exits(loop, loops)[:2]] if partners else [loop.header]
    if len(cuts) > 1 and _tests_last(partners[0]) and not _tests_last(loop):
        cuts[:2] = cuts[1], cuts[0]
    is_unrolled = any(_factor(loop, each) > 1 for each in partners)
    for peels in (False, True) if partners else (False,):
        yield from (Alignment(cut, peels, is_unrolled) for cut in cuts)
    if is_unrolled:
        yield Alignment(cuts[0], False, False)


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


def _work(loop: Loop) -> Counter[str]:
    """What one iteration does, lane by lane."""
    work: Counter[str] = Counter()
    for each in loop.instructions:
        type = each.operands[0].type if each.opcode == "store" else each.type
        name = callee_name(each).partition(".v")[0] or each.opcode
        work[name] += type.count if isinstance(type, VectorType) else 1
    return work


def _factor(source: Loop, target: Loop) -> int:
    ours, theirs = _work(source), _work(target)
    shared = ours.keys() & theirs.keys()
    kinds = shared - _BOOKKEEPING or shared & {"add"}
    factor = min((theirs[each] // ours[each] for each in kinds), default=1)
    if factor < 2 and theirs["load"] + theirs["store"] > ours["load"] + ours["store"]:
        factor = _least_step(target) // _least_step(source)
    return min(max(factor, 1), _MOST_ITERATIONS)


def _least_step(loop: Loop) -> int:
    """The least constant that it adds to an integer phi for the next iteration."""
    definitions, steps = {each.name: each for each in loop.instructions}, []
    for phi in (
        each for each in loop.code.blocks[loop.header].instructions if each.opcode == "phi"
    ):
        for each in (definitions.get(o.name) for o in phi.operands if isinstance(o, Local)):
            match each and each.opcode == "add" and each.operands:
                case [Local(name=phi.name), Number(type=IntType(bits=width), bits=step)] if step:
                    steps.append(min(step, (1 << width) - step))
    return min(steps, default=1)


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
