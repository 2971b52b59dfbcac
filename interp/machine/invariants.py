"""Bytes that do not change: `!invariant.load`, constant `!tbaa`, `llvm.invariant.start`, and
`!invariant.group`."""

from __future__ import annotations

from dataclasses import replace

from interp.analysis.code import callee_name
from interp.analysis.tbaa import is_constant
from interp.ir import Instruction, Module
from interp.machine.approximations import unchecked
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, pointees
from interp.machine.watching import ExternalAccesses, Watcher, watcher_of
from memory.access import Access
from memory.footprint import Extent, Footprint
from memory.provenance import TAG_BITS, number_in
from semantics.bytes import fragments_of, provenance_in
from semantics.choices import change_terms
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.undef import fill_undefs
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, map_leaves

_LOADED = "bytes that a load takes to be invariant are also changed"
_STARTED = "bytes are changed between llvm.invariant.start and its end"
_GROUP = "accesses with !invariant.group through one pointer have different values"


class Invariants(Watcher):
    """A local may be filled before the first such load. Any write but a `store` is a change."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.invariant, self.written = Footprint(), Footprint()
        self.external: list[tuple[Term, ExternalAccesses]] = []
        self.callers_writes: tuple[ExternalAccesses, ...] = ()  # before the call, and after it
        self.started: dict[int, list[Extent]] = {}  # by the result of llvm.invariant.start
        self._starts = 0

    def accessed(self, access: Access) -> None:
        machine = self.machine
        if access.is_external or access.frees:
            return
        if access.writing and not _is_store(machine):
            self._changed(access, TRUE)
        elif not access.writing and self._is_invariant_load():
            extent = access.extent(TRUE)
            changes = [guard & each.writes(extent) for guard, each in self.external]
            changes += [each.writes(extent) for each in self.callers_writes[:1]]
            changed = any_of(changes) & (not access.allocation.is_local)
            machine.ub_if(self.written.meets(extent) | changed, _LOADED, access)
            self.invariant.add(access.extent(machine.state.guard))

    def storing(self, access: Access, data: Bytes, when: Term) -> None:
        if _is_store(self.machine):
            place = access.place(data.bits.width // 8)
            old = access.allocation.contents.read(place, self.machine.choices)
            self._changed(access, when & _differ(old, data))

    def accessed_externally(self, accesses: ExternalAccesses) -> None:
        self.machine.ub_if(any_of(map(accesses.writes, self.invariant)), _LOADED)
        self.machine.ub_if(any_of(map(accesses.writes, self._running())), _STARTED)
        self.external.append((self.machine.state.guard, accesses))

    def finished(self) -> None:
        for accesses in self.callers_writes[1:]:
            self.accessed_externally(accesses)

    def start(self, pointer: Scalar, size: Term) -> int:
        machine, extents = self.machine, []
        address, number = fill_undefs([pointer.bits, allocation_id(pointer)])
        for when, allocation in pointees(machine, number, address):
            offset = allocation.offset_of(address)
            count = ite(size.all(), allocation.size - offset, size.resize(offset.width))
            when &= machine.state.guard & ~fill_undefs([pointer.is_poison])[0] & allocation.writable
            extents.append(Extent(when, allocation.number, offset, count))
        self._starts += 1
        self.started[self._starts] = extents
        return self._starts

    def end(self, token: Term) -> None:
        for number, extents in list(self.started.items()):
            ends = self.machine.state.guard & token.eq(number)
            self.started[number] = [replace(each, when=each.when & ~ends) for each in extents]
            if all(each.when is FALSE for each in self.started[number]):
                del self.started[number]

    def _is_invariant_load(self) -> bool:
        machine, by_type = self.machine, self.machine.host.checks_alias_metadata
        instruction = machine.instruction
        return instruction is not None and is_invariant_load(instruction, machine.module, by_type)

    def _running(self) -> list[Extent]:
        return [each for extents in self.started.values() for each in extents]

    def _changed(self, access: Access, when: Term) -> None:
        machine, extent = self.machine, access.extent(when)
        machine.ub_if(self.invariant.meets(extent), _LOADED, access)
        machine.ub_if(any_of(map(extent.meets, self._running())), _STARTED, access)
        if not access.allocation.is_local:
            self.written.add(access.extent(when & machine.state.guard))


class InvariantGroups(Watcher):
    """LangRef ties a group to an SSA value, and passes merge the values that are copies of one.

    So a pointer stays the same through memory and calls. Each parameter of the outermost function,
    and each result of a launder, is another: it gets a based-on tag.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.tags: list[int] = []
        self.seen: dict[object, list[tuple[Term, tuple[Term, ...], Bytes]]] = {}

    def given(self, argument: Value) -> Value:
        return map_leaves(self._tagged, argument)

    def accessed_value(self, pointer: Scalar, data: Bytes) -> None:
        machine, state = self.machine, self.machine.state
        assert pointer.provenance is not None
        address, provenance = fill_undefs(
            [pointer.bits.resize(machine.offset_bits), pointer.provenance]
        )
        group = const(TAG_BITS, 0)
        for tag in self.tags:
            group = ite(machine.tags.is_based_on(provenance, tag), const(TAG_BITS, tag), group)
        name, data = (address, number_in(provenance), group), change_terms(data, fill_undefs)
        key = None if None in (values := tuple(each.value for each in name)) else values
        lists = [self.seen.get(k, []) for k in (key, None)] if key else self.seen.values()
        is_new = True
        for guard, other, then in (each for found in lists for each in found):
            same = state.given(guard)
            for ours, theirs in zip(name, other, strict=True):
                same &= ours.eq(theirs)
            if same is not FALSE and then.bits.width == data.bits.width:
                machine.ub_if(same & _differ(then, data), _GROUP)
                is_new &= same is not TRUE
        if is_new:
            self.seen.setdefault(key, []).append((state.guard, name, data))

    def _tagged(self, leaf: Scalar | Bytes) -> Value:
        if isinstance(leaf, Bytes) or leaf.provenance is None:
            return leaf
        leaf, tag = self.machine.tags.derive(leaf)
        self.tags.append(tag)
        return leaf


def is_invariant_load(instruction: Instruction, module: Module, by_type: bool = True) -> bool:
    metadata = instruction.metadata
    if instruction.opcode != "load" or not metadata:
        return False
    return "invariant.load" in metadata or by_type and is_constant(metadata.get("tbaa"), module)


def starts_invariant(instruction: Instruction) -> bool:
    return callee_name(instruction).startswith("llvm.invariant.start")


def invariant_start(machine: Machine, call: Call) -> Value:
    size, pointer = call.arguments
    assert isinstance(size, Scalar) and isinstance(pointer, Scalar)
    token = 0
    if machine.host.checks_alias_metadata and (
        found := watcher_of(machine.global_watchers, Invariants)
    ):
        token = found.start(pointer, size.bits)
    else:
        machine.approximate(unchecked("llvm.invariant.start"))
    return Scalar(const(machine.layout.bits(call.instruction.type), token), FALSE, NO_PROVENANCE)


def invariant_end(machine: Machine, call: Call) -> Value:
    token = call.arguments[0]
    if isinstance(token, Scalar) and (found := watcher_of(machine.global_watchers, Invariants)):
        found.end(fill_undefs([token.bits])[0])
    return ()


def launder(machine: Machine, call: Call) -> Value:
    groups = watcher_of(machine.global_watchers, InvariantGroups)
    return groups.given(call.arguments[0]) if groups else call.arguments[0]


def hold_to_group(machine: Machine, pointer: Value, data: Bytes | None) -> None:
    """For a load or a store with `!invariant.group`."""
    if (groups := watcher_of(machine.global_watchers, InvariantGroups)) is None:
        machine.approximate(unchecked("!invariant.group"))
    elif data is not None and isinstance(pointer, Scalar):
        groups.accessed_value(pointer, data)


def _differ(old: Bytes, new: Bytes) -> Term:
    differs = old.bits.ne(new.bits) | (old.poison ^ new.poison).any()
    differs |= (old.unwritten ^ new.unwritten).any()
    if old.fragments or new.fragments:
        for pair in zip(fragments_of(old), fragments_of(new), strict=True):
            differs |= Term.ne(*(number_in(provenance_in(each)) for each in pair))
    return differs


def _is_store(machine: Machine) -> bool:
    return machine.instruction is not None and machine.instruction.opcode == "store"
