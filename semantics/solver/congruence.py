"""Ackermann's reduction. A solver that finds these lemmas one by one solves anew for each."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from semantics.terms.logic import all_of
from semantics.terms.term import FALSE, Term

_MOST_ENTRIES = 40  # of one function; the lemmas grow with the square


def congruences(order: Iterable[Term]) -> tuple[set[Term], list[Term]]:
    """Applications that may be taken for variables, and the conditions under which that is so."""
    functions: dict[tuple[object, ...], list[Term]] = {}
    for term in order:
        if term.op == "apply":
            signature = term.name, term.width, *(arg.width for arg in term.args)
            functions.setdefault(signature, []).append(term)
    few = [entries for entries in functions.values() if len(entries) <= _MOST_ENTRIES]
    agree: dict[tuple[tuple[Term, ...], ...], Term] = {}
    lemmas = []
    for one, other in (pair for entries in few for pair in combinations(entries, 2)):
        if (keys := (one.args, other.args)) not in agree:
            agree[keys] = all_of(map(Term.eq, *keys))
        if agree[keys] is not FALSE:
            lemmas.append(~agree[keys] | one.eq(other))
    return {term for entries in few for term in entries}, lemmas
