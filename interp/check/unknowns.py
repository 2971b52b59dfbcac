"""The source of every part of an input: open while searching, and fixed while confirming."""

from __future__ import annotations

from collections.abc import Sequence

from semantics.terms import INPUT, Assignment, Term, apply, bind, variable

# Hints: what sampling mostly draws, simplest first.
EITHER = (0, 1)
SOMETIMES = (0, 0, 0, 1)
RARELY = (0,) * 11 + (1,)
OFFSETS = (0,) * 10 + (4, 8, 1, 2, 3, 16)


class Unknowns:
    def __init__(self, assignment: Assignment | None = None) -> None:
        self.assignment = assignment

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        """One unknown, or with a key, one entry of an unknown table."""
        term = apply(name, width, key, hint) if key else variable(name, width, INPUT, hint)
        return term if self.assignment is None else bind([term], self.assignment, INPUT)[0]
