"""What the environment sees of a function: observable calls, and exceptions that leave it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from interp.check.calls.objects import View
from interp.machine.host import VolatileAccess
from interp.machine.outcome import Site
from memory.memory import Memory
from semantics.terms import FALSE, TRUE, Term, any_of
from semantics.types import Type
from semantics.values import Scalar, Value

Arguments = tuple[tuple[Type, Value], ...]


@dataclass(frozen=True, slots=True)
class ReadSet:
    """Which allocations external code reads: `local` ones by number, and the caller's as listed."""

    local: dict[int, Term] = field(default_factory=dict)
    pointed_at: tuple[tuple[Term, Term], ...] = ()  # a condition, and an allocation's number
    elsewhere: Term = FALSE  # all of the caller's memory, except `hidden`
    hidden: tuple[tuple[Term, Term], ...] = ()
    among: Callable[[Term], Term] = lambda _: TRUE  # and of those, only these

    def includes(self, number: Term) -> Term:
        """For one of the caller's allocations."""
        pointed_at, hidden = (
            any_of([when & number.eq(other) for when, other in listed])
            for listed in (self.pointed_at, self.hidden)
        )
        return pointed_at | self.elsewhere & ~hidden & self.among(number)


@dataclass(frozen=True, slots=True)
class Event:
    """An observable call or access: the `index`-th of its thread, where `when` holds."""

    name: str
    when: Term
    index: Term
    arguments: Arguments
    memory: Memory
    reads: ReadSet
    site: Site
    view: View | None = None  # how the callee sees the function's own allocations
    threads: tuple[int, ...] = ()  # those that met at it, if it is convergent
    convention: tuple[str, ...] = ()  # the calling convention, and the ABI attributes
    is_musttail: bool = False
    given: Value | None = None  # arguments and the bytes read, where no address matters
    volatile: VolatileAccess | None = None


@dataclass(frozen=True, slots=True)
class Unwinding:
    """An exception leaves the function, after `index` events."""

    when: Term
    index: Term
    exception: Scalar
    memory: Memory
    site: Site
    is_unchanged: bool  # memory is as the callee that threw left it
    was_seen: bool  # and that callee may have read all of it
