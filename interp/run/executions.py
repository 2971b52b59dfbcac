"""Exact questions about a set of executions: what may happen, and which bits may vary."""

from __future__ import annotations

from collections.abc import Sequence

from interp.machine.outcome import Stop
from interp.run.notation.syntax import Pattern
from semantics.bytes import as_bytes
from semantics.solver.pipeline import Budget, find
from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Assignment,
    Term,
    all_of,
    bind,
    const,
    evaluate,
)
from semantics.undef import constant_mask, fill_undefs
from semantics.values import Bytes, Scalar

STOPS = ("unsupported", "ub", "limit")  # the first that applies names the result


class Executions:
    """Those in which `condition` holds or, given a witness, the one that it picks.

    Undef stays a set either way. Any question raises Undecided if the budget runs out.
    """

    def __init__(self, condition: Term, budget: Budget, witness: Assignment | None = None) -> None:
        self.condition = condition if witness is None else TRUE
        self.budget, self.witness = budget, witness
        self._sample: Assignment | None = None

    def bound(self, term: Term) -> Term:
        if self.witness is None or not term.kinds & (CHOICE | INPUT):
            return term
        return bind([term], self.witness, CHOICE | INPUT)[0]

    def find(self, goal: Term) -> Assignment | None:
        goal = self.bound(goal)
        return None if goal is FALSE else find(self.condition & goal, self.budget)

    def sample(self, term: Term) -> int:
        """The term's value in one of the executions, which is always the same one."""
        if term.value is not None:
            return term.value
        if self._sample is None:
            self._sample = self.find(TRUE) or Assignment()
        return evaluate([self.bound(term)], self._sample)[0]

    def ever_set(self, term: Term) -> int:
        """The bits that are 1 in some execution, for some choice of undef."""
        term = self.bound(term)
        found = term.ones
        while term.value is None and (more := self.find((term & ~found).any())) is not None:
            found |= evaluate([term], more)[0]
        return found

    def undef_bits(self, term: Term) -> Term:
        """The bits in which a use may differ from the use in which every undef is 0."""
        return term ^ fill_undefs([term])[0] if term.kinds & UNDEF else const(term.width, 0)

    def pattern(self, leaf: Scalar | Bytes) -> Pattern:
        """Each bit as the first of poison, never written, undef and arbitrary that it may be."""
        data = leaf if isinstance(leaf, Bytes) else as_bytes(Scalar(leaf.bits, leaf.poison))
        bits = self.bound(data.bits)
        poison = self.ever_set(data.poison)
        unwritten = self.ever_set(data.unwritten) & ~poison
        bits &= ~(poison | unwritten)
        if (undef := 0 if bits.value is not None else constant_mask(bits)) is not None:
            return Pattern(bits.width, bits.ones, poison, undef, unwritten)
        undef = self.ever_set(self.undef_bits(bits))
        (bits,) = fill_undefs([bits & ~undef])
        ones = self.sample(bits)
        arbitrary = self.ever_set(bits ^ ones)
        return Pattern(bits.width, ones & ~arbitrary, poison, undef, unwritten, arbitrary)

    def members(self, term: Term, most: int) -> list[int] | None:
        """All the term's values in order, or None if there are more than `most`."""
        term = self.bound(term)
        found = [self.sample(term)]
        while (more := self.find(all_of([term.ne(each) for each in found]))) is not None:
            if len(found) == most:
                return None
            found.append(evaluate([term], more)[0])
        return sorted(found)

    def only_value(self, term: Term) -> int | None:
        """None if the term has several."""
        value = self.sample(term)
        return value if term.value is not None or self.find(term.ne(value)) is None else None


def first_stop(stops: Sequence[Stop], budget: Budget) -> tuple[Stop, Assignment] | None:
    """The stop that names the result, and an execution that meets no other before it."""
    stops = [stop for stop in stops if stop.kind in STOPS]
    earlier, reached = FALSE, dict.fromkeys(STOPS, FALSE)
    is_mixed = len({stop.kind for stop in stops}) > 1
    for stop in stops:
        reached[stop.kind] |= stop.when & ~earlier
        if is_mixed:
            earlier |= stop.when
    for kind in STOPS:
        if (witness := find(reached[kind], budget)) is not None:
            return stops[evaluate([stop.when for stop in stops], witness).index(1)], witness
    return None
