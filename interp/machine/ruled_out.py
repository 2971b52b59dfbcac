"""What a path has ruled out: conditions that would have been UB earlier on it.

Nothing after UB matters, so a pointer that was accessed is neither poison nor undef from then on.
That keeps the terms of later uses small, and alike on both sides of a check.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from semantics.choices import change_terms
from semantics.terms import FALSE, UNDEF, Term, postorder
from semantics.terms.logic import disjuncts
from semantics.terms.walk import substitute_along
from semantics.undef import fill_undefs, masks_in
from semantics.values import Scalar


class RuledOut:
    def __init__(self, conditions: set[Term] | None = None) -> None:
        self._conditions = conditions or set()

    def copy(self) -> RuledOut:
        return RuledOut(self._conditions.copy())

    def merge(self, other: RuledOut) -> None:
        self._conditions &= other._conditions

    def add(self, condition: Term) -> bool:
        """Whether that is news."""
        if condition in self._conditions:
            return False
        parts = {each for each in (condition, *disjuncts(condition)) if not each.kinds & UNDEF}
        self._conditions |= parts
        return True

    def narrow(self, value: Scalar) -> Scalar:
        """The same value, on the executions that go on."""
        if value.bits.kinds & UNDEF:
            extremes = {mask: _extremes(mask) for mask in masks_in(value.bits)}
            known = {
                m: low for m, (low, differs) in extremes.items() if differs in self._conditions
            }

            def pin(terms: Sequence[Term]) -> list[Term]:
                changed = substitute_along(postorder(terms, UNDEF), known)
                return [changed.get(term, term) for term in terms]

            value = change_terms(value, pin) if known else value
        return replace(value, poison=FALSE) if value.poison in self._conditions else value


def _extremes(mask: Term) -> tuple[Term, Term]:
    """Its lowest member, and whether it has another."""
    (lowest,), (highest,) = fill_undefs([mask], 0), fill_undefs([mask], -1)
    return lowest, lowest.ne(highest)
