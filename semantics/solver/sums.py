"""Sums as chains of two-operand additions that share as much as they can.

A term's sums are flat, so `size - (a + b)` does not hold `a + b`. A SAT solver needs very long
to relate two adders that take the same operands in another order.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from semantics.terms.term import Term

Addend: TypeAlias = tuple[Term, int]  # and its signed coefficient
Sum: TypeAlias = frozenset[Addend]


def addends(term: Term) -> Sum:
    """Of an `add`, or of a product with a constant. A constant addend is left out."""
    parts = [part for part in term.args if part.value is None] if term.op == "add" else [term]
    found: Counter[Term] = Counter()
    for part in parts:
        is_scaled = part.op == "mul" and part.args[1].value is not None
        found[part.args[0] if is_scaled else part] += part.args[1].signed if is_scaled else 1
    return frozenset(found.items())


def negated(total: Sum) -> Sum:
    return frozenset((atom, -factor) for atom, factor in total)


class Association:
    def __init__(self, order: Iterable[Term]) -> None:
        self._sums = {addends(term) for term in order if term.op == "add"}
        self._uses = Counter(atom for total in self._sums for atom, _ in total)

    def split(self, total: Sum) -> tuple[Sum, Addend]:
        """All but the addend to add last: one that leaves a sum which is needed anyway, if any."""

        def rank(last: Addend) -> tuple[bool, int, int]:
            rest = total - {last}
            is_new = rest not in self._sums and negated(rest) not in self._sums
            return is_new, self._uses[last[0]], last[0].digest

        last = min(total, key=rank)
        return total - {last}, last
