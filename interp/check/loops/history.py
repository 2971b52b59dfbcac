"""Attributes and metadata that remember accesses, which a single iteration does not show them.

A source that forgets has less UB, which is safe. A target that forgets needs another argument: if
the source makes every access that the target does, and of the same kind, then any two that
conflict in the target also do in the source.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from interp.check.calls.devices import Devices
from interp.check.calls.other_threads import OtherThreads
from interp.check.loops.invariant import Invariant
from interp.check.loops.pairing import NotInductive
from interp.check.refinement.encoding import Encoding, Side
from interp.check.refinement.memories import probe
from interp.machine.alias_metadata import ScopedAliasing, TypeBasedAliasing
from interp.machine.scopes.captures import CaptureScope, HiddenAddressScope
from interp.machine.scopes.copies import CopyingScope
from interp.machine.scopes.function import FunctionScope
from interp.machine.scopes.initializes import InitializesScope
from interp.machine.scopes.noalias import NoAliasScope
from interp.machine.scopes.parameter import DeadScope, ModRefScope, TagScope
from interp.machine.scopes.results import ResultScope
from interp.machine.scopes.write_only import WriteOnlyScope
from interp.machine.tail_calls import TailCalls
from interp.machine.watching import Watcher, watcher_of
from memory.access import Access
from memory.allocation import Allocation
from memory.contents import Place
from memory.footprint import Extent, Footprint
from memory.provenance import NUMBER_BITS
from semantics.terms import FALSE, TRUE, Term, any_of, const, implies, ite

# These remember nothing, or only what would leave more inputs out.
_FORGETFUL = (
    *(FunctionScope, HiddenAddressScope, ModRefScope, ResultScope, TagScope),
    *(Devices, OtherThreads, TailCalls),
)
_ARGUED_FOR = (NoAliasScope, ScopedAliasing, TypeBasedAliasing, WriteOnlyScope)


class AccessHistory(Watcher):
    """One side's. It knows each kind of watcher by name, so that a new one stops the induction."""

    def __init__(self, side: Side) -> None:
        self.side, self.machine = side, side.machine
        self.watchers: dict[Watcher, None] = {}  # those that were in force at some cut point
        self.reads_write_only = FALSE
        self.reads: list[Place] = []  # by loads, of non-local memory

    def accessed(self, access: Access) -> None:
        is_load = not access.writing and not access.is_external and access.count.value
        if is_load and access.allocation.is_symbolic:
            self.reads.append(replace(access.place(access.count.ones), align=1))
        for each in self.watchers if not access.writing else ():
            if isinstance(each, WriteOnlyScope):
                is_read = self.machine.state.guard & access.when & each.covers(access)
                self.reads_write_only |= is_read

    def remembered(self) -> list[object]:
        """All that an iteration must leave as it is."""
        found: list[object] = []
        for each in (*self.machine.state.frames[0].own_scopes, *self.machine.global_watchers):
            self.watchers[each] = None
            if isinstance(each, CopyingScope):
                found += [each.has_escaped, len(each.left), len(each.holders)]
            if isinstance(each, CaptureScope):
                found += [len(each.exposures), each.is_exposed_otherwise]
            elif isinstance(each, InitializesScope):
                found.append(each.written if each.written.value is None else each.written.value)
            elif isinstance(each, DeadScope):
                found.append(len(each.written))
            elif not isinstance(each, (*_FORGETFUL, *_ARGUED_FOR, AccessHistory)):
                raise NotInductive
        return found


def history_conditions(
    encoding: Encoding, ours: AccessHistory, theirs: AccessHistory
) -> Iterator[Term]:
    """What makes it right to have forgotten the other iterations."""
    yield ~ours.reads_write_only  # it would find poison where an earlier iteration wrote
    width = encoding.source.machine.offset_bits
    number, offset = probe("allocation", NUMBER_BITS, (1, 2)), probe("byte", width, (0, 4))
    byte = Extent(TRUE, number, offset, const(width, 1))
    own = {_parameter(ours, each): each for each in ours.watchers if isinstance(each, NoAliasScope)}
    for scope in (each for each in theirs.watchers if isinstance(each, NoAliasScope)):
        if (twin := own.get(_parameter(theirs, scope))) is None:
            raise NotInductive
        for (based, writing), footprint in scope.footprints.items():
            covering = [twin.footprints[based, each] for each in {True, writing}]
            yield _is_within(footprint, byte, covering, byte)
    yield from _same_types(encoding, byte)


def scope_conflicts(
    theirs: AccessHistory, invariants: Iterable[Invariant]
) -> Iterator[tuple[Term, Term, list[Term]]]:
    """Accesses to one byte that no two iterations may make, and the variables that name the byte.

    A vectoriser adds alias scopes that the source lacks, behind a check of the pointers.
    """
    if (scoped := watcher_of(theirs.machine.global_watchers, ScopedAliasing)) is None:
        return
    if scoped.on_calls or any(each.counts for each in invariants):
        raise NotInductive  # the environment answers all iterations alike only within one run
    width = theirs.machine.offset_bits
    shared = [probe("allocation", NUMBER_BITS, (1, 2)), probe("byte", width, (0, 4))]
    byte = Extent(TRUE, shared[0], shared[1], const(width, 1))
    for sets in scoped.conflicts.values():
        inside, outside = ([c for (side, _), c in sets.items() if side is s] for s in (True, False))
        for writers, others in ((inside, outside), (outside, inside)):
            written = any_of(each.written.meets(byte) for each in writers)
            accessed = any_of(each.with_access(byte, True) for each in others)
            if written is not FALSE and accessed is not FALSE:
                yield written, accessed, shared


def _same_types(encoding: Encoding, byte: Extent) -> Iterator[Term]:
    sides = encoding.source, encoding.target
    ours, theirs = (watcher_of(each.machine.global_watchers, TypeBasedAliasing) for each in sides)
    if theirs is None:
        return
    if theirs.on_calls:
        raise NotInductive
    number = byte.number
    for own, twin in _namesakes(encoding):
        number = ite(byte.number.eq(twin.number), own.number, number)
    there, known = replace(byte, number=number), ours.conflicts if ours else {}
    for (tag, is_known), accesses in theirs.conflicts.items():
        if not is_known and any(tag.excludes(other) for other, _ in theirs.conflicts):
            covering = [each for (other, _), each in known.items() if other.implies(tag)]
            written = [each.written for each in covering]
            yield _is_within(accesses.written, byte, written, there)
            yield _is_within(accesses.read, byte, [*written, *(e.read for e in covering)], there)


def _namesakes(encoding: Encoding) -> Iterator[tuple[Allocation, Allocation]]:
    """The source's and the target's local allocations of one name."""
    ours, theirs = (
        {each.allocation.name: each.allocation for each in side.addresses.placements.values()}
        for side in (encoding.source, encoding.target)
    )
    return ((each, theirs[name]) for name, each in ours.items() if name in theirs)


def _is_within(ours: Footprint, byte: Extent, others: Sequence[Footprint], there: Extent) -> Term:
    return implies(ours.meets(byte), any_of(each.meets(there) for each in others))


def _parameter(history: AccessHistory, scope: NoAliasScope) -> int:
    names = [f"%{each.name}" for each in history.machine.function.parameters]
    return names.index(scope.parameter.name)
