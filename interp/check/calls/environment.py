"""The code and the threads that a function cannot see, as part of the input."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from interp.check.calls.callees import Callees
from interp.check.calls.escape import Reachable
from interp.check.calls.events import Arguments, Event, ReadSet, Unwinding
from interp.check.calls.objects import OwnObjects, SourceObjects, View, Window, same_call
from interp.check.calls.ownership import count, counted, covers, set_count
from interp.check.calls.side_effects import SideEffect, SideEffects
from interp.check.inputs.arbitrary import Arbitrary, Key
from interp.check.inputs.unknowns import EITHER, OFFSETS
from interp.machine.call_site import Call
from interp.machine.effects import Effect
from interp.machine.machine import PathEnded
from interp.machine.threads import thread_of
from interp.machine.warp import COUNT_BITS
from interp.machine.watching import ExternalAccesses
from memory.contents import Place
from memory.footprint import Extent
from memory.provenance import CALLER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const
from semantics.types import Type
from semantics.values import Scalar, Value

_THREAD_BITS = 8
_OTHER_THREADS = Effect.READ_OTHER | Effect.WRITE_OTHER
_SIZES = (1 << 31,) * 3 + (1, 4, 8)


class Environment:
    """One side's. The n-th event of a thread has the same effects on both sides.

    The target's has the `source`'s, which has run by then.
    """

    def __init__(self, inputs: Arbitrary, callees: Callees, source: Environment | None) -> None:
        self.inputs, self.machine, self.callees = inputs, inputs.machine, callees
        self.source, self.is_source = source, source is None
        self.events: list[Event] = []
        self.unwindings: list[Unwinding] = []
        self.side_effects: list[SideEffect] = []
        self.results: list[tuple[SideEffect, Type, Value]] = []
        self.asked: dict[tuple[str, int], list[tuple[tuple[Term, ...], Term]]] = {}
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
            for watcher in self.machine.watchers:
                watcher.had_effect(Effect.DIVERGE, stops)
            self.machine.leave_if(stops)
            return ()
        for watcher in self.machine.watchers:
            watcher.had_effect(Effect.DIVERGE, TRUE)
        raise PathEnded

    def barrier(self, call: Call, threads: tuple[int, ...]) -> None:
        for watcher in self.machine.watchers:
            watcher.had_effect(Effect.SYNC, TRUE)
        others = self._other_threads("barrier", [self.index()], is_event=True)
        arguments, reads = self.arguments_of(call), others.look({})
        self.record(self.event(call.label, arguments, reads, others.view, threads))
        self.let_write(others)

    def launch_parameter(self, name: str, width: int) -> Term:
        number = self.inputs.get(name, width, ())
        if number.value:
            self.side_effects.append(self.side_effect("the launch", f"has {name} = {number.value}"))
        return number

    def acquire(self, key: Key, when: Term, is_spared: Callable[[Place], Term]) -> None:
        """Other threads write, where `when` holds, but not the bytes that are spared."""
        others = self._other_threads("acquire", key, is_event=False)
        others.when = when
        others.look({})
        self._change(others, is_spared)
        self.machine.state.epoch += when.zext(COUNT_BITS)

    def seen_by_other_threads(self, when: Term) -> ReadSet:
        """At a release."""
        view = View("release", [], self.machine.state.guard)
        others = self._threads_with(OwnObjects(self.machine, view))
        others.when = when
        return others.look({})

    def written_part(self, label: str, key: Key, number: Term) -> Extent:
        """The bytes that external code writes in one of the caller's allocations, if any."""
        key, width = [*key, number.trunc(CALLER_BITS)], self.machine.offset_bits
        start = self.inputs.get(f"{label} writes from", width, key, OFFSETS)
        size = self.inputs.get(f"{label} writes as many as", width - 2, key, _SIZES)
        return Extent(TRUE, number, start, size.zext(width))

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
        """A callee that synchronises and writes both releases and acquires."""
        machine = self.machine
        self._change(side_effects, None)
        if not side_effects.is_callee:
            synchronises = TRUE
        elif self.inputs.caller.is_exact or not side_effects.view.key:
            return  # alias metadata may let an access move past it
        else:
            synchronises = side_effects.synchronises & side_effects.writes_elsewhere
        for name in ("acquires", "releases"):
            count(machine, name, synchronises)
        if (released := counted(machine, "has released", 1)) is not FALSE:
            set_count(machine, "has released", released & ~synchronises)

    def _change(self, effects: SideEffects, is_spared: Callable[[Place], Term] | None) -> None:
        def part(number: Term) -> Extent:
            return self.written_part(effects.label, effects.key, number)

        def may_write(place: Place) -> Term:
            found = TRUE if is_spared is None else ~is_spared(place)
            if self.inputs.caller.is_exact:
                found &= place.number.uge(1 << CALLER_BITS) | covers(part(place.number), place)
            return found

        def writes(extent: Extent) -> Term:
            hit = effects.writes_to(extent) & part(extent.number).meets(extent)
            return hit | _in_windows(effects, effects.view.writes, extent)

        def reads(extent: Extent) -> Term:
            is_callers = extent.number.ult(1 << CALLER_BITS) & extent.when & extent.count.any()
            hit = is_callers & effects.reads.includes(extent.number)
            own = effects.view.reads if self.is_source else {}
            return hit | _in_windows(effects, own, extent)

        if is_spared is not None or self.inputs.caller.is_exact:
            effects.may_write = may_write
        effects.change()
        for watcher in self.machine.global_watchers if self.inputs.caller.is_exact else ():
            watcher.accessed_externally(ExternalAccesses(reads, writes, effects.is_callee))

    def side_effect(self, who: str, what: str, when: Term = TRUE) -> SideEffect:
        return SideEffect(who, what, self.machine.state.guard & when, self.machine.site)

    @staticmethod
    def arguments_of(call: Call) -> Arguments:
        return tuple((call.type_of(index), each) for index, each in enumerate(call.arguments))

    def _other_threads(self, label: str, key: Key, is_event: bool) -> SideEffects:
        return self._threads_with(self.objects(label, key, is_event))

    def _threads_with(self, objects: OwnObjects) -> SideEffects:
        who, label = "another thread", objects.view.name
        return SideEffects(
            self.inputs, objects, who, label, _OTHER_THREADS, self.side_effects, is_callee=False
        )


def _in_windows(effects: SideEffects, accessed: Reachable, extent: Extent) -> Term:
    """Whether the bytes are in one of the function's own objects that is accessed."""
    return any_of(
        window.access(when, False).extent(TRUE).meets(extent)
        for window in effects.view.all_windows()
        if (when := accessed.get(window.owner.number.ones, FALSE)) is not FALSE
    )
