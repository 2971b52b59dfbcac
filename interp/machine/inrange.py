"""`inrange` on a constant `getelementptr`: pointers based on it access that range alone."""

from __future__ import annotations

from dataclasses import replace

from interp.machine.approximations import unchecked
from interp.machine.machine import Machine
from interp.machine.watching import Watcher, watcher_of
from memory.access import Access
from semantics.terms import Term
from semantics.values import Scalar, Value


class Ranges(Watcher):
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.pointers: dict[object, Term | None] = {}  # the provenance of each constant
        self.ranges: list[tuple[int, Term, int]] = []  # a tag, and its first address and size

    def restricted(self, pointer: Scalar, start: int, end: int) -> Scalar:
        assert pointer.provenance is not None
        terms = pointer.bits, pointer.provenance
        key = (*(each if each.value is None else each.value for each in terms), start, end)
        if key not in self.pointers:
            tagged, tag = self.machine.tags.derive(pointer)
            self.pointers[key] = tagged.provenance
            first = (pointer.bits + start).resize(self.machine.offset_bits)
            self.ranges.append((tag, first, max(end - start, 0)))
        return replace(pointer, provenance=self.pointers[key])

    def accessed(self, access: Access) -> None:
        for tag, first, size in () if access.is_external else self.ranges:
            if (is_based := self.machine.tags.is_based_on(access.provenance, tag)).value != 0:
                offset = access.allocation.base + access.offset - first
                is_inside = access.count.ule(size) & offset.ule(-access.count + size)
                reason = "the access is outside the inrange of its pointer"
                self.machine.ub_if(access.when & is_based & ~is_inside, reason, access)


def within_range(machine: Machine, pointer: Value, bounds: tuple[int, int]) -> Value:
    if not machine.host.checks_alias_metadata or not isinstance(pointer, Scalar):
        machine.approximate(unchecked("inrange"))
        return pointer
    if (ranges := watcher_of(machine.global_watchers, Ranges)) is None:
        machine.global_watchers.append(ranges := Ranges(machine))
    return ranges.restricted(pointer, *bounds)
