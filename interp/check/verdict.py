"""What `check` is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass, field

from interp.check.opt import HANG_AFTER
from interp.ir import Function, Module
from interp.machine.settings import Settings
from semantics.errors import InputError
from semantics.models import Model

CLASSES = ("values", "uninit", "undef", "poison", "pointers")


Labels = dict[str, str]  # by name, for the globals that do not go by their own


@dataclass(frozen=True, slots=True)
class Globals:
    """What the two modules show of a pair's globals. Those of one label are one object."""

    source: Labels = field(default_factory=dict, hash=False)
    target: Labels = field(default_factory=dict, hash=False)
    private: frozenset[str] = frozenset()  # other code has no pointer to them
    sealed: frozenset[str] = frozenset()  # private, and no call without a body changes them
    isolated: frozenset[str] = frozenset()  # sealed, initialised, and not compared
    initialised: frozenset[str] = frozenset()  # they start as their initialisers
    uncompared: frozenset[str] = frozenset()  # private, and only the source has them


@dataclass(frozen=True, slots=True)
class Pair:
    """A function, and what a transformation made of it. The two may share a module."""

    name: str
    source_module: Module
    source: Function
    target_module: Module
    target: Function
    opt: str | None = None  # the command that made the target
    step: str = ""  # the RUN line or the pass, where one file gives a function several targets
    globals: Globals = Globals()


@dataclass(frozen=True, slots=True)
class Step:
    """One run of one pass. `number` is as `-opt-bisect-limit` counts."""

    number: int
    name: str
    unit: str  # a function, a loop, a cycle of the call graph or the module, in opt's words

    @property
    def function(self) -> str:
        return self.unit.rpartition(" in function ")[2].removeprefix("(").removesuffix(")")


@dataclass(frozen=True, slots=True)
class CheckOptions:
    """`work` limits effort without a clock, so that the verdict is the same on every machine."""

    inputs: tuple[str, ...] = CLASSES
    timeout: float | None = 10.0  # seconds for one pair under one model
    work: int | None = None
    samples: int = 2048
    solver: bool = True
    explain: bool = True  # simplify the counterexample, and find the instructions to blame
    only_proves: bool = False  # ask once, of all classes, and look for no milder counterexample
    one_attempt: bool = False  # ask once, of all classes, but still learn if the source is defined
    loop_bound: int | None = None  # None raises the bound for as long as the time allows
    arguments: tuple[str, ...] | None = None  # concrete ones, in place of a search
    memory: tuple[str, ...] = ()  # the buffers and globals that go with them
    settings: Settings = Settings()
    hang_after: float = HANG_AFTER  # seconds for one run of a pair's `opt`
    meters_terms: bool = False  # whether building terms counts as `work`
    counts_polls: bool = False  # whether Bitwuzla solves under `work`: see `Budget`
    source_model: Model | None = None  # runs the source, and the model that is asked the target

    def __post_init__(self) -> None:
        for name in self.inputs:
            if name not in CLASSES:
                raise InputError(f"unknown input class {name!r}: use {', '.join(CLASSES)}")


@dataclass(frozen=True, slots=True)
class Difference:
    """One thing as each side leaves it: the result, a buffer, a call, or the threads that met."""

    label: str
    source: str
    target: str
    faulty: tuple[int, ...] = ()  # for a buffer, the places of the tokens that do not refine


@dataclass(frozen=True, slots=True)
class Remark:
    """An instruction that had a part in the fault."""

    path: str
    line: int
    instruction: str
    text: str = ""


@dataclass(frozen=True, slots=True)
class Counterexample:
    """`kind` is ub, call, termination, poison, undef, value, memory, threads or symbol.

    `arguments` and `memory` are in the notation of `run`, for its arguments and its `--memory`.
    """

    kind: str
    headline: str
    classes: tuple[str, ...]  # those that the input uses
    arguments: tuple[tuple[str, str], ...] = ()  # each with its parameter's name, as in `%p`
    memory: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # what the functions without a body did, in words
    differences: tuple[Difference, ...] = ()
    blame: tuple[Remark, ...] = ()
    replay_options: tuple[str, ...] = ()  # what `run` needs besides file, function, model, inputs


@dataclass(frozen=True, slots=True)
class Verdict:
    """`verdict` is holds, refuted, unknown or unsupported."""

    name: str
    model: str
    verdict: str
    complete: bool = False
    reason: str = ""  # why it is unknown or unsupported
    bounds: tuple[str, ...] = ()  # those that applied, if it holds but is not complete
    warnings: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    tried: tuple[str, ...] = ()  # the stages of the solver pipeline
    sampled: int = 0  # inputs tried by numpy
    source_defined: bool | None = None  # whether some input lets the source return; None if unknown
    seconds: float = 0.0
    cause: str = ""  # the built-in transformation that accounts for the counterexample
    in_baseline: bool = False  # whether a baseline already records this failure
    only_sampled: bool = False  # unknown only because the solver was off
    is_open: bool = False  # unknown only because the budget ran out
