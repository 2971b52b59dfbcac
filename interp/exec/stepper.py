"""The stepping machine along one path, with a way for the compiled tier to cut in."""

from __future__ import annotations

from typing import TYPE_CHECKING

from interp.machine.explorer import step
from semantics.errors import LimitReached

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier
    from interp.machine.frame import Frame
    from interp.machine.machine import Machine


def run_frames(
    machine: Machine,
    tier: Tier | None,
    frames: list[Frame],
    room: int,
    floor: int = 0,
    resumes: bool = False,
) -> None:
    """Steps until `floor` frames are left. `room` is how many there may be at once.

    Compiled code keeps no frames, so a call from it into the machine starts a list of its own.
    When the machine `resumes` what compiled code has left, the first step is its own.
    """
    state, most_steps = machine.state, machine.limits.steps
    outer, state.frames = state.frames, frames
    went_on = resumes
    try:
        while len(frames) > floor:
            if not went_on:
                if len(frames) > room:
                    caller = frames.pop().caller
                    machine.instruction = caller.instruction if caller else None
                    depth = machine.limits.depth
                    raise LimitReached(f"calls nest more than {depth} deep (--max-depth)")
                if tier is not None and tier.arrive(frames, room - len(frames)):
                    continue
            frame = frames[-1]
            instructions = frame.block.instructions
            if machine.steps >= most_steps:
                machine.instruction = instructions[frame.index]
                raise LimitReached(f"more than {most_steps} steps (--max-steps)")
            if tier is not None and frame.index == len(instructions) - 1:
                tier.finish_block(frame)
            went_on = step(machine)
    except Exception:
        if tier is not None:
            tier.handover.unwind(frames[floor:])
        raise
    state.frames = outer
