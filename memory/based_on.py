"""Based-on tags: which parameters a pointer was derived through, and what that leaves it."""

from __future__ import annotations

from dataclasses import dataclass, replace

from memory.cases import possible_values
from memory.provenance import TAG_BITS, tag_in, with_tag
from semantics.choices import Choices
from semantics.errors import LimitReached
from semantics.terms import FALSE, TRUE, UNDEF, Term, any_of, const, ite
from semantics.values import Bytes, Scalar, Value, map_leaves


@dataclass(slots=True)
class BasedOnTag:
    based_on: dict[int, Term]  # earlier tags, and the condition under which this is based on each
    floor: Term | None  # the lowest address that a capability may access
    revoked: tuple[Term, Term] = FALSE, FALSE  # when it may no longer be read, or written, through


def with_one_tag(value: Value, choices: Choices) -> Value:
    """An undef choice between two tags of a pointer leaves one pointer, seen through either."""

    def settle(leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Bytes) or leaf.provenance is None:
            return leaf
        if not (tag := tag_in(leaf.provenance)).kinds & UNDEF:
            return leaf
        return replace(leaf, provenance=with_tag(leaf.provenance, choices.freeze(Scalar(tag)).bits))

    return map_leaves(settle, value)


class BasedOnTags:
    def __init__(self) -> None:
        self._tags: dict[int, BasedOnTag] = {}
        self.count, self._limit = 0, 1 << TAG_BITS
        self.has_revoked = False

    def derive(
        self, pointer: Scalar, floor: Term | None = None, apart_from: int = 0
    ) -> tuple[Scalar, int]:
        """The same pointer with a new tag, based on all that it was but the tag `apart_from`."""
        assert pointer.provenance is not None
        self.count += 1
        if self.count >= self._limit:
            raise LimitReached(f"more than {self._limit} pointers were passed with attributes")
        based_on: dict[int, Term] = {}
        for when, number, tag in self._cases(pointer.provenance):
            for older, condition in (*tag.based_on.items(), (number, TRUE)):
                if older in self._tags and older != apart_from:
                    based_on[older] = based_on.get(older, FALSE) | when & condition
        self._tags[self.count] = BasedOnTag(
            based_on, self.floor(pointer) if floor is None else floor
        )
        provenance = with_tag(pointer.provenance, const(TAG_BITS, self.count))
        return Scalar(pointer.bits, pointer.poison, provenance), self.count

    def forget(self, number: int) -> None:
        """Drops the tag of a call that has ended, unless pointers that have it still need it."""
        tag = self._tags[number]
        if not tag.based_on and tag.floor is None and tag.revoked[True] is FALSE:
            del self._tags[number]

    def revoke(self, number: int, reading: Term, writing: Term) -> None:
        """Under these conditions, pointers based on the tag lose their right to each."""
        tag = self._tags[number]
        tag.revoked = tag.revoked[False] | reading, tag.revoked[True] | writing
        self.has_revoked |= writing is not FALSE

    def is_revoked(self, provenance: Term, writing: bool) -> Term:
        if not self.has_revoked:
            return FALSE
        return any_of(
            [
                when & based & self._tags[each].revoked[writing]
                for when, own, tag in self._cases(provenance)
                for each, based in (*tag.based_on.items(), (own, TRUE))
                if each in self._tags
            ]
        )

    def is_based_on(self, provenance: Term, number: int) -> Term:
        return any_of(
            [
                when if own == number else when & tag.based_on.get(number, FALSE)
                for when, own, tag in self._cases(provenance)
            ]
        )

    def floor(self, pointer: Scalar) -> Term | None:
        assert pointer.provenance is not None
        floor = None
        for when, _, tag in self._cases(pointer.provenance):
            if tag.floor is not None:
                floor = ite(when, tag.floor, const(tag.floor.width, 0) if floor is None else floor)
        return floor

    def _cases(self, provenance: Term) -> list[tuple[Term, int, BasedOnTag]]:
        term = tag_in(provenance)
        numbers: dict[int, None] = {}
        for value, unknown in possible_values(term):
            among = self._tags if unknown else [value] * (value in self._tags)
            numbers |= dict.fromkeys(n for n in among if n & ~unknown == value)
        return [(term.eq(number), number, self._tags[number]) for number in numbers]
