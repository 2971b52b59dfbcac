"""`va_list`, for the `va_arg` instruction and for the code that clang emits in its place.

Every argument is laid out as the target would pass it on the stack, and the list says that no
registers are left. So each target's lowering takes the one path that they all have in common.
"""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Instruction
from interp.machine.access import check_access, copy, fill, read
from interp.machine.allocating import allocate
from interp.machine.call_site import Call
from interp.machine.loads import decoded, store_value
from interp.machine.machine import Machine
from interp.machine.operands import value_of
from interp.machine.pointers import allocation_id, pointer_to
from semantics.encoding import POISON_BYTE
from semantics.errors import Unsupported
from semantics.layout import align_up
from semantics.terms import TRUE, const
from semantics.types import I32, PTR, Type
from semantics.values import Scalar, Value

_LAYOUT = "variable arguments, whose places the target chooses"


@dataclass(frozen=True, slots=True)
class _Convention:
    size: int  # of a va_list
    cursor: int  # where in it the pointer to the next argument is
    counters: tuple[tuple[int, int], ...] = ()  # offsets of i32s, and what says "no registers"
    most_align: int = 16
    areas: tuple[int, ...] = ()  # offsets of the pointers to saved registers


def _convention(machine: Machine, list: Value | None = None) -> _Convention:
    """Without a triple it is x86-64's, or a lone pointer if the list has no room for more."""
    triple, word = machine.module.triple, machine.layout.pointer_bits(0) // 8
    is_windows = "windows" in triple or "mingw" in triple
    if (
        triple.startswith(("x86_64", "amd64"))
        or not triple
        and word == 8
        and _has_room(machine, list, 24)
    ):
        if not is_windows:
            return _Convention(8 + 2 * word, 8, ((0, 48), (4, 176)), 64, (8 + word,))
    elif triple.startswith(("aarch64", "arm64")):
        if not is_windows and "apple" not in triple:
            return _Convention(32, 0, ((24, 0), (28, 0)), areas=(8, 16))
    elif triple.startswith(("s390", "powerpc-", "ppc-", "hexagon", "xtensa")):
        raise Unsupported(f"the va_list of {triple}")
    is_packed = is_windows or triple[:1] + triple[2:4] == "i86"
    return _Convention(word, 0, most_align=word if is_packed else 16)


def _has_room(machine: Machine, list: Value | None, size: int) -> bool:
    cases = machine.state.memory.lookup(allocation_id(list)) if isinstance(list, Scalar) else []
    return all(each.size.ult(size) is not TRUE for _, each in cases)


def _slot(machine: Machine, at: int, type: Type, align: int = 1) -> tuple[int, int]:
    """Where the first argument from `at` on starts, and where its slot ends."""
    layout = machine.layout
    word, size = layout.pointer_bits(0) // 8, layout.alloc_size(type)
    align = min(max(word, align, layout.alignment(type)), _convention(machine).most_align)
    start = align_up(at, align)
    end = start + align_up(size, word)
    return (end - size if layout.big_endian and size < word else start), end


def _moved(pointer: Value, distance: int) -> Scalar:
    assert isinstance(pointer, Scalar)
    return Scalar(pointer.bits + distance, pointer.poison, pointer.provenance)


def _load(machine: Machine, pointer: Value, type: Type) -> Value:
    size = machine.layout.store_size(type)
    return decoded(
        machine, read(machine, check_access(machine, pointer, 0, size, "va_arg"), size), type
    )


def va_start(machine: Machine, call: Call) -> Value:
    frame, to = machine.state.frames[-1], call.arguments[0]
    convention = _convention(machine, to)
    if frame.caller is None and _start_from_caller(machine, to, convention):
        return ()
    machine.host.require_target(_LAYOUT)
    site = frame.caller and frame.caller.instruction and frame.caller.instruction.call
    attributes = site.argument_attributes[len(frame.code.function.parameters) :] if site else []
    placed, end = [], 0
    for (type, value), own in zip(frame.extra_arguments, attributes, strict=True):
        copied, align = own.get("byval"), own.get("align")
        if isinstance(copied, Type):
            start, end = _slot(machine, end, copied, align if isinstance(align, int) else 1)
        else:
            start, end = _slot(machine, end, type)
        placed.append((start, type, value, copied))
    name = f"the variable arguments of @{frame.code.function.name}"
    area = allocate(machine, "byval", name, const(64, end), convention.most_align)
    frame.slots.append(area.number.ones)
    first = pointer_to(machine, area)
    for start, type, value, copied in placed:
        if isinstance(copied, Type):
            _copy(machine, _moved(first, start), value, machine.layout.alloc_size(copied))
        else:
            store_value(machine, _moved(first, start), value, type, "va_start")
    store_value(machine, _moved(to, convention.cursor), first, PTR, "va_start")
    for offset, exhausted in convention.counters:
        store_value(machine, _moved(to, offset), Scalar(const(32, exhausted)), I32, "va_start")
    return ()


def _start_from_caller(machine: Machine, to: Value, convention: _Convention) -> bool:
    """False unless the host lets the caller of the outermost function pass any arguments."""
    fields: dict[int, Type] = dict.fromkeys((convention.cursor, *convention.areas), PTR)
    fields |= {offset: I32 for offset, _ in convention.counters}
    for offset, type in fields.items():
        if (value := machine.host.va_list_field(offset, type)) is None:
            return False
        store_value(machine, _moved(to, offset), value, type, "va_start")
    return True


def va_end(machine: Machine, call: Call) -> Value:
    """The list may not be used again."""
    size = _convention(machine, call.arguments[0]).size
    fill(machine, check_access(machine, call.arguments[0], 0, size, "va_end", True), POISON_BYTE)
    return ()


def va_copy(machine: Machine, call: Call) -> Value:
    _copy(
        machine, call.arguments[0], call.arguments[1], _convention(machine, call.arguments[0]).size
    )
    return ()


def _copy(machine: Machine, to: Value, source: Value, size: int) -> None:
    if size:
        origin = check_access(machine, source, 0, size, "va_copy")
        copy(machine, check_access(machine, to, 0, size, "va_copy", writing=True), origin)


def cursor_of(machine: Machine, parameter: Value) -> Scalar:
    """The pointer to the next argument, from a `va_list` that was passed to a function."""
    convention = _convention(machine)
    if convention.counters:  # such a list is passed by reference
        parameter = _load(machine, _moved(parameter, convention.cursor), PTR)
    return machine.require_noundef(parameter, "the va_list")


def argument_at(machine: Machine, cursor: Scalar, type: Type) -> tuple[Value, Scalar]:
    """The argument that a cursor is at, and the cursor after it."""
    if (address := cursor.bits.value) is None:
        raise Unsupported("va_arg at a position that depends on undef or freeze")
    start, end = _slot(machine, address, type)
    return _load(machine, _moved(cursor, start - address), type), _moved(cursor, end - address)


def va_arg(machine: Machine, instruction: Instruction) -> Value:
    machine.admit(instruction.type)
    list = value_of(machine, instruction.operands[0])
    field = _moved(list, _convention(machine, list).cursor)
    cursor = machine.require_noundef(_load(machine, field, PTR), "the va_list")
    machine.host.require_target(_LAYOUT)
    value, cursor = argument_at(machine, cursor, instruction.type)
    store_value(machine, field, cursor, PTR, "va_arg")
    return value
