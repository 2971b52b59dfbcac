"""`memory(...)`, `nofree`, `willreturn`, `nosync` and `norecurse`."""

from __future__ import annotations

from interp.machine.approximations import unchecked
from interp.machine.effects import IN_WORDS, Effect
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id
from interp.machine.watching import Scope
from memory.access import Access
from semantics.terms import FALSE, TRUE, Term, any_of
from semantics.values import Scalar, Value

# What reading and writing each location is. Index it with `Access.writing`.
_ARGMEM = Effect.READ_ARGMEM, Effect.WRITE_ARGMEM
_OTHER = Effect.READ_OTHER, Effect.WRITE_OTHER
_ERRNO = Effect.READ_ERRNO, Effect.WRITE_ERRNO
Location = tuple[Effect, Effect]


def tells_arguments_apart(effects: Effect) -> bool:
    """Whether it matters if an access is based on an argument."""
    return any((a in effects) != (b in effects) for a, b in zip(_ARGMEM, _OTHER, strict=True))


class FunctionScope(Scope):
    """`tags` are those of the pointer arguments, if the effects tell them apart."""

    def __init__(self, machine: Machine, label: str, effects: Effect, tags: list[int]) -> None:
        self.machine, self.label, self.effects, self.tags = machine, label, effects, tags
        self.first_own = machine.next_number  # allocations from here on are made during the call
        self.write_only = [
            each
            for each in (_ARGMEM, _OTHER)
            if each[True] in effects and each[False] not in effects
        ]

    def accessed(self, access: Access) -> None:
        if access.frees and access.allocation.number.ones < self.first_own:
            self.had_effect(Effect.FREE, access.when)
        for location, when in self._locations(access):
            if location[True] not in self.effects:  # what may be written may be read, as poison
                self.had_effect(location[access.writing], access.when & when)
        is_told_apart = (_ARGMEM[access.writing] in self.effects) != (
            _OTHER[access.writing] in self.effects
        )
        if self.tags and is_told_apart:
            unsure = access.when & access.is_wildcard & self._is_visible(access)
            self.machine.approximate(unchecked("memory(argmem) on a pointer from inttoptr"), unsure)

    def had_effect(self, effect: Effect, when: Term) -> None:
        if effect not in self.effects:
            reason = f"{self.label} {IN_WORDS[effect]}, which its attributes forbid"
            self.machine.ub_if(when, reason)

    def returned(self, value: Value) -> Value:
        self.unwound()
        return value

    def unwound(self) -> None:
        for tag in self.tags:
            self.machine.forget_tag(tag)

    def is_write_only(self, access: Access) -> Term:
        return any_of([when for each, when in self._locations(access) if each in self.write_only])

    def is_implied_by(self, inner: FunctionScope, pointers: list[Scalar]) -> bool:
        """Whether the scope of a recursive call, with these arguments, covers this one."""
        if (inner.label, inner.effects) != (self.label, self.effects):
            return False
        is_laxer = all(
            argmem in self.effects or other not in self.effects
            for argmem, other in zip(_ARGMEM, _OTHER, strict=True)
        )
        return not self.tags or is_laxer and all(map(self._is_own, pointers))

    def _is_own(self, pointer: Scalar) -> bool:
        assert pointer.provenance is not None
        number = allocation_id(pointer).value
        is_exempt = number is not None and not 0 < number < self.first_own
        return is_exempt or self._is_argmem(pointer.provenance) is TRUE

    def _is_visible(self, access: Access) -> Term:
        """Constants, and what the call itself allocates, are exempt from `memory(...)`."""
        allocation = access.allocation
        if allocation.number.ones >= self.first_own:
            return FALSE
        return allocation.writable if allocation.kind == "global" else TRUE

    def _is_argmem(self, provenance: Term) -> Term:
        return any_of([self.machine.tags.is_based_on(provenance, tag) for tag in self.tags])

    def _locations(self, access: Access) -> list[tuple[Location, Term]]:
        """A pointer from an integer may be based on an argument, so it has the laxer location."""
        if (is_visible := self._is_visible(access)) is FALSE:
            return []
        is_argmem, writing = self._is_argmem(access.provenance), access.writing
        if self.tags and _ARGMEM[writing] in self.effects:
            is_argmem |= access.is_wildcard
        is_other = is_visible & ~is_argmem
        if _ERRNO[writing] in self.effects and _OTHER[writing] not in self.effects:
            is_other &= ~self.machine.host.is_errno(access)
        return [(_ARGMEM, is_visible & is_argmem), (_OTHER, is_other)]
