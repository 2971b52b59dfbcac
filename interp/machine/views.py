"""What a pointer was derived through: a parameter with promises, or a capability's bounds."""

from __future__ import annotations

from dataclasses import dataclass, replace

from memory.cases import possible_values
from memory.provenance import VIEW_BITS, view_in, with_view
from semantics.choices import Choices
from semantics.errors import LimitReached
from semantics.terms import FALSE, TRUE, UNDEF, Term, any_of, const, ite
from semantics.values import Raw, Scalar, Value, map_leaves


@dataclass(frozen=True, slots=True)
class View:
    based_on: dict[int, Term]  # earlier views, and the condition under which this is based on each
    floor: Term | None  # the lowest address that a capability may reach


def through_one_view(value: Value, choices: Choices) -> Value:
    """An undef choice between two views of a pointer leaves one pointer, seen through either."""

    def settle(leaf: Scalar | Raw) -> Value:
        if isinstance(leaf, Raw) or leaf.provenance is None:
            return leaf
        if not (view := view_in(leaf.provenance)).kinds & UNDEF:
            return leaf
        return replace(
            leaf, provenance=with_view(leaf.provenance, choices.freeze(Scalar(view)).bits)
        )

    return map_leaves(settle, value)


class Views:
    def __init__(self) -> None:
        self._views: dict[int, View] = {}
        self._count = 0

    def derive(self, pointer: Scalar, floor: Term | None = None) -> tuple[Scalar, int]:
        """The same pointer, seen through a new view."""
        assert pointer.provenance is not None
        self._count += 1
        if self._count >> VIEW_BITS:
            raise LimitReached(f"more than {1 << VIEW_BITS} pointers were passed with promises")
        based_on: dict[int, Term] = {}
        for when, number, view in self._cases(pointer.provenance):
            for older, condition in (*view.based_on.items(), (number, TRUE)):
                if older in self._views:
                    based_on[older] = based_on.get(older, FALSE) | when & condition
        self._views[self._count] = View(based_on, self.floor(pointer) if floor is None else floor)
        provenance = with_view(pointer.provenance, const(VIEW_BITS, self._count))
        return Scalar(pointer.bits, pointer.poison, provenance), self._count

    def forget(self, number: int) -> None:
        """Drops a view whose promise has ended, unless pointers still need it to find others."""
        view = self._views[number]
        if not view.based_on and view.floor is None:
            del self._views[number]

    def is_based_on(self, provenance: Term, number: int) -> Term:
        return any_of(
            [
                when if own == number else when & view.based_on.get(number, FALSE)
                for when, own, view in self._cases(provenance)
            ]
        )

    def floor(self, pointer: Scalar) -> Term | None:
        assert pointer.provenance is not None
        floor = None
        for when, _, view in self._cases(pointer.provenance):
            if view.floor is not None:
                floor = ite(
                    when, view.floor, const(view.floor.width, 0) if floor is None else floor
                )
        return floor

    def _cases(self, provenance: Term) -> list[tuple[Term, int, View]]:
        term = view_in(provenance)
        numbers: dict[int, None] = {}
        for value, unknown in possible_values(term):
            among = self._views if unknown else [value] * (value in self._views)
            numbers |= dict.fromkeys(n for n in among if n & ~unknown == value)
        return [(term.eq(number), number, self._views[number]) for number in numbers]
