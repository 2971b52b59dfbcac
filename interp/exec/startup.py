"""What a loader does: placing globals, finding constructors, and laying out the arguments."""

from __future__ import annotations

from collections.abc import Sequence

from interp.exec.process import Process, after
from interp.exec.regions import NULL_POINTER, Pointer
from interp.ir import Aggregate, Function, GlobalVariable, Number
from interp.machine.operands import initialise, value_of
from interp.machine.pointers import pointer_to
from interp.machine.statics import Static, static_allocation, unreadable
from interp.shims.libc.stdio import STREAM_VARIABLES, streams
from memory.allocation import Allocation
from memory.contents import Contents, zeroed
from semantics.errors import InputError, Unsupported
from semantics.terms import const
from semantics.types import PTR, VOID, IntType, PointerType
from semantics.values import Scalar, Value


def define_statics(process: Process) -> None:
    machine = process.machine
    variables = []
    statics: list[Static] = [*machine.module.variables.values(), *machine.module.functions.values()]
    for static in statics:
        if static.name.startswith("llvm."):
            continue
        if static.linkage == "extern_weak" and not _is_built_in(process, static):
            machine.globals[static.name] = process.value(NULL_POINTER)
            continue
        allocation = static_allocation(machine, static, machine.next_number)
        machine.next_number += 1
        allocation.contents = Contents(zeroed)
        bits = machine.layout.index_bits(static.space)
        allocation.base = process.world.place(allocation, bits)
        machine.state.memory.add(allocation)
        machine.globals[static.name] = pointer_to(machine, allocation, static.space)
        if isinstance(static, GlobalVariable):
            variables.append((static, allocation))
    for variable, allocation in variables:
        _fill(process, variable, allocation)
        process.world.by_number[allocation.number.ones].refresh()


def _is_built_in(process: Process, static: Static) -> bool:
    return isinstance(static, Function) and static.name in process.library


def _fill(process: Process, variable: GlobalVariable, allocation: Allocation) -> None:
    machine = process.machine
    if variable.initializer is not None:
        try:
            initialise(machine, allocation.contents, allocation.number, 0, variable.initializer)
        except Unsupported as cause:
            allocation.contents = unreadable(f"@{variable.name}, whose initialiser has {cause}")
    elif variable.name in STREAM_VARIABLES and variable.value_type is PTR:
        at = process.world.by_number[allocation.number.ones], allocation.base.ones
        process.poke_pointer(at, process.kept(streams)[STREAM_VARIABLES[variable.name]])
    else:
        allocation.contents = unreadable(f"@{variable.name}, which no module defines")


def listed_functions(process: Process, name: str) -> list[Pointer]:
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
                    pointer = process.pointer(value_of(machine, function), f"an entry of @{name}")
                    entries.append((priority.bits if isinstance(priority, Number) else 0, pointer))
    return [pointer for _, pointer in sorted(entries, key=lambda entry: entry[0]) if pointer[1]]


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
    if not main.parameters:
        return []
    argv = process.static("argv", bytes(process.word * (len(words) + 1)))
    for index, word in enumerate(words):
        text = process.static(f"argv[{index}]", word + b"\0")
        process.poke_pointer(after(argv, index * process.word), text)
    count = Scalar(const(process.machine.layout.bits(main.parameters[0].type), len(words)))
    envp = process.static("envp", bytes(process.word))
    offered: list[Value] = [count, process.value(argv), process.value(envp)]
    return offered[: len(main.parameters)]
