"""Which of a function's own allocations external code can reach, and when."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from interp.machine.machine import Machine
from memory.allocation import Allocation
from memory.cases import possible_values
from memory.contents import Contents, Place, Store
from memory.memory import Memory
from memory.planes import Planes
from memory.provenance import number_in
from semantics.bytes import provenance_in
from semantics.terms import CHOICE, FALSE, TRUE, Term, variable, variables
from semantics.undef import fill_undefs
from semantics.values import POSITION_BITS, Bytes, Value, leaves

Reachable = dict[int, Term]  # by allocation number


class Escapes:
    """An exposed allocation is in reach only if something that depends on its address is too.

    External code could only guess the address, and the function may always have chosen another.
    """

    def __init__(self, machine: Machine, memory: Memory, writing: bool = False) -> None:
        """With `writing`, only the pointers count that may be written through."""
        self.machine, self.memory, self.writing = machine, memory, writing
        self.locals = {each.number.ones: each for each in memory.live() if each.is_local}
        self._exposed = {
            choice: each
            for each in self.locals.values()
            if each.exposed is not FALSE
            for choice in variables([each.base])
        }
        self._held: dict[int, Reachable] = {}

    def named_by(self, values: Iterable[Value]) -> Reachable:
        found: Reachable = {}
        for leaf in leaves(tuple(values)) if self.locals else ():
            if isinstance(leaf, Bytes):
                self._add_bytes(found, leaf, TRUE)
                continue
            self._add_integer(found, leaf.bits, TRUE)
            if leaf.provenance is not None:
                self._add_pointer(found, leaf.provenance, ~leaf.is_poison)
        return found

    def kept_earlier(self) -> Reachable:
        return {n: each.escaped for n, each in self.locals.items() if each.escaped is not FALSE}

    def in_callers_memory(self) -> Reachable:
        if not self.locals:
            return {}
        found = self._held_in(self.memory.non_local, None)
        for allocation in self.memory.live():
            if allocation.kind == "caller":
                found = join(found, self._held_in(allocation.contents, allocation))
        return found

    def held_by(self, holders: Reachable) -> Reachable:
        found: Reachable = {}
        for number, when in holders.items():
            if number not in self._held:
                holder = self.locals[number]
                self._held[number] = self._held_in(holder.contents, holder)
            found = join(found, under(when, self._held[number]))
        return found

    def closure(self, roots: Reachable) -> Reachable:
        found = frontier = roots
        for _ in self.locals:
            if not (frontier := self.held_by(frontier)):
                break
            found = join(found, frontier)
        return found

    def _held_in(self, contents: Contents, holder: Allocation | None) -> Reachable:
        found: Reachable = {}
        for when, data in self._candidates(contents, holder):
            self._add_bytes(found, data, when)
        return found

    def _candidates(
        self, contents: Contents, holder: Allocation | None
    ) -> Iterator[tuple[Term, Bytes]]:
        """All that may hold an address, as it is now, so that an overwritten one is left out."""
        choices = self.machine.choices
        if holder is not None and isinstance(planes := contents.ground, Planes):
            offsets = {*planes.pointer_bytes(), *(planes.overlay if self._exposed else ())}
            for offset in sorted(offsets):
                yield (
                    TRUE,
                    contents.read(Place(holder.number, holder.size * 0 + offset, 1), choices),
                )
        for entry in contents.log:
            write = entry.write
            if isinstance(write, Store):
                if self._may_name_local(write.data):
                    yield entry.applies, contents.read(write.place, choices)
            elif (extent := write.extent) is not None:
                # Any byte of a long copy: whatever it may be is taken to be in reach.
                anywhere = variable("any byte", extent.offset.width, CHOICE)
                data = write.source(Place(extent.number, anywhere, 1))
                for number in self._may_name_local(data):
                    yield (
                        entry.applies & extent.count.any(),
                        _pointing_at(self.locals[number], data),
                    )

    def _may_name_local(self, data: Bytes) -> Reachable:
        found: Reachable = {}
        self._add_bytes(found, data, TRUE)
        return found

    def _add_bytes(self, found: Reachable, data: Bytes, when: Term) -> None:
        self._add_integer(found, data.bits, when)
        for provenance in dict.fromkeys(map(provenance_in, data.fragments or ())):
            self._add_pointer(found, provenance, when & ~data.poison.all())

    def _add_pointer(self, found: Reachable, provenance: Term, when: Term) -> None:
        number = number_in(provenance)
        when &= ~self.machine.tags.is_revoked(provenance, self.writing)
        patterns = possible_values(number)
        for each in self.locals:
            if any(each & ~unknown == ones for ones, unknown in patterns):
                _add(found, each, fill_undefs([when & number.eq(each)])[0])

    def _add_integer(self, found: Reachable, bits: Term, when: Term) -> None:
        for choice in _carried_by(bits) if self._exposed else ():
            if (allocation := self._exposed.get(choice)) is not None:
                _add(found, allocation.number.ones, when & allocation.exposed)


def join(*reaches: Reachable) -> Reachable:
    found: Reachable = {}
    for reach in reaches:
        for number, when in reach.items():
            _add(found, number, when)
    return found


def under(condition: Term, reach: Reachable) -> Reachable:
    return join({number: condition & when for number, when in reach.items()})


def _add(found: Reachable, number: int, when: Term) -> None:
    if when is not FALSE:
        found[number] = found.get(number, FALSE) | when


def _carried_by(bits: Term) -> list[Term]:
    """The choices that flow into a number. A comparison, or one bit, gives no address away."""
    found, seen = [bits], {bits}
    for term in found:
        if term.width > 1:
            found += (fresh := {a: None for a in term.args if a.kinds & CHOICE and a not in seen})
            seen.update(fresh)
    return found


def _pointing_at(allocation: Allocation, like: Bytes) -> Bytes:
    zero = like.bits & 0
    fragment = allocation.number.zext(64) << POSITION_BITS
    return Bytes(zero, zero, zero, (fragment,))
