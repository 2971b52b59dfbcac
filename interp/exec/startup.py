"""What a loader does: placing globals, finding constructors, and laying out the arguments."""

from __future__ import annotations

from collections.abc import Sequence

from interp.exec.host import ExecHost
from interp.ir import Aggregate, Function, GlobalVariable, Number
from interp.machine.machine import Machine
from interp.machine.operands import initialise, value_of
from interp.machine.pointers import allocation_id, pointees, pointer_to
from interp.machine.statics import Static, static_allocation, unreadable
from interp.shims import VARIABLES, is_provided
from interp.shims.library_call import after, is_null
from interp.shims.process import Process
from memory.allocation import Allocation
from memory.contents import Contents, zeroed
from semantics.errors import InputError, Unsupported
from semantics.terms import FALSE, const
from semantics.types import PTR, VOID, IntType, PointerType
from semantics.values import NO_PROVENANCE, Scalar, Value


def define_statics(process: Process, host: ExecHost) -> None:
    machine = process.machine
    variables = []
    statics: list[Static] = [*machine.module.variables.values(), *machine.module.functions.values()]
    for static in statics:
        if static.name.startswith("llvm."):
            continue
        if static.linkage == "extern_weak" and not is_provided(static.name):
            machine.globals[static.name] = Scalar(
                const(machine.layout.pointer_bits(static.space), 0), FALSE, NO_PROVENANCE
            )
            continue
        allocation = static_allocation(machine, static, machine.next_number)
        allocation.contents = Contents(zeroed)
        bits = machine.layout.index_bits(static.space)
        allocation.base = host.place(allocation, bits)
        machine.state.memory.add(allocation)
        machine.globals[static.name] = pointer_to(machine, allocation, static.space)
        if isinstance(static, GlobalVariable):
            variables.append((static, allocation))
    host.last_static = machine.next_number - 1
    for variable, allocation in variables:
        _fill(process, variable, allocation)


def _fill(process: Process, variable: GlobalVariable, allocation: Allocation) -> None:
    machine = process.machine
    if variable.initializer is not None:
        try:
            initialise(machine, allocation.contents, allocation.number, 0, variable.initializer)
        except Unsupported as cause:
            allocation.contents = unreadable(f"@{variable.name}, whose initialiser has {cause}")
    elif variable.name in VARIABLES:
        process.poke(machine.globals[variable.name], VARIABLES[variable.name](process))
    else:
        allocation.contents = unreadable(f"@{variable.name}, which no module defines")


def listed_functions(process: Process, name: str) -> list[Scalar]:
    """Those of `llvm.global_ctors` or `llvm.global_dtors` in every module, by rising priority."""
    machine, entries = process.machine, []
    for variable in machine.module.variables.values():
        if variable.name.startswith(name) and isinstance(variable.initializer, Aggregate):
            for entry in variable.initializer.members:
                if isinstance(entry, Aggregate) and len(entry.members) > 1:
                    priority, function = entry.members[:2]
                    if not isinstance(function.type, PointerType):
                        place = f"{machine.module.path}:{variable.span.line}"
                        raise InputError(f"{place}: @{name} lists {function.type}, not functions")
                    pointer = machine.require_noundef(
                        value_of(machine, function), f"an entry of @{name}"
                    )
                    entries.append((priority.bits if isinstance(priority, Number) else 0, pointer))
    return [
        pointer
        for _, pointer in sorted(entries, key=lambda entry: entry[0])
        if not is_null(pointer)
    ]


def section_functions(machine: Machine, name: str) -> list[Scalar]:
    """Those that variables in `.init_array` or the like point to, by the section's suffix."""
    entries = [
        (section, machine.require_noundef(value_of(machine, each.initializer), f"@{each.name}"))
        for each in machine.module.variables.values()
        if (section := each.properties.get("section", "").strip('"')).startswith(name)
        and each.initializer is not None
        and each.value_type is PTR
    ]
    return [pointer for _, pointer in sorted(entries, key=lambda each: (each[0] == name, each[0]))]


def function_at(machine: Machine, pointer: Scalar) -> Function | None:
    for when, allocation in pointees(machine, allocation_id(pointer), pointer.bits):
        is_start = when.value and allocation.offset_of(pointer.bits).value == 0
        if is_start and isinstance(allocation.made_at, Function):
            return allocation.made_at
    return None


def check_main(main: Function, path: str) -> None:
    types = [parameter.type for parameter in main.parameters]
    fits = all(isinstance(type, IntType) for type in types[:1]) and set(types[1:]) <= {PTR}
    if (
        not fits
        or len(types) > 3
        or not (main.result_type is VOID or isinstance(main.result_type, IntType))
    ):
        raise InputError(
            f"{path}:{main.span.line}: @main has the type {main.signature}, "
            "but a program starts with i32 (), i32 (i32, ptr) or i32 (i32, ptr, ptr)"
        )


def main_arguments(process: Process, main: Function, words: Sequence[bytes]) -> list[Value]:
    argv = process.static("argv", bytes(process.word * (len(words) + 1)))
    for index, word in enumerate(words):
        text = process.static(f"argv[{index}]", word + b"\0")
        process.poke(after(argv, index * process.word), text)
    width = process.machine.layout.bits(main.parameters[0].type) if main.parameters else 32
    count = Scalar(const(width, len(words)))
    envp = process.static("envp", bytes(process.word))
    return [count, argv, envp]
