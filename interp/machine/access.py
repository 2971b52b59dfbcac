"""Reading and writing through a pointer, with every check that an access must pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from interp.machine.machine import Machine
from interp.machine.pointers import (
    address_in,
    allocation_id,
    is_addressable,
    is_based_on_null,
    is_capability,
    null_is_valid,
    pointees,
)
from interp.machine.watching import Watcher
from memory.access import Access
from memory.contents import Place, Sweep, blank, choose
from memory.provenance import EXPOSED, is_wildcard
from semantics.bytes import join_bytes
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.value_attributes import is_aligned
from semantics.values import NO_PROVENANCE, Bytes, Value

LONGEST_CHUNK = 64  # bytes that a copy moves as one term; a longer one is looked up byte by byte
_LONGEST_WATCHED = 1 << 16  # bytes of a copy that a scope can follow


def check_access(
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
    """Checks an access and tells the watchers of it. `what` names it in messages."""
    accesses = check_accessible(machine, pointer, space, count, what, writing, align, when, atomic)
    for access in accesses:
        announce(machine, access)
    return accesses


def check_accessible(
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
    """Checks that the bytes could be accessed, where `when` holds."""
    if when is FALSE:
        return []
    pointer = machine.require_noundef(pointer, f"the pointer of {what}", when)
    assert pointer.provenance is not None
    width = machine.offset_bits
    if isinstance(count, int):
        count = const(width, count)
    elif count.width > width:
        machine.ub_if(when & count.lshr(width).any(), f"{what} is longer than any allocation")
    count = count.resize(width)
    address, number = address_in(machine, pointer, space), allocation_id(pointer)
    if null_is_valid(machine, space):  # then a pointer that is based on null is as good as any
        number = _based_on_null(machine, number, address, space, when)
    cases = [
        (case & is_addressable(machine, allocation, space), allocation)
        for case, allocation in pointees(machine, number, address)
    ]
    if (has_no_allocation := when & ~any_of([case for case, _ in cases])) is not FALSE:
        _report_no_allocation(machine, has_no_allocation, number, address, what)
    if machine.tags.has_revoked:
        revoked = when & machine.tags.is_revoked(pointer.provenance, writing)
        machine.ub_if(revoked, f"{what} goes through a pointer whose provenance was not captured")
    volatile = machine.instruction is not None and "volatile" in machine.instruction.flags
    accesses = []
    for case, allocation in cases:
        offset = allocation.offset_of(address)
        access = Access(
            when & case,
            allocation,
            offset,
            count,
            pointer.provenance,
            writing,
            align,
            atomic,
            volatile,
        )
        _check_allocation(machine, access, space, what)
        accesses.append(access)
    if align > 1:
        misaligned = when & ~is_aligned(address, align)
        if misaligned is not FALSE:
            only = accesses[0] if len(accesses) == 1 else None
            machine.ub_if(misaligned, f"{what} is not aligned to {align}", only)
    if is_capability(machine, space):
        machine.ub_if(
            when & ~pointer.provenance.sign(), f"{what} faults: the capability has no tag"
        )
        if (floor := machine.tags.floor(pointer)) is not None:
            below = (address.resize(width) - floor).sign()
            machine.ub_if(when & below, f"{what} faults: it is below the capability's bounds")
    return accesses


def announce(machine: Machine, access: Access) -> None:
    for watcher in machine.watchers:
        watcher.accessed(access)
    if machine.observer is not None:
        machine.observer.accessed(access)


def read(machine: Machine, accesses: list[Access], count: int) -> Bytes:
    return _read(machine, accesses, count, machine.watchers)


def _read(
    machine: Machine, accesses: list[Access], count: int, watchers: Sequence[Watcher]
) -> Bytes:
    data = None
    for access in accesses:
        allocation = access.allocation
        part = allocation.contents.read(access.place(count), machine.choices)
        poison = (
            FALSE if allocation.in_lifetime is TRUE else (~allocation.in_lifetime).sext(8 * count)
        )
        for watcher in watchers:
            if (mask := watcher.poisoned_bits(access, count)) is not None:
                poison = mask if poison is FALSE else poison | mask
        if poison is not FALSE:
            part = Bytes(part.bits, part.poison | poison, part.unwritten & ~poison, part.fragments)
        data = part if data is None else choose(access.when, part, data)
    return data or blank(Place(FALSE, FALSE, count))


def write(machine: Machine, accesses: list[Access], data: Bytes, when: Term = TRUE) -> None:
    """For an access that was checked unconditionally; `when` makes the write itself conditional."""
    state = machine.state
    for access in accesses:
        for watcher in machine.global_watchers:
            watcher.storing(access, data, when)
        contents = state.memory.own(access.allocation).contents
        place = access.place(data.bits.width // 8)
        contents.write(place, data, _needed(access, accesses) & when, state.guard, machine.choices)
        if data.fragments is not None:
            for watcher in machine.watchers:
                watcher.stored_pointer(access, data)


def fill(machine: Machine, accesses: list[Access], byte: Bytes) -> None:
    """memset, of an access that was checked for writing."""
    choices = machine.choices
    for access in accesses:
        contents = machine.state.memory.own(access.allocation).contents
        if (span := _known_span(access)) and (planes := contents.writable_planes()):
            planes.fill(*span, byte, choices)
        elif (
            access.allocation.is_symbolic
            and 0 < (count := access.count.value or 0) <= LONGEST_CHUNK
        ):
            data = join_bytes([choices.use(byte) for _ in range(count)])  # so that reads stay whole
            contents.write(access.place(count), data, access.when, machine.state.guard, choices)
        else:
            contents.append(
                Sweep.over(access.extent(TRUE), lambda _: choices.use(byte)), machine.state.guard
            )


def copy(machine: Machine, to: list[Access], source: list[Access]) -> None:
    """memmove, between accesses of equal length."""
    if not to or not source:
        return
    count, watchers = to[0].count.value, machine.watchers
    watched = any_of([each.when & w.watches_copy(each) for w in watchers for each in source])
    if watched is FALSE and _copy_planes(machine, to[0], source[0]):
        return
    if count and count <= (LONGEST_CHUNK if watched is FALSE else _LONGEST_WATCHED):
        _copy_chunks(machine, to, source, count)
        return
    if watched is not FALSE:
        what = "a copy of unknown or great length, of bytes that an attribute restricts"
        machine.stop_if("unsupported", watched & to[0].count.any(), what)
    frozen = [(each, each.allocation.copy_for(None)) for each in source]
    for access in to:

        def byte_at(index: Term) -> Bytes:
            moved = [
                Access(each.when, then, each.offset + index, each.count, NO_PROVENANCE, False)
                for each, then in frozen
            ]
            return machine.choices.use(_read(machine, moved, 1, ()))

        contents = machine.state.memory.own(access.allocation).contents
        contents.append(Sweep.over(access.extent(TRUE), byte_at), machine.state.guard)


def _copy_chunks(machine: Machine, to: list[Access], source: list[Access], count: int) -> None:
    def chunk(accesses: list[Access], start: int) -> list[Access]:
        if count <= LONGEST_CHUNK:
            return accesses
        return [replace(each, offset=each.offset + start, align=1) for each in accesses]

    starts = range(0, count, LONGEST_CHUNK)
    chunks = [read(machine, chunk(source, at), min(LONGEST_CHUNK, count - at)) for at in starts]
    when = to[0].when if len(to) == 1 and to[0].allocation.is_local else TRUE
    for start, data in zip(starts, chunks, strict=True):
        pointees = [each.in_memory(machine.state.memory) for each in to] if start else to
        write(machine, chunk(pointees, start), machine.choices.use(data), when)


def _copy_planes(machine: Machine, to: Access, source: Access) -> bool:
    to_span, source_span = _known_span(to), _known_span(source)
    origin = source.allocation.contents.planes
    if not (to_span and source_span and origin and source.allocation.in_lifetime is TRUE):
        return False
    planes = machine.state.memory.own(to.allocation).contents.writable_planes()
    if planes is not None:
        planes.copy_from(to_span[0], origin, *source_span, machine.choices)
    return planes is not None


def _known_span(access: Access) -> tuple[int, int] | None:
    start, count = access.offset.value, access.count.value
    if access.when is not TRUE or start is None or not count:
        return None
    return (start, count) if start + count <= access.allocation.size.ones else None


def _needed(access: Access, accesses: list[Access]) -> Term:
    """With one allocation to access, an access that misses it is UB, so its condition can go."""
    return TRUE if len(accesses) == 1 and not access.volatile else access.when


def _based_on_null(machine: Machine, number: Term, address: Term, space: int, when: Term) -> Term:
    if machine.host.has_objects_at_null:
        return ite(is_based_on_null(number), const(number.width, EXPOSED), number)
    if number.value == 0 and (not space or address.value == 0):
        machine.stop_if("unsupported", when, "an object at address 0, where null is valid")
    return number


def _report_no_allocation(
    machine: Machine, has_no_allocation: Term, number: Term, address: Term, what: str
) -> None:
    is_volatile = machine.instruction is not None and "volatile" in machine.instruction.flags
    if is_volatile and (
        address.value == 0 or has_no_allocation is TRUE and is_wildcard(number) is TRUE
    ):
        machine.stop_if(
            "unsupported", has_no_allocation, "a volatile access to what may be a device"
        )
    if address.value == 0:
        reason = "a null pointer"
    elif number.value is None:
        reason = "a pointer to no allocation"
    elif number.value == 0:
        reason = "a pointer without provenance"
    elif is_wildcard(number) is TRUE:
        reason = "a pointer made from an integer, at which no allocation is live and exposed"
    else:
        reason = "a pointer to an allocation that was freed long ago"
    machine.ub_if(has_no_allocation, f"{what} goes through {reason}")


def _check_allocation(machine: Machine, access: Access, space: int, what: str) -> None:
    allocation = access.allocation
    if allocation.is_open_ended:
        is_beyond = ~allocation.holds(access.offset, access.count) & ~access.offset.sign()
        reason = f"{what} past the declared size of {allocation.name}, which is defined elsewhere"
        machine.stop_if("unsupported", access.when & is_beyond, reason)
    for fault, reason in access.faults(space if machine.target == "gpu" else 0):
        if fault is not FALSE:
            machine.ub_if(access.when & fault, f"{what} {reason}", access)
