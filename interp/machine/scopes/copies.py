"""Following the copies of a pointer parameter, for `captures` and `noalias`."""

from __future__ import annotations

from interp.machine.effects import Use
from interp.machine.scopes.parameter import PointerParameter
from interp.machine.watching import Scope
from memory.access import Access
from semantics.bytes import fragments_of, provenance_in
from semantics.terms import FALSE, Term, any_of
from semantics.values import Bytes, Scalar


class CopyingScope(Scope):
    def __init__(self, parameter: PointerParameter) -> None:
        self.parameter, self.machine = parameter, parameter.machine
        self.first_own = self.machine.next_number
        self.has_escaped = FALSE  # whether other code may have come by a copy
        self.holders: dict[Term | int, Term] = {}  # the allocations in which one was stored
        self.left: list[tuple[Term, Access, int]] = []  # where one was stored for the caller

    def stored_pointer(self, access: Access, data: Bytes) -> None:
        if (based := self.holds_copy(data)) is FALSE:
            return
        number, guard = access.allocation.number, self.machine.state.guard
        self.holders[number if number.value is None else number.value] = number
        is_callers = self.is_callers(access)
        if is_callers or access.allocation.kind != "stack":
            self.has_escaped |= guard & based
        if is_callers:
            self.left.append((guard, access, data.bits.width // 8))

    def is_callers(self, access: Access) -> bool:
        return access.allocation.number.ones < self.first_own

    def watches_copy(self, source: Access) -> Term:
        return any_of([source.allocation.number.eq(each) for each in self.holders.values()])

    def captured(self, pointer: Scalar, component: Use, when: Term) -> None:
        if component & (Use.READ_PROVENANCE | Use.PROVENANCE):
            self.has_escaped |= self.machine.state.guard & when & self.is_copy(pointer)

    def is_copy(self, pointer: Scalar) -> Term:
        assert pointer.provenance is not None
        return ~pointer.is_poison & self.parameter.is_base_of(pointer.provenance)

    def holds_copy(self, data: Bytes) -> Term:
        origins = dict.fromkeys(map(provenance_in, fragments_of(data)))
        return ~data.poison.all() & any_of(map(self.parameter.is_base_of, origins))
