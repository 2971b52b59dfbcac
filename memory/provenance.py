"""How a provenance is laid out.

The low bits number an allocation. Above them is a tag: a record, kept by the machine, of what
the pointer was derived through, such as a `noalias` parameter. The top bit is a capability's tag.
"""

from __future__ import annotations

from semantics.terms import Term, concat, const
from semantics.values import PROVENANCE_BITS

NUMBER_BITS = 32
TAG_BITS = PROVENANCE_BITS - NUMBER_BITS - 1
CAPABILITY_TAG = 1 << PROVENANCE_BITS - 1

# Numbers 1 to 255 are the caller's allocations in `check`, so that one symbolic byte names any.
CALLER_BITS = 8
EXPOSED = 1 << CALLER_BITS  # from inttoptr: may reach any exposed allocation
ANYWHERE = EXPOSED + 1  # from integer bytes under --provenance wildcard: may reach any live one
FIRST_NUMBER = 2 * EXPOSED


def provenance(number: int) -> Term:
    return const(PROVENANCE_BITS, number)


def number_in(provenance: Term) -> Term:
    return provenance.trunc(NUMBER_BITS)


def tag_in(provenance: Term) -> Term:
    return provenance.extract(NUMBER_BITS, TAG_BITS)


def with_tag(provenance: Term, tag: Term) -> Term:
    return concat([number_in(provenance), tag, provenance.sign()])
