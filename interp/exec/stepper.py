"""The stepping machine along one path, with a way for native code to cut in."""

from __future__ import annotations

from interp.exec.native.tier import Tier
from interp.exec.origins.following import Follower
from interp.machine.explorer import step
from interp.machine.machine import Machine
from semantics.errors import LimitReached


def run_frames(machine: Machine, tier: Tier | None, follower: Follower | None) -> None:
    """Until the outermost call has returned."""
    frames, most_steps = machine.state.frames, machine.limits.steps
    has_arrived = True
    while frames:
        if has_arrived and tier is not None:
            tier.arrive(frames)
        frame = frames[-1]
        instruction = frame.block.instructions[frame.index]
        if machine.steps >= most_steps:
            machine.instruction = instruction
            raise LimitReached(f"more than {most_steps} steps (--max-steps)")
        if follower is not None:
            follower.begin(frame.code.function, instruction)
        went_on = step(machine)
        has_arrived = tier is not None and tier.stepped(frame, instruction, went_on)
