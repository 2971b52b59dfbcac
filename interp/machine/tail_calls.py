"""The marker `tail`: the callee leaves its caller's stack slots alone."""

from __future__ import annotations

from interp.ir import Function, Instruction
from interp.machine.frame import Frame
from interp.machine.machine import Machine
from interp.machine.watching import Watcher
from memory.access import Access

_MOST_REMEMBERED = 1024


class TailCalls(Watcher):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        # By outermost frame and slot, so that deep recursion stays linear.
        self._depths: dict[tuple[Frame, int], int | None] = {}

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if not access.allocation.is_on_stack:
            return
        if frame := self._owner(machine.state.frames, access.allocation.number.ones):
            call = frame.block.instructions[frame.index]
            if _is_tail_call(call) and not _copies(machine, call, access):
                reason = "a call marked tail accesses a stack slot of its caller"
                machine.ub_if(access.when, reason, access)

    def _owner(self, frames: list[Frame], slot: int) -> Frame | None:
        if not frames or slot in frames[-1].slots:
            return frames[-1] if frames else None
        if (key := (frames[0], slot)) not in self._depths:
            if len(self._depths) == _MOST_REMEMBERED:
                self._depths.clear()
            owners = (at for at in reversed(range(len(frames))) if slot in frames[at].slots)
            self._depths[key] = next(owners, None)
        depth = self._depths[key]
        frame = frames[depth] if depth is not None and depth < len(frames) else None
        return frame if frame and slot in frame.slots else None


def may_break_tail_marker(function: Function) -> bool:
    has_slots = any("byval" in each.attributes for each in function.parameters) or any(
        each.opcode == "alloca" for each in function.instructions()
    )
    return has_slots and any(map(_is_tail_call, function.instructions()))


def is_in_tail_call(machine: Machine) -> bool:
    return any(_is_tail_call(f.block.instructions[f.index]) for f in machine.state.frames)


def _is_tail_call(instruction: Instruction) -> bool:
    return "tail" in instruction.flags or "musttail" in instruction.flags


def _copies(machine: Machine, call: Instruction, access: Access) -> bool:
    """Passing a slot `byval` is allowed."""
    assert call.call is not None
    is_passing = machine.instruction is call and not access.is_external and not access.writing
    return is_passing and any("byval" in each for each in call.call.argument_attributes)
