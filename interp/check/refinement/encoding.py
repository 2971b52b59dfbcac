"""Running the source and the target on the same inputs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from interp.analysis.code import Code, reachable_functions
from interp.analysis.loops import is_progress
from interp.check.calls.callees import Callees
from interp.check.calls.devices import volatile_accesses
from interp.check.calls.environment import Environment
from interp.check.calls.library import with_library_attributes
from interp.check.calls.other_threads import OtherThreads
from interp.check.calls.synchronising import AtomicCode
from interp.check.inputs.arbitrary import Arbitrary, Seen
from interp.check.inputs.caller import Caller
from interp.check.inputs.cumulation import Cumulation
from interp.check.inputs.spaces import Windows
from interp.check.inputs.statics import Statics
from interp.check.inputs.unknowns import Unknowns
from interp.check.inputs.words import WORD, ArbitraryWords, as_real_memory
from interp.check.refinement.aliasing import connect_watchers, restricts_callees
from interp.check.refinement.host import CheckHost
from interp.check.refinement.licences import TargetLicences
from interp.check.refinement.pruning import Pruner
from interp.check.verdict import CheckOptions, Pair
from interp.ir import Function, Instruction, Module
from interp.ir.flow import natural_loops
from interp.machine.endless import Repeats
from interp.machine.enforcing import value_attributes
from interp.machine.explorer import Explorer
from interp.machine.machine import Machine
from interp.machine.outcome import Outcome
from interp.machine.pointers import space_of
from interp.machine.ruled_out import RuledOut
from interp.machine.starting import add_watchers, thread_count
from interp.run.inputs import Inputs, parse_inputs
from interp.shims import STANDARD
from memory.contents import Contents, Place, Store
from memory.provenance import CALLER_BITS
from semantics.models import AllowedInputs, Model
from semantics.solver.pipeline import Budget
from semantics.terms import Assignment, Term
from semantics.types import PointerType, VectorType
from semantics.values import Bytes, Scalar, Value

MEMORY = "memory"  # the name of the tables that hold the caller's bytes
_STEPS_PER_ITERATION = 2000


@dataclass(frozen=True, slots=True)
class InputSpace:
    """How much of the inputs one encoding covers, and how closely."""

    classes: frozenset[str]
    iterations: int
    target_iterations: int
    exact_constants: bool = False
    approximates: bool = False  # fast-math results vary as a refutation needs, and not a proof
    by_word: bool = False  # an over-approximation for proofs: see `inputs.words`
    word: int | None = None  # its bytes, if fewer than a pointer's
    is_coarse: bool = False  # a further one: see `inputs.cumulation` and `last_writes`

    @property
    def in_bytes(self) -> InputSpace:
        return replace(self, by_word=False, word=None, is_coarse=False)


@dataclass(slots=True)
class Lead:
    """An input to try before any search. A check that refutes leaves its own here."""

    input: Assignment | None = None
    stripes: str = ""  # without an input, `Stripes` of this class are tried
    is_all: bool = False  # no search follows


class Problem:
    """What all encodings of one pair share."""

    def __init__(self, pair: Pair, options: CheckOptions, lead: Lead | None = None) -> None:
        pair = with_library_attributes(pair)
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
        functions = [each for side in sides for each in reachable_functions(*side)]
        self.windows = Windows.of(functions, sides[0][0].layout, str(self.settings.target))
        self.given: Inputs | None = None
        if options.arguments is not None:
            self.given = parse_inputs(*sides[0], options.arguments, options.memory, self.threads)
        self.statics = Statics(pair, tuple(self.given.globals) if self.given else ())

    @cached_property
    def atomics(self) -> AtomicCode:
        return AtomicCode(*self.code)

    @cached_property
    def gains_volatile_accesses(self) -> bool:
        return volatile_accesses(self.code[1]) > volatile_accesses(self.code[0])

    @cached_property
    def restricts_callees(self) -> bool:
        modules = self.pair.source_module, self.pair.target_module
        return any(map(restricts_callees, self.code, modules))

    @cached_property
    def target_licences(self) -> TargetLicences:
        return TargetLicences(self.code[1])

    @cached_property
    def narrow_lane(self) -> int | None:
        """The bytes of the narrowest lane that a vector load has, if that is less than a word."""
        types = (each.type for each in self.instructions if each.opcode == "load")
        layout = self.pair.source_module.layout
        lanes = (layout.store_size(each.element) for each in types if isinstance(each, VectorType))
        return min((size for size in lanes if size < WORD), default=None)

    @cached_property
    def has_loops(self) -> bool:
        functions = self.pair.source, self.pair.target
        return any(natural_loops(each) for each in functions)

    @property
    def instructions(self) -> list[Instruction]:
        return self.code[0] + self.code[1]


class Side:
    def __init__(
        self, encoding: Encoding, name: str, module: Module, function: Function, model: Model
    ) -> None:
        problem, space = encoding.problem, encoding.space
        self.encoding, self.name = encoding, name
        iterations = space.iterations if name == "source" else space.target_iterations
        limits = problem.settings.limits
        limits = replace(limits, steps=min(limits.steps, _STEPS_PER_ITERATION * (iterations + 8)))
        settings = replace(problem.settings, limits=limits)
        self.host = host = CheckHost(name, space.approximates, problem.target_licences)
        self.machine = machine = Machine(
            module, function, model, settings, host, STANDARD, encoding.budget
        )
        allowed = AllowedInputs.under(*encoding.models)
        arbitrary = ArbitraryWords if space.by_word else Arbitrary
        self.inputs = arbitrary(machine, encoding.caller, space.classes, encoding.seen, allowed)
        if isinstance(self.inputs, ArbitraryWords) and space.word:
            self.inputs.word = space.word
        machine.codes = problem.codes
        host.attach(
            self.inputs, problem.callees, None if host.is_source else encoding.source.environment
        )
        self.choices, self.addresses = host.choices, host.addresses
        self.environment: Environment = host.environment
        machine.loop_bound = iterations
        machine.state.ruled_out = RuledOut() if host.has_open_inputs else None
        add_watchers(machine, problem.threads)
        before = None if host.is_source else encoding.source.other_threads
        self.other_threads: OtherThreads = OtherThreads(self.environment, problem.atomics, before)
        host.other_threads = self.other_threads
        machine.global_watchers += self.other_threads, host.devices
        host.devices.may_be_split = problem.gains_volatile_accesses
        connect_watchers(self.environment)
        self.arguments: list[list[Value]] = []
        self._read_up_to: dict[int | None, int] = {}

    @property
    def outcome(self) -> Outcome:
        return self.machine.outcome

    def run(self, explorer: Explorer | None = None) -> None:
        other = self.encoding.problem.code[self.host.is_source]
        is_alone = not any(each.call or is_progress(each) for each in other)
        (explorer or Explorer(self.machine, Repeats(self.machine, is_alone))).run(self._set_up)

    def bytes_used(self) -> dict[int | None, int]:
        """By block, where the bytes end that were read or written, as far as that is known."""
        ends = self._read_up_to.copy()
        for write in (entry.write for entry in self.outcome.memory.non_local.log):
            if isinstance(write, Store):
                _extend(ends, write.place.number, write.place.offset, write.place.count)
            elif write.extent is not None:
                _extend(ends, write.extent.number, write.extent.offset, write.extent.count.ones)
        return ends

    def initial_bytes(self, place: Place) -> Bytes:
        block = place.number.trunc(CALLER_BITS)
        _extend(self._read_up_to, block, place.offset, place.count)
        return self.inputs.bytes(MEMORY, [block], place.offset, place.count)

    def _set_up(self) -> list[list[Value]]:
        encoding, machine, problem = self.encoding, self.machine, self.encoding.problem
        memory = machine.state.memory
        memory.describe, memory.non_local = encoding.caller.describe, Contents(self.initial_bytes)
        linked = problem.statics.define(machine, encoding.caller, encoding.space.exact_constants)
        environment = self.environment
        environment.side_effects += [
            environment.side_effect("the linker", *e) for e in linked.items()
        ]
        if problem.given is not None:
            self.arguments = problem.given.set_up(machine)
        else:
            self.arguments = [self._arguments(thread) for thread in range(problem.threads)]
        return self.arguments

    def _arguments(self, thread: int) -> list[Value]:
        """Where the source demands a defined argument, any other would only be its UB."""
        values, block = [], 0
        for index, parameter in enumerate(self.encoding.problem.pair.source.parameters):
            block += isinstance(parameter.type, PointerType)
            is_defined = value_attributes(parameter.attributes).needs_defined
            name = f"argument {index + 1} of thread {thread}"
            values.append(self.inputs.value(parameter.type, name, (), is_defined, block or 9))
            if isinstance(pointer := values[-1], Scalar) and pointer.provenance is not None:
                caller, number = self.encoding.caller, pointer.provenance.trunc(CALLER_BITS)
                caller.name(number, f"%{parameter.name}")
                if self.machine.target == "gpu" and (space := space_of(parameter.type)):
                    strays = number.any() & caller.facts(number).space.ne(space)
                    self.host.out_of_range(strays, "an argument is not into the space of its type")
        return values


def _extend(ends: dict[int | None, int], block: Term, offset: Term, count: int) -> None:
    ends[block.value] = max(ends.get(block.value, 0), offset.ones + count)


class Encoding:
    """Both sides, on open inputs or on the one that `unknowns` gives."""

    def __init__(
        self,
        problem: Problem,
        models: tuple[Model, Model],
        space: InputSpace,
        budget: Budget,
        unknowns: Unknowns | None = None,
    ) -> None:
        pair = problem.pair
        self.problem, self.models, self.space, self.budget = problem, models, space, budget
        address_bits = pair.source_module.layout.index_bits(0)
        self.caller = Caller(unknowns or Unknowns(), address_bits, problem.windows)
        self.caller.taken = {f"%{each.name}" for each in pair.source.parameters}
        self.caller.is_exact = problem.restricts_callees
        self.caller.has_usual_bases = not space.is_coarse
        self.seen = Seen(cumulation=Cumulation() if space.is_coarse else None)
        self.source: Side = Side(self, "source", pair.source_module, pair.source, models[0])
        self.target = Side(self, "target", pair.target_module, pair.target, models[1])

    @property
    def can_only_prove(self) -> bool:
        """Whether a failure may be due to the way in which fast-math results were let vary."""
        is_inexact = self.source.host.met_inexact or self.target.host.met_inexact
        return is_inexact and not self.space.approximates

    def real_input(self, found: Assignment) -> Assignment:
        """The input that a solution stands for, or one like it if the encoding is by word."""
        inputs = self.source.inputs, self.target.inputs
        words = [word for each in inputs if isinstance(each, ArbitraryWords) for word in each.words]
        if self.seen.cumulation is not None:
            found = self.caller.from_usual_bases(self.seen.cumulation.as_written(found))
        return as_real_memory(found, words, self.caller) if words else found

    def run(self) -> Encoding:
        with self.budget.enforced():
            self.source.run()
            beyond, machine = self.source.outcome.stopped("bound"), self.target.machine
            if beyond.value is None and self.budget.solver:
                machine.is_wanted = Pruner(machine, beyond, self.space.iterations).is_wanted
            self.target.run()
        return self
