"""All that an instruction's rule may ask of whatever is running it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from semantics.terms import Term
from semantics.terms.floats import Format

FPMATH = "!fpmath"


@dataclass(frozen=True, slots=True)
class Latitude:
    """What lets one result vary. `format` is None unless the operation rounds."""

    flags: frozenset[str]  # of reassoc, arcp, contract and afn
    ulps: float = 0.0  # by `!fpmath`
    format: Format | None = None
    operands: Sequence[Term] = ()

    @property
    def licences(self) -> frozenset[str]:
        return self.flags | {FPMATH} if self.ulps else self.flags


class Chooser(Protocol):
    def frozen(self, width: int, origin: str) -> Term:
        """Arbitrary bits, the same at every use. `origin` says what they are for."""

    def undef(self, width: int, origin: str = "undef") -> Term:
        """Bits that are chosen again at every use."""


class StoreContext(Chooser, Protocol):
    def ub_if(self, condition: Term, reason: str) -> None:
        """Behaviour is undefined where `condition` holds. The rule goes on regardless."""


class Context(StoreContext, Protocol):
    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        """Called on a result that rewrite flags or `!fpmath` let vary, given the exact one."""


class Guarded:
    """The context of something that happens only where a condition holds."""

    def __init__(self, context: Context, when: Term) -> None:
        self._context, self._when = context, when

    def frozen(self, width: int, origin: str) -> Term:
        return self._context.frozen(width, origin)

    def undef(self, width: int, origin: str = "undef") -> Term:
        return self._context.undef(width, origin)

    def ub_if(self, condition: Term, reason: str) -> None:
        self._context.ub_if(self._when & condition, reason)

    def inexact(self, bits: Term, latitude: Latitude) -> Term:
        return self._context.inexact(bits, latitude)
