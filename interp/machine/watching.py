"""How the machine tells attribute checks, race detection and the like what a program does."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from interp.ir import Instruction
from interp.machine.effects import Effect, Use
from memory.access import Access
from memory.allocation import Allocation
from memory.footprint import Extent
from semantics.terms import FALSE, Term
from semantics.values import Bytes, Scalar, Value


@dataclass(frozen=True, slots=True)
class ExternalAccesses:
    """Whether a callee without a body, or another thread, reads or writes any of some bytes."""

    reads: Callable[[Extent], Term]
    writes: Callable[[Extent], Term]
    is_by_callee: bool = False


class Watcher:
    """Is told what the program does. The default is to do nothing about it."""

    def accessed(self, access: Access) -> None:
        """Before the bytes are read, written or freed."""

    def storing(self, access: Access, data: Bytes, when: Term) -> None:
        """Before these bytes are written, as one value."""

    def stored(self, accesses: list[Access], value: Value) -> None:
        """After a `store` of that value."""

    def stored_pointer(self, access: Access, data: Bytes) -> None:
        """After bytes that may be part of a pointer were written."""

    def stored_back(self, access: Access) -> None:
        """`writable` counts as a store of the bytes that are there."""

    def accessed_externally(self, accesses: ExternalAccesses) -> None:
        """After code without a body has run, if the host knows just which bytes it accessed."""

    def before_atomic(
        self, instruction: Instruction, pointer: Value, accesses: list[Access]
    ) -> None:
        """Once an atomic access is checked, and before it is made. A fence has no accesses."""

    def after_atomic(self, instruction: Instruction, succeeds: Term) -> None:
        """Only a `cmpxchg` may not succeed."""

    def given(self, argument: Value) -> Value:
        """An argument of the outermost function, as that sees it."""
        return argument

    def jumped(self, origin: str, label: str) -> None:
        """Control goes from one block to another."""

    def finished(self) -> None:
        """The outermost function returns."""

    def had_effect(self, effect: Effect, when: Term) -> None:
        """For a side effect that is no access through a pointer."""

    def captured(self, pointer: Scalar, component: Use, when: Term) -> None:
        """Code without a body kept that component of the pointer."""

    def exposing(self, pointer: Scalar, allocation: Allocation, when: Term) -> None:
        """Before `ptrtoint` exposes the allocation."""

    def cast_to_pointer(self, cast: Instruction, address: Term) -> None:
        """At an `inttoptr`."""

    def inspected(self, pointer: Scalar) -> Scalar:
        """The pointer as an instruction sees it that looks at its address."""
        return pointer

    def poisoned_bits(self, access: Access, count: int) -> Term | None:
        """A mask of the bits that a read must see as poison."""
        return None

    def watches_copy(self, source: Access) -> Term:
        """When a copy of these bytes must go through `poisoned_bits` and `stored_pointer`."""
        return FALSE


class Scope(Watcher):
    """Holds one call to an attribute, from its entry until it returns or unwinds.

    All paths through the call share it, so what it remembers carries its path's guard.
    """

    is_watching = True  # otherwise it need hear of nothing but the call's end

    def returned(self, value: Value) -> Value:
        return value

    def unwound(self) -> None:
        """The call ends with an exception."""

    def unshared_allocation(self) -> tuple[Term, Term] | None:
        """A condition, and the number of an allocation that `noalias` then keeps from others."""
        return None


W = TypeVar("W", bound=Watcher)


def watcher_of(watchers: Iterable[Watcher], kind: type[W]) -> W | None:
    return next((each for each in watchers if isinstance(each, kind)), None)
