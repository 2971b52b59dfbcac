"""What every instruction is given: the current path, and ways to stop it or to split it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from interp.analysis.code import Code
from interp.ir import Function, Instruction, Local, Module, Number, Operand
from interp.machine.constants import evaluate_constant
from interp.machine.outcome import Outcome, Site, Stop, Touched
from interp.machine.settings import Settings
from interp.machine.state import State
from memory.based_on import BasedOnTags, with_one_tag
from memory.memory import Memory
from memory.provenance import FIRST_NUMBER
from semantics.choices import Choices, terms_of
from semantics.errors import LimitReached, Undecided, Unsupported
from semantics.models import Model
from semantics.rules import Rule
from semantics.solver.pipeline import Budget, find
from semantics.terms import FALSE, TRUE, UNDEF, Term, const
from semantics.types import ArrayType, IntType, StructType, Type, VectorType
from semantics.undef import pin
from semantics.values import Scalar, Value

if TYPE_CHECKING:
    from interp.machine.environment import Environment
    from interp.machine.observer import Observer
    from interp.machine.watching import Watcher
    from interp.machine.world import World
    from interp.shims import Library

_NODES_PER_ITERATION = 64  # charged to the term size for each undecided round of a loop
MOST_MEMBERS = 1 << 16  # lanes and fields of one value in a register
_MEMBER_BITS = 1024  # a wider integer counts as several
FAST_MATH = "fast-math flags let a result vary"


class PathEnded(Exception):
    """No execution goes on from here."""


class Undetermined(Exception):
    """The instruction must be run again on two paths, one for each value of the condition."""

    def __init__(self, condition: Term) -> None:
        self.condition = condition


class Machine:
    """One run of one function. It is the `Context` that instruction rules see."""

    def __init__(
        self,
        module: Module,
        function: Function,
        model: Model,
        settings: Settings,
        world: World,
        choices: Choices,
        library: Library,
        budget: Budget,
    ) -> None:
        self.module, self.layout, self.function = module, module.layout, function
        self.model, self.settings, self.limits = model, settings, settings.limits
        self.world, self.choices, self.library, self.budget = world, choices, library, budget
        self.target = settings.target_for(module)
        self.offset_bits = max(64, self.layout.index_bits(0))

        # Set by whoever needs them, before the run.
        self.environment: Environment | None = None  # answers calls to functions without a body
        self.observer: Observer | None = None
        self.watchers: list[Watcher] = []  # see every access, whichever function makes it
        self.loop_bound: int | None = None
        self.is_wanted: Callable[[Term], bool] | None = None  # may rule out the path of a guard
        self.follows_one_path = False  # decide every stop at once, as `exec` does
        self.approximates = False  # let an inexact float operation give anything

        self.outcome = Outcome()
        self.state = State([], Memory())
        self.instruction: Instruction | None = None
        self.forks: list[State] = []
        self.has_forked = False
        self.steps = 0
        self.tags = BasedOnTags()
        self.globals: dict[str, Scalar] = {}
        self.next_number = FIRST_NUMBER
        self.bytes_in_use = 0
        self.tombstones: deque[int] = deque()
        self.rules: dict[Instruction, Rule] = {}
        self.codes: dict[Function, Code] = {}
        self._admitted: dict[Type, int] = {}

    def code(self, function: Function) -> Code:
        if function not in self.codes:
            self.codes[function] = Code(function)
        return self.codes[function]

    @property
    def site(self) -> Site:
        if not self.state.frames:
            return Site(self.function, self.instruction)
        frame = self.state.frames[-1]
        return Site(frame.code.function, self.instruction, frame.caller)

    @property
    def listeners(self) -> tuple[Watcher, ...]:
        frames = self.state.frames
        return (*(frames[-1].scopes if frames else ()), *self.watchers)

    def operand(self, operand: Operand) -> Value:
        """One use of an operand."""
        if type(operand) is Local:
            return self.choices.use(self.state.frames[-1].registers[operand.name])
        if type(operand) is Number and type(operand.type) is IntType:
            return Scalar(const(operand.type.bits, operand.bits))
        return evaluate_constant(self, operand)

    def definite(self, value: Value, what: str, when: Term = TRUE) -> Scalar:
        """A value that must have just one member, such as a branch condition or an address."""
        assert isinstance(value, Scalar)
        if value.poison is not FALSE:
            self.ub_if(when & value.is_poison, f"{what} is poison")
        terms = [value.bits] if value.provenance is None else [value.bits, value.provenance]
        if not (terms[0].kinds | terms[-1].kinds) & UNDEF:
            return value if value.poison is FALSE else Scalar(value.bits, FALSE, value.provenance)
        if value.provenance is not None:
            terms[1] = terms_of(with_one_tag(value, self.choices))[-1]
        for term in terms:
            self.ub_if(when & self.choices.may_be_undef(term), f"{what} is undef")
        bits, *provenance = pin(terms)
        return Scalar(bits, FALSE, *provenance)

    def ub_if(self, condition: Term, reason: str, touched: Touched | None = None) -> None:
        """Where it is only possible the path goes on, since nothing after UB matters."""
        if condition is not FALSE:
            self.stop_if("ub", condition, reason, touched)

    def stop_if(
        self, kind: str, condition: Term, reason: str, touched: Touched | None = None
    ) -> None:
        if self.follows_one_path and condition.value is None:
            condition = FALSE if find(condition, self.budget) is None else TRUE
        when = self.state.guard & condition
        if when is not FALSE:
            self.outcome.stops.append(Stop(kind, when, reason, self.site, touched))
            if self.observer is not None:
                self.observer.stopped(self, self.outcome.stops[-1])
        if condition is TRUE and kind not in ("excuse", "race"):
            raise PathEnded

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
            possible = self.state.guard & condition & self.world.assumptions()
            return find(possible, self.budget.part(0.1)) is not None
        except Undecided:
            self.budget.check()
            return True

    def may_iterate(self, iterations: int, what: str, going: Term = TRUE) -> bool:
        """Whether to iterate once more in a loop whose end is undecided, where `going` holds."""
        if self.loop_bound is not None and iterations > self.loop_bound:
            self.stop_if("bound", going, f"{what} goes round more than {self.loop_bound} times")
            self.leave_if(going)
            return False
        if iterations > (most := self.limits.term_size // _NODES_PER_ITERATION) and self.may_hold(
            going
        ):
            raise LimitReached(f"{what} is still undecided after {most} rounds (--max-term-size)")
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

    def note(self, text: str) -> None:
        if text not in self.outcome.notes:
            self.outcome.notes.append(text)

    def unchecked(self, what: str, when: Term = TRUE) -> None:
        """Meets a claim whose violation would be UB, but is not looked for."""
        if when is FALSE:
            return
        if self.environment is None:
            self.note(f"{what} is not checked")
        else:
            self.stop_if("excuse", when, f"{what} is not modelled")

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

    def undef(self, width: int) -> Term:
        return self.choices.undef(width)

    def inexact(self, bits: Term) -> Term:
        if self.approximates:
            return self.frozen(bits.width, "inexact")
        if self.environment is None:
            self.note("reassoc, arcp, contract and afn are not used: floats are computed exactly")
        else:
            self.stop_if("excuse", TRUE, FAST_MATH)
        return bits
