"""One call to a function without a body, or to inline assembly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from interp.check.calls.callees import allocation_kinds, callee_key, convention_of
from interp.check.calls.environment import Environment
from interp.check.calls.escape import Reachable, join
from interp.check.calls.events import ReadSet
from interp.check.calls.objects import OwnObjects, View, pointer_name
from interp.check.calls.side_effects import SideEffects
from interp.check.inputs.arbitrary import Key
from interp.check.inputs.unknowns import EITHER, OFFSETS, SOMETIMES
from interp.machine.access import read
from interp.machine.allocating import allocate
from interp.machine.approximations import Approximation, of_source, unchecked
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use, is_observable, permitted, permitted_through
from interp.machine.pointers import allocation_id, make_pointer, pointer_to, revoke_uncaptured
from interp.machine.threads import is_convergent, meet, pass_barrier, thread_of
from interp.machine.unwinding import throw_if
from interp.machine.warp import COUNT_BITS
from memory.access import Access
from memory.allocation import Allocation
from memory.contents import Contents, Sweep
from memory.memory import Memory
from memory.provenance import CALLER_BITS, NUMBER_BITS
from semantics.bytes import read_uninit
from semantics.encoding import POISON_BYTE, build
from semantics.errors import Unsupported
from semantics.rules import select
from semantics.rules.lanes import as_scalar
from semantics.terms import FALSE, TRUE, Term, all_of, any_of, concat, const, ite
from semantics.types import PTR, VOID, IntType, PointerType, Type, lane_type
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, leaves

OBSERVED = "observed"  # the origin of the source's choice of what a callee makes of poison
_PROBES = 2
_ALIGNMENT_BITS = 12
_PAST_A_SLOT = of_source("a callee reads past the end of a stack slot")
_RACING_CALLS = Approximation("calls to external functions by several threads may race")
_UNWINDING_PEER = of_source("a convergent call unwinds in one of several threads")


class ExternalCall:
    """All that the callee does is uninterpreted functions of a `key`, which both sides share.

    If it may write, the key is the call's index among the observable calls. Otherwise it is the
    arguments, and the bytes that the callee reads at places that the input chooses.
    """

    def __init__(self, environment: Environment, call: Call) -> None:
        self.environment, self.call, self.who = environment, call, call.label
        self.inputs, self.machine = environment.inputs, environment.machine
        self.name = callee_key(call.instruction, call.callee)
        self.declaration = environment.callees.declaration(self.name) or call.callee
        self.declared = self.declaration.attributes if self.declaration else {}
        self.possible = environment.callees.effects(self.name) & permitted(self.declared)
        self.peers: dict[int, list[Value]] = {}

    def run(self) -> Value:
        machine, call = self.machine, self.call
        if any("returns_twice" in each for each in call.function_attributes):
            raise Unsupported("the attribute returns_twice")
        if is_convergent(call.instruction, machine.module):
            self.peers = meet(machine, call.name)
        if Effect.SYNC in self.possible and self.possible & Effect.WRITE and self.peers:
            pass_barrier(machine)  # it may be one, and then the accesses around it do not race
        effects = self.environment.callees.effects(self.name)
        return self._writing() if effects & Effect.WRITE else self._reading(is_observable(effects))

    def _writing(self) -> Value:
        environment, state = self.environment, self.machine.state
        if environment.callees.dropped_on_slots.get(self.call.instruction):
            key = [state.count("dropped calls", COUNT_BITS)]
            effects = self._side_effects(self._own_objects(key), "dropped call")
            reads = self._read_set(effects)
        else:
            key = [environment.index()]
            effects = self._side_effects(environment.objects(self.name, key), "call")
            reads = self._read_set(effects)
            self._record(effects, reads)
        environment.let_write(effects)
        effects.effect(Effect.RECURSE)
        if Effect.WRITE_INACCESSIBLE in self.possible:
            state.epoch += 1
        if state.warp is not None and not self.peers:
            may_stop = bool(self.possible & (Effect.DIVERGE | Effect.UNWIND))
            self.machine.approximate(_RACING_CALLS, effects.changes_memory | may_stop)
        self._end(effects, reads.elsewhere is not FALSE)
        for index, name, *_ in self._pointers() if environment.is_source else ():
            if "initializes" in self.call.attributes_of(index):
                effects.require_write(name)
        return self._result(effects, effects.label, key, may_allocate=True)

    def _reading(self, observable: bool) -> Value:
        machine = self.machine
        effects = self._side_effects(self._own_objects([]), self.who)
        reads = self._read_set(effects)
        given = list(self._what_it_gets(effects, reads))
        key = list(map(self._observed, given))
        if Effect.READ_INACCESSIBLE in self.possible:
            epoch = machine.state.epoch
            key.append(epoch & effects.flag("reads inaccessible memory").sext(epoch.width))
        if self.peers:
            key.append(const(8, thread_of(machine)))
        widths = "+".join(str(each.width) for each in key)
        label = f"{self.name or self.who}{list(self.peers)} given {widths}"
        if not any(
            "speculatable" in each for each in (self.declared, *self.call.function_attributes)
        ):
            fails = self.inputs.get(f"{label} is undefined", 1, key, SOMETIMES)
            machine.ub_if(
                fails, f"{self.who} is not speculatable, so it may have undefined behaviour"
            )
        elif "speculatable" not in self.declared:
            machine.approximate(unchecked("speculatable on a call"))
        self.environment.let_write(effects)
        fixed = [machine.choices.freeze(Scalar(each)).bits for each in key]
        if observable:
            is_new = ~self._repeats(label, concat([TRUE, *fixed]))
            self._record(None, reads, is_new, self._without_addresses(given))
        self._end(self._side_effects(self._own_objects(fixed), label), False)
        return self._result(effects, label, key, may_allocate=False)

    def _own_objects(self, key: Key) -> OwnObjects:
        return OwnObjects(self.machine, View(self.name, key, self.machine.state.guard))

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

    def _side_effects(self, objects: OwnObjects, label: str) -> SideEffects:
        log = self.environment.side_effects
        effects = SideEffects(self.inputs, objects, self.who, label, self.possible, log)
        effects.may_be_barrier = bool(self.peers)
        effects.tells_errno_apart = self.environment.callees.tells_errno_apart
        effects.enters_module = "nocallback" not in self.declared or Effect.SYNC in self.possible
        return effects

    def _without_addresses(self, given: list[Scalar | Bytes]) -> Value | None:
        """All that a callee gets, if it cannot tell a copy from the original."""
        callees = self.environment.callees
        if self.possible & (Effect.READ_OTHER | Effect.READ_ERRNO) or self.call.callee is None:
            return None
        if any(callees.sees_address(self.name, index) for index, *_ in self._pointers()):
            return None
        return tuple(Scalar(e.bits, e.poison) if isinstance(e, Scalar) else e for e in given)

    def _record(
        self,
        effects: SideEffects | None,
        reads: ReadSet,
        when: Term = TRUE,
        given: Value | None = None,
    ) -> None:
        call, environment = self.call, self.environment
        arguments = environment.arguments_of(call)
        if call.callee is None and call.address is not None:
            arguments += ((call.site.callee.type, call.address),)
        view = effects.view if effects else None
        event = environment.event(self.who, arguments, reads, view, tuple(self.peers))
        if effects is not None:
            self._hide_uninitialised(effects, reads, event.memory)
        is_musttail = "musttail" in call.instruction.flags and len(self.machine.state.frames) == 1
        convention = self.name, *convention_of(call, self.machine.layout)
        event = replace(event, convention=convention, is_musttail=is_musttail, given=given)
        environment.record(event, when)

    def _hide_uninitialised(self, effects: SideEffects, reads: ReadSet, memory: Memory) -> None:
        """Through an argument with `initializes`, the callee sees those bytes as poison."""
        for index, name, pointer, *_ in self._pointers():
            ranges: Any = [
                each.get("initializes", ()) for each in self.call.argument_attributes(index)
            ]
            accesses = effects.read_through.get(name, ())
            others = [a for n, each in effects.read_through.items() if n != name for a in each]
            for access in accesses if any(ranges) else ():
                allocation = access.allocation
                seen = any_of(a.when & a.allocation.number.eq(allocation.number) for a in others)
                if allocation.is_local:
                    seen |= reads.elsewhere & memory.current(allocation).escaped
                else:
                    seen |= replace(reads, pointed_at=()).includes(allocation.number)
                start = allocation.offset_of(fill_undefs([pointer.bits])[0])
                for low, high in dict.fromkeys(one for each in ranges for one in each):
                    part = replace(access, offset=start + low, count=const(start.width, high - low))
                    sweep = Sweep.over(part.extent(~seen), lambda _: POISON_BYTE)
                    memory.own(allocation).contents.append(sweep, TRUE)

    def _pointers(self) -> Iterator[tuple[int, str, Scalar, int, Use]]:
        """Each with its argument's index, its name, its space, and what may be done with it."""
        for index, argument in enumerate(self.call.arguments):
            uses = permitted_through(self._declared_for(index))
            if "byval" in self.call.attributes_of(index):
                uses = Use.READ
            if not self.possible & (Effect.WRITE | Effect.UNWIND) and self._is_void:
                uses &= Use.ACCESS  # it has nowhere to leave what it learns
            lane = lane_type(self.call.type_of(index))
            space = lane.space if isinstance(lane, PointerType) else 0
            for number, leaf in enumerate(leaves(argument)):
                if isinstance(leaf, Scalar) and leaf.provenance is not None:
                    yield index, pointer_name(index, number), leaf, space, uses

    @property
    def _is_void(self) -> bool:
        return self.call.instruction.type is VOID

    def _declared_for(self, index: int) -> dict[str, object]:
        parameters = self.declaration.parameters if self.declaration else []
        return parameters[index].attributes if index < len(parameters) else {}

    def _read_set(self, effects: SideEffects) -> ReadSet:
        may_fault = "speculatable" not in self.declared
        for index, name, pointer, space, uses in self._pointers():
            if "sret" in self.call.attributes_of(index):
                effects.view.results.add(name)
            effects.use_pointer(name, pointer, space, uses, may_fault)
        given: Reachable = {}
        for leaf in leaves(tuple(self.call.arguments)):
            if isinstance(leaf, Bytes) or leaf.provenance is None:
                given = join(given, effects.objects.escapes.named_by([leaf]))
        return effects.look(given)

    def _end(self, effects: SideEffects, may_read_all: bool) -> None:
        """Leaves the path where the callee returns, and forks one where it unwinds."""
        machine, environment = self.machine, self.environment
        never_returns = Effect.RETURN not in self.possible
        unwinds = effects.effect(Effect.UNWIND)
        if never_returns and Effect.DIVERGE not in self.possible:
            unwinds = TRUE & (Effect.UNWIND in self.possible)
        if len(self.peers) > 1:
            machine.approximate(_UNWINDING_PEER, unwinds)
        if unwinds is not FALSE:
            exception = self.inputs.value(PTR, f"{effects.label} throws", effects.key, True)
            assert isinstance(exception, Scalar) and machine.callee is not None
            frames = machine.state.frames
            if all(each.block.instructions[each.index].opcode != "invoke" for each in frames):
                log = machine.state.memory.non_local.log
                environment.thrower = log, may_read_all and not machine.callee.scopes
            try:
                throw_if(machine, unwinds, exception)
            finally:
                environment.thrower = None
        diverges = effects.effect(Effect.DIVERGE, TRUE if never_returns else None)
        if never_returns and diverges is FALSE:
            machine.stop("ub", f"the attributes of {self.who} leave it no way to end")
        machine.leave_if(diverges)

    def _what_it_gets(self, effects: SideEffects, reads: ReadSet) -> Iterator[Scalar | Bytes]:
        call, get = self.call, self.inputs.get
        own = [self._as_seen(index) for index in range(len(call.arguments))]
        own += [call.address] if call.address and not call.callee else []
        yield from leaves((*own, *(value for each in self.peers.values() for value in each)))
        width = self.machine.offset_bits
        for probe in range(_PROBES):
            for _, name, pointer, *_ in self._pointers():
                if (accesses := effects.read_through.get(name)) is not None:
                    distance = get(f"{self.who} looks at {name} {probe}", width, (), OFFSETS)
                    address = fill_undefs([pointer.bits])[0].resize(width) + distance
                    yield self._byte_at(address, [(a.when, a.allocation) for a in accesses])
            if self.possible & (Effect.READ_OTHER | Effect.READ_ERRNO):
                yield self._byte_elsewhere(effects, reads, f"{self.who} looks at {probe}")

    def _as_seen(self, index: int) -> Value:
        """A callee that does not capture an address behaves the same wherever that is."""
        argument = self.call.arguments[index]
        is_pointer = isinstance(argument, Scalar) and argument.provenance is not None
        if not is_pointer or self.environment.callees.sees_address(self.name, index):
            return argument
        assert isinstance(argument, Scalar)
        is_null = argument.bits.eq(0) & ~allocation_id(argument).any()
        return replace(argument, bits=is_null.zext(argument.bits.width))

    def _byte_elsewhere(self, effects: SideEffects, reads: ReadSet, name: str) -> Bytes:
        get, memory = self.inputs.get, self.machine.state.memory
        blocks = (1, 2, *list(self.inputs.caller.fixed)[:4])
        block = get(f"{name} block", CALLER_BITS, (), blocks)
        address = self.inputs.caller.facts(block).base
        address += get(f"{name} offset", address.width, (), OFFSETS)
        number = block.zext(NUMBER_BITS)
        if Effect.READ_OTHER in self.possible:
            reads = replace(reads, pointed_at=())
        cases = [(when & reads.includes(number), each) for when, each in memory.lookup(number)]
        cases += [(when, memory.allocations[each]) for each, when in reads.local.items()]
        return self._byte_at(address, cases)

    def _byte_at(self, address: Term, cases: list[tuple[Term, Allocation]]) -> Bytes:
        machine, zero = self.machine, const(8, 0)
        byte: Value = Bytes(zero, zero, zero)
        for when, allocation in cases:
            offset, one = allocation.offset_of(address), const(address.width, 1)
            access = Access(TRUE, allocation, offset, one, NO_PROVENANCE, False)
            if allocation.is_on_stack:  # how large a slot is cannot be observed
                byte = select(when, POISON_BYTE, byte)
                machine.approximate(_PAST_A_SLOT, when & ~access.is_valid())
            if (is_there := when & access.is_valid()) is not FALSE:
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
        if mask.value == 0 or not self.environment.is_source:
            return seen
        return seen ^ concat([mask, mask.any()]) & machine.frozen(seen.width, OBSERVED)

    def _result(self, effects: SideEffects, label: str, key: Key, may_allocate: bool) -> Value:
        call, machine, type = self.call, self.machine, self.call.instruction.type
        declared = self.declaration.result_attributes if self.declaration else {}
        label = f"{label} returns"
        value = self.inputs.value(type, label, key, "noundef" in declared)
        if isinstance(type, PointerType) and isinstance(value, Scalar):
            is_fresh = self.environment.callees.source_has(self.name, None, "noalias")
            is_fresh |= "alloc" in allocation_kinds(self.declared)
            if is_fresh and may_allocate:
                value = self._allocation(value, type, key)
            else:
                if is_fresh:
                    machine.approximate(unchecked("noalias on the result of a read-only call"))
                value = self._pointer_result(effects, value, type, f"{label} {type}", key)
        else:
            members = iter(enumerate(leaves(value)))
            value = build(
                type, lambda leaf: self._member(effects, leaf, *next(members), label, key)
            )
        for index, argument in enumerate(call.arguments):
            if self.environment.callees.returns_argument(self.name, index):
                value = argument
        who = self.who
        if machine.state.warp is not None:
            who = f"in thread {thread_of(machine)}, {who}{with_threads(tuple(self.peers))}"
        self.environment.results.append((self.environment.side_effect(who, "returns"), type, value))
        return value

    def _member(
        self,
        effects: SideEffects,
        type: Type,
        index: int,
        leaf: Scalar | Bytes,
        label: str,
        key: Key,
    ) -> Scalar | Bytes:
        """A field or lane may be any pointer that a result may, and a number may be its address."""
        machine, label = self.machine, f"{label} member {index}"
        if isinstance(leaf, Bytes):
            return leaf
        if isinstance(type, PointerType):
            return as_scalar(self._pointer_result(effects, leaf, type, label, key))
        is_address = isinstance(type, IntType) and type.bits == machine.layout.pointer_bits(0)
        if not is_address or not self.environment.callees.makes_pointers:
            return leaf
        number, address = effects.own_pointer(label, key)
        for when, allocation in machine.state.memory.lookup(number):
            machine.state.memory.expose(allocation, when, machine.state.guard)
        return as_scalar(select(number.any(), Scalar(address.resize(leaf.bits.width)), leaf))

    def _pointer_result(
        self, effects: SideEffects, pointer: Scalar, type: PointerType, label: str, key: Key
    ) -> Value:
        """It may also be to an object that the callee knows, or be based on an argument."""
        machine, get = self.machine, self.inputs.get
        number, address = effects.own_pointer(label, key)
        result: Value = pointer
        if number.value != 0:
            result = select(
                number.any(), make_pointer(machine, address, number, type.space), result
            )
        offset = get(f"{label} moved by", pointer.bits.width, key, OFFSETS)
        for index, name, argument, *_ in self._pointers():
            uses = permitted_through(self._declared_for(index), by_return=True)
            is_copy = "byval" in self.call.attributes_of(index)
            if Use.ADDRESS not in uses or is_copy or argument.bits.width != offset.width:
                continue
            if Use.PROVENANCE not in uses:
                argument, tag = machine.tags.derive(argument)
                revoke_uncaptured(machine, tag, uses, TRUE)
            is_based = get(f"{label} is based on {name}", 1, key, EITHER)
            result = select(is_based, replace(argument, bits=argument.bits + offset), result)
        return result

    def _allocation(self, otherwise: Scalar, type: PointerType, key: Key) -> Value:
        """A `noalias` result is new memory with any contents, or null."""
        machine, inputs = self.machine, self.inputs
        width = min(32, machine.layout.index_bits(type.space) - 3)
        size = inputs.get("size of the result", width, key, (256, 0, 1, 4))
        kinds, name = allocation_kinds(self.declared), f"the result of {self.who}"
        fresh = allocate(machine, "heap", name, size, 1, type.space, "zeroed" in kinds)
        if not kinds & {"zeroed", "uninitialized"}:
            fresh.contents = Contents(lambda at: inputs.bytes("result", key, at.offset, at.count))
        fresh.family = inputs.get("family of the result", fresh.family.width, key, (0,))
        # How it is aligned is the callee's choice, and so the same on both sides.
        low = min(_ALIGNMENT_BITS, width // 2)
        fresh.base = fresh.base & -(1 << low) | inputs.get(
            "low bits of the result", low, key, (16,)
        ).zext(fresh.base.width)
        pointer = pointer_to(machine, fresh, type.space)
        is_null = inputs.get("the result is null", 1, key, SOMETIMES)
        assert pointer.provenance is not None
        bits = ite(is_null, pointer.bits & 0, pointer.bits)
        return Scalar(bits, otherwise.poison, ite(is_null, NO_PROVENANCE, pointer.provenance))


def with_threads(threads: tuple[int, ...]) -> str:
    """What is said of a call to tell who met at it."""
    listed = ", ".join(map(str, threads))
    return listed and f" with thread{'s' * (len(threads) > 1)} {listed}"
