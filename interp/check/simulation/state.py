"""Where the two sides stand, and what they know. Memory is the same on both, and is not kept."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from interp.analysis.tbaa import AccessTag
from interp.check.simulation.facts import Facts
from interp.check.simulation.members import Members, chosen, require, term_key
from interp.ir import Instruction
from semantics.terms import Term
from semantics.types import PTR, Type

SOURCE, TARGET = 0, 1
UNTAGGED = AccessTag(())


@dataclass(frozen=True, slots=True)
class Available:
    """What a load gives. It is `stored` if a store put it there."""

    value: Members
    loads: frozenset[int] = frozenset()  # the numbers of those whose result it may be
    stored: bool = False


@dataclass(frozen=True, slots=True)
class Location:
    """Bytes that the source has accessed since the last call, or with `owed` has yet to."""

    pointer: Members
    type: Type
    align: int
    tag: AccessTag
    values: tuple[Available, ...] = ()
    owed: bool = False
    merged: Instruction | None = None  # the last load, if it was given the value of an earlier one


def location_key(pointer: Members, type: Type) -> Hashable:
    return type, term_key(pointer.one.bits), term_key(pointer.one.provenance)


@dataclass(slots=True)
class Cursor:
    """One side. It waits at the start of a block where paths meet, for the other to catch up."""

    block: str
    index: int
    registers: dict[str, Members]
    waits: bool = False
    previous: str | None = None


@dataclass(slots=True)
class JointState:
    sides: tuple[Cursor, Cursor]
    facts: Facts = field(default_factory=Facts)
    locations: dict[Hashable, Location] = field(default_factory=dict)
    claimed: frozenset[int] = frozenset()  # the loads whose results the target has had
    # Since the last cut point:
    source_moved: bool = False
    source_may_spin: bool = False  # it took a back edge that need not make progress
    # Of the target's last edge:
    is_back_edge: bool = False
    target_may_spin: bool = False

    def copy(self) -> JointState:
        source, target = (replace(each, registers=each.registers.copy()) for each in self.sides)
        facts, locations = self.facts.copy(), self.locations.copy()
        return replace(self, sides=(source, target), facts=facts, locations=locations)

    def require_nothing_owed(self) -> None:
        require(not any(each.owed for each in self.locations.values()), "a load is speculated")


def joined(first: JointState, second: JointState, is_first: Term) -> JointState:
    facts = first.facts, second.facts
    result = replace(first, facts=first.facts.joined(second.facts, is_first), locations={})
    result.claimed |= second.claimed
    result.source_moved &= second.source_moved
    result.source_may_spin |= second.source_may_spin
    pointers = []
    for ours, theirs in zip(first.sides, second.sides, strict=True):
        registers = {}
        for name, value in ours.registers.items():
            if (other := theirs.registers.get(name)) is not None:
                registers[name] = both = chosen(is_first, value, other, facts)
                if value.type is PTR and both is not value:
                    pointers.append((value, other, both))
        ours.registers = registers
    for key, location in first.locations.items():
        if (twin := second.locations.get(key)) is not None:
            pointer = chosen(is_first, location.pointer, twin.pointer, facts)
            result.locations[key] = _joined_location(location, twin, pointer, is_first, facts)
    for state in (first, second):
        owed = (key for key, each in state.locations.items() if each.owed)
        require(all(key in result.locations for key in owed), "a load is speculated")
    # A load through a phi reads what one through each incoming pointer did.
    types = dict.fromkeys(each.type for each in first.locations.values()) if pointers else {}
    for value, other, both in pointers:
        for type in types:
            one = first.locations.get(location_key(value, type))
            two = second.locations.get(location_key(other, type))
            if one and two and not one.owed and not two.owed:
                pointer = chosen(is_first, one.pointer, two.pointer, facts)
                merged = _joined_location(one, two, pointer, is_first, facts)
                result.locations.setdefault(location_key(both, type), merged)
    return result


def _joined_location(
    one: Location, two: Location, pointer: Members, is_first: Term, facts: tuple[Facts, Facts]
) -> Location:
    if one is two:
        return one
    require(not (one.owed or two.owed) or (one.align, one.tag) == (two.align, two.tag), "a load")
    values: tuple[Available, ...] = ()
    if one.values and two.values:
        a, b = one.values[-1], two.values[-1]
        value = chosen(is_first, a.value, b.value, facts)
        values = (Available(value, a.loads | b.loads, a.stored or b.stored),)
    align, tag = min(one.align, two.align), _common_tag(one.tag, two.tag)
    return Location(pointer, one.type, align, tag, values, one.owed or two.owed)


def _common_tag(one: AccessTag, two: AccessTag) -> AccessTag:
    tags = (AccessTag(one.path[at:]) for at in range(len(one.path)))
    return next((each for each in tags if two.implies(each)), UNTAGGED)
