"""The allocations that exist before a run starts: global variables and functions."""

from __future__ import annotations

from collections.abc import Iterable

from interp.analysis.linkage import is_final
from interp.ir import Function, GlobalVariable
from interp.machine.allocating import fresh_contents
from interp.machine.machine import Machine
from interp.machine.operands import initialise, spelled_out
from interp.machine.pointers import pointer_to
from memory.allocation import GLOBAL_SPACE, SPACE_BITS, Allocation
from memory.contents import Contents, Place, blank
from memory.provenance import NUMBER_BITS
from semantics.errors import LimitReached, Unsupported
from semantics.layout import DataLayout
from semantics.terms import FALSE, TRUE, const
from semantics.values import Bytes

Static = GlobalVariable | Function


def define_statics(machine: Machine, names: Iterable[str]) -> None:
    """Makes these globals, each with its initialiser. Names of aliases are passed over."""
    module, made = machine.module, []
    for name in names:
        static = module.variables.get(name) or module.functions.get(name)
        if static is None or name.startswith("llvm."):
            continue
        allocation = static_allocation(machine, static, machine.next_number)
        machine.next_number += 1
        address_bits = machine.layout.index_bits(static.space)
        allocation.base = machine.host.place(allocation, address_bits)
        machine.state.memory.add(allocation)
        if static.linkage != "extern_weak":  # its address may be null
            machine.globals[name] = pointer_to(machine, allocation, static.space)
        made.append((static, allocation))
    for static, allocation in made:
        if isinstance(static, GlobalVariable):
            fill_variable(machine, static, allocation)


def static_allocation(machine: Machine, static: Static, number: int) -> Allocation:
    """Without its address or contents."""
    is_code = isinstance(static, Function)
    size, align = size_and_alignment(static, machine.layout)
    length = const(machine.offset_bits, size)
    return Allocation(
        const(NUMBER_BITS, number),
        "function" if is_code else "global",
        f"@{static.name}",
        length,
        length,
        const(SPACE_BITS, static.space or GLOBAL_SPACE),
        Contents(blank),
        align,
        writable=FALSE if isinstance(static, Function) or static.constant else TRUE,
        executable=TRUE if is_code else FALSE,
        is_open_ended=isinstance(static, GlobalVariable) and static.initializer is None,
        made_at=static,
    )


def size_and_alignment(static: Static, layout: DataLayout) -> tuple[int, int]:
    if isinstance(static, Function):
        return 0, layout.function_alignment(static.align or 1)
    try:
        size = layout.alloc_size(static.value_type)
        return size, static.align or _convenient_alignment(static, layout)
    except Unsupported:  # an opaque type, of which only the address can be used
        return 0, static.align or 1


def _convenient_alignment(variable: GlobalVariable, layout: DataLayout) -> int:
    """LangRef leaves it to the target. This is the choice that LLVM's optimisations rely on."""
    type = variable.value_type
    if not is_final(variable):
        return layout.alignment(type)
    return max(layout.preferred_alignment(type), 16 if layout.bits(type) > 128 else 1)


def fill_variable(machine: Machine, variable: GlobalVariable, allocation: Allocation) -> None:
    """An initialiser that cannot be run is unsupported only if the variable is read."""
    if variable.initializer is None:
        allocation.contents = unreadable(f"@{variable.name}, which is defined elsewhere")
        return
    try:
        contents = fresh_contents(machine, allocation.size, True, spelled_out(variable.initializer))
    except LimitReached as cause:
        raise LimitReached(f"with @{variable.name}, {cause}") from None
    try:
        initialise(machine, contents, allocation.number, 0, variable.initializer)
    except Unsupported as cause:
        contents = unreadable(f"@{variable.name}, whose initialiser has {cause}")
    allocation.contents = contents


def unreadable(what: str) -> Contents:
    def refuse(_: Place) -> Bytes:
        raise Unsupported(f"reading {what}")

    return Contents(refuse)
