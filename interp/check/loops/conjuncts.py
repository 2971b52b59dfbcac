"""The conjuncts of an invariant, and the arbitrary values in which it is stated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from semantics.terms import UNDEF, Term, apply, const, ite, postorder, rebuild, same
from semantics.terms.linear import assemble, collect
from semantics.undef import fill_undefs

PREFIX = "loop "  # of the name of each unknown that an arbitrary state is made of

Evaluate = Callable[[Term], int]


@dataclass(frozen=True, slots=True, eq=False)
class Conjunct:
    """One thing to be shown at a cut point.

    `weaken` gives up the guess behind it, given a counterexample. Without it, no guess is to blame.
    """

    holds: Term
    weaken: Callable[[Evaluate], None] | None = None
    is_assumed: bool = False  # the guess is only an assumption, so the run stands without it
    comes_first: bool = False  # where it fails, others fail for that reason alone
    is_cheap: bool = False  # to give up, so that a first try does that unless it folds


def any_set(bits: Term, name: str, key: Sequence[Term] = ()) -> Term:
    """Given a mask of undef bits, any set with as many members.

    A loop may compute sets that no mask describes, such as {0, 3}.
    """
    if not bits.kinds & UNDEF:
        return bits
    (base,) = fill_undefs([bits])
    chosen = bits ^ base
    other = apply(f"{name}: member of {bits.width} bits", bits.width, [*key, chosen], (1,))
    return base ^ ite(chosen.any(), ite(other.any(), other, const(bits.width, 1)), base & 0)


def with_flat_reductions(goal: Term) -> Term:
    """A reduction combines the same numbers in another order, which a solver is slow to see."""
    new: dict[Term, Term] = {}
    operands: dict[tuple[Term, str, bool], set[Term]] = {}  # of each least or greatest
    for term in postorder([goal]):
        args = [new[each] for each in term.args]
        if term.op == "add":
            atoms: dict[Term, int] = {}
            offset = sum(collect(each, 1, atoms) for each in args)
            new[term] = assemble(term.width, atoms, offset)
        elif kind := _as_extreme(term, args):
            found = {each for arm in args[1:] for each in operands.get((arm, *kind), [arm])}
            first, *rest = sorted(found, key=lambda each: (each.value is None, each.digest))
            for each in rest:
                is_less = first.ult(each) if kind[0] == "ult" else first.slt(each)
                first = ite(is_less, first, each) if kind[1] else ite(is_less, each, first)
            new[term], operands[first, *kind] = first, found
        else:
            new[term] = term if all(map(same, args, term.args)) else rebuild(term, args)
    return new[goal]


def _as_extreme(term: Term, args: Sequence[Term]) -> tuple[str, bool] | None:
    """For a choice of two numbers by their order: that order, and whether it takes the less."""
    if term.op != "ite" or (test := args[0]).op not in ("ult", "slt"):
        return None
    for takes_less, arms in ((True, args[1:]), (False, args[:0:-1])):
        if all(map(same, test.args, arms)):
            return test.op, takes_less
    return None
