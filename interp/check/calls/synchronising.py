"""The atomic accesses, acquires and releases of one side, as other threads can tell them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from interp.check.calls.events import Event
from interp.check.calls.ownership import Clock
from interp.ir import Instruction
from interp.machine.threads import as_atomic
from memory.access import Access
from semantics.terms import FALSE, Term, all_of
from semantics.values import Bytes

# The scopes of AMDGPU and of NVPTX, from the narrowest to the widest.
_SCOPES = (
    ("singlethread", "wavefront", "workgroup", "cluster", "agent", ""),
    ("singlethread", "block", "cluster", "device", ""),
)


class AtomicCode:
    """How the atomic instructions of the source and the target compare, as written."""

    def __init__(self, source: Sequence[Instruction], target: Sequence[Instruction]) -> None:
        sides = [[i for i in map(as_atomic, side) if i.orderings] for side in (source, target)]
        before, after = (Counter((i.opcode, *i.orderings) for i in side) for side in sides)
        self.has_atomics = bool(before or after)
        self.has_unordered = any("unordered" in each for each in before)
        self.is_same = before == after  # then the target has nothing that was strengthened
        weak = [sum("weak" in each.flags for each in side) for side in sides]
        self.has_same_weak = bool(weak[1]) and weak[0] == weak[1] or all(weak) and not self.is_same
        accesses = [sum(each.opcode != "fence" for each in side) for side in sides]
        self.target_has_fewer = accesses[1] < accesses[0]


@dataclass(frozen=True, slots=True)
class AtomicLocation:
    """Where an atomic access goes, and how many its thread has made there before."""

    thread: int
    number: Term
    offset: Term
    position: Term

    @property
    def terms(self) -> tuple[Term, Term, Term]:
        return self.number, self.offset, self.position

    def is_same(self, other: AtomicLocation) -> Term:
        if self.thread != other.thread:
            return FALSE
        return all_of(map(Term.eq, self.terms, other.terms))


@dataclass(frozen=True, slots=True)
class Synchronisation:
    """`kind` is acquire or release, or seq_cst for a fence that is.

    `gap` counts the calls before it, and the atomic reads for an acquire or writes for a release.
    """

    kind: str
    event: Event
    gap: Term
    location: AtomicLocation | None  # None for a fence
    scope: str
    clock: Clock
    accesses_before: int  # how many of the source's plain accesses were made by then

    def stands_for(self, other: Synchronisation) -> Term:
        """A fence next to an access orders all that the access does."""
        if self.kind != other.kind:
            return FALSE
        if self.location is None:
            return self.gap.eq(other.gap)
        return FALSE if other.location is None else self.location.is_same(other.location)


@dataclass(frozen=True, slots=True)
class Atomic:
    """An access that is at least monotonic. It `counts` if it is shared, and is the source's."""

    event: Event
    guard: Term
    counts: Term
    location: AtomicLocation
    accesses: list[Access]
    reads: bool
    updates: bool  # whether it is of a kind that may write
    writes: Term
    data: Bytes | None
    scope: str
    is_seq_cst: Term
    seq_cst_before: Term
    clock: Clock  # after its release, and before its acquire
    synchronisations: list[Synchronisation]

    @property
    def when(self) -> Term:
        return self.guard & self.counts


def includes_scope(wider: str, scope: str) -> bool:
    if wider in ("", scope) or scope == "singlethread":
        return True
    return any(wider in each[each.index(scope) :] for each in _SCOPES if scope in each)
