"""`captures(...)`, component by component.

Provenance that may not be captured is revoked when the call ends. An address that may not be
captured is UB to hand back or to leave in memory.
"""

from __future__ import annotations

from dataclasses import replace

from interp.machine.access import read
from interp.machine.approximations import Approximation, of_source
from interp.machine.effects import Use
from interp.machine.pointers import allocation_id, revoke_uncaptured
from interp.machine.scopes.copies import CopyingScope
from interp.machine.scopes.parameter import PointerParameter
from interp.machine.watching import Scope
from memory.access import Access
from memory.allocation import Allocation
from semantics.terms import CHOICE, FALSE, TRUE, UNDEF, Term, any_of, const, ite
from semantics.undef import fill_undefs
from semantics.values import Bytes, Scalar, Value, leaves, map_leaves

_EXPOSED = Approximation("ptrtoint may capture provenance, against captures")
_ANY_POINTER = of_source(
    "poison or undef escapes, and may become a pointer that may not be captured", only_ub=True
)


def _may_be_any(leaf: Scalar | Bytes) -> Term:
    """Whether it is a pointer that a pass may make a parameter: poison, undef, or one frozen."""
    if isinstance(leaf, Bytes) or leaf.provenance is None:
        return FALSE
    return leaf.is_poison | ~allocation_id(leaf).any() & bool(leaf.bits.kinds & (CHOICE | UNDEF))


class CaptureScope(CopyingScope):
    """`by_return` is what the result may capture, and includes `allowed`."""

    def __init__(
        self, parameter: PointerParameter, allowed: Use, by_return: Use, must_justify: bool
    ) -> None:
        super().__init__(parameter)
        self.must_justify = must_justify
        self.argument = parameter.pointer
        self.allowed, self.by_return = allowed, by_return
        self.exposures: list[tuple[Allocation, Term]] = []  # that last only as long as the call
        self.is_exposed_otherwise = FALSE

    def captured(self, pointer: Scalar, component: Use, when: Term) -> None:
        super().captured(pointer, component, when)
        if component not in self.allowed:
            self.machine.approximate(_ANY_POINTER, when & _may_be_any(pointer))
            self.parameter.forbid(component, when & self.is_copy(pointer))

    def stored(self, accesses: list[Access], value: Value) -> None:
        if Use.ADDRESS not in self.allowed:
            for_caller = any_of(each.when for each in accesses if self.is_callers(each))
            self.machine.approximate(
                _ANY_POINTER, for_caller & any_of(map(_may_be_any, leaves(value)))
            )

    def exposing(self, pointer: Scalar, allocation: Allocation, when: Term) -> None:
        assert pointer.provenance is not None
        if Use.READ_PROVENANCE in self.allowed:
            return
        when &= self.machine.state.guard & allocation.number.eq(allocation_id(self.argument))
        based = self.parameter.is_base_of(pointer.provenance)
        self.is_exposed_otherwise |= when & ~based
        if (is_first := when & based & ~allocation.exposed) is not FALSE:
            self.exposures.append((allocation, is_first))
            if self.must_justify:
                self.machine.approximate(_EXPOSED, is_first)

    def returned(self, value: Value) -> Value:
        value = map_leaves(self._hand_back, value)
        self.unwound()
        return value

    def unwound(self) -> None:
        machine, state = self.machine, self.machine.state
        for guard, access, count in self.left if Use.ADDRESS not in self.allowed else ():
            now = access.in_memory(state.memory)
            is_there = now.allocation.alive & self.holds_copy(read(machine, [now], count))
            self.parameter.forbid(Use.ADDRESS, guard & access.when & is_there)
        for allocation, when in self.exposures:
            state.memory.hide(allocation, when & ~self.is_exposed_otherwise, state.guard)
        if self.has_escaped is not FALSE:
            revoke_uncaptured(machine, self.parameter.tag, self.allowed, state.guard)

    def _hand_back(self, leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Bytes) or leaf.provenance is None:
            return leaf
        if Use.ADDRESS not in self.by_return:
            self.machine.approximate(_ANY_POINTER, _may_be_any(leaf))
        if (based := self.is_copy(leaf)) is FALSE:
            return leaf
        if Use.ADDRESS not in self.by_return:
            self.parameter.forbid(Use.ADDRESS, based)
        # A tag of its own, which outlives the parameter's.
        own, tag = self.machine.tags.derive(leaf, apart_from=self.parameter.tag)
        revoke_uncaptured(self.machine, tag, self.by_return, TRUE)
        assert own.provenance is not None
        return replace(leaf, provenance=ite(based, own.provenance, leaf.provenance))


class HiddenAddressScope(Scope):
    """Lets comparisons and casts see a parameter's allocation at any other address.

    A function that does not capture the address behaves the same wherever that is.
    """

    def __init__(self, parameter: PointerParameter, align: int, may_test_null: bool) -> None:
        self.parameter, self.align, self.may_test_null = parameter, align, may_test_null
        self._shift: Term | None = None

    def inspected(self, pointer: Scalar) -> Scalar:
        assert pointer.provenance is not None
        moves = self.parameter.is_base_of(pointer.provenance)
        if moves is FALSE:
            return pointer
        moved = pointer.bits + self._distance().resize(pointer.bits.width)
        if self.may_test_null:  # of the parameter itself, and not of a pointer near it
            given = self.parameter.pointer.bits
            moves &= given.any() & (given + self._distance().resize(given.width)).any()
        return replace(pointer, bits=ite(moves, moved, pointer.bits))

    def _distance(self) -> Term:
        if self._shift is None:
            machine, given = self.parameter.machine, self.parameter.pointer
            width = machine.layout.index_bits(self.parameter.space)
            shift = machine.frozen(width, "address") & -self.align
            for when, allocation in machine.state.memory.lookup(
                fill_undefs([allocation_id(given)])[0]
            ):
                base, size = allocation.base.resize(width) + shift, allocation.size.resize(width)
                is_misplaced = base.add_overflows(size, False) | base.eq(0)
                shift = ite(when & is_misplaced, const(width, 0), shift)
            self._shift = shift
        return self._shift
