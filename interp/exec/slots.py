"""Stack slots that need no row in the table, because their address never leaves their function.

Those of one call lie side by side on a stack in the arena. Unoptimised code is full of them.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import takewhile

from interp.analysis.code import Code, alignment_of, callee_name
from interp.analysis.escapes import is_private
from interp.exec.arena import GRANULE
from interp.ir import Instruction
from interp.machine.frame import Frame
from semantics.errors import Unsupported
from semantics.layout import DataLayout, align_up
from semantics.types import PTR

_LARGEST = 256  # bytes


@dataclass(frozen=True, slots=True)
class FrameSlot:
    alloca: Instruction
    offset: int
    size: int
    align: int


@dataclass(slots=True)
class FrameSlots:
    """Those of one function."""

    length: int = 0
    by_name: dict[str, FrameSlot] = field(default_factory=dict)
    by_offset: dict[int, FrameSlot] = field(default_factory=dict)


def frame_slots(code: Code, layout: DataLayout) -> FrameSlots:
    found, end = FrameSlots(), 0
    leading = list(takewhile(lambda i: i.opcode == "alloca", code.function.blocks[0].instructions))
    if not leading or any(map(_goes_by_numbers, code.function.instructions())):
        return found
    for alloca in leading:
        type, name = alloca.element_type, alloca.name
        if type is None or name is None or alloca.operands or alloca.type is not PTR:
            continue
        try:
            size, align = layout.alloc_size(type), alignment_of(alloca, layout)
        except Unsupported:
            continue
        if 0 < size <= _LARGEST and 2 * align <= GRANULE and is_private(code, alloca):
            offset = end + (align - end) % (2 * align)
            found.by_name[name] = found.by_offset[offset] = FrameSlot(alloca, offset, size, align)
            end = offset + size
    found.length = align_up(end, GRANULE)
    return found


def _goes_by_numbers(instruction: Instruction) -> bool:
    """Whether it takes each new slot to have a higher number, which a frame slot has not."""
    is_invariant = "invariant.load" in instruction.metadata
    return is_invariant or callee_name(instruction).startswith("llvm.stackrestore")


class FrameStack:
    """Room on a stack, of which some frames take a part. A frame's is free once it is popped."""

    def __init__(self, start: int) -> None:
        self.start = start
        self._ends: list[tuple[int, Frame, int]] = []

    def top(self, frames: list[Frame]) -> tuple[Frame | None, int]:
        """The innermost frame that has a part, and where that ends."""
        while self._ends:
            depth, frame, end = self._ends[-1]
            if depth < len(frames) and frames[depth] is frame:
                return frame, end
            self._ends.pop()
        return None, self.start

    def push(self, frames: list[Frame], end: int) -> None:
        """Gives the top frame the room up to there."""
        self.top(frames)
        self._ends.append((len(frames) - 1, frames[-1], end))
