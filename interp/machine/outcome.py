"""What running a function leaves behind. Each part has the condition under which it applies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from interp.ir import Block, Function, Instruction
from interp.machine.approximations import Approximation
from memory.access import Access
from memory.memory import Memory
from semantics.terms import FALSE, Term, any_of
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
class Stop:
    """Why some executions do not count as ordinary ones.

    | kind | the executions |
    |---|---|
    | ub, unsupported, limit | end there, as in the result of `run` |
    | bound | pass the unroll bound |
    | endless | are in a loop that is known never to end |
    | excluded | are on inputs that are left out |
    | race | have a data race, and go on |
    | approximation | go on, but not exactly |
    """

    kind: str
    when: Term
    reason: str
    site: Site
    access: Access | None = None
    approximation: Approximation | None = None

    @property
    def only_widens(self) -> bool:
        return self.approximation is not None and self.approximation.only_widens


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
    meetings: list[Meeting] = field(default_factory=list)
    visits: dict[Block, dict[Term, None]] = field(default_factory=dict)  # the guards, in `check`
    approximations: dict[Approximation, None] = field(default_factory=dict)  # in the order met

    def stopped(self, *kinds: str) -> Term:
        return any_of([stop.when for stop in self.stops if stop.kind in kinds])
