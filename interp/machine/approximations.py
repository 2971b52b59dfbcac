"""The places where a run departs from the exact meaning, and says so."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Approximation:
    """Code tells one from another by comparing values. `description` is only for the user."""

    description: str
    # The machine allows more than can happen. So a proof stands, and a counterexample may not.
    only_widens: bool = False
    is_sources: bool = False  # It is noted only for the source of a refinement.
    only_ub: bool = False  # It leaves in doubt only the target's undefined behaviour.


def of_source(description: str, only_ub: bool = False) -> Approximation:
    """For something that LLVM may let the source do, but the machine does not."""
    return Approximation(description, only_widens=True, is_sources=True, only_ub=only_ub)


def unchecked(what: str) -> Approximation:
    """For something whose violation would be UB, but is not looked for."""
    return Approximation(f"{what} is not checked")


FAST_MATH = Approximation("fast-math flags let a result vary")
EXACT_FLOATS = Approximation(
    "reassoc, arcp, contract and afn are not used: floats are computed exactly"
)
ALIAS_METADATA = Approximation("!tbaa and scoped alias metadata are ignored")
WILDCARD_PROVENANCE = Approximation(
    "integer bytes were loaded as a pointer, which --provenance wildcard allows"
)
