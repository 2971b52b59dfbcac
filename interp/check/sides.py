"""Running the source and the target on the same inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from interp.check.aliasing import KINDS, AliasClaims
from interp.check.arbitrary import Arbitrary, Seen
from interp.check.atomics import Atomics
from interp.check.callees import Callees
from interp.check.caller import Caller
from interp.check.outside import Outside
from interp.check.pruning import Pruner
from interp.check.spaces import Windows
from interp.check.statics import Statics
from interp.check.unknowns import Unknowns
from interp.check.verdict import CheckOptions, Pair
from interp.check.world import OpenWorld
from interp.ir import Function, Instruction, Module
from interp.machine.code import Code, reachable_functions
from interp.machine.explorer import Explorer
from interp.machine.inputs import Inputs, parse_inputs
from interp.machine.library import STANDARD
from interp.machine.machine import Machine
from interp.machine.marks import marks_of
from interp.machine.outcome import Outcome
from interp.machine.starting import add_watchers, thread_count
from memory.contents import Contents, Place, Store
from memory.provenance import CALLER_BITS
from semantics.choices import Choices
from semantics.models import Model
from semantics.terms import Assignment, Term
from semantics.terms.ladder import Budget
from semantics.types import PointerType
from semantics.values import Raw, Scalar, Value

MEMORY = "memory"  # the name of the tables that hold the caller's bytes
_STEPS_PER_LAP = 2000


@dataclass(frozen=True, slots=True)
class Scope:
    """How much of the inputs one trial covers, and how closely."""

    classes: frozenset[str]
    laps: int
    target_laps: int
    exact_constants: bool = False
    approximates: bool = False  # the source may make anything of a fast-math operation


@dataclass(slots=True)
class Lead:
    """An input to try before any search. A check that refutes leaves its own here."""

    input: Assignment | None = None
    stripes: str = ""  # without an input, `Stripes` of this class are tried
    is_all: bool = False  # no search follows


class Problem:
    """What all trials of one pair share."""

    def __init__(self, pair: Pair, options: CheckOptions, lead: Lead | None = None) -> None:
        self.pair, self.options, self.lead = pair, options, lead or Lead()
        sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
        self.threads = max(thread_count(*side, options.settings) for side in sides)
        self.settings = replace(options.settings, target=options.settings.target_for(sides[0][0]))
        self.code = tuple(
            [each for function in reachable_functions(*side) for each in function.instructions()]
            for side in sides
        )
        self.codes: dict[Function, Code] = {}
        self.callees = Callees(pair)
        self.windows = Windows.of(self.instructions, sides[0][0].layout, str(self.settings.target))
        self.given: Inputs | None = None
        if options.arguments is not None:
            self.given = parse_inputs(*sides[0], options.arguments, options.memory, self.threads)
        self.statics = Statics(pair, tuple(self.given.globals) if self.given else ())

    @cached_property
    def metadata(self) -> set[str]:
        return {kind for side in self.code for each in side for kind in each.metadata}

    @property
    def instructions(self) -> list[Instruction]:
        return self.code[0] + self.code[1]


class Side:
    def __init__(
        self, trial: Trial, name: str, module: Module, function: Function, model: Model
    ) -> None:
        problem, scope = trial.problem, trial.scope
        self.trial, self.name = trial, name
        laps = scope.laps if name == "source" else scope.target_laps
        limits = problem.settings.limits
        limits = replace(limits, steps=min(limits.steps, _STEPS_PER_LAP * (laps + 8)))
        settings = replace(problem.settings, limits=limits)
        self.world, self.choices = OpenWorld(trial.caller, name), Choices(name)
        self.machine = machine = Machine(
            module, function, model, settings, self.world, self.choices, STANDARD, trial.budget
        )
        self.inputs = Arbitrary(machine, trial.caller, scope.classes, trial.seen)
        machine.codes = problem.codes
        machine.environment = self.outside = Outside(self.inputs, problem.callees)
        self.outside.invariant_loads = "invariant.load" in problem.metadata
        machine.loop_bound = laps
        machine.approximates = scope.approximates and name == "source"
        add_watchers(machine, problem.threads)
        if not KINDS.isdisjoint(problem.metadata):
            machine.watchers.append(AliasClaims())
        self.atomics = Atomics()
        if any(each.orderings for each in problem.code[0]):
            machine.watchers.append(self.atomics)
        self.arguments: list[list[Value]] = []
        self._read_up_to: dict[int | None, int] = {}

    @property
    def outcome(self) -> Outcome:
        return self.machine.outcome

    def run(self) -> None:
        Explorer(self.machine).run(self._set_up)

    def bytes_used(self) -> dict[int | None, int]:
        """By block, where the bytes end that were read or written, as far as that is known."""
        ends = self._read_up_to.copy()
        for write in (entry.write for entry in self.outcome.memory.unlisted.log):
            if isinstance(write, Store):
                _extend(ends, write.place.number, write.place.offset, write.place.count)
            elif write.extent is not None:
                _extend(ends, write.extent.number, write.extent.offset, write.extent.count.ones)
        return ends

    def initial_bytes(self, place: Place) -> Raw:
        block = place.number.trunc(CALLER_BITS)
        _extend(self._read_up_to, block, place.offset, place.count)
        return self.inputs.bytes(MEMORY, [block], place.offset, place.count)

    def _set_up(self) -> list[list[Value]]:
        trial, machine, problem = self.trial, self.machine, self.trial.problem
        memory = machine.state.memory
        memory.describe, memory.unlisted = trial.caller.describe, Contents(self.initial_bytes)
        problem.statics.define(machine, trial.caller, trial.scope.exact_constants)
        if problem.given is not None:
            self.arguments = problem.given.set_up(machine)
        else:
            self.arguments = [self._arguments(thread) for thread in range(problem.threads)]
        return self.arguments

    def _arguments(self, thread: int) -> list[Value]:
        """Where the source demands a defined argument, any other would only be its UB."""
        values, block = [], 0
        for index, parameter in enumerate(self.trial.problem.pair.source.parameters):
            block += isinstance(parameter.type, PointerType)
            is_defined = marks_of(parameter.attributes).needs_defined
            name = f"argument {index + 1} of thread {thread}"
            values.append(self.inputs.value(parameter.type, name, (), is_defined, block or 9))
            if isinstance(pointer := values[-1], Scalar) and pointer.provenance is not None:
                self.trial.caller.name(pointer.provenance.trunc(CALLER_BITS), f"%{parameter.name}")
        return values


def _extend(ends: dict[int | None, int], block: Term, offset: Term, count: int) -> None:
    ends[block.value] = max(ends.get(block.value, 0), offset.ones + count)


class Trial:
    """Both sides, on open inputs or on the one that `unknowns` gives."""

    def __init__(
        self,
        problem: Problem,
        models: tuple[Model, Model],
        scope: Scope,
        budget: Budget,
        unknowns: Unknowns | None = None,
    ) -> None:
        pair = problem.pair
        self.problem, self.models, self.scope, self.budget = problem, models, scope, budget
        address_bits = pair.source_module.layout.index_bits(0)
        self.caller = Caller(unknowns or Unknowns(), address_bits, problem.windows)
        self.caller.taken = {f"%{each.name}" for each in pair.source.parameters}
        self.seen = Seen()
        self.source = Side(self, "source", pair.source_module, pair.source, models[0])
        self.target = Side(self, "target", pair.target_module, pair.target, models[1])

    def run(self) -> Trial:
        self.source.run()
        beyond, machine = self.source.outcome.stopped("bound"), self.target.machine
        if beyond.value is None and self.budget.solver:
            machine.is_wanted = Pruner(machine, beyond, self.scope.laps).is_wanted
        self.target.run()
        return self
