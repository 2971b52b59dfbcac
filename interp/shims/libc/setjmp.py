"""setjmp.h. A jmp_buf holds the number of a record that the process keeps."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

from interp.ir import Block
from interp.machine.allocating import release_slots
from interp.machine.control import jump
from interp.machine.frame import Frame
from interp.shims.libc.signal import Signals
from interp.shims.library_call import MOVED, LibraryCall, Moved
from interp.shims.process import Process
from interp.shims.registry import in_process
from semantics.terms import const
from semantics.values import Scalar, Value


@dataclass(frozen=True, slots=True)
class _Target:
    number: int
    buffer: int
    depth: int
    frame: Frame
    block: Block
    index: int
    registers: dict[str, Value]
    blocked: int | None  # the signals, if `sigsetjmp` saved them


class _Targets:
    def __init__(self, process: Process) -> None:
        self.numbers = count(1)
        self.stack: list[_Target] = []

    def live(self, frames: list[Frame]) -> list[_Target]:
        stack = self.stack
        while stack and (
            stack[-1].depth >= len(frames) or frames[stack[-1].depth] is not stack[-1].frame
        ):
            stack.pop()
        return stack


@in_process("int(ptr write, int?) state jumps", "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp")
def _setjmp(c: LibraryCall, buffer: Scalar, saves_mask: int = 0) -> int:
    frames, targets = c.machine.state.frames, c.process.kept(_Targets)
    frame, address, number = frames[-1], buffer.bits.ones, next(targets.numbers)
    c.store_integer(buffer, number, 8)
    stack = targets.live(frames)
    stack[:] = [each for each in stack if each.frame is not frame or each.buffer != address]
    stack.append(
        _Target(
            number,
            address,
            len(frames) - 1,
            frame,
            frame.block,
            frame.index,
            frame.registers.copy(),
            c.process.kept(Signals).blocked if saves_mask else None,
        )
    )
    return 0


@in_process(
    "void(ptr read, int) state noreturn jumps", "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"
)
def _longjmp(c: LibraryCall, buffer: Scalar, value: int) -> Moved:
    machine, number = c.machine, c.load_integer(buffer, 8)
    frames = machine.state.frames
    live = reversed(c.process.kept(_Targets).live(frames))
    if (target := next((each for each in live if each.number == number), None)) is None:
        c.undefined("is given a jmp_buf that no function which is still running has set")
    while len(frames) > target.depth + 1:
        release_slots(machine, frames[-1])
        frames.pop()
    if target.blocked is not None:
        c.process.kept(Signals).blocked = target.blocked
    frame = target.frame
    frame.block, frame.index, call = (
        target.block,
        target.index,
        target.block.instructions[target.index],
    )
    frame.registers |= target.registers
    frame.registers[call.name or ""] = Scalar(const(32, value or 1))
    if call.opcode == "invoke":
        jump(machine, call.labels[0])
    else:
        frame.index += 1
    return MOVED
