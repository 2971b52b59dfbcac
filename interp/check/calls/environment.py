"""The code and the threads that a function cannot see, as part of the input."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from interp.check.calls.callees import Callees
from interp.check.calls.events import Arguments, Event, ReadSet, Unwinding
from interp.check.calls.objects import OwnObjects, SourceObjects, View, Window, same_call
from interp.check.calls.side_effects import SideEffect, SideEffects
from interp.check.inputs.arbitrary import Arbitrary, Key
from interp.check.inputs.unknowns import EITHER
from interp.ir import Instruction
from interp.machine.approximations import Approximation
from interp.machine.calls import Call
from interp.machine.effects import Effect
from interp.machine.machine import PathEnded
from interp.machine.threads import thread_of
from interp.machine.warp import COUNT_BITS
from memory.access import Access
from memory.contents import choose
from semantics.terms import FALSE, TRUE, Term, concat, const
from semantics.types import Type
from semantics.values import Bytes, Scalar, Value

_THREAD_BITS = 8
_OTHER_THREADS = Effect.READ_OTHER | Effect.WRITE_OTHER
_INVARIANT = Approximation("external code may write what an !invariant.load reads")


class Environment:
    """One side's. The n-th event of a thread has the same effects on both sides.

    The target's has the `source`'s, which has run by then.
    """

    def __init__(self, inputs: Arbitrary, callees: Callees, source: Environment | None) -> None:
        self.inputs, self.machine, self.callees = inputs, inputs.machine, callees
        self.source = source
        self.events: list[Event] = []
        self.unwindings: list[Unwinding] = []
        self.releases: list[Event] = []
        self.acquires: set[Instruction | None] = set()
        self.side_effects: list[SideEffect] = []
        self.results: list[tuple[SideEffect, Type, Value]] = []
        self.asked: dict[tuple[str, int], list[tuple[tuple[Term, ...], Term]]] = {}
        self.invariant_loads = False
        self.views: list[View] = []
        # While a callee throws past all frames: the log of writes, and whether it read them.
        self.thrower: tuple[object, bool] | None = None
        self._kept: dict[int, list[tuple[Term, Window]]] = {}

    def objects(self, name: str, key: Key, is_event: bool = True) -> OwnObjects:
        """For code that may write, and so has to do on this side what it does on the other."""
        view = View(name, key, self.machine.state.guard)
        self.views.append(view)
        if self.source is None:
            return OwnObjects(self.machine, view)
        matches = same_call(self.machine, view, self.source.views, is_event)
        return SourceObjects(self.machine, view, matches, self._kept)

    def trap(self, call: Call) -> Value:
        self.record(self.event(call.label, self.arguments_of(call), ReadSet()))
        if call.name == "llvm.debugtrap":  # after which a debugger may go on
            stops = self.inputs.get("the debugger ends it", 1, [self.index()], EITHER)
            for watcher in self.machine.listeners:
                watcher.had_effect(Effect.DIVERGE, stops)
            self.machine.leave_if(stops)
            return ()
        for watcher in self.machine.listeners:
            watcher.had_effect(Effect.DIVERGE, TRUE)
        raise PathEnded

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None:
        others = self._other_threads("barrier", [self.index()], is_event=True)
        arguments, reads = self.arguments_of(call), others.look({})
        self.record(self.event(call.label, arguments, reads, others.view, threads))
        self.let_write(others)

    def launch_parameter(self, name: str, width: int) -> Term:
        number = self.inputs.get(name, width, ())
        if number.value:
            self.side_effects.append(self.side_effect("the launch", f"has {name} = {number.value}"))
        return number

    def synchronise(self, ordering: str) -> None:
        machine, state = self.machine, self.machine.state
        if ordering == "release":
            objects = OwnObjects(machine, View("release", [], state.guard))
            reads = self._threads_with(objects).look({})
            self.releases.append(self.event("a release", (), reads))
        elif not self._follows_acquire():
            self.acquires.add(machine.instruction)
            others = self._other_threads("acquire", [state.epoch], is_event=False)
            others.look({})
            self.let_write(others)
            state.epoch += 1

    def volatile_load(
        self, instruction: Instruction, pointer: Value, accesses: Sequence[Access], data: Bytes
    ) -> Bytes:
        """A device may answer in place of the caller's memory."""
        key, inputs, count = [self.index()], self.inputs, data.bits.width // 8
        arguments = ((instruction.operands[0].type, pointer),)
        self.record(self.event(f"a volatile load of {count} bytes", arguments, ReadSet()))
        is_callers = FALSE
        for access in accesses:
            allocation = access.allocation
            is_callers |= access.when & (not allocation.is_local) & allocation.writable
        answers = is_callers & inputs.get("a device answers", 1, key, EITHER)
        self.side_effects.append(self.side_effect("a device", "answers a volatile load", answers))
        start = const(self.machine.offset_bits, 0)
        return choose(answers, inputs.bytes("device", key, start, count), data)

    def volatile_access(self, instruction: Instruction, operands: Sequence[Value]) -> None:
        what = " ".join(filter(None, (instruction.opcode, instruction.predicate)))
        arguments = tuple(zip((each.type for each in instruction.operands), operands, strict=True))
        self.record(self.event(f"a volatile {what}", arguments, ReadSet()))

    def uncaught(self, exception: Scalar) -> None:
        machine, memory = self.machine, self.machine.state.memory
        log, saw_all = self.thrower or (None, False)
        is_unchanged = log is memory.non_local.log
        where = machine.state.guard, self.index(), exception, memory, machine.site
        self.unwindings.append(Unwinding(*where, is_unchanged, is_unchanged and saw_all))

    def index(self) -> Term:
        return concat([self.machine.state.events, const(_THREAD_BITS, thread_of(self.machine))])

    def event(
        self,
        name: str,
        arguments: Arguments,
        reads: ReadSet,
        view: View | None = None,
        threads: tuple[int, ...] = (),
    ) -> Event:
        """One that happens here and now."""
        machine, state = self.machine, self.machine.state
        where = state.guard, self.index(), arguments, state.memory.fork()
        return Event(name, *where, reads, machine.site, view, threads)

    def record(self, event: Event, when: Term = TRUE) -> None:
        self.events.append(replace(event, when=event.when & when))
        self.machine.state.events += when.zext(COUNT_BITS)

    def let_write(self, side_effects: SideEffects) -> None:
        side_effects.change()
        if self.invariant_loads:
            self.machine.approximate(_INVARIANT, side_effects.changes_memory)

    def side_effect(self, who: str, what: str, when: Term = TRUE) -> SideEffect:
        return SideEffect(who, what, self.machine.state.guard & when, self.machine.site)

    @staticmethod
    def arguments_of(call: Call) -> Arguments:
        return tuple((call.type_of(index), each) for index, each in enumerate(call.arguments))

    def _other_threads(self, label: str, key: Key, is_event: bool) -> SideEffects:
        return self._threads_with(self.objects(label, key, is_event))

    def _threads_with(self, objects: OwnObjects) -> SideEffects:
        for watcher in self.machine.listeners:
            watcher.had_effect(Effect.SYNC, TRUE)
        who, label = "another thread", objects.view.name
        return SideEffects(
            self.inputs, objects, who, label, _OTHER_THREADS, self.side_effects, is_callee=False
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
