"""The intrinsics that need memory or end a path. Those that only compute are in `semantics`."""

from __future__ import annotations

from dataclasses import replace

from interp.ir import Keyword, Operand
from interp.machine.access import check_access, check_accessible, read
from interp.machine.alias_metadata import declare_scope
from interp.machine.allocating import erase, release
from interp.machine.call_site import Call
from interp.machine.enforcing import enforce
from interp.machine.invariants import invariant_end, invariant_start, launder
from interp.machine.loads import decoded
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.pointers import address_in, allocation_id, pointees, space_of
from interp.machine.unwinding import type_id
from interp.shims.library_call import LibraryCall
from interp.shims.registry import define, in_process, integer
from memory.provenance import EXPOSED, provenance
from semantics.errors import Unsupported
from semantics.terms import FALSE, TRUE, const, ite
from semantics.types import I32
from semantics.undef import fill_undefs
from semantics.value_attributes import ValueAttributes
from semantics.values import NO_PROVENANCE, Scalar, Value


@define(
    "void(...)",
    *(f"llvm.dbg.{name}" for name in ("declare", "value", "assign", "label", "addr")),
    *("llvm.donothing", "llvm.sideeffect", "llvm.prefetch", "llvm.fake.use", "llvm.pseudoprobe"),
    "llvm.var.annotation",
)
def _nothing(machine: Machine, call: Call) -> Value:
    return ()


@define("iN|ptr(iN|ptr returned, ...)", "llvm.ptr.annotation", "llvm.annotation")
def _first_argument(machine: Machine, call: Call) -> Value:
    return call.arguments[0]


@define("ptr(ptr returned)", "llvm.threadlocal.address")
def _thread_local(machine: Machine, call: Call) -> Value:
    if machine.state.warp is not None:
        raise Unsupported("thread-local variables with several threads")
    return call.arguments[0]


define("ptr(iN, ptr)", "llvm.invariant.start")(invariant_start)
define("void(ptr, iN, ptr)", "llvm.invariant.end")(invariant_end)
define("ptr(ptr returned)", "llvm.launder.invariant.group", "llvm.strip.invariant.group")(launder)
define("void(...)", "llvm.experimental.noalias.scope.decl")(declare_scope)


@define("iN(any)", "llvm.is.constant")
def _is_constant(machine: Machine, call: Call) -> Value:
    """The optimiser may answer either way; code generation says no."""
    return Scalar(machine.host.optimiser_choice(1, "is.constant"))


@define("iN(ptr, iN, iN, iN)", "llvm.objectsize")
def _objectsize(machine: Machine, call: Call) -> Value:
    """Any bound on the bytes that are left. Left to itself, it says that it knows none."""
    pointer, width = call.arguments[0], machine.layout.bits(call.instruction.type)
    assert isinstance(pointer, Scalar)
    is_least, space = integer(machine, call, 1) is TRUE, space_of(call.type_of(0))
    unknown = const(width, 0 if is_least else -1)
    if (bound := machine.host.optimiser_choice(width, "objectsize")).value == 0:
        return Scalar(unknown)
    bound = ite(machine.host.optimiser_choice(1, "objectsize is known"), bound, unknown)
    fixed = machine.choices.freeze(pointer)
    address, wide = address_in(machine, fixed, space), max(width, machine.offset_bits)
    is_true = TRUE  # of a pointer to no object, anything may be said
    for when, allocation in pointees(machine, allocation_id(fixed), address):
        offset, size = allocation.offset_of(address), allocation.size
        left, given = ite(offset.ule(size), size - offset, size & 0).zext(wide), bound.zext(wide)
        is_true &= ~when | (given.ule(left) if is_least else given.uge(left))
    is_null = address.eq(0) & ~pointer.is_poison
    # Null in another address space has no known size, but a cast may have come from this one.
    may_be_empty = space == 0 or not isinstance(call.instruction.operands[0], Keyword)
    is_true &= ~is_null | bound.eq(0) & ~integer(machine, call, 2) & may_be_empty
    return Scalar(ite(is_true, bound, unknown))


@define("ptr(ptr read, iN)", "llvm.load.relative")
def _load_relative(machine: Machine, call: Call) -> Value:
    """The table's initialiser has exposed whatever its entries lead to."""
    machine.host.require_target("llvm.load.relative, whose result has no known provenance")
    table = machine.require_noundef(call.arguments[0], "the table of llvm.load.relative")
    width, offset = table.bits.width, integer(machine, call, 1)
    entry = replace(table, bits=table.bits + offset.sext(offset.width + width).trunc(width))
    accesses = check_access(machine, entry, space_of(call.type_of(0)), 4, "llvm.load.relative")
    distance = decoded(machine, read(machine, accesses, 4), I32)
    assert isinstance(distance, Scalar)
    address = table.bits + distance.bits.sext(32 + width).trunc(width)
    return Scalar(address, distance.is_poison, provenance(EXPOSED))


@define("void(iN?) io", "llvm.trap", "llvm.debugtrap", "llvm.ubsantrap")
def _trap(machine: Machine, call: Call) -> Value | None:
    return machine.host.trap(call)


@define("iN(ptr)", "llvm.eh.typeid.for")
def _type_id(machine: Machine, call: Call) -> Value:
    return Scalar(
        type_id(machine.require_noundef(call.arguments[0], "the type of llvm.eh.typeid.for"))
    )


@define("void(iN)", "llvm.assume")
def _assume(machine: Machine, call: Call) -> Value:
    machine.ub_if(~integer(machine, call, 0), "an assumption is false")
    for name, operands in call.site.bundles:
        _assume_bundle(machine, name, operands)
    return ()


def _assume_bundle(machine: Machine, name: str, operands: list[Operand]) -> None:
    if name in ("ignore", "cold"):
        return
    what = f'an operand of the assumption "{name}"'
    if name == "noundef":
        enforce(
            machine,
            value_of(machine, operands[0]),
            operands[0].type,
            ValueAttributes(noundef=True),
            what,
        )
        return
    if name not in ("nonnull", "align", "dereferenceable", "separate_storage"):
        raise Unsupported(f'the assumption "{name}"')
    pointer, *rest = (machine.require_noundef(value_of(machine, each), what) for each in operands)
    broken = FALSE
    if name == "nonnull":
        broken = pointer.bits.eq(0)
    elif name == "align":
        align, *offset = (each.bits.resize(pointer.bits.width) for each in rest)
        address = pointer.bits - offset[0] if offset else pointer.bits
        # An alignment that is no power of two says that the pointer is null.
        broken = (address & align - 1).any() | (align & align - 1).any() & address.any()
    elif name == "separate_storage":
        broken = allocation_id(pointer).eq(allocation_id(rest[0])) & allocation_id(pointer).any()
    else:
        count = rest[0].bits
        check_accessible(
            machine, pointer, space_of(operands[0].type), count, what, when=count.any()
        )
    machine.ub_if(broken, f'the assumption "{name}" is false')


@define("void(ptr)", "llvm.lifetime.start", "llvm.lifetime.end")
def _lifetime(machine: Machine, call: Call) -> Value:
    pointer = call.arguments[0]
    assert isinstance(pointer, Scalar)
    if pointer.is_poison is TRUE:
        return ()
    number, address = fill_undefs([allocation_id(pointer), pointer.bits])
    memory, starts = machine.state.memory, ".start" in call.name
    for when, slot in memory.lookup(number):
        if slot.kind != "stack" or slot.offset_of(address).value != 0:
            raise Unsupported("a lifetime marker on anything but the start of an alloca")
        if machine.decide(when & slot.alive):
            slot = memory.own(slot)
            slot.in_lifetime = TRUE if starts else FALSE
            if starts:
                erase(machine, slot.contents)
                machine.host.lifetime_starts(slot)
            else:
                slot.freed_at = machine.site
            break
    return ()


@define("ptr()", "llvm.stacksave")
def _stacksave(machine: Machine, call: Call) -> Value:
    """The saved state is the number of the next allocation, in a pointer that reaches nothing."""
    width = machine.layout.bits(call.instruction.type)
    return Scalar(const(width, machine.next_number), FALSE, NO_PROVENANCE)


@define("void(ptr)", "llvm.stackrestore")
def _stackrestore(machine: Machine, call: Call) -> Value:
    first, frame = integer(machine, call, 0), machine.state.frames[-1]
    left = []
    for number in frame.slots:
        if (slot := machine.state.memory.allocations.get(number)) is not None:
            ends = first.ule(number) & (slot.kind == "stack")  # variable arguments stay
            if ends is not FALSE:
                release(machine, slot, ends)
            left += [number] * (ends is not TRUE)
    frame.slots = left
    return ()


@in_process("void(...)", 'asm ""', "llvm.x86.sse2.pause")
@in_process("any(... returned)", 'asm "=r,0"', 'asm "=x,0"')
def _empty_assembly(c: LibraryCall) -> Value:
    return c.call.arguments[0] if c.call.arguments else ()
