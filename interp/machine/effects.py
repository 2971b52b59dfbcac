"""The side effects that attributes leave open to a function, and to a pointer parameter."""

from __future__ import annotations

from enum import Flag, auto
from typing import Any

from interp.ir import Attributes


class Effect(Flag):
    """Mod/ref for each location of `memory(...)`, and all else that a call may do."""

    NONE = 0
    READ_ARGMEM = auto()
    WRITE_ARGMEM = auto()
    READ_OTHER = auto()
    WRITE_OTHER = auto()
    READ_INACCESSIBLE = auto()
    WRITE_INACCESSIBLE = auto()
    READ_ERRNO = auto()
    WRITE_ERRNO = auto()
    FREE = auto()
    SYNC = auto()
    RECURSE = auto()  # call a function that is already running
    DIVERGE = auto()  # neither return nor unwind
    UNWIND = auto()
    RETURN = auto()

    READ = READ_ARGMEM | READ_OTHER | READ_INACCESSIBLE | READ_ERRNO
    WRITE = WRITE_ARGMEM | WRITE_OTHER | WRITE_INACCESSIBLE | WRITE_ERRNO
    ALL = READ | WRITE | FREE | SYNC | RECURSE | DIVERGE | UNWIND | RETURN


class Use(Flag):
    """What may be done with one pointer: accesses through it, and the components of `captures`."""

    NONE = 0
    READ = auto()
    WRITE = auto()
    FREE = auto()
    ADDRESS_IS_NULL = auto()
    ADDRESS = auto()
    READ_PROVENANCE = auto()
    PROVENANCE = auto()

    ACCESS = READ | WRITE | FREE
    CAPTURE = ADDRESS_IS_NULL | ADDRESS | READ_PROVENANCE | PROVENANCE
    ALL = ACCESS | CAPTURE


# Each completes a sentence whose subject is the function.
IN_WORDS = {
    Effect.READ_ARGMEM: "reads through an argument",
    Effect.WRITE_ARGMEM: "writes through an argument",
    Effect.READ_OTHER: "reads memory",
    Effect.WRITE_OTHER: "writes memory",
    Effect.READ_INACCESSIBLE: "reads inaccessible memory",
    Effect.WRITE_INACCESSIBLE: "writes inaccessible memory",
    Effect.READ_ERRNO: "reads errno",
    Effect.WRITE_ERRNO: "writes errno",
    Effect.FREE: "frees memory",
    Effect.SYNC: "synchronises",
    Effect.RECURSE: "recurses",
    Effect.DIVERGE: "does not return",
    Effect.UNWIND: "unwinds",
    Effect.RETURN: "returns",
}
USE_IN_WORDS = {
    Use.READ: "reads through",
    Use.WRITE: "writes through",
    Use.FREE: "frees",
    Use.ADDRESS_IS_NULL: "compares null with",
    Use.ADDRESS: "captures the address of",
    Use.READ_PROVENANCE: "captures",
    Use.PROVENANCE: "captures, for writing,",
}

_FORBIDDEN_BY = {
    "nofree": Effect.FREE,
    "willreturn": Effect.DIVERGE,
    "nounwind": Effect.UNWIND,
    "noreturn": Effect.RETURN,
    "nosync": Effect.SYNC,
    "norecurse": Effect.RECURSE,
    "speculatable": Effect.DIVERGE | Effect.UNWIND,
}
_LOCATIONS = {
    "argmem": (Effect.READ_ARGMEM, Effect.WRITE_ARGMEM),
    "other": (Effect.READ_OTHER, Effect.WRITE_OTHER),
    "inaccessiblemem": (Effect.READ_INACCESSIBLE, Effect.WRITE_INACCESSIBLE),
    "errnomem": (Effect.READ_ERRNO, Effect.WRITE_ERRNO),
}
_USES_FORBIDDEN_BY = {
    "readnone": Use.ACCESS,
    "readonly": Use.WRITE | Use.FREE,
    "writeonly": Use.READ,
    "nofree": Use.FREE,
}
_COMPONENTS = {
    "address_is_null": Use.ADDRESS_IS_NULL,
    "address": Use.ADDRESS_IS_NULL | Use.ADDRESS,
    "read_provenance": Use.READ_PROVENANCE,
    "provenance": Use.READ_PROVENANCE | Use.PROVENANCE,
}


def permitted(*sources: Attributes) -> Effect:
    """What a function or a call may do that has all these attributes."""
    effects = Effect.ALL
    for attributes in sources:
        for name in attributes.keys() & _FORBIDDEN_BY.keys():
            effects &= ~_FORBIDDEN_BY[name]
        if "memory" in attributes:
            effects &= _mod_ref(attributes["memory"])
    if not effects & Effect.WRITE and any("mustprogress" in each for each in sources):
        effects &= ~Effect.DIVERGE  # it has no way to make progress but to end
    return effects


def _mod_ref(memory: Any) -> Effect:
    effects = ~(Effect.READ | Effect.WRITE)
    for location, mode in {"errnomem": memory["other"], **memory}.items():
        # A target's own locations are as far out of reach as inaccessible memory.
        read, write = _LOCATIONS.get(location, _LOCATIONS["inaccessiblemem"])
        if "read" in mode:
            effects |= read
        if "write" in mode:
            effects |= write
    can_free = effects & (Effect.WRITE_ARGMEM | Effect.WRITE_OTHER)
    return effects if can_free else effects & ~Effect.FREE


def permitted_through(*sources: Attributes, by_return: bool = False) -> Use:
    """What a pointer parameter allows. With `by_return`, the captures are those of its `ret:`."""
    uses = Use.ALL
    for attributes in sources:
        for name in attributes.keys() & _USES_FORBIDDEN_BY.keys():
            uses &= ~_USES_FORBIDDEN_BY[name]
        captures: Any = attributes.get("captures")
        if captures is not None:
            uses &= Use.ACCESS | captured(*captures[0], *(captures[1] if by_return else ()))
    return uses


def captured(*components: str) -> Use:
    uses = Use.NONE
    for name in components:
        uses |= _COMPONENTS.get(name, Use.NONE)
    return uses


def is_observable(effects: Effect) -> bool:
    ends_otherwise = effects & (Effect.DIVERGE | Effect.UNWIND) or Effect.RETURN not in effects
    return bool(effects & Effect.WRITE or ends_otherwise)
