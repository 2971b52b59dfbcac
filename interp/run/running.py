"""Running one function on given arguments, and saying what all its executions come to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice

from interp.analysis.code import reachable_functions, reachable_globals
from interp.ir import Function, GlobalVariable, Module
from interp.ir.vscale import uses_vscale, vscale_range, with_vscale
from interp.machine.explorer import Explorer
from interp.machine.machine import Machine
from interp.machine.outcome import Site, Stop
from interp.machine.settings import Settings
from interp.machine.starting import add_watchers, thread_count
from interp.machine.statics import define_statics
from interp.run.blame import Blame
from interp.run.describe import KINDS, Describer
from interp.run.executions import first_stop
from interp.run.host import RunHost
from interp.run.inputs import Inputs, parse_inputs
from interp.run.notation.syntax import join_tokens, spell_name
from interp.run.results import Cause, Involved, Location, MemoryDump, RunResult
from interp.run.tracing import MOST_TRACED, Tracer
from interp.shims import STANDARD
from memory.access import Access
from memory.allocation import Allocation
from memory.contents import Place
from semantics.choices import Choices
from semantics.errors import LimitReached, Undecided, Unsupported, exhausted
from semantics.models import DEFAULT_MODEL, Model
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE, Assignment, const
from semantics.values import Value

MOST_BYTES = 4096  # that are described of one buffer
_LARGEST_KEPT = 1 << 16
_MOST_FRAMES = 64
_NEARBY = 16  # bytes that are shown on each side of an undefined access


def run_function(
    module: Module,
    function: Function,
    arguments: Sequence[str] = (),
    model: Model = DEFAULT_MODEL,
    settings: Settings | None = None,
    *,
    memory: Sequence[str] = (),
    trace: bool = False,
    blame: bool = True,
) -> RunResult:
    """With `blame`, a result that is not one plain value costs a second run, to find its causes."""
    settings = settings or Settings()
    if uses_vscale(used := reachable_functions(module, function)):
        module = with_vscale(module, used, settings.vscale or vscale_range(function)[0])
        function = module.functions[function.name]
    threads = thread_count(module, function, settings)
    inputs = parse_inputs(module, function, arguments, memory, threads)
    return _FunctionRun(module, inputs, model, settings, blame).result(trace)


class _FunctionRun:
    def __init__(
        self, module: Module, inputs: Inputs, model: Model, settings: Settings, blames: bool
    ) -> None:
        self.module, self.inputs, self.model, self.settings = module, inputs, model, settings
        self.blames = blames
        self.machine = machine = self._new_machine()
        self.answer = RunResult(module.path, inputs.function.name, model.name, machine.target)
        self.initial: dict[int, Allocation | None] = {}  # as they were, if small enough to keep
        self.shown: dict[int, MemoryDump] = {}

    def result(self, traces: bool) -> RunResult:
        machine, answer = self.machine, self.answer
        machine.observer = tracer = Tracer(machine) if traces else None
        self._execute(machine)
        answer.notes, answer.steps = notes_of(machine), machine.steps
        try:
            if (stopped := first_stop(machine.outcome.stops, self._budget())) is not None:
                self._describe_stop(*stopped)
            else:
                self._describe_return()
        except Undecided as cause:
            answer.kind, answer.reason = "limit", f"the result was not decided: {self._why(cause)}"
        if tracer is not None:
            answer.trace = tuple(tracer.steps(machine, self._budget()))
            answer.notes += [f"the trace ends after {MOST_TRACED} steps"] * tracer.is_cut_short
        return answer

    def _budget(self) -> Budget:
        return Budget(seconds=self.settings.limits.seconds)

    def _why(self, cause: Undecided) -> str:
        return f"{cause} (--max-seconds is {self.settings.limits.seconds:g})"

    def _new_machine(self) -> Machine:
        host = RunHost(Choices())
        what = self.module, self.inputs.function, self.model, self.settings
        host.attach(Machine(*what, host, STANDARD, self._budget()))
        return host.machine

    def _execute(self, machine: Machine) -> None:
        def set_up() -> list[list[Value]]:
            used = reachable_globals(self.module, [machine.function])
            define_statics(machine, sorted({*used, *self.inputs.globals}))
            assert isinstance(machine.host, RunHost)
            arguments = self.inputs.set_up(machine, machine.host.addresses)
            if machine is self.machine:
                self.initial = {
                    number: each.copy_for(None) if each.size.ones <= _LARGEST_KEPT else None
                    for number, each in machine.state.memory.allocations.items()
                }
            return arguments

        add_watchers(machine, len(self.inputs.threads))
        try:
            Explorer(machine).run(set_up)
        except Undecided as cause:
            machine.outcome.stops.append(Stop("limit", TRUE, self._why(cause), machine.site))
        except (RecursionError, MemoryError) as cause:
            machine.outcome.stops.append(Stop("limit", TRUE, exhausted(cause), machine.site))

    def _describe_stop(self, stop: Stop, witness: Assignment) -> None:
        answer = self.answer
        answer.kind, answer.reason = stop.kind, stop.reason
        answer.stack = tuple(map(Location.of, islice(stop.site.stack(), _MOST_FRAMES)))
        answer.depth = sum(1 for _ in stop.site.stack())
        if stop.kind == "ub":
            with self._if_possible("the bytes involved"):
                describer = Describer(self.machine, TRUE, self._budget(), witness)
                answer.involved = involved(stop.access, describer) if stop.access else None
            self._find_causes(witness, lambda blame: blame.behind_stop(stop))

    def _describe_return(self) -> None:
        answer, outcome = self.answer, self.machine.outcome
        describer = Describer(self.machine, outcome.returns, self._budget())
        kinds = [describer.kind(value) for value in outcome.results]
        answer.kinds = tuple(kind for kind, _ in kinds)
        answer.kind = min(answer.kinds, key=KINDS.index)
        type = self.inputs.function.result_type
        answer.values = (str(type),) * len(kinds)
        answer.alternatives = ((),) * len(kinds)
        with self._if_possible("the bits of the result"):
            answer.values = tuple(describer.value(value, type) for value in outcome.results)
            answer.alternatives = tuple(
                describer.alternatives(value, type) if kind in ("undef", "arbitrary") else ()
                for value, kind in zip(outcome.results, answer.kinds, strict=True)
            )
        with self._if_possible("the final memory"):
            self.shown = dict(self._final_memory(describer))
            answer.memory = tuple(self.shown.values())
        thread = answer.kinds.index(answer.kind)
        if (witness := kinds[thread][1]) is not None:
            self._find_causes(witness, lambda blame: blame.behind_result(thread, varies=True))
            answer.causes *= any(cause.reason for cause in answer.causes)
        else:
            with self._if_possible("the cause"):
                self._explain_new_poison(describer)

    def _explain_new_poison(self, describer: Describer) -> None:
        """For the first byte of the caller's memory that the function made poison."""
        machine = self.machine
        for number, buffer in self.shown.items():
            before, after = self.initial[number], machine.outcome.memory.allocations[number]
            for at, token in enumerate(buffer.tokens):
                if before is None or "p" not in token.partition("@")[0]:
                    continue
                place = Place(after.number, const(machine.offset_bits, at), 1)
                old, new = (each.contents.read(place, machine.choices) for each in (before, after))
                if (witness := describer.find((new.poison & ~old.poison).any())) is not None:
                    self._find_causes(
                        witness, partial(Blame.behind_bytes, allocation=after, start=at)
                    )
                    return

    def _final_memory(self, describer: Describer) -> Iterator[tuple[int, MemoryDump]]:
        """Every buffer, and the globals that were given or written."""
        allocations = self.machine.outcome.memory.allocations
        for number, before in sorted(self.initial.items()):
            after = allocations[number]
            is_given = after.name in self.inputs.buffers and after.size.value
            if after.kind == "caller" or is_given or before and _was_written(before, after):
                try:
                    yield number, _bytes(after, 0, min(after.size.ones, MOST_BYTES), describer)
                except Unsupported:
                    self.answer.notes.append(f"{after.name} is not shown: some bytes are unknown")

    def _find_causes(self, witness: Assignment, ask: Callable[[Blame], list[Cause]]) -> None:
        if self.blames:
            with self._if_possible("the cause"):
                again = self._new_machine()
                blame = Blame(again, witness, again.budget)
                self._execute(again)
                self.answer.causes = tuple(ask(blame))

    @contextmanager
    def _if_possible(self, what: str) -> Iterator[None]:
        """The kind is known by now, and stands even if the details are out of reach."""
        try:
            yield
        except (Undecided, Unsupported, LimitReached) as cause:
            self.answer.notes.append(f"{what} could not be worked out: {cause}")


def notes_of(machine: Machine) -> list[str]:
    return [each.description for each in machine.outcome.approximations]


def _was_written(before: Allocation, after: Allocation) -> bool:
    """Shared planes are copied by the first write to them."""
    old, new = before.contents, after.contents
    return new.ground is not old.ground or new.log != old.log


def _bytes(allocation: Allocation, start: int, count: int, describer: Describer) -> MemoryDump:
    name, size = spell_name(describer.name_of(allocation)), describer.sample(allocation.size)
    if describer.find(~allocation.alive) is not None:
        freed = "freed" if describer.find(allocation.alive) is None else "maybe freed"
        return MemoryDump(name, size, start, (), "", freed)
    tokens = describer.tokens(allocation, start, count)
    return MemoryDump(
        name, size, start, tuple(tokens), join_tokens(describer.with_pointers(tokens))
    )


def involved(access: Access, describer: Describer) -> Involved:
    allocation = access.allocation
    size, count = describer.sample(allocation.size), describer.sample(access.count)
    offset, width = describer.sample(access.offset), describer.machine.layout.index_bits(0)
    offset -= offset >> width - 1 << width
    start = max(min(offset, size) - _NEARBY, 0)
    end = min(max(offset, 0) + min(count, _NEARBY) + _NEARBY, size)
    try:
        contents = _bytes(allocation, start, end - start, describer)
    except Unsupported:
        contents = None
    has_ended = not describer.sample(allocation.alive & allocation.in_lifetime)
    made, ended = _location(allocation.made_at), _location(has_ended and allocation.freed_at)
    return Involved(allocation.kind, allocation.name, size, offset, count, contents, made, ended)


def _location(place: object) -> Location | None:
    if isinstance(place, GlobalVariable):
        word = "constant" if place.constant else "global"
        return Location("", place.span.line, f"@{place.name} = {word} {place.value_type}")
    return Location.of(place) if isinstance(place, Site) else None
