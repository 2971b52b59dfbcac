"""What may be accessed through a pointer parameter, and what becomes of the bytes afterwards."""

from __future__ import annotations

from dataclasses import dataclass

from interp.machine.access import fill
from interp.machine.effects import USE_IN_WORDS, Use
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id
from interp.machine.watching import Scope
from memory.access import Access
from semantics.encoding import POISON_BYTE
from semantics.terms import FALSE, Term
from semantics.values import Scalar, Value


@dataclass(frozen=True, slots=True)
class PointerParameter:
    """A pointer as the callee got it: with a tag that all pointers based on it inherit."""

    machine: Machine
    name: str  # for messages
    pointer: Scalar
    tag: int
    space: int

    def is_base_of(self, provenance: Term) -> Term:
        return self.machine.tags.is_based_on(provenance, self.tag)

    def may_share_allocation(self, access: Access) -> bool:
        return access.allocation.number.eq(allocation_id(self.pointer)) is not FALSE

    def forbid(self, use: Use, when: Term) -> None:
        reason = f"the function {USE_IN_WORDS[use]} {self.name}, which its attributes forbid"
        self.machine.ub_if(when, reason)


class TagScope(Scope):
    """Ends a parameter's tag with the call. It comes after the scopes that use the tag."""

    is_watching = False

    def __init__(self, parameter: PointerParameter) -> None:
        self.parameter = parameter

    def returned(self, value: Value) -> Value:
        self.unwound()
        return value

    def unwound(self) -> None:
        self.parameter.machine.forget_tag(self.parameter.tag)


class ModRefScope(Scope):
    """`readnone`, `readonly` and `nofree`."""

    def __init__(self, parameter: PointerParameter, allowed: Use) -> None:
        self.parameter = parameter
        self.allowed = allowed | Use.READ if Use.WRITE in allowed else allowed  # see write_only.py

    def accessed(self, access: Access) -> None:
        use = Use.FREE if access.frees else Use.WRITE if access.writing else Use.READ
        if use not in self.allowed and self.parameter.may_share_allocation(access):
            self.parameter.forbid(use, access.when & self.parameter.is_base_of(access.provenance))


class DeadScope(Scope):
    """`dead_on_return` and `dead_on_unwind`: what was written through it ends as poison."""

    def __init__(self, parameter: PointerParameter, on_return: bool, limit: int | None) -> None:
        self.parameter, self.on_return, self.limit = parameter, on_return, limit
        self.written: list[tuple[Term, Access]] = []

    def accessed(self, access: Access) -> None:
        if access.writing and not access.frees and self.parameter.may_share_allocation(access):
            based = self.parameter.is_base_of(access.provenance)
            if based is not FALSE:
                self.written.append((self.parameter.machine.state.guard & based, access))

    def returned(self, value: Value) -> Value:
        if self.on_return:
            self.unwound()
        return value

    def unwound(self) -> None:
        machine = self.parameter.machine
        for guard, access in self.written:
            start = access.allocation.offset_of(self.parameter.pointer.bits)
            dead = machine.state.given(guard)
            if not access.is_external:
                dead &= access.offset.uge(start)
            if self.limit is not None:
                dead &= (access.offset - start + access.count).ule(self.limit)
            if dead is not FALSE:
                fill(machine, [access.in_memory(machine.state.memory, dead)], POISON_BYTE)
