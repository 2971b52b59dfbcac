"""Loads and stores. The target reads what the source has read, so memory itself is not encoded."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.tbaa import AccessTag
from interp.check.simulation.evaluating import Evaluator, is_in_bounds, without_poison
from interp.check.simulation.members import (
    Members,
    assume_defined,
    is_defined,
    is_interpreted,
    refines,
    require,
    term_key,
)
from interp.check.simulation.state import (
    SOURCE,
    TARGET,
    UNTAGGED,
    Available,
    JointState,
    Location,
    location_key,
)
from interp.ir import Instruction
from semantics.models import Model
from semantics.terms import FALSE
from semantics.types import Type

_MOST_COMPARED = 3  # locations, where a load's pointer is not plainly one of the source's


def _freezes(model: Model) -> bool:
    return model.load == "freeze"


def _stores_poison_as_undef(model: Model) -> bool:
    return model.store == "undef"


def _keeps_poison_out_of_memory(model: Model) -> bool:
    return model.store != "keep"


def _loads_choose(model: Model) -> bool:
    return model.uninit == "frozen" or model.load == "freeze"


def _may_read_undef(model: Model) -> bool:
    return model.uninit in ("undef", "poison") and model.load != "freeze"


class MemoryAccesses:
    """Where loads choose, the source's choose as the last did, unless the target reads again."""

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.repeated: set[Instruction] = set()  # the source's loads that the target has kept too
        self.again: set[Instruction] = set()  # those of them that this round has found
        self.source, self.target = evaluator.codes
        ours, theirs = (
            [e for e, kind in c.kinds.items() if kind == "load"] for c in evaluator.codes
        )
        if len(ours) == len(theirs) and not evaluator.thorough:
            self.repeated.update(ours)

    def use_slot(self, state: JointState, instruction: Instruction) -> None:
        evaluator, registers = self.evaluator, state.sides[SOURCE].registers
        slot = str(self.source.slot_of(instruction))
        type = self.source.promoted[slot]
        if instruction.opcode == "load":
            require(slot in registers, "a slot is lost")
            registers[str(instruction.name)] = self._reloaded(state, registers[slot])
        elif instruction.opcode == "store":
            registers[slot] = evaluator.value(state, SOURCE, instruction.operands[0])
        elif evaluator.thorough and is_interpreted(type) and evaluator.asks(_may_read_undef):
            registers[slot] = evaluator.undef(type)
        else:
            registers[slot] = evaluator.fresh(type, undef=False, poison=False)

    def _reloaded(self, state: JointState, value: Members) -> Members:
        """A value that the source may load, where it stored this one."""
        evaluator = self.evaluator
        if self._comes_back(state, value):
            return value
        is_kept = value.is_single(state.facts) or not evaluator.asks(_freezes)
        if is_kept and is_interpreted(value.type):
            return value.changed(without_poison)
        return evaluator.fresh(value.type, undef=False, poison=False)

    def _comes_back(self, state: JointState, value: Members) -> bool:
        """Whether a store and a load leave it as it is."""
        evaluator, facts = self.evaluator, state.facts
        has_poison = not is_interpreted(value.type) or (
            value.each.poison is not FALSE and not facts.has(~value.each.is_poison)
        )
        if has_poison and evaluator.asks(_stores_poison_as_undef):
            return False
        return not has_poison and value.is_single(facts) or not evaluator.asks(_freezes)

    def _loaded(self, type: Type) -> Available:
        evaluator = self.evaluator
        if evaluator.thorough and evaluator.asks(_freezes):
            value = evaluator.fresh(type, undef=False, poison=False)
        else:
            is_clean = evaluator.thorough and not self.source.may_read_poison
            is_clean &= not evaluator.layout.bits(type) % 8
            is_clean = is_clean and evaluator.asks(_keeps_poison_out_of_memory)
            value = evaluator.fresh(type, poison=not is_clean)
        return Available(value, frozenset({evaluator.count}))

    def _usable(self, state: JointState, location: Location | None) -> tuple[Available, ...]:
        values = location.values if location else ()
        if values and values[-1].stored and not self._comes_back(state, values[-1].value):
            return ()
        return values

    def _accessed(
        self, state: JointState, access: Instruction, pointer: Members, type: Type
    ) -> Location:
        """By the source. That pays for a load that the target has made already."""
        align, tag = self.source.align_of(access), self.source.tag_of(access)
        known = state.locations.get(location_key(pointer, type))
        if known is None or known.owed or not known.pointer.is_identical(pointer):
            self.assume_accessible(state, pointer, self.evaluator.layout.store_size(type))
        if known is None:
            return Location(pointer, type, align, tag)
        if known.owed:
            is_paid = known.align <= align and tag.implies(known.tag)
            is_same = refines(pointer, known.pointer, state.facts, self.evaluator.prover)
            require(is_paid and is_same, "a hoisted load asks more than the source's")
        tag = known.tag if known.tag.implies(tag) and not known.owed else tag
        return Location(pointer, type, max(align, known.align), tag, known.values)

    def assume_accessible(self, state: JointState, pointer: Members, size: int) -> None:
        value, known = pointer.one, self.source.accessible
        if (key := (term_key(value.bits), term_key(value.provenance), size)) not in known:
            known[key] = is_in_bounds(value, [value.bits, value.bits + size])
        assume_defined(pointer, state.facts)
        state.facts.add(known[key])

    def load_in_source(self, state: JointState, load: Instruction) -> Members:
        pointer = self.evaluator.value(state, SOURCE, load.operands[0])
        key = location_key(pointer, load.type)
        was_owed = key in state.locations and state.locations[key].owed
        location = self._accessed(state, load, pointer, load.type)
        values = self._usable(state, location)
        is_merged = bool(values) and (load not in self.repeated or was_owed)
        if not is_merged:
            waiting = (each for each in values if each.loads.isdisjoint(state.claimed))
            values = (*(each for each in waiting if not each.stored), self._loaded(load.type))
        merged = load if is_merged and not was_owed else None
        state.locations[key] = replace(location, values=values, merged=merged)
        return values[-1].value

    def load_in_target(self, state: JointState, load: Instruction, now: bool) -> Members | None:
        """None if it is better to wait for the source, which `now` says cannot go on."""
        evaluator = self.evaluator
        pointer = evaluator.value(state, TARGET, load.operands[0])
        align, tag = self.target.align_of(load), self.target.tag_of(load)
        key = location_key(pointer, load.type)
        location = state.locations.get(key)
        values = self._usable(state, location)
        unclaimed = [e for e in values if e.loads.isdisjoint(state.claimed) and not e.stored]
        if not unclaimed and not now:
            return None
        if location is None:
            location = self._speculated(state, pointer, load.type, align, tag)
        else:
            require(self._is_allowed(state, location, pointer, align, tag), "a load asks more")
        is_again = values and not unclaimed and values[-1].loads
        if is_again and (not evaluator.thorough or evaluator.asks(_loads_choose)):
            if location.merged is None:
                values = ()
            else:  # This round no longer counts.
                require(location.merged not in self.repeated, "a load is repeated")
                self.again.add(location.merged)
        if not values:
            values = (self._loaded(load.type),)
            state.locations[key] = replace(location, values=values)
        found = unclaimed[0] if unclaimed else values[-1]
        state.claimed |= found.loads
        return found.value

    def has_value(self, state: JointState, load: Instruction) -> bool:
        """Whether the target's load need not wait for the source to read that location again."""
        pointer = self.evaluator.value(state, TARGET, load.operands[0])
        return bool(self._usable(state, state.locations.get(location_key(pointer, load.type))))

    def find_equal_location(self, state: JointState, load: Instruction) -> bool:
        """Gives the target's pointer the location of an equal one that is spelled otherwise."""
        evaluator = self.evaluator
        pointer = evaluator.value(state, TARGET, load.operands[0])
        if (key := location_key(pointer, load.type)) in state.locations:
            return False
        others = [
            each
            for each in reversed(state.locations.values())
            if each.type is load.type and each.values and not each.owed
            if not each.values[-1].stored and each.values[-1].loads.isdisjoint(state.claimed)
            if (each.pointer.one.bits - pointer.one.bits).value in (None, 0)
        ]
        for each in others[::-1][:_MOST_COMPARED]:
            if refines(each.pointer, pointer, state.facts, evaluator.prover):
                state.locations[key] = replace(each, pointer=pointer)
                assume_defined(pointer, state.facts)
                return True
        return False

    def _is_allowed(
        self, state: JointState, location: Location, pointer: Members, align: int, tag: AccessTag
    ) -> bool:
        if not location.tag.implies(tag):
            return False
        is_aligned = align <= location.align or self.is_in_slot(pointer, location.type, align)
        return is_aligned and refines(location.pointer, pointer, state.facts, self.evaluator.prover)

    def _speculated(
        self, state: JointState, pointer: Members, type: Type, align: int, tag: AccessTag
    ) -> Location:
        is_safe = not tag.path and self.is_in_slot(pointer, type, align)
        is_safe = is_safe and is_defined(pointer, state.facts, self.evaluator.prover)
        return Location(pointer, type, align, tag, owed=not is_safe)

    def is_in_slot(self, pointer: Members, type: Type, align: int) -> bool:
        evaluator, value = self.evaluator, pointer.each
        if value.provenance not in evaluator.slots:
            return False
        address, size, most = evaluator.objects[value.provenance]
        offset = (value.bits - address).value
        if offset is None or align > most or offset % align:
            return False
        return offset + evaluator.layout.store_size(type) <= size

    def store(self, state: JointState, ours: Instruction, theirs: Instruction) -> None:
        evaluator = self.evaluator
        value, pointer = (evaluator.value(state, SOURCE, each) for each in ours.operands)
        new_value, new_pointer = (evaluator.value(state, TARGET, each) for each in theirs.operands)
        location = self._accessed(state, ours, pointer, value.type)
        align, tag = self.target.align_of(theirs), self.source.tag_of(ours)
        own = replace(location, tag=tag)
        is_allowed = self._is_allowed(state, own, new_pointer, align, self.target.tag_of(theirs))
        require(is_allowed, "a store's pointer differs")
        require(refines(value, new_value, state.facts, evaluator.prover), "a stored value differs")
        size = evaluator.layout.store_size(value.type)
        # Aligned bytes that hold this very value hold it still, whether or not they are the same.
        kept = {
            key: replace(each, values=(replace(each.values[-1], stored=True),))
            for key, each in state.locations.items()
            if each.values and each.values[-1].value is value and not tag.excludes(each.tag)
            if min(each.align, location.align) >= size and not size & size - 1
            if value.is_identical(new_value) and self._may_meet(each, pointer, size)
        }
        self.overwrite(state, pointer, size, tag)
        state.locations |= kept
        stored = (Available(new_value, stored=True),)
        state.locations[location_key(pointer, value.type)] = replace(location, values=stored)

    def overwrite(
        self, state: JointState, pointer: Members, size: int | None, tag: AccessTag = UNTAGGED
    ) -> None:
        for key, each in state.locations.items():
            if each.values and not tag.excludes(each.tag) and self._may_meet(each, pointer, size):
                state.locations[key] = replace(each, values=())

    def _may_meet(self, location: Location, pointer: Members, size: int | None) -> bool:
        evaluator, ours, theirs = self.evaluator, location.pointer.one, pointer.one
        pair = {ours.provenance, theirs.provenance}
        is_identified = len(pair) == 2 and all(
            each in evaluator.slots or each in evaluator.older for each in pair
        )
        if is_identified and not pair.isdisjoint(evaluator.slots):
            return False
        distance = ours.bits - theirs.bits
        if distance.value is None or size is None:
            return True
        return -evaluator.layout.store_size(location.type) < distance.signed < size
