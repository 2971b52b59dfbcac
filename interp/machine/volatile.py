"""Volatile accesses. The host is told of each, and may have a device where there is no memory."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from interp.machine.access import LONGEST_CHUNK, announce, check_accessible, copy, fill, read, write
from interp.machine.call_site import Call
from interp.machine.effects import Effect, Use
from interp.machine.host import VolatileAccess
from interp.machine.machine import Machine
from interp.machine.pointers import address_in, allocation_id, pointees
from memory.access import Access
from semantics.bytes import join_bytes
from semantics.terms import FALSE, TRUE, Term, any_of, const
from semantics.value_attributes import is_aligned
from semantics.values import Bytes, Scalar, Value


def check_volatile(
    machine: Machine,
    pointer: Value,
    space: int,
    count: Term | int,
    what: str,
    writing: bool = False,
    align: int = 1,
    when: Term = TRUE,
    atomic: bool = False,
) -> list[Access]:
    """As `check_access`. It gives the parts that go to memory, and not to a device."""
    if when is FALSE:
        return []
    pointer = machine.require_noundef(pointer, f"the pointer of {what}", when)
    is_memory = when
    if machine.host.has_devices:
        misaligned = ~is_aligned(address_in(machine, pointer, space), align)
        machine.ub_if(when & misaligned, f"{what} is not aligned to {align}")
        is_memory &= _is_memory(machine, pointer, space, count, writing)
    check = partial(
        check_accessible, machine, pointer, space, count, what, align=align, atomic=atomic
    )
    parts = check(writing=writing, when=is_memory)
    if writing and machine.host.has_devices:
        # A device that plain loads may read gives back what was stored, writable or not.
        is_readable = _is_memory(machine, pointer, space, count, False, only="caller")
        parts = check(writing=False, when=is_memory | when & is_readable)
    parts = [replace(each, writing=writing, volatile=True) for each in parts]
    for each in parts:
        announce(machine, each)
    # An intrinsic has the memory effects that it is declared with. Neither synchronises.
    effects = [Effect.READ_INACCESSIBLE, Effect.WRITE_INACCESSIBLE] * (machine.callee is None)
    for scope in machine.state.frames[-1].scopes:
        scope.captured(pointer, Use.ADDRESS, when)
        for effect in effects:
            scope.had_effect(effect, when)
    return parts


def is_volatile(call: Call) -> bool:
    """Of a call to memcpy, memmove or memset."""
    flag = call.arguments[3] if len(call.arguments) > 3 else None
    return call.is_intrinsic and isinstance(flag, Scalar) and flag.bits is not FALSE


def volatile_copy(
    machine: Machine, call: Call, count: Term, to: list[Access], source: list[Access]
) -> None:
    """A load and a store of no type, which is what passes make of a short one."""
    load, store = _part(call, 1, "load", count, source), _part(call, 0, "store", count, to)
    if not (length := count.value) or length > LONGEST_CHUNK:
        machine.host.volatile(load, None)
        machine.host.volatile(replace(store, origin=source), None)
        copy(machine, to, source)
        return
    data = machine.host.volatile(load, read(machine, source, length))
    assert data is not None
    machine.host.volatile(replace(store, data=data), None)
    write(machine, to, machine.choices.use(data))


def volatile_fill(machine: Machine, call: Call, count: Term, to: list[Access], byte: Bytes) -> None:
    length = count.value if count.value and count.value <= LONGEST_CHUNK else 1
    data = join_bytes([byte] * length)
    machine.host.volatile(replace(_part(call, 0, "store", count, to), data=data), None)
    fill(machine, to, byte)


def _part(call: Call, index: int, verb: str, count: Term, parts: list[Access]) -> VolatileAccess:
    return VolatileAccess(verb, ((call.type_of(index), call.arguments[index]),), count, parts)


def _is_memory(
    machine: Machine, pointer: Scalar, space: int, count: Term | int, writing: bool, only: str = ""
) -> Term:
    """A pointer into the function's own allocation names no device, wherever it points."""
    assert pointer.provenance is not None
    address, width = address_in(machine, pointer, space), machine.offset_bits
    count = const(width, count) if isinstance(count, int) else count.resize(width)
    found = []
    for when, allocation in pointees(machine, allocation_id(pointer), address):
        offset = allocation.offset_of(address)
        access = Access(when, allocation, offset, count, pointer.provenance, writing)
        is_valid = access.is_valid(space if machine.target == "gpu" else 0)
        if only in ("", allocation.kind):
            found.append(when & (is_valid | allocation.is_local))
    return any_of(found)
