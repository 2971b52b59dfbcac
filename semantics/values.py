"""What a register holds.

Undef is not a field. It is a variable of kind UNDEF inside a term, so a value stands for the set
of all that it can evaluate to, and every use renames those variables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from semantics.terms import FALSE, Term, const, ite

PROVENANCE_BITS = 58
POSITION_BITS = 6
NO_PROVENANCE = const(PROVENANCE_BITS, 0)
NO_FRAGMENT = const(PROVENANCE_BITS + POSITION_BITS, 0)


@dataclass(slots=True, eq=False)
class Scalar:
    """An integer, a float's bit pattern, or an address with its provenance.

    `poison` is one bit for the whole value or, if it is partly poison, a mask as wide as `bits`.
    """

    bits: Term
    poison: Term = FALSE
    provenance: Term | None = None  # None unless it is a pointer

    @property
    def is_poison(self) -> Term:
        return self.poison if self.poison.width == 1 else self.poison.any()

    @property
    def poison_mask(self) -> Term:
        return self.poison.sext(self.bits.width)


@dataclass(slots=True, eq=False)
class Bytes:
    """A stretch of memory, or a value of the byte type. The three planes are equally wide.

    `fragments` has an entry a byte, least significant first: NO_FRAGMENT, or the provenance of
    the pointer that the byte is part of, above its position in that pointer. None means that no
    byte is part of a pointer.
    """

    bits: Term
    poison: Term
    unwritten: Term
    fragments: tuple[Term, ...] | None = None


# Vectors, arrays and structs are tuples of their members, and void is the empty tuple.
Value: TypeAlias = "Scalar | Bytes | tuple[Value, ...]"


def fragments_outside(data: Bytes, mask: Term) -> tuple[Term, ...] | None:
    """The fragments of those bytes in which the mask has no bit."""
    return data.fragments and tuple(
        ite(mask.extract(8 * at, min(8, mask.width - 8 * at)).any(), NO_FRAGMENT, fragment)
        for at, fragment in enumerate(data.fragments)
    )


def leaves(value: Value) -> Iterator[Scalar | Bytes]:
    if isinstance(value, tuple):
        for member in value:
            yield from leaves(member)
    else:
        yield value


def map_leaves(change: Callable[[Scalar | Bytes], Value], value: Value) -> Value:
    if isinstance(value, tuple):
        return tuple(map_leaves(change, member) for member in value)
    return change(value)
