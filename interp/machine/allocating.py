"""Making and ending the allocations of a running program."""

from __future__ import annotations

from interp.machine.frame import Activation
from interp.machine.machine import Machine
from memory.allocation import GLOBAL_SPACE, PRIVATE_SPACE, SPACE_BITS, Allocation
from memory.contents import ByteSource, Contents, Place, Sweep, blank, zeroed
from memory.junk import Junk
from memory.planes import FLAGS, UNWRITTEN, Planes
from memory.provenance import NUMBER_BITS
from semantics.errors import LimitReached
from semantics.terms import FALSE, TRUE, Term, const

_MOST_JUNK = 256  # bytes that are chosen at once; those of a larger allocation, as they are read
OVERHEAD = 64  # charged for each allocation, so that empty ones count towards the limit too
_BYTES_PER_WRITE = 64


def allocate(
    machine: Machine,
    kind: str,
    name: str,
    size: Term,
    align: int,
    space: int = 0,
    zero: bool = False,
    in_lifetime: Term = TRUE,
) -> Allocation:
    """`size` may have any width. `space` is that of the pointer which will be made to it."""
    home = PRIVATE_SPACE if kind in ("stack", "byval") else GLOBAL_SPACE
    address_bits = min(
        map(machine.layout.index_bits, (space, home if machine.target == "gpu" else space))
    )
    too_large = size.zext(size.width + address_bits).uge(1 << address_bits - 2)
    if too_large is TRUE:
        raise LimitReached(f"{size.value or 'so many'} bytes do not fit in the address space")
    machine.host.out_of_range(too_large, "an allocation does not fit in the address space")
    if machine.next_number >> NUMBER_BITS:
        raise LimitReached(f"more than {1 << NUMBER_BITS} allocations were made")
    size = size.resize(machine.offset_bits)
    number = const(NUMBER_BITS, machine.next_number)
    machine.next_number += 1
    contents = fresh_contents(machine, size, zero)
    allocation = Allocation(
        number, kind, name, size, size, const(SPACE_BITS, home), contents, align
    )
    allocation.in_lifetime = in_lifetime
    allocation.base = machine.host.place(allocation, address_bits)
    allocation.freeable = TRUE if kind in ("heap", "new") else FALSE
    allocation.made_at = machine.site
    machine.state.memory.add(allocation)
    return allocation


def fresh_contents(machine: Machine, size: Term, zero: bool, writes: int = 0) -> Contents:
    """`writes` is how many are about to be made. A log of many takes more room than planes."""
    if not _is_dense(machine, size) and not (
        size.value and size.value <= writes * _BYTES_PER_WRITE
    ):
        return Contents(zeroed if zero else _never_written(machine))
    if machine.bytes_in_use + size.ones + OVERHEAD > machine.limits.memory:
        raise LimitReached(
            f"{size.ones} more bytes pass the limit of {machine.limits.memory} (--max-memory)"
        )
    machine.bytes_in_use += size.ones + OVERHEAD
    if zero or not _holds_junk(machine):
        return Contents(Planes(size.ones, 0 if zero else UNWRITTEN))
    contents = Contents(Planes(size.ones) if size.ones <= _MOST_JUNK else blank)
    erase(machine, contents)
    return contents


def erase(machine: Machine, contents: Contents) -> None:
    """Makes every byte never-written, as at the start of a lifetime."""
    planes = contents.writable_planes()
    if planes is None or _holds_junk(machine) and planes.size > _MOST_JUNK:
        contents.append(Sweep(lambda _: TRUE, _never_written(machine)), machine.state.guard)
    elif not _holds_junk(machine):
        planes.rows[FLAGS] = UNWRITTEN
    elif planes.size:
        whole = Place(FALSE, const(machine.offset_bits, 0), planes.size)
        planes.write(0, _never_written(machine)(whole))


def _holds_junk(machine: Machine) -> bool:
    """One execution may as well choose zeros, which is what never-written planes hold."""
    return machine.model.fills_new_memory and not machine.choices.follows_one_execution


def _never_written(machine: Machine) -> ByteSource:
    return Junk(machine.choices) if _holds_junk(machine) else blank


def release(machine: Machine, allocation: Allocation, when: Term = TRUE) -> None:
    state = machine.state
    if allocation.alive is FALSE:
        return
    state.memory.release(allocation, when, state.guard, machine.site)
    if when is TRUE and state.guard is TRUE and allocation.is_local:
        if _is_dense(machine, allocation.size):
            machine.bytes_in_use -= allocation.size.ones + OVERHEAD
        machine.host.vacate(allocation)


def release_slots(machine: Machine, activation: Activation) -> None:
    for number in activation.slots:
        if slot := machine.state.memory.allocations.get(number):
            release(machine, slot)


def _is_dense(machine: Machine, size: Term) -> bool:
    return size.value is not None and size.value <= machine.host.largest_dense
