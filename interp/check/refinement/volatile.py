"""Whether two volatile accesses are the same one to a device."""

from __future__ import annotations

from interp.check.refinement.memories import Memories
from interp.machine.host import VolatileAccess
from memory.contents import Place, choose
from memory.memory import Memory
from semantics.bytes import slice_bytes
from semantics.choices import Choices
from semantics.encoding import POISON_BYTE
from semantics.terms import FALSE, TRUE, Term, implies
from semantics.values import Bytes


def same_volatile(memories: Memories, ours: VolatileAccess, theirs: VolatileAccess) -> Term:
    """A memory intrinsic may become a load and a store, but not the other way round.

    SROA gives an access to a stack slot another slot and another type, so neither is observable.
    """
    if ours.verb != theirs.verb or ours.type is not None and theirs.type is None:
        return FALSE
    (space, pointer), (other_space, other) = ours.operands[0], theirs.operands[0]
    is_alike = space == other_space and ours.type in (None, theirs.type)
    same_place = memories.order.value_refines(pointer, other) if is_alike else FALSE
    same_place = ours.is_to_slot & theirs.is_to_slot | same_place
    width = max(ours.count.width, theirs.count.width)
    same_size = ours.count.zext(width).eq(theirs.count.zext(width))
    is_seen = TRUE if ours.type is not None else ~ours.is_to_slot
    return same_place & same_size & implies(is_seen, _same_data(memories, ours, theirs))


def _same_data(memories: Memories, ours: VolatileAccess, theirs: VolatileAccess) -> Term:
    at = memories.any_offset()
    before = ours.data or _byte(ours, at, memories.before, memories.source.choices)
    after = theirs.data or _byte(theirs, at, memories.after, memories.target.choices)
    if before.bits.width == after.bits.width:
        return memories.bytes_refine(before, after)
    first = (slice_bytes(each, 0, 8) for each in (before, after))
    return implies(at.eq(0), memories.bytes_refine(*first))


def _byte(access: VolatileAccess, at: Term, memory: Memory, choices: Choices) -> Bytes:
    """Of a long copy."""
    byte = POISON_BYTE
    for part in access.origin:
        allocation = memory.current(part.allocation)
        data = allocation.contents.read(Place(allocation.number, part.offset + at, 1), choices)
        byte = choose(part.when & at.ult(part.count), data, byte)
    return byte
