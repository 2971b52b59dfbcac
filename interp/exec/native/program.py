"""What all the compiled code of one run shares."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import Array, addressof, c_bool, c_uint64, create_string_buffer
from functools import cached_property

from interp.analysis.code import Code
from interp.exec.arena import WORD, Pages
from interp.exec.host import ExecHost
from interp.exec.native.plan import STACK_BYTES, Plan, Point
from interp.exec.native.symbolic import Templates
from interp.exec.native.watches import Watches
from interp.exec.settings import ENDLESS
from interp.ir import Block, Function, Instruction
from interp.machine.outcome import Site
from memory.allocation import Allocation

CELL = 2 * WORD
_MOST_POINTS = 1 << 24


class NativeProgram:
    def __init__(
        self, host: ExecHost, watches: Watches, leave: int, plan_of: Callable[[Code], Plan]
    ) -> None:
        """`leave` is the address of code that returns to the machine at once."""
        self.plan_of = plan_of
        self.host, self.machine, self.table, self.proofs = (
            host,
            host.machine,
            host.table,
            watches.proofs,
        )
        self.watches, self.links = watches, host.follower.links if host.follower else None
        self.templates = Templates(self.machine.model, self.machine.layout)
        self.counts_steps = self.machine.limits.steps < ENDLESS
        self.stack, self.cells = (
            Pages((3 + bool(host.follower)) * STACK_BYTES),
            Pages(CELL * _MOST_POINTS),
        )
        self.leave = self.cells.words[0] = leave  # the first cell is for what the machine called
        self.points: list[Point | None] = [None]
        self.text_buffer = create_string_buffer(1024)  # for the host's libc to write to
        self.tabulated: dict[Function, int] = {}  # the address of a table of its results
        self._signatures: dict[object, int] = {}
        self._tables: list[object] = []
        self._places: dict[object, int] = {}

    @cached_property
    def constants(self) -> Array[c_bool]:
        """By number, whether it is a global constant. The last stands for all that are higher."""
        flags = (c_bool * (self.host.last_static + 2))()
        for name, variable in self.machine.module.variables.items():
            pointer = self.machine.globals.get(name)
            if variable.constant and pointer is not None and pointer.provenance is not None:
                flags[pointer.provenance.ones] = pointer.provenance.ones > 0
        return flags

    def point(self, plan: Plan, block: Block, index: int) -> Point:
        if (point := plan.points.get((block, index))) is None:
            point = plan.points[block, index] = self._new_point(plan, block, index)
        return point

    def prologue(self, plan: Plan) -> Point:
        plan.prologue = plan.prologue or self._new_point(plan, plan.function.blocks[0], 0)
        return plan.prologue

    def continuation(self, plan: Plan, block: Block, index: int) -> Point:
        """Where the callee of the call at that index returns to."""
        call = block.instructions[index]
        if call not in plan.continuations:
            plan.continuations[call] = self._new_point(plan, block, index)
        return plan.continuations[call]

    def link(self, point: Point, code: int | None, entry: int = 0) -> None:
        words, at = self.cells.words, 2 * point.number
        words[at], words[at + 1], point.has_code = (
            (self.leave, point.number, False) if code is None else (code, entry, True)
        )

    def signature(self, signature: object, convention: str) -> int:
        """An odd number, which the row of a function has in place of its block."""
        key = signature, convention or "ccc"
        return self._signatures.setdefault(key, 2 * len(self._signatures) + 1)

    def constant_table(self, numbers: list[int]) -> int:
        """The address of an array that lasts as long as the code."""
        table = (c_uint64 * len(numbers))(*numbers)
        self._tables.append(table)
        return addressof(table)

    def made_at(self, model: Allocation) -> int:
        return self._place(model, model)

    def ended_at(self, code: Code, instruction: Instruction) -> int:
        return self._place(instruction, Site(code.function, instruction))

    def _place(self, key: object, place: object) -> int:
        if key not in self._places:
            self._places[key] = len(self.host.records.places)
            self.host.records.places.append(place)
        return self._places[key]

    def _new_point(self, plan: Plan, block: Block, index: int) -> Point:
        number = len(self.points)
        point = Point(plan, block, index, number, self.cells.address + CELL * number)
        self.points.append(point)
        self.link(point, None)
        return point
