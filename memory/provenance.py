"""How a provenance is laid out.

The low bits number an allocation. Above them is a based-on tag, which says what the pointer
was derived through, such as a `noalias` parameter. The top bit is a capability's tag.
"""

from __future__ import annotations

from memory.cases import possible_values
from semantics.terms import FALSE, Term, any_of, concat, const
from semantics.terms.slices import extract_from_arms
from semantics.values import PROVENANCE_BITS

NUMBER_BITS = 32
TAG_BITS = PROVENANCE_BITS - NUMBER_BITS - 1
CAPABILITY_TAG = 1 << PROVENANCE_BITS - 1

# Numbers 1 to 255 are the caller's allocations in `check`, so that one symbolic byte names any.
CALLER_BITS = 8
EXPOSED = 1 << CALLER_BITS  # from inttoptr: may access any exposed allocation
ANYWHERE = EXPOSED + 1  # from integer bytes under --provenance wildcard: may access any live one
FIRST_NUMBER = 2 * EXPOSED


def provenance(number: int) -> Term:
    return const(PROVENANCE_BITS, number)


def number_in(provenance: Term) -> Term:
    return extract_from_arms(provenance, 0, NUMBER_BITS)


def block_in(number: Term) -> Term:
    """Which of the caller's allocations it is, if it is one."""
    return extract_from_arms(number, 0, CALLER_BITS)


def is_wildcard(number: Term) -> Term:
    """Whether the pointer came from an integer, so that its address decides its allocation."""
    if number.zeros & EXPOSED & ANYWHERE:
        return FALSE
    patterns = possible_values(number)
    possible = [n for n in (EXPOSED, ANYWHERE) if any(n & ~open == ones for ones, open in patterns)]
    return any_of([number.eq(each) for each in possible])


def tag_in(provenance: Term) -> Term:
    return extract_from_arms(provenance, NUMBER_BITS, TAG_BITS)


def with_tag(provenance: Term, tag: Term) -> Term:
    return concat([number_in(provenance), tag, provenance.sign()])
