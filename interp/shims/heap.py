"""The allocators of C, C++ and Rust. The host says whether an allocation fails."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

from interp.machine.access import announce, copy
from interp.machine.allocating import allocate, release
from interp.machine.call_site import Call
from interp.machine.effects import Effect
from interp.machine.loads import store_value
from interp.machine.machine import Machine
from interp.machine.pointers import address_in, allocation_id, pointees, pointer_to, space_of
from interp.machine.unwinding import throw_if
from interp.shims.library_call import LibraryCall
from interp.shims.registry import define, integer, process_of
from memory.access import Access, faults_of_free, whole
from memory.allocation import MALLOC, Allocation, family
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.types import PTR, PointerType
from semantics.values import NO_PROVENANCE, Scalar, Value

_ENOMEM, _EINVAL = 12, 22
_ALIGNED, _NOTHROW = "St11align_val_t", "RKSt9nothrow_t"
_ONE = const(64, 1)


@dataclass(frozen=True, slots=True)
class Request:
    """What an allocator is asked for. `align` is a power of two."""

    size: Term
    family: Term
    align: Term = _ONE
    zero: bool = False
    is_natural: bool = True  # it is also aligned for any type, as malloc's blocks are


@define("ptr(iN) allocates", "malloc")
def _malloc(machine: Machine, call: Call) -> Value:
    return allocate_or_null(machine, call, Request(integer(machine, call, 0), MALLOC))


@define("ptr(iN, iN) allocates", "calloc")
def _calloc(machine: Machine, call: Call) -> Value:
    count, each = integer(machine, call, 0), integer(machine, call, 1)
    each = each.resize(count.width)
    if machine.decide(count.mul_overflows(each, False)):
        _run_out(machine, call)
        return _null(machine, call)
    return allocate_or_null(machine, call, Request(count * each, MALLOC, zero=True))


@define("ptr(iN, iN) allocates", "aligned_alloc", "memalign")
def _aligned_alloc(machine: Machine, call: Call) -> Value:
    align, size = integer(machine, call, 0), integer(machine, call, 1)
    if not machine.decide(is_power_of_two(align)):
        return _null(machine, call)
    return allocate_or_null(machine, call, Request(size, MALLOC, align))


@define("iN(ptr write, iN, iN) allocates", "posix_memalign")
def _posix_memalign(machine: Machine, call: Call) -> Value:
    align, size = integer(machine, call, 1), integer(machine, call, 2)
    if not machine.decide(is_power_of_two(align) & align.uge(machine.layout.pointer_bits(0) // 8)):
        return status(machine, call, _EINVAL)
    block = _fallible(machine, call, "heap", Request(size, MALLOC, align))
    store_value(machine, call.arguments[0], _result(machine, call, block), PTR, "posix_memalign")
    number = status(machine, call, _ENOMEM).bits
    return Scalar(number & block.has_failed.sext(number.width))


@define("ptr(ptr read frees, iN) allocates", "realloc")
def _realloc(machine: Machine, call: Call) -> Value:
    request = Request(integer(machine, call, 1), MALLOC)
    return reallocate(machine, call, owned(machine, call, 0, MALLOC), request)


@define("void(ptr frees) state", "free")
def _free(machine: Machine, call: Call) -> Value:
    return dispose(machine, owned(machine, call, 0, MALLOC))


@define(
    "ptr(iN, ...) allocates",
    *(
        "_Zn" + "".join(parts)
        for parts in product("wa", "mj", ("", _ALIGNED), ("", _NOTHROW), ("", "12__hot_cold_t"))
    ),
)
def _operator_new(machine: Machine, call: Call) -> Value:
    is_aligned = _ALIGNED in call.name
    align = _alignment(machine, call, 1) if is_aligned else _ONE
    request = Request(integer(machine, call, 0), _family_of_new(call.name), align)
    if _NOTHROW in call.name:
        return allocate_or_null(machine, call, request, "new")
    if (fails := machine.host.allocation_fails(call, request.size)) is not FALSE:
        for watcher in machine.watchers:
            watcher.had_effect(Effect.UNWIND, fails)
        throw_if(machine, fails, machine.host.bad_alloc())
    block = _block(machine, call, "new", request)
    return pointer_to(machine, block, space_of(call.instruction.type))


@define(
    "void(ptr frees, ...) state",
    *(
        f"_Zd{form}Pv{''.join(rest)}"
        for form, *rest in product("la", ("", "m", "j"), ("", _ALIGNED), ("", _NOTHROW))
    ),
)
def _operator_delete(machine: Machine, call: Call) -> Value:
    is_sized = call.name[len("_ZdlPv") :].startswith(("m", "j")) and len(call.arguments) > 1
    size = integer(machine, call, 1) if is_sized else None
    return dispose(machine, owned(machine, call, 0, _family_of_new(call.name), size))


def _family_of_new(name: str) -> Term:
    """LLVM names each family after its plain `operator new`."""
    return family(f"_Zn{'a' if name[3] == 'a' else 'w'}m{_ALIGNED * (_ALIGNED in name)}")


@define("ptr(iN, iN) allocates", "__rust_alloc", "__rust_alloc_zeroed")
@define("ptr(iN, iN) allocates", "__rdl_alloc", "__rdl_alloc_zeroed")
def _rust_alloc(machine: Machine, call: Call) -> Value:
    request = _layout(machine, call, 0, 1)
    return allocate_or_null(machine, call, replace(request, zero=call.name.endswith("zeroed")))


@define("ptr(ptr read frees, iN, iN, iN) allocates", "__rust_realloc", "__rdl_realloc")
def _rust_realloc(machine: Machine, call: Call) -> Value:
    old, new = _layout(machine, call, 1, 2), _layout(machine, call, 3, 2)
    return reallocate(machine, call, owned(machine, call, 0, old.family, old.size), new)


@define("void(ptr frees, iN, iN) state", "__rust_dealloc", "__rdl_dealloc")
def _rust_dealloc(machine: Machine, call: Call) -> Value:
    layout = _layout(machine, call, 1, 2)
    return dispose(machine, owned(machine, call, 0, layout.family, layout.size))


@define("void()", "__rust_no_alloc_shim_is_unstable_v2")
def _rust_marker(machine: Machine, call: Call) -> Value:
    """rustc calls this empty function before each allocation."""
    return ()


def _layout(machine: Machine, call: Call, size_at: int, align_at: int) -> Request:
    """A block has to go back with the alignment that it was made with."""
    size, align = integer(machine, call, size_at), _alignment(machine, call, align_at)
    return Request(size, family("__rust_alloc", align), align, is_natural=False)


def allocate_or_null(machine: Machine, call: Call, request: Request, kind: str = "heap") -> Scalar:
    return _result(machine, call, _fallible(machine, call, kind, request))


def reallocate(machine: Machine, call: Call, old: list[Access], request: Request) -> Scalar:
    """The old block stays as it is if the new one cannot be had."""
    new = _fallible(machine, call, "heap", request)
    old = [replace(each, when=each.when & ~new.has_failed) for each in old]
    for access in old:
        count = ite(access.count.ult(new.size), access.count, new.size)
        source = replace(access, count=count, writing=False, frees=False)
        target = Access(access.when, new, access.offset, count, NO_PROVENANCE, True)
        copy(machine, [target.in_memory(machine.state.memory)], [source])
    dispose(machine, old)
    return _result(machine, call, new)


def owned(
    machine: Machine, call: Call, index: int, expected: Term, size: Term | None = None
) -> list[Access]:
    """The whole block that an argument starts, unless that is null. `expected` is its family."""
    pointer = machine.require_noundef(call.arguments[index], f"the pointer passed to @{call.name}")
    assert pointer.provenance is not None
    address = address_in(machine, pointer, space_of(call.type_of(index)))
    if (is_given := address.any()) is FALSE:
        return []
    cases = pointees(machine, allocation_id(pointer), address)
    nowhere = is_given & ~any_of([when for when, _ in cases])
    machine.ub_if(nowhere, f"@{call.name} is given a pointer that reaches no live allocation")
    accesses = []
    for when, allocation in cases:
        access = replace(whole(allocation, is_given & when, pointer.provenance, True), frees=True)
        for fault, cause in faults_of_free(allocation, address, expected, size):
            machine.ub_if(access.when & fault, f"@{call.name} is given {cause}", access)
        accesses.append(access)
    return accesses


def dispose(machine: Machine, accesses: list[Access]) -> Value:
    for access in accesses:
        announce(machine, access)
        _use_state(machine, access.when)
        release(machine, machine.state.memory.current(access.allocation), access.when)
    return ()


def new_block(
    machine: Machine, call: Call, kind: str, size: Term, align: int, zero: bool
) -> Allocation:
    _use_state(machine, TRUE)
    name = f"%{call.instruction.name}" if call.instruction.name else f"@{call.name}"
    return allocate(machine, kind, name, size, align, _space(call), zero)


def _block(machine: Machine, call: Call, kind: str, request: Request) -> Allocation:
    natural = 2 * machine.layout.pointer_bits(0) // 8  # that of max_align_t on common targets
    least = 1 << natural.bit_length() - 1 if request.is_natural else 1
    align = max(request.align.value or 1, least)
    block = new_block(machine, call, kind, request.size, align, request.zero)
    if request.align.value is None:
        block.base &= -request.align.resize(block.base.width)
    block.family = request.family
    return block


def _fallible(machine: Machine, call: Call, kind: str, request: Request) -> Allocation:
    """One that has failed lies at null, so that offsets into it stay plain numbers."""
    fails = machine.host.allocation_fails(call, request.size)
    if request.size.sign() is TRUE and _run_out(machine, call):  # No object can be so large.
        fails, request = TRUE, replace(request, size=request.size & 0)
    block = _block(machine, call, kind, request)
    if fails is not FALSE:
        block.has_failed, block.alive = fails, ~fails
        block.base = ite(fails, const(block.base.width, 0), block.base)
    return block


def _run_out(machine: Machine, call: Call) -> bool:
    """Sets `errno`, if this is a whole program."""
    if (process := process_of(machine)) is not None:
        LibraryCall(machine, call, process).set_errno(_ENOMEM)
    return process is not None


def _result(machine: Machine, call: Call, block: Allocation) -> Scalar:
    pointer = pointer_to(machine, block, _space(call))
    assert pointer.provenance is not None
    return replace(pointer, provenance=ite(block.has_failed, NO_PROVENANCE, pointer.provenance))


def _use_state(machine: Machine, when: Term) -> None:
    """An allocator keeps its books in memory that the program cannot access."""
    for watcher in machine.watchers:
        watcher.had_effect(Effect.WRITE_INACCESSIBLE, when)


def _alignment(machine: Machine, call: Call, index: int) -> Term:
    align = integer(machine, call, index)
    reason = f"@{call.name} is given an alignment that is no power of two"
    machine.ub_if(~is_power_of_two(align), reason)
    return align


def is_power_of_two(number: Term) -> Term:
    return number.any() & ~(number & number - 1).any()


def _space(call: Call) -> int:
    type = call.instruction.type
    return type.space if isinstance(type, PointerType) else 0


def _null(machine: Machine, call: Call) -> Scalar:
    return Scalar(const(machine.layout.bits(call.instruction.type), 0), FALSE, NO_PROVENANCE)


def status(machine: Machine, call: Call, number: int = 0) -> Scalar:
    return Scalar(const(machine.layout.bits(call.instruction.type), number))
