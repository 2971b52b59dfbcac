"""What a volatile access does in `check`: it is an event, and a device may answer it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from interp.analysis.code import callee_name
from interp.check.calls.environment import Environment
from interp.check.calls.events import ReadSet
from interp.check.inputs.unknowns import EITHER, SOMETIMES
from interp.ir import Instruction, Number
from interp.machine.access import LONGEST_CHUNK
from interp.machine.approximations import Approximation
from interp.machine.effects import Effect
from interp.machine.host import VolatileAccess
from interp.machine.watching import Watcher
from memory.access import Access
from memory.contents import choose
from memory.footprint import Footprint
from semantics.bytes import join_bytes, slice_bytes
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.types import ByteType
from semantics.values import Bytes, Scalar

_SPLIT = Approximation("LangRef does not say in how many parts a volatile copy is made")


class Devices(Watcher):
    def __init__(self, environment: Environment) -> None:
        self.may_be_split = False  # the target has more than a load and a store for each copy
        self.environment, self.inputs = environment, environment.inputs
        self.machine = environment.machine
        self.answered = Footprint()

    def accessed(self, access: Access) -> None:
        """Passes take what a volatile load saw to be in memory, if plain accesses go there."""
        if access.volatile or access.is_external or not self.environment.is_source:
            return
        if (is_device := self.answered.meets(access.extent(TRUE))) is not FALSE:
            self.machine.host.out_of_range(is_device, "a plain access goes to a device")

    def volatile(self, access: VolatileAccess, loaded: Bytes | None) -> Bytes | None:
        if not self.may_be_split or not self._is_part_of_copy(access):
            return self._observed(access, loaded)
        if self.environment.is_source:
            self.machine.approximate(_SPLIT)
            # SROA finds the parts with `inbounds`, so it takes a copy to be of memory.
            is_memory = any_of(each.when for each in access.parts) | ~access.count.any()
            self.machine.host.out_of_range(~is_memory, "a copy that is split goes to a device")
        if access.is_to_slot is TRUE:
            return loaded
        if not (size := access.count.value) or size > LONGEST_CHUNK:
            return self._observed(access, loaded)
        found = [
            self._observed(_byte_of(access, at), loaded and slice_bytes(loaded, 8 * at, 8))
            for at in range(size)
        ]
        return loaded and join_bytes([each for each in found if each])

    def _is_part_of_copy(self, access: VolatileAccess) -> bool:
        """SROA splits a copy as it does the slot. Then both sides copy byte by byte."""
        if (source := self.environment.source) is None or access.type is None:
            return access.type is None
        index, given = self.environment.index(), self.machine.state.given
        alike = [
            each.volatile
            for each in source.events
            if each.volatile and each.volatile.verb == access.verb
            if given(each.when) & each.index.eq(index) is not FALSE
        ]
        if access.is_to_slot is TRUE:
            return _SPLIT in source.machine.outcome.approximations and all(
                each.is_to_slot is FALSE for each in alike
            )
        return bool(alike) and all(each.type is None for each in alike)

    def _observed(self, access: VolatileAccess, loaded: Bytes | None) -> Bytes | None:
        environment, index = self.environment, self.environment.index()
        name, arguments, when = f"a volatile {access.verb}", access.operands, TRUE
        if access.type is None:
            size = access.count.value
            name += " of bytes" if size is None else f" of {size} byte{'s' * (size != 1)}"
            arguments += ((ByteType(access.data.bits.width), access.data),) if access.data else ()
            when = access.count.any()
        else:
            name += f" of {access.type}"
        event = environment.event(name, arguments, ReadSet())
        environment.record(replace(event, volatile=access), when)
        if access.verb == "store" and access.type is not None:
            self._may_not_return(access, index)
        return loaded and self._answer(access, index, loaded)

    def _answer(self, access: VolatileAccess, index: Term, data: Bytes) -> Bytes:
        """A device may answer in place of memory, and does where there is none."""
        environment, machine = self.environment, self.machine
        asked = self.inputs.get("a device answers", 1, [index], EITHER)
        answers = ~any_of(each.when for each in access.parts)
        for part in access.parts:
            instead = asked & part.allocation.writable
            answers |= part.when & instead
            self.answered.add(part.extent(machine.state.guard & instead))
        told = environment.side_effect("a device", "answers a volatile load", answers)
        environment.side_effects.append(told)
        start, count = const(machine.offset_bits, 0), data.bits.width // 8
        return choose(answers, self.inputs.bytes("device", [index], start, count), data)

    def _may_not_return(self, access: VolatileAccess, index: Term) -> None:
        """The memory intrinsics are `willreturn`, and so is a store that stands for one."""
        environment, source = self.environment, self.environment.source
        stops = self.inputs.get("a volatile store traps", 1, [index], SOMETIMES)
        for event in source.events if source else ():
            if event.volatile is not None and event.volatile.type is None:
                stops &= ~(event.when & event.index.eq(index))
        told = environment.side_effect("a volatile store", "does not return", stops)
        environment.side_effects.append(told)
        for watcher in self.machine.watchers:
            watcher.had_effect(Effect.DIVERGE, stops)
        self.machine.leave_if(stops)


def _byte_of(access: VolatileAccess, at: int) -> VolatileAccess:
    (type, pointer), one = access.operands[0], const(access.count.width, 1)
    assert isinstance(pointer, Scalar)
    operands = ((type, replace(pointer, bits=pointer.bits + at)),)
    parts = [
        replace(each, offset=each.offset + at, count=each.count * 0 + 1) for each in access.parts
    ]
    data = access.data and slice_bytes(access.data, 8 * at, 8)
    return VolatileAccess(access.verb, operands, one, parts, None, data)


def volatile_accesses(code: Sequence[Instruction]) -> int:
    """How many there are, as written. A copy is a load and a store."""
    total = sum("volatile" in each.flags for each in code)
    for call in (each for each in code if callee_name(each).startswith("llvm.mem")):
        if len(call.operands) == 4 and isinstance(flag := call.operands[3], Number) and flag.bits:
            total += 1 if callee_name(call).startswith("llvm.memset") else 2
    return total
