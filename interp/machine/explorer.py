"""Steps through every path of a function, merging paths wherever they meet."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Sequence
from itertools import count
from math import inf

from interp.analysis.loops import is_progress
from interp.ir import Instruction
from interp.machine import calling, control, loads, unwinding
from interp.machine.approximations import unchecked
from interp.machine.endless import Repeats
from interp.machine.machine import Machine, PathEnded, Undetermined
from interp.machine.operands import evaluate
from interp.machine.outcome import Outcome
from interp.machine.state import State
from interp.machine.varargs import va_arg
from interp.machine.warp import Warp
from semantics.errors import LimitReached
from semantics.terms import FALSE, TRUE, postorder
from semantics.values import Scalar, Value, leaves

# A handler gives the instruction's value, or None if it moved control itself.
HANDLERS: dict[str, Callable[[Machine, Instruction], Value | None]] = {
    "alloca": loads.alloca,
    "load": loads.load,
    "store": loads.store,
    "fence": loads.fence,
    "atomicrmw": loads.atomicrmw,
    "cmpxchg": loads.cmpxchg,
    "br": control.br,
    "switch": control.switch,
    "indirectbr": control.indirectbr,
    "unreachable": control.unreachable,
    "call": calling.call,
    "invoke": calling.call,
    "ret": calling.ret,
    "resume": unwinding.resume,
    "va_arg": va_arg,
}
_CHECKPOINT = 256  # steps between looks at the clock and the limits
_SLOW_VALUE = 2048  # lanes and nodes of a value after which the clock is read at once
_FIRST_TEST = 4096  # steps after which a long path is tested for being possible at all
_RENAMING_PER_STEP = 4  # term nodes that take about as long to copy as a step takes


def step(machine: Machine) -> bool:
    """Runs one instruction of the current path. True if control just went on to the next."""
    state = machine.state
    frame = state.frames[-1]
    machine.instruction = instruction = frame.block.instructions[frame.index]
    machine.steps += 1
    if instruction in frame.code.unchecked:
        for name in frame.code.unchecked[instruction]:
            machine.approximate(unchecked(name))
    result = HANDLERS.get(instruction.opcode, evaluate)(machine, instruction)
    if state.decisions:
        state.decisions = {}
    if result is None:
        return False
    if result and (type(result) is not Scalar or result.bits.value is None):
        _hold_to_limits(machine, result)
    if machine.observer is not None:
        machine.observer.executed(instruction, result)
    if instruction.name is not None:
        frame.registers[instruction.name] = result
    if instruction.opcode == "invoke":
        control.jump(machine, instruction.labels[0])
        return False
    frame.index += 1
    return True


def _hold_to_limits(machine: Machine, result: Value) -> None:
    sizes = [leaf.bits.size for leaf in leaves(result)]
    most = machine.limits.term_size
    # `size` counts a shared node as often as it is used, so it only says when to count.
    if max(sizes, default=0) > most and len(postorder(x.bits for x in leaves(result))) > most:
        raise LimitReached(f"a term grew past {machine.limits.term_size} nodes (--max-term-size)")
    if sum(sizes) + len(sizes) > _SLOW_VALUE:
        machine.budget.check()


class Explorer:
    def __init__(self, machine: Machine, repeats: Repeats | None = None) -> None:
        self.machine, self.repeats = machine, repeats
        self._step: Callable[[Machine], bool] = step
        self._agenda: list[tuple[tuple[object, ...], int, State]] = []
        self._serial = count()
        self._checkpoint, self._next_test = 0, _FIRST_TEST
        self._written_off = 0  # steps that went on paths which were cut short

    def run(self, arguments: Callable[[], Sequence[Sequence[Value]]]) -> Outcome:
        """`arguments` sets up memory, and gives the arguments of each thread."""
        machine = self.machine
        with machine.path_may_end():
            self._start(arguments())
            self._schedule(machine.state, has_stepped=False)
        return self.finish()

    def finish(self) -> Outcome:
        machine = self.machine
        while self._agenda:
            machine.state = state = self._next_state()
            if not state.frames:
                outcome = machine.outcome
                outcome.returns, outcome.results = state.guard, state.results
                outcome.memory = state.memory
                break
            with machine.path_may_end():
                self._advance(state)
                self._schedule(state)
            while machine.forks:
                self._schedule(machine.forks.pop())
        return machine.outcome

    def _start(self, threads: Sequence[Sequence[Value]]) -> None:
        machine, stacks = self.machine, []
        for arguments in threads:
            machine.state.frames = []
            calling.enter(machine, machine.function, arguments)
            stacks.append(machine.state.frames)
        if len(stacks) > 1:
            machine.state.warp = Warp.starting(stacks)
            machine.state.frames = stacks[0]

    def _schedule(self, state: State, has_stepped: bool = True) -> None:
        if state.warp is not None and has_stepped and not state.decisions:
            state.pass_turn(state.warp)
        if state.guard is FALSE:
            return
        serial = next(self._serial)
        position: tuple[object, ...]
        if not state.frames:
            position = (inf,)
        elif state.decisions or not self.machine.has_forked:
            position = (-serial,)  # not to be merged, and run before anything else
        elif state.warp is not None:
            position = state.warp.position() or (-serial,)
        else:
            position = (0.5, *self._position(state))
        heapq.heappush(self._agenda, (position, serial, state))

    def _position(self, state: State) -> tuple[object, ...]:
        return tuple(frame.position() for frame in state.frames)

    def _next_state(self) -> State:
        position, _, state = heapq.heappop(self._agenda)
        while self._agenda and self._agenda[0][0] == position:
            state.merge(heapq.heappop(self._agenda)[2], self.machine.choices)
        return state

    def _advance(self, state: State) -> None:
        """Runs a path until another may have to go first."""
        machine = self.machine
        self._arrive(state)
        try:
            while True:
                if machine.steps >= self._checkpoint:
                    self._take_stock()
                if machine.loop_bound is not None:
                    frame = state.frames[-1]
                    if is_progress(frame.block.instructions[frame.index]):
                        state.progress += 1
                went_on = self._step(machine)
                if state.warp is not None:
                    return
                if not went_on and (machine.has_forked or not state.frames or state.path):
                    return
                if not went_on:
                    self._arrive(state)
        except Undetermined as question:
            machine.has_forked = True
            twin = state.fork(~question.condition)
            state.narrow(question.condition)
            state.decisions[question.condition], twin.decisions[question.condition] = True, False
            machine.forks.append(twin)

    def _arrive(self, state: State) -> None:
        """Before a path goes on. At the end of an iteration, holds it to the unroll bound."""
        machine, frame = self.machine, state.frames[-1]
        if (latch := frame.came_back_from) is None:
            return
        frame.came_back_from = None
        iterations, guard = frame.iterations.get(frame.block.name, (0, TRUE))
        machine.instruction = frame.block.instructions[frame.index]
        is_narrower = guard is not state.guard
        if self.repeats is not None and state.warp is None:
            is_last = is_narrower and iterations == machine.loop_bound
            is_narrower |= self.repeats.look(latch, is_last)
        if is_narrower:
            frame.iterations[frame.block.name] = iterations + 1, state.guard
            if not machine.may_iterate(iterations + 1, "a loop"):
                raise PathEnded

    def _take_stock(self) -> None:
        machine = self.machine
        machine.budget.check()
        spent = machine.steps + machine.choices.work // _RENAMING_PER_STEP - self._written_off
        if spent >= machine.limits.steps:
            if machine.loop_bound is not None:
                self._written_off += spent  # the paths that wait for this one still get their turn
                machine.stop("bound", f"a path takes more than {machine.limits.steps} steps")
            if not self._written_off:  # UB on a path that waits would come before this limit
                self._written_off = spent - machine.limits.steps * 7 // 8
            machine.stop("limit", f"more than {machine.limits.steps} steps (--max-steps)")
        is_renaming = machine.choices.work > 8 * machine.steps
        self._checkpoint = machine.steps + min(
            1 if is_renaming else _CHECKPOINT, machine.limits.steps - spent
        )
        if machine.steps >= self._next_test:
            self._next_test = 2 * machine.steps
            if machine.state.guard is not TRUE and not machine.may_hold(TRUE):
                raise PathEnded
