"""Values for variables and functions, and what terms come to under them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from semantics.terms.concrete import MEANING
from semantics.terms.logic import all_of, ite
from semantics.terms.term import ANY_KIND, INPUT, Term, const
from semantics.terms.walk import postorder, rebuild


@dataclass(slots=True)
class Assignment:
    """Whatever is missing has its hint's first value, or 0."""

    values: dict[str, int] = field(default_factory=dict)
    tables: dict[str, dict[tuple[int, ...], int]] = field(default_factory=dict)

    def copy(self) -> Assignment:
        return Assignment(dict(self.values), {k: dict(v) for k, v in self.tables.items()})

    def look_up(self, term: Term, args: tuple[int, ...] = ()) -> int:
        """The value of a variable, or of a function at `args`."""
        if term.op == "var":
            value = self.values.get(term.param[0])
        else:
            value = self.tables.get(term.param[0], {}).get(args)
        return default(term) if value is None else value & term.mask


def default(term: Term) -> int:
    hint = term.hint
    return hint[0] & term.mask if hint else 0


def trace(
    order: Iterable[Term], look_up: Callable[[Term, tuple[int, ...]], int]
) -> dict[Term, int]:
    """The value of every node of a postorder, given those of variables and functions."""
    values: dict[Term, int] = {}
    value_of = values.__getitem__
    for term in order:
        if term.value is not None:
            values[term] = term.value
        elif (meaning := MEANING.get(term.op)) is not None:
            values[term] = meaning(term, *map(value_of, term.args)) & term.mask
        else:
            values[term] = look_up(term, tuple(map(value_of, term.args)))
    return values


def read_model(order: Iterable[Term], value_of: Callable[[Term], int]) -> Assignment:
    """A solver's values for the unknowns of a postorder."""
    found = Assignment()

    def read(term: Term, args: tuple[int, ...]) -> int:
        if term.op == "var":
            return found.values.setdefault(term.name, value_of(term))
        table = found.tables.setdefault(term.name, {})
        if args not in table:
            table[args] = value_of(term)
        return table[args]

    trace(order, read)
    return found


def evaluate(terms: Iterable[Term], assignment: Assignment) -> list[int]:
    terms = list(terms)
    values = trace(postorder(terms), assignment.look_up)
    return [values[term] for term in terms]


def bind(terms: Iterable[Term], assignment: Assignment, kinds: int = ANY_KIND) -> list[Term]:
    """Makes the variables of those kinds constant, and with INPUT the functions known."""
    return bind_except(terms, assignment, kinds, frozenset())


def bind_except(
    terms: Iterable[Term], assignment: Assignment, kinds: int, free: frozenset[Term]
) -> list[Term]:
    terms = list(terms)
    bound: dict[Term, Term] = {}
    for term in postorder(terms, kinds):
        args = [bound.get(arg, arg) for arg in term.args]
        if term.op == "var":
            bound[term] = term if term in free else const(term.width, assignment.look_up(term))
        elif term.op == "apply" and kinds & INPUT:
            bound[term] = _read_table(term, args, assignment)
        else:
            bound[term] = rebuild(term, args)
    return [bound.get(term, term) for term in terms]


def _read_table(term: Term, args: Sequence[Term], assignment: Assignment) -> Term:
    if all(arg.value is not None for arg in args):
        return const(term.width, assignment.look_up(term, tuple(arg.ones for arg in args)))
    result = const(term.width, default(term))
    for key, value in assignment.tables.get(term.name, {}).items():
        if len(key) == len(args) and all(k <= a.mask for a, k in zip(args, key, strict=True)):
            here = all_of(arg.eq(k) for arg, k in zip(args, key, strict=True))
            result = ite(here, const(term.width, value), result)
    return result
