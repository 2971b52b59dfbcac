"""The function's own allocations, as external code sees them.

External code behaves the same on both sides when it is given the same. So the source's run decides
which objects a callee knows and what it does to each, and the target only has to have a place for
each: where its own argument points, or else the allocation at the same address. That is why it is
not observable which stack slot a callee is given, or how large the slot is.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from interp.check.calls.escape import Escapes, Reachable, join, under
from interp.machine.machine import Machine
from memory.access import Access
from memory.allocation import Allocation
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, const
from semantics.values import PROVENANCE_BITS, Scalar

Cases = Sequence[tuple[Term, Allocation]]


@dataclass(frozen=True, slots=True)
class Window:
    """Where one side has the source's `owner`, if `when` holds: from `start` in `allocation`."""

    owner: Allocation
    when: Term
    allocation: Allocation
    start: Term
    provenance: Term

    @property
    def address(self) -> Term:
        return self.allocation.base + self.start

    def access(self, when: Term, writing: bool, frees: bool = False) -> Access:
        where = self.allocation, self.start, self.owner.size, self.provenance
        return Access(self.when & when, *where, writing, is_external=True, frees=frees)

    def is_same_place(self, other: Window) -> Term:
        return self.allocation.number.eq(other.allocation.number) & self.start.eq(other.start)


@dataclass(frozen=True, slots=True)
class Loan:
    """A pointer argument is `offset` bytes into one of the source's objects, if `when` holds."""

    owner: Allocation
    when: Term
    offset: Term


@dataclass(slots=True)
class Known:
    """When a callee knows an object other than through its arguments, and what it may do to it."""

    owner: Allocation
    readable: Term = FALSE
    writable: Term = FALSE
    by_address: Term = FALSE  # it found a pointer in memory, or was given the address as a number


@dataclass(slots=True, eq=False)
class View:
    """The objects of one call without a body, or of one synchronisation with other threads."""

    name: str
    key: Sequence[Term]
    guard: Term
    loans: dict[str, list[Loan]] = field(default_factory=dict)  # by the argument's name
    known: dict[int, Known] = field(default_factory=dict)  # by the owner's number
    lent: dict[str, list[Window]] = field(default_factory=dict)
    windows: dict[int, list[Window]] = field(default_factory=dict)  # of those that are known
    # By the owner's number, when the callee reads it and when it writes or frees it.
    reads: Reachable = field(default_factory=dict)
    writes: Reachable = field(default_factory=dict)
    # The `sret` arguments. The callee fills those, and does not read what was never written there.
    results: set[str] = field(default_factory=set)
    conflicts: Term = FALSE  # the callee also gets at the bytes of a window in another way

    def all_windows(self) -> Iterator[Window]:
        for group in (*self.lent.values(), *self.windows.values()):
            yield from group


class OwnObjects:
    """Works out a view from this side's own memory, as the source always does."""

    def __init__(self, machine: Machine, view: View) -> None:
        self.machine, self.view = machine, view
        self.escapes = Escapes(machine, machine.state.memory)

    def lend(self, name: str, pointer: Scalar, cases: Cases) -> list[Window]:
        assert pointer.provenance is not None
        own = [(when, each) for when, each in cases if each.is_local]
        self.view.loans[name] = [Loan(a, when, a.offset_of(pointer.bits)) for when, a in own]
        self.view.lent[name] = [_itself(each, when, pointer.provenance) for when, each in own]
        return self.view.lent[name]

    def find(self, given: Reachable, read: Reachable, reads_non_local: Term) -> None:
        """Those that it has kept, is `given` as numbers, or finds in the memory that it reads."""
        escapes, machine = self.escapes, self.machine
        if not escapes.locals:
            return

        def found(seen: Escapes, holders: Reachable) -> Reachable:
            stored = under(reads_non_local, seen.in_callers_memory())
            return join(given, stored, seen.held_by(holders))

        readable = escapes.closure(join(escapes.kept_earlier(), found(escapes, read)))
        by_address = writable = found(escapes, join(read, readable))
        if machine.tags.has_revoked:
            writable = found(Escapes(machine, escapes.memory, writing=True), join(read, readable))
        for number, when in readable.items():
            owner = escapes.locals[number]
            self.view.known[number] = Known(
                owner,
                when,
                owner.escaped_for_write | writable.get(number, FALSE),
                owner.escaped_by_address | by_address.get(number, FALSE),
            )
            self.view.windows[number] = [_itself(owner, TRUE, _untagged(owner))]

    def keep(self, window: Window, when: Term) -> None:
        """The callee keeps a pointer that it was lent."""


class SourceObjects(OwnObjects):
    """The target's view: it follows those of the source's that may be the same call.

    `kept` has, for each of the source's objects, the target's windows that callees were lent.
    """

    def __init__(
        self,
        machine: Machine,
        view: View,
        matches: Sequence[tuple[Term, View]],
        kept: dict[int, list[tuple[Term, Window]]],
    ) -> None:
        super().__init__(machine, view)
        self.matches, self.kept = matches, kept

    def lend(self, name: str, pointer: Scalar, cases: Cases) -> list[Window]:
        assert pointer.provenance is not None
        loans = [
            Loan(each.owner, match & each.when, each.offset)
            for match, view in self.matches
            for each in view.loans.get(name, ())
        ]
        self.view.loans[name] = loans
        self.view.lent[name] = [
            Window(
                loan.owner,
                loan.when & when,
                allocation,
                allocation.offset_of(pointer.bits) - loan.offset,
                pointer.provenance,
            )
            for loan in loans
            for when, allocation in cases
        ]
        return self.view.lent[name]

    def find(self, given: Reachable, read: Reachable, reads_non_local: Term) -> None:
        view = self.view
        for match, source in self.matches:
            for number, theirs in source.known.items():
                own = view.known.setdefault(number, Known(theirs.owner))
                is_there = match & theirs.owner.alive & theirs.owner.in_lifetime
                own.owner = _usable(theirs.owner) if len(self.matches) > 1 else theirs.owner
                own.readable |= is_there & theirs.readable
                own.writable |= is_there & theirs.writable
                own.by_address |= is_there & theirs.by_address
        mine = OwnObjects(self.machine, View(view.name, view.key, view.guard))
        if any(each.by_address is not FALSE for each in view.known.values()):
            mine.find(given, read, reads_non_local)
        twins = [each.owner for each in mine.view.known.values()]
        for number, known in view.known.items():
            windows = self._kept_windows(known)
            for twin in twins if known.by_address is not FALSE else ():
                is_twin = known.by_address & twin.base.eq(known.owner.base) & twin.in_lifetime
                start = const(twin.base.width, 0)
                windows.append(
                    Window(known.owner, is_twin & twin.alive, twin, start, _untagged(twin))
                )
            view.windows[number] = windows

    def keep(self, window: Window, when: Term) -> None:
        entry = self.machine.state.guard, _where(window, window.when & when, window.allocation)
        self.kept.setdefault(window.owner.number.ones, []).append(entry)

    def _kept_windows(self, known: Known) -> list[Window]:
        state, places = self.machine.state, list[Window]()
        for guard, window in self.kept.get(known.owner.number.ones, ()):
            if (when := state.given(guard) & window.when) is FALSE:
                continue
            same = next((each for each in places if each.is_same_place(window) is TRUE), None)
            if same is not None:
                places.remove(same)
                when |= same.when
            now = state.memory.current(window.allocation)
            places.append(Window(known.owner, when, now, window.start, window.provenance))
        if len(places) == 1 and known.by_address is FALSE:
            # The callee can only know it from there, and so both sides get the same terms.
            return [_where(places[0], TRUE, places[0].allocation)]
        return places


def same_call(
    machine: Machine, view: View, earlier: Sequence[View], is_event: bool
) -> list[tuple[Term, View]]:
    """The source's views that this one of the target's may be, each with the condition.

    An event that the source does not have is a failure already, so one may stand for it.
    """
    found = []
    for each in earlier:
        if each.name == view.name and len(each.key) == len(view.key):
            is_same = all_of(a.eq(b) for a, b in zip(each.key, view.key, strict=True))
            if (when := is_same & machine.state.given(each.guard)) is not FALSE:
                found.append((when, each))
    return [(TRUE, found[0][1])] if is_event and len(found) == 1 else found


def pointer_name(index: int, leaf: int) -> str:
    return f"argument {index + 1}{f'.{leaf}' * bool(leaf)}"


def is_lent(view: View, name: str) -> Term:
    return any_of([each.when for each in view.loans.get(name, ())])


def _itself(allocation: Allocation, when: Term, provenance: Term) -> Window:
    return Window(allocation, when, allocation, const(allocation.base.width, 0), provenance)


def _where(window: Window, when: Term, allocation: Allocation) -> Window:
    return Window(window.owner, when, allocation, window.start, window.provenance)


def _usable(owner: Allocation) -> Allocation:
    """Its state differs between the source's calls, and is in the conditions of each instead."""
    record = owner.copy_for(None)
    record.alive = record.in_lifetime = TRUE
    return record


def _untagged(allocation: Allocation) -> Term:
    return allocation.number.zext(PROVENANCE_BITS)
