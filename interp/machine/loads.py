"""The instructions that touch memory: alloca, load, store and the atomics."""

from __future__ import annotations

from functools import partial

from interp.analysis.code import alignment_of
from interp.ir import Instruction, MetadataTuple
from interp.machine.access import check_access, read, write
from interp.machine.alias_metadata import with_alias_class
from interp.machine.allocating import allocate
from interp.machine.approximations import ALIAS_METADATA
from interp.machine.effects import Effect, Use, captured
from interp.machine.enforcing import enforce, metadata_attributes, value_attributes
from interp.machine.host import VolatileAccess
from interp.machine.invariants import hold_to_group
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.pointers import CAPABILITY_SPACE, pointer_to, revoke_uncaptured, space_of
from interp.machine.threads import RELEASING, begin_atomic, end_atomic, pass_ordering
from interp.machine.volatile import check_volatile
from memory.access import Access
from memory.provenance import ANYWHERE, CAPABILITY_TAG, provenance
from semantics.bytes import join_bytes
from semantics.context import Guarded
from semantics.encoding import PLAIN_LOAD, LoadMetadata, decode, encode, stored, violates_noundef
from semantics.rules import atomic_update
from semantics.terms import FALSE, TRUE, Term, const, ite
from semantics.types import Type
from semantics.values import POSITION_BITS, Bytes, Scalar, Value, map_leaves

_ALIAS_METADATA = frozenset({"tbaa", "alias.scope", "noalias"})


def alloca(machine: Machine, instruction: Instruction) -> Value:
    type, layout = instruction.element_type, machine.layout
    assert type is not None
    each = layout.alloc_size(type)
    count = TRUE
    if instruction.operands:
        count = machine.require_noundef(
            value_of(machine, instruction.operands[0]), "the count of alloca"
        ).bits
    size = count.zext(count.width + each.bit_length()) * each
    align, space = alignment_of(instruction, layout), space_of(instruction.type)
    frame, name = machine.state.frames[-1], f"%{instruction.name}"
    is_live = TRUE & (instruction not in frame.code.starts_dead)
    allocation = allocate(machine, "stack", name, size, align, space, in_lifetime=is_live)
    frame.slots.append(allocation.number.ones)
    return pointer_to(machine, allocation, space)


def load(machine: Machine, instruction: Instruction) -> Value:
    type = instruction.type
    pointer = value_of(machine, instruction.operands[0])
    accesses = _check(machine, instruction, 0, pointer, type, "the load", writing=False)
    if "tbaa" in instruction.metadata:
        accesses = with_alias_class(machine, instruction, accesses)
    data = _read(machine, instruction, [pointer], accesses, type)
    if instruction.metadata:
        if "invariant.group" in instruction.metadata:
            hold_to_group(machine, pointer, data)
        value = _load_with_metadata(machine, instruction, accesses, data)
    else:
        value = decoded(machine, data, type)
    if instruction.orderings:
        end_atomic(machine, instruction, TRUE)
    return value


def store(machine: Machine, instruction: Instruction) -> Value:
    value, pointer = (value_of(machine, each) for each in instruction.operands)
    type = instruction.operands[0].type
    if instruction.orderings:
        pass_ordering(machine, instruction, RELEASING)
    accesses = _check(machine, instruction, 1, pointer, type, "the store", writing=True)
    if "tbaa" in instruction.metadata:
        accesses = with_alias_class(machine, instruction, accesses)
    if instruction.orderings:
        begin_atomic(machine, instruction, pointer, accesses)
    if "captures" in instruction.metadata:
        value = _with_captured_provenance(machine, instruction, value)
    if "invariant.group" in instruction.metadata:
        hold_to_group(machine, pointer, encode(value, type, machine.layout, machine.choices))
    if "volatile" in instruction.flags:
        machine.host.volatile(_volatile(machine, instruction, [pointer, value], accesses), None)
    write_value(machine, accesses, value, type)
    for scope in machine.state.frames[-1].scopes:
        scope.stored(accesses, value)
    if instruction.orderings:
        end_atomic(machine, instruction, TRUE)
    return ()


def fence(machine: Machine, instruction: Instruction) -> Value:
    for watcher in machine.watchers:  # as LLVM has it, or calls could move past the function
        watcher.had_effect(Effect.WRITE_OTHER, TRUE)
    pass_ordering(machine, instruction, RELEASING)
    begin_atomic(machine, instruction, (), [])
    end_atomic(machine, instruction, TRUE)
    return ()


def atomicrmw(machine: Machine, instruction: Instruction) -> Value:
    _, operand = operands = [value_of(machine, each) for each in instruction.operands]
    type = instruction.type
    update = atomic_update(instruction.predicate, type, machine.model, machine.layout)
    accesses, old = _read_for_update(machine, instruction, operands)
    write_value(machine, accesses, update(machine, [machine.choices.use(old), operand]), type)
    end_atomic(machine, instruction, TRUE)
    return old


def cmpxchg(machine: Machine, instruction: Instruction) -> Value:
    _, expected, new = operands = [value_of(machine, each) for each in instruction.operands]
    accesses, old = _read_for_update(machine, instruction, operands)
    seen = machine.choices.use(old)
    assert isinstance(seen, Scalar) and isinstance(expected, Scalar)
    equal = Scalar(seen.bits.eq(expected.bits), seen.is_poison | expected.is_poison)
    succeeds = machine.require_noundef(equal, "the comparison of cmpxchg").bits
    if "weak" in instruction.flags:
        succeeds &= ~machine.host.fails_spuriously()
    write_value(machine, accesses, new, instruction.operands[2].type, succeeds)
    end_atomic(machine, instruction, succeeds)
    return old, Scalar(succeeds)


def store_value(machine: Machine, pointer: Value, value: Value, type: Type, what: str) -> None:
    """A plain store by a library function."""
    count, align = machine.layout.store_size(type), machine.layout.alignment(type)
    write_value(machine, check_access(machine, pointer, 0, count, what, True, align), value, type)


def decoded(
    machine: Machine, data: Bytes | None, type: Type, attributes: LoadMetadata = PLAIN_LOAD
) -> Value:
    value = decode(data, type, machine.layout, machine.model, machine.choices, attributes)
    if machine.settings.provenance == "wildcard":
        value = map_leaves(_as_wildcard, value)
    return (
        map_leaves(partial(_without_tags, machine), value) if machine.target == "cheri" else value
    )


def _with_captured_provenance(machine: Machine, store: Instruction, pointer: Value) -> Value:
    """The copy that a store with `!captures` writes."""
    node = machine.module.resolve(store.metadata["captures"])
    members = node.members if isinstance(node, MetadataTuple) else ()
    kept = captured(*(each.decode(errors="replace") for each in members if isinstance(each, bytes)))
    if not isinstance(pointer, Scalar) or pointer.provenance is None or Use.PROVENANCE in kept:
        return pointer
    pointer, tag = machine.tags.derive(pointer)
    revoke_uncaptured(machine, tag, kept, TRUE)
    return pointer


def _as_wildcard(leaf: Scalar | Bytes) -> Value:
    if isinstance(leaf, Bytes) or leaf.provenance is None:
        return leaf
    is_integer = leaf.provenance.eq(0) & leaf.bits.any()
    return Scalar(leaf.bits, leaf.poison, ite(is_integer, provenance(ANYWHERE), leaf.provenance))


def _without_tags(machine: Machine, leaf: Scalar | Bytes) -> Value:
    """Only a capability or memcpy carries the tag, not a narrower pointer or the byte type."""
    if isinstance(leaf, Scalar):
        is_whole = leaf.bits.width == machine.layout.pointer_bits(CAPABILITY_SPACE)
        if leaf.provenance is None or is_whole:
            return leaf
        return Scalar(leaf.bits, leaf.poison, leaf.provenance & ~CAPABILITY_TAG)
    if leaf.fragments is None:
        return leaf
    fragments = tuple(fragment & ~(CAPABILITY_TAG << POSITION_BITS) for fragment in leaf.fragments)
    return Bytes(leaf.bits, leaf.poison, leaf.unwritten, fragments)


def _load_with_metadata(
    machine: Machine, instruction: Instruction, accesses: list[Access], data: Bytes | None
) -> Value:
    type, metadata = instruction.type, instruction.metadata
    attributes = value_attributes(metadata_attributes(instruction, machine.module))
    if attributes.needs_defined:  # on the bytes first, since some models would freeze them
        indefinite = violates_noundef(data, type, machine.layout, machine.choices, machine.model)
        reason = "a load with !noundef reads poison, undef or never-written bytes"
        machine.ub_if(indefinite, reason, accesses[0] if len(accesses) == 1 else None)
    proposed = LoadMetadata("uninit_is_poison" in metadata, "freeze_bits" in metadata)
    return enforce(
        machine, decoded(machine, data, type, proposed), type, attributes, "the loaded value"
    )


def _check(
    machine: Machine,
    instruction: Instruction,
    position: int,
    pointer: Value,
    type: Type,
    what: str,
    writing: bool,
) -> list[Access]:
    machine.admit(type)
    layout, is_atomic = machine.layout, bool(instruction.orderings)
    count, align = layout.store_size(type), alignment_of(instruction, layout)
    if not machine.host.checks_alias_metadata and not _ALIAS_METADATA.isdisjoint(
        instruction.metadata
    ):
        machine.approximate(ALIAS_METADATA)
    space = space_of(instruction.operands[position].type)
    when = TRUE if count else FALSE
    check = check_volatile if "volatile" in instruction.flags else check_access
    return check(machine, pointer, space, count, what, writing, align, when, is_atomic)


def _read(
    machine: Machine,
    instruction: Instruction,
    operands: list[Value],
    accesses: list[Access],
    type: Type,
) -> Bytes | None:
    if instruction.orderings:
        begin_atomic(machine, instruction, operands[0], accesses)
        accesses = [each.in_memory(machine.state.memory) for each in accesses]
    count = machine.layout.store_size(type)
    data = read(machine, accesses, count) if count else None
    if "volatile" in instruction.flags:
        return machine.host.volatile(_volatile(machine, instruction, operands, accesses), data)
    return data


def write_value(
    machine: Machine, accesses: list[Access], value: Value, type: Type, when: Term = TRUE
) -> None:
    if machine.target == "cheri":
        value = map_leaves(partial(_without_tags, machine), value)
    value = stored(value, machine.model, Guarded(machine, when))
    if data := encode(value, type, machine.layout, machine.choices):
        write(machine, accesses, data, when)


def _read_for_update(
    machine: Machine, instruction: Instruction, operands: list[Value]
) -> tuple[list[Access], Value]:
    type, what = instruction.operands[1].type, f"the {instruction.opcode}"
    pass_ordering(machine, instruction, RELEASING)
    sources = _check(machine, instruction, 0, operands[0], type, what, writing=False)
    old = decoded(machine, _read(machine, instruction, operands, sources, type), type)
    return _check(machine, instruction, 0, operands[0], type, what, writing=True), old


def _volatile(
    machine: Machine, instruction: Instruction, operands: list[Value], accesses: list[Access]
) -> VolatileAccess:
    """`operands` start with the pointer."""
    types = [each.type for each in instruction.operands][
        :: -1 if instruction.opcode == "store" else 1
    ]
    type, layout = types[1] if types[1:] else instruction.type, machine.layout
    parts = [data for each in operands[1:] if (data := encode(each, type, layout, machine.choices))]
    verb = " ".join(filter(None, (instruction.opcode, instruction.predicate)))
    count = const(machine.offset_bits, layout.store_size(type))
    typed = tuple(zip(types, operands, strict=True))
    return VolatileAccess(verb, typed, count, accesses, type, join_bytes(parts) if parts else None)
