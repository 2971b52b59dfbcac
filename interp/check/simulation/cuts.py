"""The invariant at a header of the target's: guessed, and weakened until every arrival keeps it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace

from interp.check.simulation.evaluating import Evaluator
from interp.check.simulation.members import Members, refines, require
from interp.check.simulation.state import SOURCE, TARGET, Available, JointState
from semantics.terms import Term, same
from semantics.types import PTR, IntType
from semantics.values import Scalar

Register = tuple[int, str]  # by side and name

_PREDICATES: dict[str, Callable[[Scalar], Term]] = {
    "not poison": lambda value: ~value.is_poison,
    "not negative": lambda value: value.is_poison | ~value.bits.sign(),
    "not null": lambda value: value.is_poison | value.bits.ne(0),
}
_SINGLE = "not undef"


@dataclass
class CutInvariant:
    """The registers of a class are equal, but the source's may be narrower or less defined.

    A register in no class is as it was at the first arrival, and so is all else that is known.
    """

    classes: list[list[Register]] = field(default_factory=list)
    broken: set[tuple[Register, str]] = field(default_factory=set)  # predicates and locations
    lost_facts: set[int] = field(default_factory=set)  # by position, as are the next two
    lost_locations: set[int] = field(default_factory=set)
    lost_values: set[int] = field(default_factory=set)

    def losses(self) -> int:
        return len([*self.broken, *self.lost_facts, *self.lost_locations, *self.lost_values])


class CutPoint:
    """One round's use of an invariant."""

    def __init__(self, evaluator: Evaluator, invariant: CutInvariant, first: JointState) -> None:
        self.evaluator, self.invariant, self.first = evaluator, invariant, first
        self._carried: list[tuple[Register, int, Hashable]] = []
        self._assumed: list[tuple[Register, str]] = []

    def start(self, changing: list[Register]) -> JointState:
        """The state that stands for every arrival."""
        invariant, state = self.invariant, self.first.copy()
        self._add(changing)
        self._split(self.first)
        state.facts.known = {
            fact: kept
            for at, (fact, kept) in enumerate(state.facts.known.items())
            if at not in invariant.lost_facts
        }
        for at, (key, location) in enumerate(self.first.locations.items()):
            if at in invariant.lost_locations:
                require(not location.owed, "a load is speculated")
                del state.locations[key]
            elif at in invariant.lost_values:
                state.locations[key] = replace(location, values=())
            else:
                state.locations[key] = replace(location, values=location.values[-1:])
                state.claimed = state.claimed.union(*(each.loads for each in location.values))
        for registers in invariant.classes:
            value = self._any_value(state, registers[0])
            for side, name in registers:
                old = state.sides[side].registers[name]
                state.sides[side].registers[name] = _narrowed(value, old)
        for at, (key, location) in enumerate(self.first.locations.items()):
            if key in state.locations and location.values:
                self._carry(state, at, key)
        state.source_moved = state.source_may_spin = state.is_back_edge = False
        return state

    def _carry(self, state: JointState, at: int, key: Hashable) -> None:
        """Guesses that a phi of the target's holds what the location does."""
        last = self.first.locations[key].values[-1]
        for register, *others in self.invariant.classes:
            is_open = (register, str(at)) not in self.invariant.broken
            is_lone = register[0] == TARGET and not others
            if is_open and is_lone and last.value.is_identical(_read(self.first, register)):
                self._carried.append((register, at, key))
                value = Available(_read(state, register), frozenset({0}), stored=True)
                state.locations[key] = replace(state.locations[key], values=(value,))
                state.claimed |= value.loads
                return

    def _any_value(self, state: JointState, register: Register) -> Members:
        evaluator, type = self.evaluator, _read(self.first, register).type
        names = []
        if evaluator.thorough and register[0] == TARGET:
            names = [_SINGLE, "not poison", "not null" if type is PTR else "not negative"]
        names = [
            name
            for name in names
            if (register, name) not in self.invariant.broken
            and self._holds(self.first, register, name)
        ]
        self._assumed += [(register, name) for name in names]
        value = evaluator.fresh(type, _SINGLE not in names, "not poison" not in names)
        for name in names:
            if name != _SINGLE:
                state.facts.add(_PREDICATES[name](value.one))
        return value

    def _holds(self, state: JointState, register: Register, name: str) -> bool:
        value = _read(state, register)
        if name == _SINGLE or value.type is not PTR and not isinstance(value.type, IntType):
            return value.is_single(state.facts)
        return self.evaluator.prover.proves(state.facts, _PREDICATES[name](value.each))

    def admits(self, state: JointState) -> bool:
        """Whether a later arrival keeps the invariant, which otherwise is weakened."""
        invariant, first = self.invariant, self.first
        state.require_nothing_owed()
        require(first.facts.single <= state.facts.single, "a value may be undef again")
        varying = {each for registers in invariant.classes for each in registers}
        changed = [
            (side, name)
            for side, cursor in enumerate(first.sides)
            for name, value in cursor.registers.items()
            if (side, name) not in varying and not value.is_identical(_read(state, (side, name)))
        ]
        lost = invariant.losses()
        known = enumerate(first.facts.known)
        invariant.lost_facts |= {at for at, fact in known if fact not in state.facts.known}
        for at, key in enumerate(first.locations):
            self._compare_location(at, key, state)
        is_split = self._split(state)
        invariant.broken |= {each for each in self._assumed if not self._holds(state, *each)}
        for register, at, key in self._carried:
            values = state.locations[key].values if key in state.locations else ()
            if not values or not values[-1].value.is_identical(_read(state, register)):
                invariant.broken.add((register, str(at)))
        if changed:  # The classes were split on a false assumption, so they start afresh.
            invariant.classes, invariant.broken = [], set()
            self._add([*(each for each in sorted(varying)), *changed])
        return not (changed or is_split) and invariant.losses() == lost

    def _compare_location(self, at: int, key: Hashable, state: JointState) -> None:
        old, new = self.first.locations[key], state.locations.get(key)
        if new is None or new.align < old.align or not new.tag.implies(old.tag):
            self.invariant.lost_locations.add(at)
        elif old.values and (not new.values or new.values[-1] is not old.values[-1]):
            is_same = new.values and new.values[-1].value.is_identical(old.values[-1].value)
            if not is_same or new.values[-1].stored > old.values[-1].stored:
                self.invariant.lost_values.add(at)

    def _add(self, changing: list[Register]) -> None:
        """Guesses that registers stay equal if they start so. The target's widest leads."""
        classes, first = self.invariant.classes, self.first
        classes[:] = [kept for each in classes if (kept := [r for r in each if _has(first, r)])]
        known = {each for registers in classes for each in registers}
        new = [each for each in changing if each not in known and _has(first, each)]
        for register in sorted(new, key=lambda r: (-r[0], -_read(first, r).one.bits.width)):
            value = _read(first, register)
            leaders = ((each, _narrowed(_read(first, each[0]), value)) for each in classes)
            alike = (
                e for e, v in leaders if v.type is value.type and same(v.one.bits, value.one.bits)
            )
            if (registers := next(alike, None)) is None:
                classes.append([register])
            else:
                registers.append(register)
        lone = [each for each in classes if each[-1][0] == TARGET]
        for registers in [each for each in classes if each[0][0] == SOURCE and each[0] in new]:
            if twin := next((e for e in lone if self._follows(first, e[0], registers[0])), None):
                twin += registers
                lone.remove(twin)
                classes.remove(registers)

    def _split(self, state: JointState) -> bool:
        split: list[list[Register]] = []
        for registers in self.invariant.classes:
            parts: list[list[Register]] = []
            for register in registers:
                # The part of the same type is tried first, since it says more.
                type = _read(state, register).type
                ordered = sorted(parts, key=lambda part: _read(state, part[0]).type is not type)
                part = next((e for e in ordered if self._follows(state, e[0], register)), None)
                if part is None:
                    parts.append([register])
                else:
                    part.append(register)
            split += parts
        is_split = len(split) > len(self.invariant.classes)
        self.invariant.classes = split
        return is_split

    def _follows(self, state: JointState, leader: Register, register: Register) -> bool:
        value = _read(state, register)
        led = _narrowed(_read(state, leader), value)
        if register[0] == SOURCE and leader[0] == TARGET:
            return refines(value, led, state.facts, self.evaluator.prover)
        return led.is_identical(value)


def _has(state: JointState, register: Register) -> bool:
    return register[1] in state.sides[register[0]].registers


def _read(state: JointState, register: Register) -> Members:
    require(_has(state, register), "a register is lost")
    return state.sides[register[0]].registers[register[1]]


def _narrowed(value: Members, like: Members) -> Members:
    if not isinstance(value.type, IntType) or not isinstance(like.type, IntType):
        return value
    if (width := like.type.bits) >= value.type.bits:
        return value
    return value.changed(lambda each: Scalar(each.bits.trunc(width), each.is_poison), like.type)
