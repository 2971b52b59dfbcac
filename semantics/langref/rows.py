"""What a row of the table can say."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Treatment(Enum):
    """The value is the manual's wording."""

    MODELLED = "modelled"
    ABI = "modelled, must match"
    NO_MEANING = "no meaning"
    DROPPABLE = "opaque, may be dropped"
    ADDABLE = "opaque, may be added"
    OPTIONAL = "opaque, may be added or dropped"
    KEPT = "opaque, must be kept"

    @property
    def is_opaque(self) -> bool:
        return self not in (Treatment.MODELLED, Treatment.ABI, Treatment.NO_MEANING)

    @property
    def may_be_added(self) -> bool:
        return self not in (Treatment.ABI, Treatment.DROPPABLE, Treatment.KEPT)

    @property
    def may_be_dropped(self) -> bool:
        return self not in (Treatment.ABI, Treatment.ADDABLE, Treatment.KEPT)


class Position(Enum):
    """Where a name stands. Any instruction counts as a call site."""

    DEFINITION = "definition"
    DECLARATION = "declaration"
    CALL = "call site"
    BUILTIN = "built-in"  # a call of an intrinsic


class Touches(Enum):
    """The executions in which an opaque name could make a counterexample none."""

    NOTHING = ""
    PATH = "executions that reach it"
    FLOATS = "executions with a float operation that has no fast-math flag"
    VARIANT = "a target that calls the function it names"


@dataclass(frozen=True, slots=True)
class Row:
    """Names that are treated alike. A string attribute keeps its quotes."""

    spelling: str  # the names, between spaces
    treatment: Treatment
    meaning: str
    touches: Touches = Touches.NOTHING
    # Where these are None, `treatment` applies.
    definition: Treatment | None = None
    declaration: Treatment | None = None
    call: Treatment | None = None
    builtin: Treatment | None = None

    @property
    def names(self) -> list[str]:
        return self.spelling.split()

    def at(self, position: Position) -> Treatment:
        special: Treatment | None = getattr(self, position.name.lower())
        return special or self.treatment


MODELLED, ABI, NO_MEANING = Treatment.MODELLED, Treatment.ABI, Treatment.NO_MEANING
DROPPABLE, ADDABLE = Treatment.DROPPABLE, Treatment.ADDABLE
OPTIONAL, KEPT = Treatment.OPTIONAL, Treatment.KEPT
