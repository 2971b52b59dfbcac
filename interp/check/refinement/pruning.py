"""Sparing the target the paths that only inputs beyond the source's loop bound would take."""

from __future__ import annotations

from collections import Counter

from interp.ir import Instruction
from interp.machine.machine import Machine
from semantics.errors import Undecided
from semantics.solver.pipeline import find
from semantics.terms import Term, postorder

_MOST_NODES = 1500
_SHARE = 0.3


class Pruner:
    """A vector loop, say, is never entered while the source makes only a few iterations."""

    def __init__(self, machine: Machine, beyond_bound: Term, iterations: int) -> None:
        self.machine, self.within, self.iterations = machine, ~beyond_bound, iterations
        self._asked: Counter[Instruction | None] = Counter()
        self._is_worthwhile = True

    def is_wanted(self, guard: Term) -> bool:
        """Each branch is put to the test when first met, and when the source's loops have ended."""
        machine = self.machine
        visit = self._asked[machine.instruction] // 2  # one question for each edge
        self._asked[machine.instruction] += 1
        if not self._is_worthwhile or visit not in (0, self.iterations, self.iterations + 1):
            return True
        question = guard & self.within
        if len(postorder([question])) > _MOST_NODES + 8 * self.iterations:
            return True
        try:
            return find(question, machine.budget.part(_SHARE)) is not None
        except Undecided:
            self._is_worthwhile = False
            return True
