"""All that an instruction's rule may ask of whatever is running it."""

from __future__ import annotations

from typing import Protocol

from semantics.terms import Term


class Chooser(Protocol):
    def frozen(self, width: int, origin: str) -> Term:
        """Arbitrary bits, the same at every use. `origin` says what they are for."""

    def undef(self, width: int) -> Term:
        """Bits that are chosen again at every use."""


class StoreContext(Chooser, Protocol):
    def ub_if(self, condition: Term, reason: str) -> None:
        """Behaviour is undefined where `condition` holds. The rule goes on regardless."""


class Context(StoreContext, Protocol):
    def inexact(self, bits: Term) -> Term:
        """Called on a float result that `reassoc`, `arcp`, `contract` or `afn` lets vary."""
