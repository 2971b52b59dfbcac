"""The code and the threads that a function cannot see, as part of the input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NoReturn

from interp.check.calls.callees import Callees
from interp.check.calls.external_call import UnknownCall
from interp.check.calls.side_effects import ModRef, SideEffect, SideEffects, among
from interp.check.inputs.arbitrary import Arbitrary, Key
from interp.check.inputs.unknowns import EITHER
from interp.ir import Instruction
from interp.machine.access import Access
from interp.machine.calls import Call
from interp.machine.effects import EVERYTHING
from interp.machine.machine import PathEnded
from interp.machine.outcome import Event, ReadSet
from interp.machine.state import COUNT_BITS
from interp.machine.threads import thread_of
from memory.contents import choose
from semantics.terms import FALSE, TRUE, Term, concat, const
from semantics.types import Type
from semantics.values import Bytes, Value

Arguments = tuple[tuple[Type, Value], ...]
RELEASE = "a release"
_THREAD_BITS = 8
_OTHER_THREADS = frozenset({"reads elsewhere", "writes elsewhere"})


class Environment:
    """One side's `Environment`. The n-th event of a thread has the same answer on both sides."""

    def __init__(self, inputs: Arbitrary, callees: Callees) -> None:
        self.inputs, self.machine, self.callees = inputs, inputs.machine, callees
        self.side_effects: list[SideEffect] = []
        self.results: list[tuple[SideEffect, Type, Value]] = []
        self.releases: list[Event] = []
        self.acquires: set[Instruction | None] = set()
        self.asked: dict[tuple[str, int], list[tuple[tuple[Term, ...], Term]]] = {}
        self.invariant_loads = False
        self.windows_are_low = inputs.caller.windows.are_low

    def call(self, call: Call) -> Value:
        return UnknownCall(self, call).run()

    def trap(self, call: Call) -> NoReturn:
        self.record(f"@{call.name}", self.arguments_of(call), ReadSet())
        raise PathEnded

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None:
        side_effects = self._other_threads("barrier", [self.index()])
        self.record(f"@{call.name}{among(threads)}", self.arguments_of(call), side_effects.look({}))
        self.let_write(side_effects)

    def launched_with(self, name: str, width: int) -> Term:
        number = self.inputs.get(name, width, ())
        if number.value:
            self.side_effects.append(self.side_effect("the launch", f"has {name} = {number.value}"))
        return number

    def synchronise(self, ordering: str) -> None:
        machine, state = self.machine, self.machine.state
        if ordering == "release":
            read_set = self._other_threads("release", []).look({})
            event = Event(
                RELEASE, state.guard, self.index(), (), state.memory.fork(), read_set, machine.site
            )
            self.releases.append(event)
        elif not self._follows_acquire():
            self.acquires.add(machine.instruction)
            side_effects = self._other_threads("acquire", [state.epoch])
            side_effects.look({})
            self.let_write(side_effects)
            state.epoch += 1

    def volatile_load(
        self, instruction: Instruction, pointer: Value, accesses: Sequence[Access], data: Bytes
    ) -> Bytes:
        """A device may answer in place of the caller's memory."""
        key, inputs = [self.index()], self.inputs
        arguments = ((instruction.operands[0].type, pointer),)
        self.record(f"a volatile load of {data.bits.width // 8} bytes", arguments, ReadSet())
        is_callers = FALSE
        for access in accesses:
            is_callers |= (
                access.when & (not access.allocation.is_local) & access.allocation.writable
            )
        answers = is_callers & inputs.get("a device answers", 1, key, EITHER)
        self.side_effects.append(self.side_effect("a device", "answers a volatile load", answers))
        start = const(self.machine.offset_bits, 0)
        return choose(answers, inputs.bytes("device", key, start, data.bits.width // 8), data)

    def volatile_access(self, instruction: Instruction, operands: Sequence[Value]) -> None:
        what = " ".join(filter(None, (instruction.opcode, instruction.predicate)))
        types = [operand.type for operand in instruction.operands]
        self.record(f"a volatile {what}", tuple(zip(types, operands, strict=True)), ReadSet())

    def index(self) -> Term:
        return concat([self.machine.state.events, const(_THREAD_BITS, thread_of(self.machine))])

    def record(self, name: str, arguments: Arguments, sees: ReadSet, when: Term = TRUE) -> None:
        machine, state = self.machine, self.machine.state
        memory = state.memory.fork()
        event = Event(name, state.guard & when, self.index(), arguments, memory, sees, machine.site)
        machine.outcome.events.append(event)
        state.events += when.zext(COUNT_BITS)

    def let_write(self, side_effects: SideEffects) -> None:
        side_effects.change()
        if self.invariant_loads:
            reason = "other code may write what an !invariant.load reads"
            self.machine.stop_if("excuse", side_effects.changes_memory, reason)

    def side_effect(self, who: str, what: str, when: Term = TRUE) -> SideEffect:
        return SideEffect(who, what, self.machine.state.guard & when, self.machine.site)

    @staticmethod
    def arguments_of(call: Call) -> Arguments:
        return tuple((call.type_of(index), each) for index, each in enumerate(call.arguments))

    def _other_threads(self, label: str, key: Key) -> SideEffects:
        for watcher in self.machine.listeners:
            watcher.did(self.machine, "synchronises", TRUE)
        mod_ref = ModRef(_OTHER_THREADS, EVERYTHING)
        return SideEffects(
            self.inputs, "another thread", label, key, mod_ref, self.side_effects, is_callee=False
        )

    def _follows_acquire(self) -> bool:
        """Two fences in a row let other threads do no more than one does."""
        frame = self.machine.state.frames[-1]
        for before in reversed(frame.block.instructions[: frame.index]):
            if before.opcode != "fence" or frame.block.instructions[frame.index].opcode != "fence":
                break
            if before in self.acquires:
                return True
        return False
