"""One induction asks many small questions about counters and addresses, and often the same."""

from __future__ import annotations

from collections import deque
from contextlib import suppress

from semantics.errors import Undecided
from semantics.solver.pipeline import Budget, find
from semantics.solver.units import with_units_applied
from semantics.terms import FALSE, TRUE, Assignment, Term, postorder, substitute
from semantics.terms.assignment import trace
from semantics.terms.logic import conjuncts

_REMEMBERED = 4
_WIDE, _SMALL, _LARGE = 32, 260, 1200  # bits, and nodes
_GLANCE_SECONDS, _GLANCE_SHARE, _GLANCE_WORK = 0.2, 0.1, 500_000


class CachingSolver:
    def __init__(self) -> None:
        self._unsolvable: set[Term] = {FALSE}
        self._glanced: set[Term] = set()
        self._small = _SMALL
        self._latest: deque[Assignment] = deque(maxlen=_REMEMBERED)

    def find(self, goal: Term, budget: Budget) -> Assignment | None:
        if self.rule_out(goal, budget):
            return None
        return self._recall(goal) or self._in_bits(goal, budget)

    def rule_out(self, goal: Term, budget: Budget) -> bool:
        """For a shortcut. False may also be that it was not shown soon."""
        if goal not in self._unsolvable and goal not in self._glanced:
            self._glanced.add(goal)
            if self._recall(goal) is None:
                self._glance_at(goal, budget)
            budget.check()
        return goal in self._unsolvable

    def _glance_at(self, goal: Term, budget: Budget) -> None:
        """What counts as small enough for the integers follows which of the two gives up."""
        order = postorder([goal])
        ways = [self._in_bits, self._in_integers]
        if len(order) > _LARGE and any(e.op == "apply" and len(e.args) > 1 for e in order):
            del ways[1]  # it is about what memory holds
        for way in ways[:: -1 if _is_arithmetic(order, self._small) else 1]:
            with suppress(Undecided):
                way(goal, _glance(budget))
                return
            if way == self._in_bits:
                self._small = max(self._small, 2 * len(order))
            else:
                self._small = max(_SMALL, min(self._small, len(order)))

    def _recall(self, goal: Term) -> Assignment | None:
        order = postorder([goal])
        return next((each for each in self._latest if trace(order, each.look_up)[goal]), None)

    def _in_integers(self, goal: Term, budget: Budget) -> None:
        from semantics.solver.integer_solver import may_have_solution

        if not may_have_solution(_simplified(goal), budget):
            self._unsolvable.add(goal)

    def _in_bits(self, goal: Term, budget: Budget) -> Assignment | None:
        if (found := find(_simplified(goal), budget)) is None:
            self._unsolvable.add(goal)
        else:
            self._latest.appendleft(found)
        return found


def _simplified(goal: Term) -> Term:
    """Where two pointers are into one allocation, its base and size become the same terms."""
    goal = with_units_applied(goal)
    equal = TRUE
    while found := [
        e for e in conjuncts(goal) if e.op == "eq" and {a.op for a in e.args} == {"var"}
    ]:
        (goal,) = substitute([goal], {found[0].args[0]: found[0].args[1]})
        equal &= found[0]
    return goal & equal


def _is_arithmetic(order: list[Term], small: int) -> bool:
    """Whether it divides by a constant, or is small and has wide sums of several unknowns."""
    if any(each.op in ("udiv", "urem") and each.args[1].value for each in order):
        return True
    sums = (each for each in order if each.op == "add" and each.width >= _WIDE)
    return len(order) < small and len({each.args[0] for each in sums}) > 1


def _glance(budget: Budget) -> Budget:
    if (left := budget.remaining) is None and budget.remaining_work is None:
        return Budget(work=_GLANCE_WORK)
    return budget.part(min(_GLANCE_SECONDS / left, 1) if left else _GLANCE_SHARE)
