"""Compiling units and running them. Code is compiled quickly first, and well if it stays hot."""

from __future__ import annotations

from collections.abc import Callable
from time import perf_counter

import numpy as np

from interp.analysis.code import Code
from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.host import ExecHost
from interp.exec.native.engine import UNIT, Engine
from interp.exec.native.frames import NativeStack, Registers
from interp.exec.native.plan import SLOTS_END, Plan, Point, phis_of
from interp.exec.native.program import NativeProgram
from interp.exec.native.tracker import Ending
from interp.exec.native.unit import Unit
from interp.exec.native.watches import Watches
from interp.exec.tags import RESTRICTED, WATCHED
from interp.machine.approximations import WILDCARD_PROVENANCE
from interp.machine.frame import Frame
from memory.provenance import NUMBER_BITS

# Between returns to Python: steps if they are counted, and otherwise loop iterations and calls.
_SHORTEST_SLICE, _SLICE = 1 << 8, 1 << 18
_SAMPLE_SECONDS = 0.002
_EXIT_COST = 3  # steps
# Optimising takes about this long, in seconds for a unit and for an instruction.
OPTIMISING = 0.004, 0.0002


class Runner:
    def __init__(self, host: ExecHost, watches: Watches, plan_of: Callable[[Code], Plan]) -> None:
        self.host, self.machine, self.table = host, host.machine, host.table
        self.engine = Engine()
        self.program = NativeProgram(host, watches, self.engine.addresses["leave"], plan_of)
        self.stack = NativeStack(self.program)
        self.table.words[t.FUEL] = self._slice = _SHORTEST_SLICE
        self._seconds = 0.0  # in native code, since the last sample
        self._signed = self.table.bytes.cast("q")

    def compile(self, plan: Plan, point: Point, frames: list[Frame]) -> None:
        """From that point, and from those at which native code has wanted to go on."""
        if plan.is_stale:
            self._discard(plan, frames)
        starts = [point, *plan.wanted]
        if plan.calls > 1:
            starts.append(self.program.point(plan, plan.function.blocks[0], 0))
        starts = [each for each in starts if not each.has_code and _has_run(each)]
        if starts:
            self._translate(plan, starts, optimises=OPTIMISING == (0, 0))
            plan.heat, plan.compiled = 0, len(plan.ran)
        plan.wanted = {}

    def run(self, frames: list[Frame], point: Point) -> None:
        machine, words, program = self.machine, self.table.words, self.program
        if (frame := self.stack.prepare(frames, point)) is None:
            return
        compared = t.NUMBER_MASK | RESTRICTED << NUMBER_BITS
        is_allowed = WILDCARD_PROVENANCE in machine.outcome.approximations
        words[t.COMPARED_BITS] = compared if is_allowed else compared | t.IS_ANYWHERE
        words[t.WATCHED_TAGS] = WATCHED << NUMBER_BITS if frames[-1].scopes else 0
        while self._run_slice(point, frame):
            point, depth = self.stack.top()
            self._sample(point.plan)
            if not point.has_code:
                break
            program.watches.calls_ended(depth, Ending.ABANDONED)
            frame = words[t.FRAME]
        machine.next_number = words[t.NEXT_NUMBER]
        point = self.stack.follow(frames)
        program.watches.calls_ended(len(frames), Ending.ABANDONED)
        if self.table.tags.are_used_up:
            self._collect_tags()
        if words[t.WANTED] == point.number:
            point.plan.wanted[point] = None
        point.plan.heat += _EXIT_COST

    def _run_slice(self, point: Point, frame: int) -> bool:
        """True if it used up its fuel, and there is more."""
        machine, fuel, counts_steps = self.machine, self._signed, self.program.counts_steps
        if counts_steps:
            fuel[t.FUEL] = max(min(machine.limits.steps - machine.steps, _SLICE), 0)
        elif fuel[t.FUEL] < 0:
            fuel[t.FUEL] = self._slice
        given, fuel[t.WANTED] = fuel[t.FUEL], 0
        self.host.records.write_back()
        start = perf_counter()
        self.engine.enter(point.cell, frame, self.table.pages.address)
        self._seconds += perf_counter() - start
        if not counts_steps:
            return fuel[t.FUEL] < 0
        machine.steps += given - fuel[t.FUEL]
        return given == _SLICE and fuel[t.FUEL] < _SLICE // 2

    def close(self) -> None:
        self.engine.close()
        self.program.stack.discard()

    def _collect_tags(self) -> None:
        """Native code keeps a provenance in a link or a frame, or is passing it."""
        table, stack = self.table, self.program.stack
        frame = table.words[t.FRAME] - stack.address
        top = frame + self.stack.top()[0].plan.frame_size
        slots = table.arena.links[: stack.words[(frame + SLOTS_END) // WORD] // WORD]
        heap = table.arena.links[table.stack_end // WORD : table.words[t.CURSOR] // WORD]
        holders = slots, heap, stack.words[: top // WORD], table.words[t.PASSED : t.HEADER]
        table.tags.collect([np.frombuffer(each, np.uint64) for each in holders])

    def _sample(self, plan: Plan) -> None:
        """Charges the time since the last sample to the function that was running."""
        seconds, self._seconds = self._seconds, 0.0
        wanted = 2 * self._slice if seconds < _SAMPLE_SECONDS else self._slice // 2
        self._slice = min(max(wanted, _SHORTEST_SLICE), _SLICE)
        if plan.optimised < plan.compiled and not plan.is_stale:
            plan.seconds += seconds
            if plan.seconds > OPTIMISING[0] + OPTIMISING[1] * plan.compiled:
                self._optimise(plan)

    def _optimise(self, plan: Plan) -> None:
        blocks = [plan.function.blocks[0], *(plan.code.blocks[each] for each in plan.headers)]
        starts = [self.program.point(plan, each, len(phis_of(each))) for each in blocks]
        if starts := [each for each in starts if each.has_code]:
            self._translate(plan, starts, optimises=True)
        plan.compiled = plan.optimised = len(plan.ran)
        plan.seconds = -plan.seconds  # so that each time is further from the last

    def _translate(self, plan: Plan, starts: list[Point], optimises: bool) -> None:
        program, table, function = self.program, self.table, plan.function
        self.host.records.write_back()
        unit = Unit(program, plan, optimises)
        code = self.engine.compile(unit.translate(starts, UNIT), optimises)
        for number, point in enumerate(unit.entries):
            if _has_run(point):
                program.link(point, code, number)
        pointer = self.machine.globals.get(function.name)
        if any("byval" in each.attributes for each in function.parameters):
            return  # only a direct call can say where the copy is made
        if plan.prologue is not None and pointer is not None and pointer.provenance is not None:
            row = table.row_of(pointer.provenance.ones)
            assert row is not None
            table.words[row + t.BLOCK] = program.signature(function.signature, function.convention)
            table.words[row + t.MADE_AT // WORD] = plan.prologue.cell

    def _discard(self, plan: Plan, frames: list[Frame]) -> None:
        """The code was made for a profile that no longer holds."""
        grown = {
            name: new
            for name, shadow in plan.seen.items()
            if (new := shadow & ~plan.shadows.get(name, 0))
        }
        for frame in frames if grown else ():
            if frame.code is plan.code and type(frame.registers) is Registers:
                for name, shadow in grown.items():
                    frame.registers.clear_masks(name, shadow)
        for point in (*plan.points.values(), *plan.continuations.values(), plan.prologue):
            if point is not None:
                self.program.link(point, None)
        plan.shadows, plan.is_stale, plan.slow = plan.seen.copy(), False, set()
        plan.compiled = plan.optimised = 0


def _has_run(point: Point) -> bool:
    return point.block.instructions[point.index] in point.plan.ran
