"""Every free choice of an execution is made here: undef, freeze, NaN bits and addresses."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from semantics.terms import CHOICE, FALSE, UNDEF, Term, const, ite, postorder, variable
from semantics.terms.walk import substitute_along
from semantics.undef import fill_undefs, is_mask, saturated
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, fragments_outside, map_leaves

V = TypeVar("V", bound=Value)

# Choices that one execution makes as ordinary hardware does, so that a program prints the same.
AS_HARDWARE = frozenset(
    {"denormal", "fmuladd", "nan", "nsz", "partial reduction", "rounding", "vector length"}
    | {"difference"}
)
_MOST_UNUSED = 256


class Choices:
    """Leaves each choice open as a variable, so that one result covers every execution.

    A variable is named `side:origin#number`. Two runs of similar code make variables of the same
    origins in the same order, which is how `check` guesses that one matches another.
    """

    follows_one_execution = False

    def __init__(self, side: str = "") -> None:
        self.side = side
        self.count = 0
        self.work = 0  # term nodes copied to rename undef, which the step limit counts too
        self._unused: set[Value] = set()

    def frozen(self, width: int, origin: str) -> Term:
        return self._variable(width, CHOICE, origin)

    def undef(self, width: int, origin: str = "undef") -> Term:
        return self._variable(width, UNDEF, origin)

    def use(self, value: V) -> V:
        """The value as one use sees it: with its own choice for every undef inside."""
        if (
            isinstance(value, Scalar)
            and value.provenance is None
            and not (value.bits.kinds | value.poison.kinds) & UNDEF
        ):
            return value
        if value in self._unused:
            self._unused.remove(value)
            return value
        return change_terms(value, self.rename)

    def computed(self, value: Value) -> Value:
        """Takes a result whose undefs are its own, so that its first use need not copy them."""
        if isinstance(value, Scalar) and value.bits.kinds & UNDEF:
            value = saturated(value)
        elif not isinstance(value, tuple) or not any(t.kinds & UNDEF for t in terms_of(value)):
            return value
        if len(self._unused) == _MOST_UNUSED:
            self._unused.clear()
        self._unused.add(value)
        return value

    def rename(self, terms: Sequence[Term]) -> Sequence[Term]:
        return self._replace_undef(terms, self.undef)

    def freeze(self, value: V) -> V:
        """One member of the value's set, with arbitrary bits in place of poison."""
        fixed = change_terms(value, lambda terms: self._replace_undef(terms, self.frozen))
        return map_leaves(self._freeze_poison, fixed)  # type: ignore[return-value]

    def may_be_undef(self, term: Term) -> Term:
        """A condition that some choice makes true exactly if the term has several members."""
        if not term.kinds & UNDEF:
            return FALSE
        # The two extremes settle most cases without leaving an undef for the solver.
        (lowest,), (highest,) = fill_undefs([term], 0), fill_undefs([term], -1)
        differs = lowest.ne(highest)
        if differs.value == 1 or is_mask(term):
            return differs
        return differs | lowest.ne(self.rename([term])[0])

    def is_undef_or_poison(self, leaf: Scalar | Bytes) -> Term:
        """Whether any bit is poison, undef or never written: what `noundef` forbids."""
        if isinstance(leaf, Bytes):
            return (leaf.poison | leaf.unwritten).any() | self.may_be_undef(leaf.bits)
        indefinite = leaf.is_poison | self.may_be_undef(leaf.bits)
        return (
            indefinite
            if leaf.provenance is None
            else indefinite | self.may_be_undef(leaf.provenance)
        )

    def _variable(self, width: int, kind: int, origin: str) -> Term:
        self.count += 1
        return variable(f"{self.side}:{origin}#{self.count}", width, kind)

    def _replace_undef(
        self, terms: Sequence[Term], make: Callable[[int, str], Term]
    ) -> Sequence[Term]:
        copied = postorder(terms, UNDEF)
        self.work += len(copied)
        # In the order of their making, which a copy then keeps.
        old = sorted((each for each in copied if each.op == "var"), key=number_of)
        new = {each: make(each.width, origin_of(each)) for each in old}
        changed = substitute_along(copied, new)
        return [changed.get(term, term) for term in terms]

    def _freeze_poison(self, leaf: Scalar | Bytes) -> Scalar | Bytes:
        width = leaf.bits.width
        loose = leaf.poison | leaf.unwritten if isinstance(leaf, Bytes) else leaf.poison
        if loose.value == 0:
            return leaf
        arbitrary = self.frozen(width, "poison")
        if loose.width == 1:
            bits = ite(loose, arbitrary, leaf.bits)
        else:
            bits = leaf.bits & ~loose | arbitrary & loose
        if isinstance(leaf, Scalar):
            if leaf.provenance is None:
                return Scalar(bits)
            return Scalar(bits, FALSE, ite(leaf.is_poison, NO_PROVENANCE, leaf.provenance))
        return Bytes(bits, const(width, 0), const(width, 0), fragments_outside(leaf, loose))


def side_of(choice: Term) -> str:
    return choice.name.partition(":")[0]


def origin_of(choice: Term) -> str:
    return choice.name.partition(":")[2].rpartition("#")[0]


def number_of(choice: Term) -> int:
    return int(choice.name.rpartition("#")[2])


def terms_of(value: Value) -> list[Term]:
    if isinstance(value, Scalar):
        terms = [value.bits, value.poison]
        return terms if value.provenance is None else [*terms, value.provenance]
    if isinstance(value, Bytes):
        return [value.bits, value.poison, value.unwritten, *(value.fragments or ())]
    return [term for member in value for term in terms_of(member)]


def change_terms(
    value: V, change: Callable[[Sequence[Term]], Sequence[Term]], kinds: int = UNDEF
) -> V:
    """Applies one change to all the terms of a value together, if any has such a variable."""
    terms = terms_of(value)
    if not any(term.kinds & kinds for term in terms):
        return value
    changed = iter(change(terms))

    def rebuild(leaf: Scalar | Bytes) -> Scalar | Bytes:
        bits, poison = next(changed), next(changed)
        if isinstance(leaf, Scalar):
            return Scalar(bits, poison, None if leaf.provenance is None else next(changed))
        unwritten = next(changed)
        return Bytes(
            bits, poison, unwritten, leaf.fragments and tuple(next(changed) for _ in leaf.fragments)
        )

    return map_leaves(rebuild, value)  # type: ignore[return-value]
