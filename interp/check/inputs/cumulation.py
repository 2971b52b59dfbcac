"""What callees have left in the caller's memory, as one table: an over-approximation for proofs.

Where a callee does not write, its table of bytes is free to repeat what was there before. So every
input has a twin whose last table alone tells what all callees left, and a load need not choose
between one table for each call. That the table repeats is then forgotten, which only adds inputs.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from semantics.terms import CHOICE, UNDEF, Assignment, Term, postorder
from semantics.terms.assignment import trace


class NotCumulative(Exception):
    """The source's executions differ in what callees write, so no one table serves them all."""


@dataclass(slots=True)
class Cumulation:
    # The flags by which a callee writes a block that was read after it.
    writes: dict[Term, None] = field(default_factory=dict)

    def require_fixed(self, *terms: Term) -> None:
        if any(term.kinds & (CHOICE | UNDEF) for term in terms):
            raise NotCumulative

    def as_written(self, found: Assignment) -> Assignment:
        """An input like it, in which each callee does write what its table says."""
        real = found.copy()
        values = trace(postorder(self.writes), found.look_up)
        for flag in self.writes:
            real.tables.setdefault(flag.name, {})[tuple(values[each] for each in flag.args)] = 1
        return real
