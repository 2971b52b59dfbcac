"""What every instruction is given: the current path, and ways to stop it or to split it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, Protocol

from interp.analysis.annotations import unchecked_in
from interp.analysis.code import Code
from interp.ir import Function, Instruction, Module
from interp.machine.approximations import Approximation
from interp.machine.call_site import Call
from interp.machine.frame import Activation
from interp.machine.host import Host
from interp.machine.observer import Observer
from interp.machine.outcome import Outcome, Site, Stop
from interp.machine.settings import Settings
from interp.machine.state import State
from interp.machine.watching import Watcher
from memory.access import Access
from memory.based_on import BasedOnTags, with_one_tag
from memory.memory import Memory
from memory.provenance import FIRST_NUMBER
from semantics.choices import terms_of
from semantics.context import Latitude
from semantics.errors import LimitReached, Undecided, Unsupported
from semantics.models import Model
from semantics.rules import Rule
from semantics.solver.pipeline import Budget, find
from semantics.terms import FALSE, TRUE, UNDEF, Term
from semantics.types import ArrayType, StructType, Type, VectorType
from semantics.undef import fill_undefs, masks_in
from semantics.values import Scalar, Value

_NODES_PER_ITERATION = 64  # charged to the term size for each undecided iteration of a loop
MOST_MEMBERS = 1 << 16  # lanes and fields of one value in a register
_MEMBER_BITS = 1024  # a wider integer counts as several


class PathEnded(Exception):
    """No execution goes on from here."""


class Undetermined(Exception):
    """The instruction must be run again on two paths, one for each value of the condition."""

    def __init__(self, condition: Term) -> None:
        self.condition = condition


class Runnable(Protocol):
    """An intrinsic or a library function that is built in."""

    @property
    def checks_arguments(self) -> bool:
        """Whether it holds its arguments to their attributes itself."""

    @property
    def run(self) -> Callable[[Machine, Call], Value | None]:
        """Gives the result, or None if it moved control itself."""


class Shims(Protocol):
    def find(self, call: Call) -> Runnable | None: ...


class Machine:
    """One run of one function. It is the `Context` that instruction rules see."""

    def __init__(
        self,
        module: Module,
        function: Function,
        model: Model,
        settings: Settings,
        host: Host,
        library: Shims,
        budget: Budget,
    ) -> None:
        self.module, self.layout, self.function = module, module.layout, function
        self.model, self.settings, self.limits = model, settings, settings.limits
        self.host, self.choices, self.library, self.budget = host, host.choices, library, budget
        self.target = settings.target_for(module)
        self.offset_bits = max(64, self.layout.index_bits(0))

        # Set by whoever needs them, before the run.
        self.observer: Observer | None = None
        self.global_watchers: list[Watcher] = []  # see every access, whichever function makes it
        self.loop_bound: int | None = None
        self.is_wanted: Callable[[Term], bool] | None = None  # may rule out the path of a guard

        self.outcome = Outcome()
        self.state = State([], Memory())
        self.instruction: Instruction | None = None
        self.callee: Activation | None = None  # while one without a body runs
        self.forks: list[State] = []
        self.has_forked = False
        self.steps = 0
        self.tags = BasedOnTags()
        self.globals: dict[str, Scalar] = {}
        self.next_number = FIRST_NUMBER
        self.bytes_in_use = 0
        self.rules: dict[Instruction, Rule] = {}
        self.codes: dict[Function, Code] = {}
        self._admitted: dict[Type, int] = {}

    def code(self, function: Function) -> Code:
        if function not in self.codes:
            self.codes[function] = Code(function, unchecked_in(function, self.module))
        return self.codes[function]

    @property
    def site(self) -> Site:
        if not self.state.frames:
            return Site(self.function, self.instruction)
        frame = self.state.frames[-1]
        return Site(frame.code.function, self.instruction, frame.caller)

    @property
    def watchers(self) -> tuple[Watcher, ...]:
        """The scopes in force, and the global watchers."""
        frames = self.state.frames
        running = self.callee or frames[-1] if frames else None
        return (*(running.scopes if running else ()), *self.global_watchers)

    def require_noundef(self, value: Value, what: str, when: Term = TRUE) -> Scalar:
        """A value that must have just one member, such as a branch condition or an address."""
        assert isinstance(value, Scalar)
        if when is TRUE:
            value = self.rule_out_undef(value, f"{what} is undef")
        if value.poison is not FALSE:
            self.ub_if(when & value.is_poison, f"{what} is poison")
        terms = [value.bits] if value.provenance is None else [value.bits, value.provenance]
        if not (terms[0].kinds | terms[-1].kinds) & UNDEF:
            return value if value.poison is FALSE else Scalar(value.bits, FALSE, value.provenance)
        if value.provenance is not None:
            terms[1] = terms_of(with_one_tag(value, self.choices))[-1]
        for term in terms:
            self.ub_if(when & self.choices.may_be_undef(term), f"{what} is undef")
        bits, *provenance = fill_undefs(terms)
        return Scalar(bits, FALSE, *provenance)

    def rule_out_undef(self, value: Scalar, reason: str) -> Scalar:
        """The part of requiring a value to be defined that the path can remember."""
        if (ruled_out := self.state.ruled_out) is None or not value.bits.kinds & UNDEF:
            return value
        for mask in masks_in(value.bits):
            self.ub_if(self.choices.may_be_undef(mask), reason)
        return ruled_out.narrow(value)

    def ub_if(self, condition: Term, reason: str, access: Access | None = None) -> None:
        """Where it is only possible the path goes on, since nothing after UB matters."""
        if condition is FALSE:
            return
        ruled_out = self.state.ruled_out
        if ruled_out is None or condition is TRUE or ruled_out.add(condition):
            self.stop_if("ub", condition, reason, access)

    def stop_if(
        self, kind: str, condition: Term, reason: str, access: Access | None = None
    ) -> None:
        if condition.value is None:
            condition = self.host.resolve(condition)
        self.record(Stop(kind, self.state.guard & condition, reason, self.site, access))
        if condition is TRUE and kind != "race":
            raise PathEnded

    def record(self, stop: Stop) -> None:
        if stop.when is not FALSE:
            self.outcome.stops.append(stop)
            if self.observer is not None:
                self.observer.stopped(stop)

    def approximate(self, approximation: Approximation, when: Term = TRUE) -> None:
        """Goes on without the exact meaning, where `when` holds."""
        if when is not FALSE and (not approximation.is_sources or self.choices.side == "source"):
            self.outcome.approximations[approximation] = None
            self.host.approximate(approximation, when)

    def stop(self, kind: str, reason: str) -> NoReturn:
        self.stop_if(kind, TRUE, reason)
        raise PathEnded

    @contextmanager
    def path_may_end(self) -> Iterator[None]:
        """Turns whatever ends the current path into a stop, so that the other paths go on."""
        try:
            yield
        except PathEnded:
            pass
        except (Unsupported, LimitReached) as cause:
            kind = "unsupported" if isinstance(cause, Unsupported) else "limit"
            self.outcome.stops.append(Stop(kind, self.state.guard, str(cause), self.site))

    @contextmanager
    def forked(self, condition: Term, narrows: bool = True) -> Iterator[None]:
        """Runs the body on a new path where the condition holds, and narrows this to the rest."""
        origin, self.has_forked = self.state, True
        self.state = origin.fork(condition)
        with self.path_may_end():
            yield
            self.forks.append(self.state)
        self.state = origin
        if narrows:
            origin.narrow(~condition)

    def forget_tag(self, tag: int) -> None:
        if not self.has_forked:  # otherwise another path may still be inside the call
            self.tags.forget(tag)

    def leave_if(self, condition: Term) -> None:
        """Ends the executions in which the condition holds, and narrows the path to the rest."""
        if condition is TRUE:
            raise PathEnded
        self.state.narrow(~condition)

    def decide(self, condition: Term) -> bool:
        """Splits the path on a condition without undef. Ask before changing anything."""
        if condition.value is not None:
            return condition is TRUE
        if condition not in self.state.decisions:
            raise Undetermined(condition)
        return self.state.decisions[condition]

    def may_hold(self, condition: Term) -> bool:
        """False only if no execution on this path satisfies the condition."""
        try:
            possible = self.state.guard & condition
            return find(possible, self.budget.part(0.1)) is not None
        except Undecided:
            self.budget.check()
            return True

    def may_iterate(self, iterations: int, what: str, going: Term = TRUE) -> bool:
        """Whether to iterate once more in a loop whose end is undecided, where `going` holds."""
        if self.loop_bound is not None and iterations > self.loop_bound:
            self.stop_if("bound", going, f"{what} iterates more than {self.loop_bound} times")
            self.leave_if(going)
            return False
        if iterations > (most := self.limits.term_size // _NODES_PER_ITERATION) and self.may_hold(
            going
        ):
            raise LimitReached(
                f"{what} is still undecided after {most} iterations (--max-term-size)"
            )
        return (
            iterations < 4
            or iterations.bit_count() > 1
            and iterations <= most
            or self.may_hold(going)
        )

    def spend(self, steps: int) -> None:
        """Charges a built-in function's own loop to the step limit."""
        self.steps += steps
        self.budget.check()
        if self.steps > self.limits.steps:
            raise LimitReached(f"more than {self.limits.steps} steps (--max-steps)")

    def admit(self, type: Type) -> int:
        """Refuses a type that is too large for a register. Gives its number of members."""
        if (members := self._admitted.get(type)) is not None:
            return members
        if isinstance(type, ArrayType | VectorType):
            members = type.count * self.admit(type.element)
        elif isinstance(type, StructType):
            members = sum(map(self.admit, type.fields))
        elif (width := getattr(type, "bits", 0)) > self.limits.width:
            raise LimitReached(f"{width} bits is wider than {self.limits.width} (--max-width)")
        else:
            members = -(-width // _MEMBER_BITS)
        if (members := members or 1) > MOST_MEMBERS:
            raise LimitReached(f"a value takes more room than {MOST_MEMBERS} lanes and fields")
        self._admitted[type] = members
        return members

    def frozen(self, width: int, origin: str) -> Term:
        return self.choices.frozen(width, origin)

    def undef(self, width: int, origin: str = "undef") -> Term:
        return self.choices.undef(width, origin)

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        return self.host.inexact(bits, latitude)
