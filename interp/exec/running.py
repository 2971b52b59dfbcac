"""Running a program from its constructors, through `main`, to its exit handlers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import BinaryIO

from interp.exec.host import ExecHost
from interp.exec.invariants import ExecInvariants, has_invariant_loads
from interp.exec.linking import Program, link
from interp.exec.native.tier import Tier
from interp.exec.origins.explaining import Trail, explained, first_difference
from interp.exec.origins.suspects import flawed_register, forgotten_number, needs_defined_bytes
from interp.exec.results import STOP_STATUS, UB_STATUS, Execution, place_of
from interp.exec.runtimes import with_runtimes
from interp.exec.settings import PROGRAM_SETTINGS, WARMTH
from interp.exec.startup import (
    check_main,
    define_statics,
    function_at,
    listed_functions,
    main_arguments,
    section_functions,
)
from interp.exec.stepper import run_frames
from interp.exec.table import SOUGHT
from interp.ir import Function, Module
from interp.machine.calling import enter
from interp.machine.machine import Machine, PathEnded
from interp.machine.outcome import Site, Stop
from interp.machine.settings import Settings
from interp.run.describe import Describer
from interp.run.results import Cause, Involved
from interp.run.running import involved, notes_of
from interp.shims import Library
from interp.shims.console import Console, Recording
from interp.shims.process import Exit, Process
from memory.access import Access
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.models import Model
from semantics.solver.pipeline import Budget
from semantics.terms import TRUE
from semantics.types import PTR, IntType, Type
from semantics.values import Scalar, Value

_MOST_FRAMES = 64


@dataclass(frozen=True, slots=True)
class Options:
    """`warmth` is how many times over code is stepped before it is compiled; None for never."""

    settings: Settings = PROGRAM_SETTINGS
    seed: int = 0
    warmth: int | None = WARMTH
    files: Mapping[bytes, bytes | None] = field(default_factory=dict)  # as `copy_in` gives them
    finds_origins: bool = True


def load_program(modules: Sequence[Module]) -> Program:
    program = link(modules)
    main = program.module.functions.get("main")
    if main is None or not main.blocks:
        raise InputError(f"{modules[0].path}: @main is not defined; use run for another function")
    check_main(main, program.source_of(main).path)
    return with_runtimes(program)


def run_under_each(
    program: Program,
    words: Sequence[bytes],
    models: Sequence[Model],
    options: Options,
    stdin: BinaryIO,
    streams: tuple[BinaryIO, BinaryIO] | None = None,
) -> list[Execution]:
    """`words` is argv. The first run writes to `streams`; without them, each keeps its output."""
    input, runs = Recording(stdin, keeps=len(models) > 1 or options.finds_origins), []
    for index, model in enumerate(models):
        kept = BytesIO(), BytesIO()
        console = Console(input, *(kept if streams is None else (None, None) if index else streams))
        run = _ProgramRun(program, model, console, options)
        execution = run.result(words)
        execution.stdout, execution.stderr = (each.getvalue() for each in kept)
        runs.append((execution, run.suspicion))
    executions = [each for each, _ in runs]
    if not options.finds_origins:
        return executions
    differ = len({(x.kind, x.status, x.digest, x.reason, x.stack) for x in executions}) > 1
    trails = []
    for model, (execution, suspicion) in zip(models, runs, strict=True):
        if differ or suspicion is not None:
            replay = _ProgramRun(program, model, Console(input, None, None), options)
            trails.append(replay.explain(words, execution, suspicion or _Suspicion()))
    if differ:
        _locate_difference(program, executions, trails)
    return executions


def _locate_difference(program: Program, executions: list[Execution], trails: list[Trail]) -> None:
    """Where no value differs, it is where the first run stops that does."""
    reasons: list[str | None]
    if (found := first_difference(trails)) is not None:
        place, reasons = place_of(program, found[0]), found[1]
    else:
        place = next(
            (each.stack[0] for each in executions if each.kind == "ub" and each.stack), None
        )
        reasons = [each.reason if each.stack[:1] == (place,) else None for each in executions]
    for execution, reason in zip(executions, reasons, strict=True):
        execution.difference = None if place is None else Cause(place, reason or "")


@dataclass(frozen=True, slots=True)
class _Suspicion:
    """That running again would tell more. `number` is that of an allocation which was forgotten."""

    number: int = 0


class _ProgramRun:
    def __init__(self, program: Program, model: Model, console: Console, options: Options) -> None:
        self.program, self.main = program, program.module.functions["main"]
        self.host = host = ExecHost(program.module.layout, options.settings.limits, options.seed)
        library = Library()
        self.machine = machine = Machine(
            program.module, self.main, model, options.settings, host, library, Budget()
        )
        host.attach(machine)
        if has_invariant_loads(program):
            host.add_watcher(ExecInvariants)
        self.process = library.process = Process(machine, console, options.files)
        self.tier = Tier.for_host(host, library, options.warmth)
        self.execution = Execution(model.name)
        self.suspicion: _Suspicion | None = None
        self._follows = False

    def explain(self, words: Sequence[bytes], first: Execution, suspicion: _Suspicion) -> Trail:
        """Runs the program as it was run before, and adds to that execution what it then finds."""
        self._follows = True
        if suspicion.number:
            self.host.table.words[SOUGHT] = suspicion.number
        again, follower = self.result(words), self.host.follower
        if follower is None or (again.reason, again.stack) != (first.reason, first.stack):
            first.notes.append("no origin was found, since a second run went otherwise")
            return Trail([None])
        trail = Trail(
            [None, *follower.links], follower.blamed, follower.links.rival(follower.blamed)
        )
        follower.links.pages.discard()
        places = ((place_of(self.program, site), reason) for site, reason in explained(trail))
        first.origin = tuple(Cause(place, reason) for place, reason in places if place)
        if (old := self.host.records.sought) is not None:
            made, ended = (place_of(self.program, each) for each in (old.made_at, old.freed_at))
            first.involved = Involved(old.kind, old.name, old.size.ones, 0, 0, None, made, ended)
        return trail

    def result(self, words: Sequence[bytes]) -> Execution:
        machine, execution = self.machine, self.execution
        try:
            execution.status = self._run(words)
        except Exit as exit:
            execution.status = exit.status
            if exit.cause:
                self._stopped("exit", exit.cause, machine.site)
        except PathEnded:
            stop = machine.outcome.stops[-1]
            self._stopped(stop.kind, stop.reason, stop.site)
            if stop.access is not None:
                self._describe(stop.access)
            self.suspicion = self._suspect(stop) if stop.kind == "ub" else None
        except (Unsupported, LimitReached, Undecided) as cause:
            kind = "unsupported" if isinstance(cause, Unsupported) else "limit"
            self._stopped(kind, str(cause), machine.site)
        self.host.table.retire()
        if self.tier is not None:
            self.tier.close()
        self.process.console.flush()
        execution.notes, execution.digest = notes_of(machine), self.process.console.digest
        execution.compiled = tuple(self.tier.compiled) if self.tier else ()
        return execution

    def _run(self, words: Sequence[bytes]) -> int:
        process = self.process
        define_statics(process, self.host)
        arguments = main_arguments(process, self.main, words)
        if self._follows:
            self.host.follow_origins()
        destructors = listed_functions(process, "llvm.global_dtors")
        process.exit_handlers += [(each, []) for each in destructors]
        try:
            early = section_functions(self.machine, ".init_array")
            for constructor in (*early, *listed_functions(process, "llvm.global_ctors")):
                self._call_pointer(constructor, arguments)
            status = self._status(self._call(self.main, arguments[: len(self.main.parameters)]))
        except Exit as exit:
            if not exit.runs_handlers:
                raise
            status = exit.status
        while handlers := process.thread_exit_handlers or process.exit_handlers:
            self._call_pointer(*handlers.pop())
        return status

    def _status(self, result: Value) -> int:
        if isinstance(result, tuple):
            return 0
        return self.machine.require_noundef(result, "the result of @main").bits.ones & 0xFF

    def _call_pointer(self, pointer: Scalar, offered: Sequence[Value]) -> None:
        """As libc calls back, with arguments that the function is free not to take."""
        self.machine.state.frames, self.machine.instruction = [], None
        function = function_at(self.machine, pointer)
        if function is None:
            self.machine.stop("ub", "a constructor or exit handler is not a function")
        wanted = [parameter.type for parameter in function.parameters]
        if not function.blocks or not _can_take(wanted, offered):
            raise Unsupported(f"@{function.name} as a constructor or exit handler")
        self._call(function, offered[: len(wanted)])

    def _call(self, function: Function, arguments: Sequence[Value]) -> Value:
        machine = self.machine
        machine.function, machine.instruction = function, None
        machine.state.frames = []
        enter(machine, function, arguments)
        run_frames(machine, self.tier, self.host.follower)
        return machine.state.results[0]

    def _stopped(self, kind: str, reason: str, site: Site) -> None:
        execution = self.execution
        execution.kind, execution.reason = kind, reason
        if kind != "exit":
            execution.status = UB_STATUS if kind == "ub" else STOP_STATUS
        sites = list(site.stack())
        places = (place_of(self.program, each) for each in sites[:_MOST_FRAMES])
        execution.stack, execution.depth = tuple(filter(None, places)), len(sites)

    def _suspect(self, stop: Stop) -> _Suspicion | None:
        machine = self.machine
        if number := forgotten_number(machine, stop):
            return _Suspicion(number)
        is_of_value = not machine.state.frames or flawed_register(machine, stop) is not None
        return _Suspicion() if is_of_value or needs_defined_bytes(machine, stop) else None

    def _describe(self, touched: Access) -> None:
        found = involved(touched, Describer(self.machine, TRUE, Budget()))
        allocation = touched.allocation
        self.execution.involved = replace(
            found,
            made_at=place_of(self.program, allocation.made_at),
            ended_at=found.ended_at and place_of(self.program, allocation.freed_at),
        )


def _can_take(wanted: Sequence[Type], offered: Sequence[Value]) -> bool:
    return len(wanted) <= len(offered) and all(
        isinstance(value, Scalar)
        and (type is PTR if value.provenance is not None else type is IntType(value.bits.width))
        for type, value in zip(wanted, offered, strict=False)
    )
