"""Anonymous mappings, and the protection of their pages."""

from __future__ import annotations

from interp.machine.access import announce, fill
from interp.machine.allocating import release
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, pointees, pointer_to, space_of
from interp.shims.heap import new_block, status
from interp.shims.registry import define, integer
from memory.access import Access
from memory.allocation import PAGE, Allocation
from semantics.encoding import plain
from semantics.errors import Unsupported
from semantics.terms import TRUE, Term, const
from semantics.values import Scalar, Value

_PROT_READ, _PROT_WRITE, _MAP_FIXED, _MAP_ANONYMOUS = 1, 2, 0x10, 0x20 | 0x1000  # Linux | BSD


@define("ptr(ptr write returned, iN, iN, iN, iN, iN) allocates", "mmap", "mmap64")
def _mmap(machine: Machine, call: Call) -> Value:
    length, protection, flags = (_known(machine, call, index) for index in (1, 2, 3))
    if not flags & _MAP_ANONYMOUS or not length:
        raise Unsupported("mmap of a file, or of no bytes")
    pages = -(-length // PAGE)
    size = const(machine.offset_bits + 1, pages * PAGE)
    if flags & _MAP_FIXED:
        return _map_again(machine, call, size.trunc(machine.offset_bits), protection)
    mapping = new_block(machine, call, "mapping", size, PAGE, zero=True)
    nothing = const(pages, 0)
    mapping.pages = _protected((nothing, nothing), ~nothing, protection)
    mapping.mapped = ~nothing
    return pointer_to(machine, mapping, space_of(call.instruction.type))


def _map_again(machine: Machine, call: Call, size: Term, protection: int) -> Scalar:
    """MAP_FIXED puts fresh pages in a range that was reserved, and pointers to it stay good."""
    mapping, chosen = _pages(machine, call)
    assert mapping.pages is not None and mapping.mapped is not None
    machine.stop_if("unsupported", (chosen & ~mapping.mapped).any(), "MAP_FIXED on unmapped pages")
    mapping.pages = _protected(mapping.pages, chosen, protection)
    start = call.arguments[0]
    assert isinstance(start, Scalar) and start.provenance is not None
    access = Access(TRUE, mapping, mapping.offset_of(start.bits), size, start.provenance, True)
    announce(machine, access)
    fill(machine, [access], plain(const(8, 0)))
    return start


@define("iN(ptr write, iN, iN) state", "mprotect")
def _mprotect(machine: Machine, call: Call) -> Value:
    mapping, chosen = _pages(machine, call)
    assert mapping.pages is not None and mapping.mapped is not None
    machine.stop_if("unsupported", (chosen & ~mapping.mapped).any(), "mprotect of unmapped pages")
    mapping.pages = _protected(mapping.pages, chosen, _known(machine, call, 2))
    return status(machine, call)


@define("iN(ptr frees, iN) state", "munmap")
def _munmap(machine: Machine, call: Call) -> Value:
    mapping, chosen = _pages(machine, call)
    assert mapping.pages is not None and mapping.mapped is not None
    mapping.pages, mapping.mapped = _protected(mapping.pages, chosen, 0), mapping.mapped & ~chosen
    if mapping.mapped.value == 0:
        release(machine, mapping)
    return status(machine, call)


def _pages(machine: Machine, call: Call) -> tuple[Allocation, Term]:
    """The mapping that a pointer and a length lie in, and a bit for each page that they cover."""
    pointer = machine.require_noundef(call.arguments[0], f"the pointer passed to @{call.name}")
    length = _known(machine, call, 1)
    for when, mapping in pointees(machine, allocation_id(pointer), pointer.bits):
        start = mapping.offset_of(pointer.bits).value
        if (
            mapping.mapped is not None
            and start is not None
            and machine.decide(when & mapping.alive)
        ):
            pages = -(-length // PAGE)
            if start % PAGE == 0 and start // PAGE + pages <= mapping.mapped.width:
                chosen = const(mapping.mapped.width, (1 << pages) - 1 << start // PAGE)
                return machine.state.memory.own(mapping), chosen
    raise Unsupported(f"@{call.name} on anything but whole pages that mmap gave")


def _protected(pages: tuple[Term, Term], chosen: Term, protection: int) -> tuple[Term, Term]:
    readable, writable = (
        old | chosen if protection & bit else old & ~chosen
        for old, bit in zip(pages, (_PROT_READ, _PROT_WRITE), strict=True)
    )
    return readable, writable


def _known(machine: Machine, call: Call, index: int) -> int:
    value = integer(machine, call, index).value
    if value is None:
        raise Unsupported(f"@{call.name} with an argument {index + 1} that is not a known number")
    return value
