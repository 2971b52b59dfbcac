"""What running a function leaves behind. Each part has the condition under which it applies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from interp.ir import Function, Instruction
from memory.allocation import Allocation
from memory.memory import Memory
from semantics.terms import FALSE, Term, any_of
from semantics.types import Type
from semantics.values import Value


@dataclass(frozen=True, slots=True)
class Site:
    """An instruction, or a function's entry, with the calls that led there."""

    function: Function
    instruction: Instruction | None
    caller: Site | None = None

    @property
    def line(self) -> int:
        return (self.instruction or self.function).span.line

    def stack(self) -> Iterator[Site]:
        site: Site | None = self
        while site is not None:
            yield site
            site = site.caller


@dataclass(frozen=True, slots=True)
class Touched:
    """The bytes that an access was for."""

    allocation: Allocation
    offset: Term
    count: Term


@dataclass(frozen=True, slots=True)
class Stop:
    """Why some executions do not count as ordinary ones.

    `kind` is ub, unsupported or limit; bound, for a loop that `check` cut short; excluded, for
    inputs that it leaves out; race; or excuse, for a licence that it does not model exactly.
    """

    kind: str
    when: Term
    reason: str
    site: Site
    touched: Touched | None = None


@dataclass(frozen=True, slots=True)
class Event:
    """An observable call or access: the `index`-th of its thread, where `when` holds.

    `sees` gives the condition under which the event depends on an allocation's bytes.
    """

    name: str
    when: Term
    index: Term
    arguments: tuple[tuple[Type, Value], ...]
    memory: Memory
    sees: ReadSet
    site: Site


@dataclass(frozen=True, slots=True)
class ReadSet:
    """Which allocations other code reads: `local` ones by number, and the caller's as listed."""

    local: dict[int, Term] = field(default_factory=dict)
    pointed_at: tuple[tuple[Term, Term], ...] = ()  # a condition, and an allocation's number
    elsewhere: Term = FALSE  # all of the caller's memory, except `hidden`
    hidden: tuple[tuple[Term, Term], ...] = ()
    unwinds: Term = FALSE  # after which the caller sees all of its memory

    def includes(self, number: Term) -> Term:
        """For one of the caller's allocations."""
        pointed_at, hidden = (
            any_of([when & number.eq(other) for when, other in listed])
            for listed in (self.pointed_at, self.hidden)
        )
        return pointed_at | self.elsewhere & ~hidden


@dataclass(frozen=True, slots=True)
class Meeting:
    """The threads that reached a convergent call together."""

    name: str
    when: Term
    threads: tuple[int, ...]
    site: Site


@dataclass(slots=True)
class Outcome:
    """All executions of one function at once. `results` and `memory` hold where it `returns`."""

    returns: Term = FALSE
    results: tuple[Value, ...] = ()  # one for each thread
    memory: Memory = field(default_factory=Memory)
    stops: list[Stop] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    meetings: list[Meeting] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def stopped(self, *kinds: str) -> Term:
        return any_of([stop.when for stop in self.stops if stop.kind in kinds])
