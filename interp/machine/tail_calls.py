"""The marker `tail`: the callee leaves its caller's stack slots alone."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.ir import Function, Instruction
from interp.machine.access import Access
from interp.machine.watching import Watcher

if TYPE_CHECKING:
    from interp.machine.machine import Machine

_NEAREST = 8  # frames that are looked at, so that deep recursion stays linear


class TailCalls(Watcher):
    def accessed(self, machine: Machine, access: Access) -> None:
        if access.allocation.kind not in ("stack", "byval"):
            return
        number = access.allocation.number.ones
        for frame in machine.state.frames[-_NEAREST:]:
            call = frame.block.instructions[frame.index]
            if number in frame.slots and _is_tail_call(call) and not _copies(machine, call, access):
                reason = "a call marked tail accesses a stack slot of its caller"
                machine.ub_if(access.when, reason, access.touched)


def may_break_tail_marker(function: Function) -> bool:
    has_slots = any("byval" in each.attributes for each in function.parameters) or any(
        each.opcode == "alloca" for each in function.instructions()
    )
    return has_slots and any(map(_is_tail_call, function.instructions()))


def _is_tail_call(instruction: Instruction) -> bool:
    return "tail" in instruction.flags or "musttail" in instruction.flags


def _copies(machine: Machine, call: Instruction, access: Access) -> bool:
    """Passing a slot `byval` is allowed."""
    assert call.call is not None
    is_passing = machine.instruction is call and not access.is_external and not access.writing
    return is_passing and any("byval" in each for each in call.call.argument_attributes)
