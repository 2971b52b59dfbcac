"""The malloc family, new and delete, and anonymous mappings. Allocation does not fail."""

from __future__ import annotations

from dataclasses import replace

from interp.machine.access import announce, copy, fill
from interp.machine.allocating import allocate, release
from interp.machine.calls import Call
from interp.machine.loads import store_value
from interp.machine.machine import Machine
from interp.machine.pointers import address_in, number_of, pointer_to, space_of, targets
from interp.shims.registry import define, integer
from memory.access import Access, faults_of_free, whole
from memory.allocation import MALLOC, PAGE, Allocation, family
from semantics.encoding import plain
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.types import PTR, PointerType
from semantics.values import NO_PROVENANCE, Scalar, Value

_FAMILIES = {"heap": MALLOC, "new": family("_Znwm")}
_PROT_READ, _PROT_WRITE, _MAP_FIXED, _MAP_ANONYMOUS = 1, 2, 0x10, 0x20 | 0x1000  # Linux | BSD


@define("ptr(iN) allocates", "malloc")
def _malloc(machine: Machine, call: Call) -> Value:
    return _pointer(machine, call, _new(machine, call, "heap", integer(machine, call, 0)))


@define("ptr(iN, iN) allocates", "calloc")
def _calloc(machine: Machine, call: Call) -> Value:
    count, each = integer(machine, call, 0), integer(machine, call, 1)
    each = each.resize(count.width)
    if machine.decide(count.mul_overflows(each, False)):
        return _null(machine, call)
    return _pointer(machine, call, _new(machine, call, "heap", count * each, zero=True))


@define("ptr(iN, iN) allocates", "aligned_alloc", "memalign")
def _aligned_alloc(machine: Machine, call: Call) -> Value:
    size, align = integer(machine, call, 1), _alignment(machine, call, 0)
    return _pointer(machine, call, _new(machine, call, "heap", size, align))


@define("iN(ptr write, iN, iN) allocates", "posix_memalign")
def _posix_memalign(machine: Machine, call: Call) -> Value:
    size, align = integer(machine, call, 2), _alignment(machine, call, 1)
    pointer = pointer_to(machine, _new(machine, call, "heap", size, align))
    store_value(machine, call.arguments[0], pointer, PTR, "posix_memalign")
    return _status(machine, call)


@define(
    "ptr(iN, ptr?) allocates",
    "_Znwm",
    "_Znam",
    "_Znwj",
    "_Znaj",
    "_ZnwmRKSt9nothrow_t",
    "_ZnamRKSt9nothrow_t",
)
def _operator_new(machine: Machine, call: Call) -> Value:
    return _pointer(machine, call, _new(machine, call, "new", integer(machine, call, 0)))


@define("ptr(iN, iN) allocates", "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t")
def _aligned_new(machine: Machine, call: Call) -> Value:
    size, align = integer(machine, call, 0), _alignment(machine, call, 1)
    return _pointer(machine, call, _new(machine, call, "new", size, align))


@define("void(ptr frees) state", "free")
@define("void(ptr frees, iN, iN) state", "__rust_dealloc")
def _free(machine: Machine, call: Call) -> Value:
    _dispose(machine, _owned(machine, call, "heap"))
    return ()


@define(
    "void(ptr frees, ...) state",
    *(
        f"_Zd{form}Pv{rest}"
        for form in "la"
        for rest in ("", "m", "j", "St11align_val_t", "mSt11align_val_t")
    ),
)
def _operator_delete(machine: Machine, call: Call) -> Value:
    _dispose(machine, _owned(machine, call, "new"))
    return ()


@define("ptr(ptr read frees, iN) allocates", "realloc")
def _realloc(machine: Machine, call: Call) -> Value:
    return _move(machine, call, integer(machine, call, 1))


@define("ptr(iN, iN) allocates", "__rust_alloc", "__rust_alloc_zeroed")
def _rust_alloc(machine: Machine, call: Call) -> Value:
    size, align, zero = (
        integer(machine, call, 0),
        _alignment(machine, call, 1),
        call.name.endswith("zeroed"),
    )
    return _pointer(machine, call, _new(machine, call, "heap", size, align, zero))


@define("ptr(ptr read frees, iN, iN, iN) allocates", "__rust_realloc")
def _rust_realloc(machine: Machine, call: Call) -> Value:
    return _move(machine, call, integer(machine, call, 3), _alignment(machine, call, 2))


@define("void()", "__rust_no_alloc_shim_is_unstable_v2")
def _rust_marker(machine: Machine, call: Call) -> Value:
    """rustc calls this empty function before each allocation."""
    return ()


def _move(machine: Machine, call: Call, size: Term, align: int = 1) -> Value:
    old = _owned(machine, call, "heap")
    new = _new(machine, call, "heap", size, align)
    for access in old:
        count = ite(access.count.ult(new.size), access.count, new.size)
        source = Access(access.when, access.allocation, access.offset, count, NO_PROVENANCE, False)
        target = Access(access.when, new, access.offset, count, NO_PROVENANCE, True)
        copy(machine, [target.in_memory(machine.state.memory)], [source])
    _dispose(machine, old)
    return _pointer(machine, call, new)


@define("ptr(ptr write returned, iN, iN, iN, iN, iN) allocates", "mmap", "mmap64")
def _mmap(machine: Machine, call: Call) -> Value:
    length, protection, flags = (_known(machine, call, index) for index in (1, 2, 3))
    if not flags & _MAP_ANONYMOUS or not length:
        raise Unsupported("mmap of a file, or of no bytes")
    pages = -(-length // PAGE)
    size = const(machine.offset_bits + 1, pages * PAGE)
    if flags & _MAP_FIXED:
        return _map_again(machine, call, size.trunc(machine.offset_bits), protection)
    mapping = _new(machine, call, "mapping", size, PAGE, zero=True)
    nothing = const(pages, 0)
    mapping.pages = _protected((nothing, nothing), ~nothing, protection)
    mapping.mapped = ~nothing
    return _pointer(machine, call, mapping)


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
    return _status(machine, call)


@define("iN(ptr frees, iN) state", "munmap")
def _munmap(machine: Machine, call: Call) -> Value:
    mapping, chosen = _pages(machine, call)
    assert mapping.pages is not None and mapping.mapped is not None
    mapping.pages, mapping.mapped = _protected(mapping.pages, chosen, 0), mapping.mapped & ~chosen
    if mapping.mapped.value == 0:
        release(machine, mapping)
    return _status(machine, call)


def _new(
    machine: Machine, call: Call, kind: str, size: Term, align: int = 1, zero: bool = False
) -> Allocation:
    space = call.instruction.type.space if isinstance(call.instruction.type, PointerType) else 0
    natural = 2 * machine.layout.pointer_bits(0) // 8  # that of max_align_t on common targets
    name = f"%{call.instruction.name}" if call.instruction.name else f"@{call.name}"
    align = max(align, 1 << natural.bit_length() - 1)
    allocation = allocate(machine, kind, name, size, align, space, zero)
    allocation.family = _FAMILIES.get(kind, MALLOC)
    return allocation


def _owned(machine: Machine, call: Call, kind: str) -> list[Access]:
    """The whole allocation that the first argument starts, unless that is null."""
    pointer = machine.definite(call.arguments[0], f"the pointer passed to @{call.name}")
    assert pointer.provenance is not None
    address = address_in(machine, pointer, space_of(call.type_of(0)))
    if (is_given := address.any()) is FALSE:
        return []
    cases = targets(machine, number_of(pointer), address)
    nowhere = is_given & ~any_of([when for when, _ in cases])
    machine.ub_if(nowhere, f"@{call.name} is given a pointer that reaches no live allocation")
    accesses = []
    for when, allocation in cases:
        access = replace(whole(allocation, is_given & when, pointer.provenance, True), frees=True)
        for fault, cause in faults_of_free(allocation, address, _FAMILIES[kind]):
            machine.ub_if(access.when & fault, f"@{call.name} is given {cause}", access)
        accesses.append(access)
    return accesses


def _dispose(machine: Machine, accesses: list[Access]) -> None:
    for access in accesses:
        announce(machine, access)
        release(machine, access.allocation, access.when)


def _pages(machine: Machine, call: Call) -> tuple[Allocation, Term]:
    """The mapping that a pointer and a length lie in, and a bit for each page that they cover."""
    pointer = machine.definite(call.arguments[0], f"the pointer passed to @{call.name}")
    length = _known(machine, call, 1)
    for when, mapping in targets(machine, number_of(pointer), pointer.bits):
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


def _alignment(machine: Machine, call: Call, index: int) -> int:
    align = _known(machine, call, index)
    if align.bit_count() != 1:
        raise Unsupported(f"@{call.name} with an alignment that is no power of two")
    return align


def _pointer(machine: Machine, call: Call, allocation: Allocation) -> Scalar:
    return pointer_to(machine, allocation, space_of(call.instruction.type))


def _null(machine: Machine, call: Call) -> Scalar:
    return Scalar(const(machine.layout.bits(call.instruction.type), 0), FALSE, NO_PROVENANCE)


def _status(machine: Machine, call: Call) -> Scalar:
    return Scalar(const(machine.layout.bits(call.instruction.type), 0))
