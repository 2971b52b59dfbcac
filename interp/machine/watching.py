"""How the machine tells promises, race detection and the like what a program does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from semantics.terms import FALSE, Term
from semantics.values import Bytes, Scalar, Value

if TYPE_CHECKING:
    from interp.machine.access import Access
    from interp.machine.machine import Machine


class Watcher:
    """Is told what the program does. The default is to do nothing about it."""

    def accessed(self, machine: Machine, access: Access) -> None:
        """Before the bytes are read or written."""

    def storing(self, machine: Machine, access: Access, data: Bytes, when: Term) -> None:
        """Before these bytes are written, as one value."""

    def fenced(self, machine: Machine) -> None:
        """At a fence, of whatever scope."""

    def stored(self, machine: Machine, access: Access, data: Bytes) -> None:
        """After bytes that may be part of a pointer were written."""

    def did(self, machine: Machine, effect: str, when: Term) -> None:
        """One of `effects.EVERYTHING` that is no access through a pointer."""

    def freed(self, machine: Machine, access: Access) -> None:
        """Before an allocation is freed."""

    def kept(self, machine: Machine, pointer: Scalar, when: Term) -> None:
        """Unknown code kept a copy of the pointer."""

    def loaded_invariant(self, machine: Machine, accesses: list[Access]) -> None:
        """A load with `!invariant.load` read these bytes."""

    def unreadable(self, machine: Machine, access: Access, count: int) -> Term | None:
        """A mask of the bits that a read must see as poison."""
        return None

    def minds_copy(self, machine: Machine, source: Access) -> Term:
        """When a copy of these bytes must go through `unreadable` and `stored`, however long."""
        return FALSE


class Scope(Watcher):
    """A promise that holds during one call."""

    def returned(self, machine: Machine, value: Value) -> Value:
        return value

    def private(self) -> tuple[Term, Term] | None:
        """A condition, and an allocation that unknown code then has no right to touch."""
        return None
