"""`initializes`: the bytes of a range read as poison until written, and end as undef."""

from __future__ import annotations

from interp.machine.access import check_accessible, write
from interp.machine.scopes.parameter import PointerParameter
from interp.machine.watching import Scope
from memory.access import Access
from semantics.encoding import plain
from semantics.terms import FALSE, TRUE, Term, concat, const, ite
from semantics.values import Scalar, Value


class InitializesScope(Scope):
    def __init__(self, parameter: PointerParameter, low: int, high: int) -> None:
        self.parameter, self.machine, self.size = parameter, parameter.machine, high - low
        pointer = parameter.pointer
        self.start = Scalar(pointer.bits + low, pointer.poison, pointer.provenance)
        self.written = const(self.size, 0)  # a bit for each byte

    def accessed(self, access: Access) -> None:
        based = access.when & self.parameter.is_base_of(access.provenance)
        if not access.writing or based is FALSE or self.written.all() is TRUE:
            return
        machine, first = self.machine, self._distance(access)
        covered = self._below(first + access.count) & ~self._below(first)
        if access.atomic or access.volatile:
            reason = f"the first write to bytes that {self.parameter.name} initializes is not plain"
            machine.ub_if(based & (covered & ~self.written).any(), reason, access)
        self.written |= (machine.state.guard & based).sext(self.size) & covered

    def poisoned_bits(self, access: Access, count: int) -> Term | None:
        based = self.parameter.is_base_of(access.provenance)
        if based is FALSE or self.written.all() is TRUE:
            return None
        first = self._distance(access)
        flags = [self._is_pending(first + index).sext(8) for index in range(count)]
        return concat(flags) & based.sext(8 * count)

    def watches_copy(self, source: Access) -> Term:
        return self.parameter.is_base_of(source.provenance) & ~self.written.all()

    def returned(self, value: Value) -> Value:
        machine, start = self.machine, self.start
        for index in range(self.size if self.written.all() is not TRUE else 0):
            machine.budget.check()
            pending = ~machine.state.given(self.written.extract(index, 1))
            byte = Scalar(start.bits + index, start.poison, start.provenance)
            space = self.parameter.space
            accesses = check_accessible(machine, byte, space, 1, "initializes", True, when=pending)
            write(machine, accesses, plain(machine.undef(8)), pending)
        return value

    def _distance(self, access: Access) -> Term:
        return access.offset - access.allocation.offset_of(self.start.bits)

    def _below(self, bound: Term) -> Term:
        """The bits of the bytes before a signed position."""
        ones = const(self.size, -1)
        partly = ~(ones << bound.resize(self.size))
        return ite(bound.sign(), ~ones, ite(bound.uge(self.size), ones, partly))

    def _is_pending(self, position: Term) -> Term:
        return position.ult(self.size) & ~self.written.lshr(position.resize(self.size)).trunc(1)
