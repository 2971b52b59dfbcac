"""One call to a function without a body."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from interp.check.calls.escape import Reachable, join
from interp.check.calls.side_effects import ALL_THROUGH, ModRef, SideEffects, among
from interp.check.inputs.arbitrary import Key
from interp.check.inputs.unknowns import EITHER, OFFSETS, SOMETIMES
from interp.machine.access import Access, read
from interp.machine.allocating import allocate, release
from interp.machine.calls import Call
from interp.machine.effects import WRITES, is_observable, permitted, permitted_through
from interp.machine.frames import copy_by_value
from interp.machine.outcome import ReadSet
from interp.machine.pointers import make_pointer, number_of, pointer_to
from interp.machine.threads import is_convergent, meet, pass_barrier, thread_of
from memory.allocation import Allocation
from memory.contents import Contents
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.bytes import read_uninit
from semantics.errors import Unsupported
from semantics.rules import select
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, concat, const, ite
from semantics.types import PointerType, lane_type
from semantics.undef import pin
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, leaves

if TYPE_CHECKING:
    from interp.check.calls.environment import Environment

OBSERVED = "observed"  # the origin of the source's choice of what a callee makes of poison
_PROBES = 2
_UNSUPPORTED = ("returns_twice", "inalloca", "preallocated", "swifterror")


class UnknownCall:
    """One that may write is answered by its place in the order of events. Any other is a function
    of its arguments and of the bytes that it reads, whose places the input chooses.
    """

    def __init__(self, environment: Environment, call: Call) -> None:
        self.environment, self.inputs, self.machine = (
            environment,
            environment.inputs,
            environment.machine,
        )
        self.call = call
        self.who = f"@{call.name}" if call.name else "an indirect call"
        self.declaration = environment.callees.declaration(call.name)
        self.declared = self.declaration.attributes if self.declaration else {}
        own = call.callee.attributes if call.callee else {}
        self.claims = own | call.site.attributes
        allowed = permitted(own) & permitted(call.site.attributes)
        self.mod_ref = ModRef(environment.callees.possible(call.name), allowed)
        self.peers: dict[int, list[Value]] = {}
        self.copies: list[Scalar] = []

    def run(self) -> Value:
        machine, call = self.machine, self.call
        for claims in (self.claims, *map(call.claims, range(len(call.arguments)))):
            for name in claims.keys() & _UNSUPPORTED:
                raise Unsupported(f"the attribute {name}")
        if "callees" in call.instruction.metadata:
            machine.unchecked("!callees")
        if is_convergent(call.instruction, machine.module):
            self.peers = meet(machine, call.name)
        if (
            "synchronises" in self.mod_ref.possible
            and self.mod_ref.possible & WRITES
            and self.peers
        ):
            pass_barrier(machine)  # it may be one, and then the accesses around it do not race
        self._copy_by_value_arguments()
        effects = self.environment.callees.effects(call.name)
        result = self._writing() if effects & WRITES else self._reading(is_observable(effects))
        for pointer in self.copies:
            release(machine, machine.state.memory.allocations[number_of(pointer).ones])
        return result

    @property
    def _name(self) -> str:
        return self.who + among(list(self.peers))

    def _writing(self) -> Value:
        environment, state = self.environment, self.machine.state
        side_effects = self._side_effects("call", [environment.index()])
        unwinds = side_effects.effect("unwinds")
        self._record(self._look(side_effects, unwinds))
        environment.let_write(side_effects)
        if "writes hidden" in self.mod_ref.possible:
            state.epoch += 1
        stops = self._may_stop(side_effects, unwinds)
        if state.warp is not None and not self.peers:
            reason = "calls to unknown functions by several threads may race"
            self.machine.stop_if("excuse", side_effects.changes_memory | stops, reason)
        self.machine.leave_if(stops)
        return self._result(side_effects, side_effects.label, side_effects.key)

    def _reading(self, observable: bool) -> Value:
        machine = self.machine
        side_effects = self._side_effects(self.who, [])
        read_set = self._look(side_effects, FALSE)
        key = [self._observed(leaf) for leaf in self._what_it_gets(side_effects, read_set)]
        if "reads hidden" in self.mod_ref.possible:
            key.append(
                machine.state.epoch
                & side_effects.flag("reads hidden").sext(machine.state.epoch.width)
            )
        if self.peers:
            key.append(const(8, thread_of(machine)))
        label = f"{self._name} given {'+'.join(str(each.width) for each in key)}"
        if "speculatable" not in self.declared | self.claims:
            fails = self.inputs.get(f"{label} is undefined", 1, key, SOMETIMES)
            machine.ub_if(
                fails, f"{self.who} is not speculatable, so it may have undefined behaviour"
            )
        elif "speculatable" not in self.declared:
            machine.unchecked("speculatable on a call")
        self.environment.let_write(side_effects)
        fixed = [machine.choices.freeze(Scalar(each)).bits for each in key]
        ending = SideEffects(
            self.inputs, self.who, label, fixed, self.mod_ref, self.environment.side_effects
        )
        unwinds = ending.effect("unwinds")
        if observable:
            read_set = replace(read_set, unwinds=unwinds)
            self._record(read_set, ~self._repeats(label, concat([TRUE, *fixed])))
        machine.leave_if(self._may_stop(ending, unwinds))
        return self._result(side_effects, label, key)

    def _repeats(self, label: str, key: Term) -> Term:
        """A call that writes nothing is no new event if an identical one has returned."""
        earlier = self.environment.asked.setdefault((label, thread_of(self.machine)), [])
        path = self.machine.state.path
        repeats = any_of(
            all_of(each for each in then if each not in path) & key.eq(asked)
            for then, asked in earlier
        )
        earlier.append((path, key))
        return repeats

    def _side_effects(self, label: str, key: Key) -> SideEffects:
        side_effects = SideEffects(
            self.inputs, self.who, label, key, self.mod_ref, self.environment.side_effects
        )
        side_effects.may_be_barrier = bool(self.peers)
        return side_effects

    def _record(self, read_set: ReadSet, when: Term = TRUE) -> None:
        call = self.call
        arguments = self.environment.arguments_of(call)
        if call.callee is None and call.address is not None:
            arguments += ((call.site.callee.type, call.address),)
        self.environment.record(self._name, arguments, read_set, when)

    def _copy_by_value_arguments(self) -> None:
        call = self.call
        for index, argument in enumerate(call.arguments):
            if "byval" in (claims := call.claims(index)):
                what = f"argument {index + 1} of {self.who}"
                copy = copy_by_value(self.machine, argument, call.type_of(index), claims, what)
                call.arguments[index] = copy
                self.copies.append(copy)

    def _pointers(self) -> Iterator[tuple[str, Scalar, int, ModRef]]:
        parameters = self.declaration.parameters if self.declaration else []
        for index, argument in enumerate(self.call.arguments):
            declared = parameters[index].attributes if index < len(parameters) else {}
            mod_ref = ModRef(
                permitted_through(declared), permitted_through(self.call.claims(index))
            )
            if "byval" in self.call.claims(index):
                mod_ref = ModRef(frozenset({"reads"}), ALL_THROUGH)
            lane = lane_type(self.call.type_of(index))
            space = lane.space if isinstance(lane, PointerType) else 0
            for number, leaf in enumerate(leaves(argument)):
                if isinstance(leaf, Scalar) and leaf.provenance is not None:
                    yield f"argument {index + 1}{f'.{number}' * bool(number)}", leaf, space, mod_ref

    def _look(self, side_effects: SideEffects, unwinds: Term) -> ReadSet:
        may_fault = "speculatable" not in self.declared
        for name, pointer, space, mod_ref in self._pointers():
            side_effects.use_pointer(name, pointer, space, mod_ref, may_fault)
        given: Reachable = {}
        for leaf in leaves(tuple(self.call.arguments)):
            if isinstance(leaf, Bytes) or leaf.provenance is None:
                given = join(given, side_effects.escapes.named_by([leaf]))
        return side_effects.look(given, unwinds)

    def _may_stop(self, side_effects: SideEffects, unwinds: Term) -> Term:
        machine, mod_ref = self.machine, self.mod_ref
        never_returns = "returns" not in mod_ref.possible
        stops = unwinds | side_effects.effect("hangs", ~unwinds if never_returns else None)
        if self.call.instruction.opcode == "invoke":
            machine.stop_if("unsupported", unwinds, "an invoke that unwinds")
        if never_returns:
            return TRUE
        if "returns" not in mod_ref.allowed:
            machine.ub_if(~stops, f"{self.who} returns, against noreturn")
            return TRUE
        return stops

    def _what_it_gets(
        self, side_effects: SideEffects, read_set: ReadSet
    ) -> Iterator[Scalar | Bytes]:
        call, get = self.call, self.inputs.get
        own = [*call.arguments, *([call.address] if call.address and not call.callee else [])]
        yield from leaves((*own, *(value for each in self.peers.values() for value in each)))
        width = self.machine.offset_bits
        for probe in range(_PROBES):
            for name, pointer, *_ in self._pointers():
                if (accesses := side_effects.read_through.get(name)) is not None:
                    distance = get(f"{self.who} looks at {name} {probe}", width, (), OFFSETS)
                    address = pin([pointer.bits])[0].resize(width) + distance
                    yield self._byte_at(address, [(a.when, a.allocation) for a in accesses])
            if "reads elsewhere" in self.mod_ref.possible:
                yield self._byte_elsewhere(side_effects, read_set, f"{self.who} looks at {probe}")

    def _byte_elsewhere(self, side_effects: SideEffects, read_set: ReadSet, name: str) -> Bytes:
        get, memory = self.inputs.get, self.machine.state.memory
        blocks = (1, 2, *list(self.inputs.caller.fixed)[:4])
        block = get(f"{name} block", CALLER_BITS, (), blocks)
        address = self.inputs.caller.facts(block).base
        address += get(f"{name} offset", address.width, (), OFFSETS)
        number = block.zext(NUMBER_BITS)
        seen = replace(read_set, pointed_at=()).includes(number)
        cases = [(when & seen, each) for when, each in memory.lookup(number)]
        cases += [
            (when, side_effects.escapes.locals[each]) for each, when in read_set.local.items()
        ]
        return self._byte_at(address, cases)

    def _byte_at(self, address: Term, cases: list[tuple[Term, Allocation]]) -> Bytes:
        machine, zero = self.machine, const(8, 0)
        byte: Value = Bytes(zero, zero, zero)
        for when, allocation in cases:
            offset, one = allocation.offset_of(address), const(address.width, 1)
            access = Access(TRUE, allocation, offset, one, NO_PROVENANCE, False)
            is_there = when & allocation.alive & allocation.holds(offset, one)
            if is_there is not FALSE:
                byte = select(is_there, read(machine, [access], 1), byte)
        assert isinstance(byte, Bytes)
        return machine.choices.use(byte)

    def _observed(self, leaf: Scalar | Bytes) -> Term:
        """Its bits and whether it is poison. The source may pass poison off as anything."""
        machine = self.machine
        if isinstance(leaf, Bytes):
            leaf = read_uninit(leaf, machine.model, machine.choices)
        mask = leaf.poison.sext(leaf.bits.width)
        seen = concat([leaf.bits & ~mask, mask.any()])
        if mask.value == 0 or machine.choices.side != "source":
            return seen
        return seen ^ concat([mask, mask.any()]) & machine.frozen(seen.width, OBSERVED)

    def _result(self, side_effects: SideEffects, label: str, key: Key) -> Value:
        call, machine, type = self.call, self.machine, self.call.instruction.type
        declared = self.declaration.result_attributes if self.declaration else {}
        label = f"{label} returns"
        value = self.inputs.value(type, label, key, "noundef" in declared)
        if isinstance(type, PointerType) and isinstance(value, Scalar):
            if "noalias" in declared and side_effects.label == "call":
                value = self._allocation(value, type, key)
            else:
                if "noalias" in declared | call.site.result_attributes:
                    machine.unchecked("noalias on the result of a call")
                value = self._pointer_result(side_effects, value, type, f"{label} {type}", key)
        parameters = self.declaration.parameters if self.declaration else []
        for index, argument in enumerate(call.arguments):
            if index < len(parameters) and "returned" in parameters[index].attributes:
                value = argument
            elif "returned" in call.claims(index):
                machine.unchecked("returned on a call")
        who = self.who
        if machine.state.warp is not None:
            who = f"in thread {thread_of(machine)}, {self._name}"
        self.environment.results.append((self.environment.side_effect(who, "returns"), type, value))
        return value

    def _pointer_result(
        self, side_effects: SideEffects, pointer: Scalar, type: PointerType, label: str, key: Key
    ) -> Value:
        """It may also be to an allocation in reach, or be based on an argument."""
        machine, get = self.machine, self.inputs.get
        offset = get(f"{label} moved by", pointer.bits.width, key, OFFSETS)
        result: Value = pointer
        local = side_effects.redirect(label, key, const(NUMBER_BITS, 0))
        for when, allocation in machine.state.memory.lookup(local) if side_effects.in_reach else ():
            start = make_pointer(machine, allocation.base, allocation.number, type.space)
            result = select(when, Scalar(start.bits + offset, FALSE, start.provenance), result)
        for name, argument, _, mod_ref in self._pointers():
            if "returns" in mod_ref.possible and argument.bits.width == offset.width:
                is_based = get(f"{label} is based on {name}", 1, key, EITHER)
                reason = f"{self.who} returns {name}, which the attributes of the call forbid"
                machine.ub_if(is_based & ("returns" not in mod_ref.allowed), reason)
                based = replace(argument, bits=argument.bits + offset)
                result = select(is_based, based, result)
        return result

    def _allocation(self, otherwise: Scalar, type: PointerType, key: Key) -> Value:
        """A `noalias` result is new memory with any contents, or null."""
        machine, inputs = self.machine, self.inputs
        width = min(32, machine.layout.index_bits(type.space) - 3)
        size = inputs.get("size of the result", width, key, (256, 0, 1, 4))
        fresh = allocate(machine, "heap", f"the result of {self.who}", size, 1, type.space)
        fresh.contents = Contents(lambda at: inputs.bytes("result", key, at.offset, at.count))
        pointer = pointer_to(machine, fresh, type.space)
        is_null = inputs.get("the result is null", 1, key, SOMETIMES)
        assert pointer.provenance is not None
        bits = ite(is_null, pointer.bits & 0, pointer.bits)
        return Scalar(bits, otherwise.poison, ite(is_null, NO_PROVENANCE, pointer.provenance))
