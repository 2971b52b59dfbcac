"""Putting buffers and globals at the addresses that `:at=` asks for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from interp.analysis.code import globals_in
from interp.ir import Function, GlobalVariable
from interp.machine.allocating import OVERHEAD
from interp.machine.machine import Machine
from interp.machine.pointers import pointer_to
from interp.machine.statics import fill_variable
from memory.address_space import AddressSpace
from memory.allocation import Allocation
from semantics.errors import InputError
from semantics.terms import FALSE, const


def place_all(
    machine: Machine,
    buffers: Sequence[Allocation],
    wishes: Mapping[str, int],
    space: AddressSpace | None,
) -> None:
    """`wishes` has addresses by allocation name. Statics in `space` move out of their way."""
    memory, host = machine.state.memory, machine.host
    statics = []
    if wishes and space is not None:
        statics = [memory.own(a) for a in memory.live() if a.kind in ("global", "function")]
    for static in statics:
        host.vacate(static)
    everything = [*statics, *buffers]
    _occupy(
        machine, space, [(wishes[each.name], each) for each in everything if each.name in wishes]
    )
    for allocation in everything:
        if allocation.name not in wishes:
            allocation.base = host.place(allocation, _address_bits(machine, allocation))
    _follow(machine, statics)


def _address_bits(machine: Machine, allocation: Allocation) -> int:
    if isinstance(allocation.made_at, GlobalVariable | Function):
        return machine.layout.index_bits(allocation.made_at.space)
    return min(machine.layout.index_bits(space) for space in (0, allocation.space.ones))


def _occupy(
    machine: Machine, space: AddressSpace | None, pinned: list[tuple[int, Allocation]]
) -> None:
    end, previous = 0, ""
    for base, allocation in sorted(pinned, key=lambda each: each[0]):
        size = allocation.size.ones
        if (base + size) >> machine.offset_bits:
            raise InputError(f"{allocation.name} at {base:#x} does not fit in the address space")
        allocation.base = const(machine.offset_bits, base)
        if allocation.alive is FALSE or not size and base < end:
            continue  # it takes no room
        if base < end:
            raise InputError(f"{allocation.name} at {base:#x} overlaps {previous}")
        if space is not None:
            space.occupy(allocation.number.ones, base, size)
        end, previous = base + size, allocation.name


def _follow(machine: Machine, moved: Sequence[Allocation]) -> None:
    """Brings up to date all that holds the address of a static."""
    for allocation in moved:
        static = allocation.made_at
        if isinstance(static, GlobalVariable | Function) and static.name in machine.globals:
            machine.globals[static.name] = pointer_to(machine, allocation, static.space)
    for allocation in moved:
        static = allocation.made_at
        initializer = static.initializer if isinstance(static, GlobalVariable) else None
        if initializer is not None and globals_in(machine.module, [initializer]):
            assert isinstance(static, GlobalVariable)
            machine.bytes_in_use -= allocation.size.ones + OVERHEAD
            fill_variable(machine, static, allocation)
