"""memcpy, memmove and memset, as functions and as intrinsics."""

from __future__ import annotations

from dataclasses import replace

from interp.machine.access import check_access, copy, fill
from interp.machine.alias_metadata import drop_padding
from interp.machine.call_site import Call
from interp.machine.enforcing import enforce, of_argument
from interp.machine.machine import Machine
from interp.machine.pointers import space_of
from interp.machine.volatile import check_volatile, is_volatile, volatile_copy, volatile_fill
from interp.shims.library_call import overlap_in_part
from interp.shims.registry import define, integer
from memory.access import Access
from semantics.bytes import as_bytes
from semantics.context import Guarded
from semantics.encoding import stored
from semantics.terms import Term
from semantics.values import Scalar, Value, leaves

_LONG = 1 << 16  # bytes, which take long enough to move that the clock is worth a look


@define(
    "void(ptr write, ptr read, iN, iN)",
    "llvm.memcpy",
    "llvm.memcpy.inline",
    "llvm.memmove",
    checks_arguments=True,
)
@define("ptr(ptr write returned, ptr read, size)", "memcpy", "memmove", checks_arguments=True)
def _memcpy(machine: Machine, call: Call) -> Value:
    count = integer(machine, call, 2)
    source, to = _bytes_at(machine, call, 1, count), _bytes_at(machine, call, 0, count, True)
    if "memcpy" in call.name:
        reason = "the ranges of memcpy overlap"
        machine.ub_if(overlap_in_part(to, source), reason, to[0] if to else None)
    if is_volatile(call):
        volatile_copy(machine, call, count, to, source)
    else:
        copy(machine, to, source)
        drop_padding(machine, call.instruction, to)
    return _destination(call)


@define("void(ptr write, iN, iN, iN)", "llvm.memset", "llvm.memset.inline", checks_arguments=True)
@define("ptr(ptr write returned, iN, size)", "memset", checks_arguments=True)
def _memset(machine: Machine, call: Call) -> Value:
    to = _bytes_at(machine, call, 0, integer(machine, call, 2), True)
    value = enforce(
        machine,
        call.arguments[1],
        call.type_of(1),
        of_argument(machine, call, 1),
        "the byte of memset",
    )
    assert isinstance(value, Scalar)
    poison = value.poison if value.poison.width == 1 else value.poison.resize(8)
    writes = Guarded(machine, integer(machine, call, 2).any())
    (byte,) = leaves(stored(Scalar(value.bits.resize(8), poison), machine.model, writes))
    if is_volatile(call):
        volatile_fill(machine, call, integer(machine, call, 2), to, as_bytes(byte))
    else:
        fill(machine, to, as_bytes(byte))
    return _destination(call)


def _bytes_at(
    machine: Machine, call: Call, index: int, count: Term, writing: bool = False
) -> list[Access]:
    """A length of zero does nothing, whatever the pointer."""
    attributes, type = of_argument(machine, call, index), call.type_of(index)
    pointer = enforce(
        machine, call.arguments[index], type, replace(attributes, align=1), "the pointer"
    )
    if count.ones > _LONG:
        machine.budget.check()
    what = call.name.removeprefix("llvm.").partition(".")[0]
    what = f"the {'write' if writing else 'read'} of {what}"
    check = check_volatile if is_volatile(call) else check_access
    return check(
        machine, pointer, space_of(type), count, what, writing, attributes.align, count.any()
    )


def _destination(call: Call) -> Value:
    return () if call.name.startswith("llvm.") else call.arguments[0]
