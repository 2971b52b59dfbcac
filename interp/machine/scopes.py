"""Promises that hold while a function runs: its own attributes and its pointer parameters'.

A scope is shared by all paths through the call, so what it remembers carries its path's guard.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from interp.ir import Attributes
from interp.machine.access import Access, fill, read, validate, write
from interp.machine.effects import permitted_through
from interp.machine.pointers import number_of
from interp.machine.watching import Scope
from memory.footprint import Footprint
from semantics.bytes import fragments_of, provenance_in
from semantics.encoding import plain
from semantics.terms import FALSE, TRUE, Term, any_of, concat, const, ite
from semantics.undef import pin
from semantics.values import Bytes, Scalar, Value, leaves

if TYPE_CHECKING:
    from interp.machine.machine import Machine


class FunctionScope(Scope):
    """`memory(...)`, `nofree`, `willreturn`, `nounwind`, `noreturn` and `nosync`."""

    def __init__(self, name: str, effects: frozenset[str], first_own: int, tags: list[int]) -> None:
        self.name, self.effects = name, effects
        self.first_own = first_own  # allocations from this number on were made during the call
        self.tags = tags
        self.write_only = [
            region
            for region in ("arguments", "elsewhere")
            if f"writes {region}" in effects and f"reads {region}" not in effects
        ]

    def accessed(self, machine: Machine, access: Access) -> None:
        verb = "writes" if access.writing else "reads"
        for region, when in self._regions(machine, access):
            if f"writes {region}" not in self.effects:
                self.did(machine, f"{verb} {region}", access.when & when)
        if self.tags and (f"{verb} arguments" in self.effects) != (
            f"{verb} elsewhere" in self.effects
        ):
            unsure = access.when & access.is_wildcard & self._binds(access)
            machine.unchecked("memory(argmem) on a pointer from inttoptr", unsure)

    def is_write_only(self, machine: Machine, access: Access) -> Term:
        regions = self._regions(machine, access)
        return any_of([when for region, when in regions if region in self.write_only])

    def is_implied_by(self, inner: FunctionScope, machine: Machine, pointers: list[Scalar]) -> bool:
        """Whether a recursive call's own promise, about these arguments, covers this one."""
        if (inner.name, inner.effects) != (self.name, self.effects):
            return False
        is_laxer = all(
            f"{verb} arguments" in self.effects or f"{verb} elsewhere" not in self.effects
            for verb in ("reads", "writes")
        )
        return not self.tags or is_laxer and all(self._is_own(machine, each) for each in pointers)

    def _is_own(self, machine: Machine, pointer: Scalar) -> bool:
        assert pointer.provenance is not None
        number = number_of(pointer).value
        is_exempt = number is not None and not 0 < number < self.first_own
        return is_exempt or self._through_argument(machine, pointer.provenance) is TRUE

    def _binds(self, access: Access) -> Term:
        allocation = access.allocation
        if allocation.number.ones >= self.first_own:
            return FALSE
        return allocation.writable if allocation.kind == "global" else TRUE

    def _through_argument(self, machine: Machine, provenance: Term) -> Term:
        return any_of([machine.tags.is_based_on(provenance, tag) for tag in self.tags])

    def _regions(self, machine: Machine, access: Access) -> list[tuple[str, Term]]:
        """A pointer from an integer may be based on an argument, so it has the laxer region."""
        if (binds := self._binds(access)) is FALSE:
            return []
        based = self._through_argument(machine, access.provenance)
        verb = "writes" if access.writing else "reads"
        if self.tags and f"{verb} arguments" in self.effects:
            based |= access.is_wildcard
        return [("arguments", binds & based), ("elsewhere", binds & ~based)]

    def did(self, machine: Machine, effect: str, when: Term) -> None:
        if effect not in self.effects:
            deed = _DEEDS.get(effect, effect)
            machine.ub_if(when, f"@{self.name} {deed}, which its attributes forbid")

    def freed(self, machine: Machine, access: Access) -> None:
        if access.allocation.number.ones < self.first_own:
            self.did(machine, "frees", access.when)

    def returned(self, machine: Machine, value: Value) -> Value:
        self.did(machine, "returns", TRUE)
        for tag in self.tags:
            _forget(machine, tag)
        return value


def _forget(machine: Machine, tag: int) -> None:
    if not machine.has_forked:  # otherwise another path may still be inside the call
        machine.tags.forget(tag)


_DEEDS = {
    "frees": "frees memory",
    **{f"{verb} arguments": f"{verb} through an argument" for verb in ("reads", "writes")},
    **{f"{verb} elsewhere": f"{verb} outside memory" for verb in ("reads", "writes")},
    **{f"{verb} hidden": f"{verb} inaccessible memory" for verb in ("reads", "writes")},
}


class ParameterScope(Scope):
    """What may be done through one pointer parameter, and what `noalias` forbids beside it."""

    def __init__(
        self, name: str, pointer: Scalar, tag: int, claims: Attributes, first_own: int
    ) -> None:
        self.name, self.pointer, self.tag, self.claims = name, pointer, tag, claims
        self.allowed = permitted_through(claims)
        self.first_own = first_own
        self.shared = FALSE  # whether other code may have come by a copy of the pointer
        self.holders: dict[Term | int, Term] = {}  # allocations in which a copy was stored
        # Where one was stored for the caller to find.
        self.copies: list[tuple[Term, Access, int]] = []
        self.written: list[tuple[Term, Access]] = []
        self.footprints = {(own, writing): Footprint() for own in (0, 1) for writing in (0, 1)}

    def is_base_of(self, machine: Machine, provenance: Term) -> Term:
        return machine.tags.is_based_on(provenance, self.tag)

    def accessed(self, machine: Machine, access: Access) -> None:
        if not access.writing and "reads" in self.allowed and "noalias" not in self.claims:
            return
        if access.allocation.number.eq(number_of(self.pointer)) is FALSE:
            return
        based = self.is_base_of(machine, access.provenance)
        verb = "writes" if access.writing else "reads"
        if verb not in self.allowed and "writes" not in self.allowed:
            self._forbid(machine, access.when & based, f"{verb} through")
        if "noalias" in self.claims:
            self._check_aliasing(machine, access, based)
        if "dead_on_return" in self.claims and access.writing and based is not FALSE:
            self.written.append((machine.state.guard & based, access))

    def stored(self, machine: Machine, access: Access, data: Bytes) -> None:
        if (based := self._holds_copy(machine, data)) is FALSE:
            return
        number = access.allocation.number
        self.holders[number if number.value is None else number.value] = number
        if access.allocation.kind != "stack" or number.ones < self.first_own:
            self.shared |= machine.state.guard & based
            if "keeps" not in self.allowed and number.ones < self.first_own:
                self.copies.append((machine.state.guard, access, data.bits.width // 8))

    def minds_copy(self, machine: Machine, source: Access) -> Term:
        if "keeps" in self.allowed and "noalias" not in self.claims:
            return FALSE
        return any_of([source.allocation.number.eq(each) for each in self.holders.values()])

    def is_write_only(self, machine: Machine, access: Access) -> Term:
        return self.is_base_of(machine, access.provenance)

    def kept(self, machine: Machine, pointer: Scalar, when: Term) -> None:
        assert pointer.provenance is not None
        when &= self.is_base_of(machine, pointer.provenance)
        self.shared |= machine.state.guard & when
        if "keeps" not in self.allowed:
            self._forbid(machine, when, "captures")

    def freed(self, machine: Machine, access: Access) -> None:
        if "frees" not in self.allowed:
            self._forbid(
                machine, access.when & self.is_base_of(machine, access.provenance), "frees"
            )

    def private(self) -> tuple[Term, Term] | None:
        return (~self.shared, number_of(self.pointer)) if "noalias" in self.claims else None

    def returned(self, machine: Machine, value: Value) -> Value:
        for guard, access, count in self.copies:
            now = access.refreshed(machine)
            still_there = self._holds_copy(machine, read(machine, [now], count))
            self._forbid(
                machine, guard & access.when & now.allocation.alive & still_there, "captures"
            )
        if "returns" not in self.allowed:
            for leaf in leaves(value):
                if isinstance(leaf, Scalar) and leaf.provenance is not None:
                    based = self.is_base_of(machine, leaf.provenance)
                    self._forbid(machine, ~leaf.is_poison & based, "returns")
        self._kill_written(machine)
        _forget(machine, self.tag)
        return value

    def _forbid(self, machine: Machine, when: Term, deed: str) -> None:
        machine.ub_if(when, f"the function {deed} {self.name}, which its attributes forbid")

    def _holds_copy(self, machine: Machine, data: Bytes) -> Term:
        origins = dict.fromkeys(map(provenance_in, fragments_of(data)))
        return ~data.poison.all() & any_of([self.is_base_of(machine, each) for each in origins])

    def _check_aliasing(self, machine: Machine, access: Access, based: Term) -> None:
        # A pointer made from an integer, or handed back by other code, may or may not be based.
        unsure = access.is_wildcard | self.shared & access.is_foreign
        for own, when in ((1, based), (0, ~based & ~unsure)):
            if when is FALSE:
                continue
            extent = access.extent(when)
            clash = self.footprints[1 - own, 1].meets(extent)
            if access.writing:
                clash |= self.footprints[1 - own, 0].meets(extent)
            reason = f"bytes that are written are accessed both through noalias {self.name} and not"
            machine.ub_if(clash, reason, access.touched)
            self.footprints[own, access.writing].add(access.extent(when & machine.state.guard))

    def _kill_written(self, machine: Machine) -> None:
        zero = const(8, 0)
        limit: Any = self.claims.get("dead_on_return")
        for guard, access in self.written:
            access = access.refreshed(machine, guard)
            start = access.allocation.offset_of(self.pointer.bits)
            dead = access.offset.uge(start)
            if limit is not None:
                dead &= (access.offset - start + access.count).ule(int(limit))
            fill(machine, [access.refreshed(machine, dead)], Bytes(zero, ~zero, zero))


class InitialisesScope(Scope):
    """One range of `initializes`: its bytes read as poison until written, and end as undef."""

    def __init__(self, pointer: Scalar, space: int, tag: int, low: int, high: int) -> None:
        self.start = Scalar(pointer.bits + low, pointer.poison, pointer.provenance)
        self.space, self.tag, self.size = space, tag, high - low
        self.written = const(self.size, 0)  # a bit for each byte

    def accessed(self, machine: Machine, access: Access) -> None:
        based = access.when & machine.tags.is_based_on(access.provenance, self.tag)
        if access.writing and based is not FALSE and self.written.all() is not TRUE:
            first = self._distance(access)
            covered = self._below(first + access.count) & ~self._below(first)
            self.written |= (machine.state.guard & based).sext(self.size) & covered

    def unreadable(self, machine: Machine, access: Access, count: int) -> Term | None:
        based = machine.tags.is_based_on(access.provenance, self.tag)
        if based is FALSE or self.written.all() is TRUE:
            return None
        first = self._distance(access)
        flags = [self._is_pending(first + index).sext(8) for index in range(count)]
        return concat(flags) & based.sext(8 * count)

    def minds_copy(self, machine: Machine, source: Access) -> Term:
        based = machine.tags.is_based_on(source.provenance, self.tag)
        return based & ~self.written.all()

    def returned(self, machine: Machine, value: Value) -> Value:
        for index in range(self.size if self.written.all() is not TRUE else 0):
            machine.budget.check()
            pending = ~self.written.extract(index, 1)
            byte = Scalar(self.start.bits + index, self.start.poison, self.start.provenance)
            accesses = validate(machine, byte, self.space, 1, "initializes", True, when=pending)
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


class ReturnedScope(Scope):
    def __init__(self, name: str, argument: Value) -> None:
        self.name, self.argument = name, argument

    def returned(self, machine: Machine, value: Value) -> Value:
        for given, got in zip(leaves(self.argument), leaves(value), strict=False):
            before, after = pin([given.bits, got.bits])
            differs = ~given.poison.any() & (got.poison.any() | before.ne(after))
            machine.ub_if(
                differs & ~machine.choices.may_be_undef(given.bits),
                f"{self.name} is not what is returned",
            )
        return value
