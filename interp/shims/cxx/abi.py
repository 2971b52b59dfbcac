"""The Itanium ABI's unwinder and run-time types, which Rust's panics use too."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from interp.ir import Function
from interp.machine.call_site import Call
from interp.machine.machine import Machine
from interp.machine.pointers import allocation_id, pointees
from interp.machine.unwinding import landing_pad, select_clause, throw
from interp.shims.library_call import MOVED, LibraryCall, Moved, after, is_null
from interp.shims.process import Process
from interp.shims.registry import DEFINITIONS, in_process, process_of
from interp.shims.scanning import string
from semantics.terms import TRUE
from semantics.types import PTR
from semantics.values import Scalar

_END_OF_STACK = 5
_CXX_CLASS = int.from_bytes(b"GNUCC++\0", "big")
_UNWIND_HEADER = 32  # bytes; exceptions.cpp puts the object, its type and the adjusted pointer next
_VIRTUAL, _PUBLIC, _QUALIFIERS = 1, 2, 7

DEFINITIONS["_Unwind_DeleteException"] = "libc/callbacks.ll"


@in_process("int(ptr read write captures) indirect jumps", "_Unwind_RaiseException")
def _raise(c: LibraryCall, exception: Scalar) -> int | Moved:
    """Nothing is unwound unless some frame has a handler."""
    machine = c.machine
    for depth, frame in reversed(list(enumerate(machine.state.frames))):
        call = frame.block.instructions[frame.index]
        pad = landing_pad(machine, call, depth) if call.opcode == "invoke" else None
        if pad is not None and select_clause(machine, pad, exception)[0] is TRUE:
            throw(machine, exception)
            return MOVED
    return _END_OF_STACK


class _Subobject(NamedTuple):
    type: Scalar
    pointer: Scalar
    is_public: bool


def _kind(c: LibraryCall, type: Scalar) -> str:
    """The name of the vtable of a type_info."""
    table = c.load(type)
    return "".join(each.name for _, each in pointees(c.machine, allocation_id(table), table.bits))


def _name(c: LibraryCall, type: Scalar) -> bytes:
    return string(c, c.load(after(type, c.word)))


def _is_same(c: LibraryCall, first: Scalar, second: Scalar) -> bool:
    """A name that starts with a star is of a type that is local to its module."""
    if first.bits.ones == second.bits.ones:
        return True
    return (name := _name(c, first)) == _name(c, second) and not name.startswith(b"*")


def _subobjects(c: LibraryCall, whole: _Subobject) -> Iterator[_Subobject]:
    yield whole
    kind, fields, pointer = _kind(c, whole.type), after(whole.type, 2 * c.word), whole.pointer
    if "__si_class" in kind:
        yield from _subobjects(c, whole._replace(type=c.load(fields)))
    for index in range(c.load_integer(after(fields, 4), 4) if "__vmi_class" in kind else 0):
        entry = after(fields, 8 + 2 * c.word * index)
        offset, flags = divmod(c.load_integer(after(entry, c.word), c.word), 256)
        if is_null(pointer):
            offset = 0
        elif flags & _VIRTUAL:
            offset = c.load_integer(after(c.load(pointer), offset), c.word)
        is_public = whole.is_public and bool(flags & _PUBLIC)
        yield from _subobjects(c, _Subobject(c.load(entry), after(pointer, offset), is_public))


def _of_type(c: LibraryCall, type: Scalar, pointer: Scalar, wanted: Scalar) -> list[_Subobject]:
    parts = _subobjects(c, _Subobject(type, pointer, True))
    return [each for each in parts if _is_same(c, each.type, wanted)]


def _only(found: list[_Subobject]) -> Scalar | None:
    """The one object, if there is a public way to it."""
    is_one = len({each.pointer.bits.ones for each in found}) == 1
    return found[0].pointer if is_one and any(each.is_public for each in found) else None


@in_process("ptr(ptr read returned, ptr read, ptr read, long) indirect", "__dynamic_cast")
def _dynamic_cast(
    c: LibraryCall, part: Scalar, static: Scalar, wanted: Scalar, hint: int
) -> Scalar | None:
    """Objects with the same vtable, which is a constant, have the same layout."""
    table, known = c.load(part), c.process.kept(known_casts)
    if (key := (table.bits.ones, static.bits.ones, wanted.bits.ones)) not in known:
        found = _cast(c, part, table, static, wanted)
        known[key] = None if found is None else found.bits.ones - part.bits.ones
    return None if (distance := known[key]) is None else after(part, distance)


def known_casts(process: Process) -> dict[tuple[int, int, int], int | None]:
    """By the addresses of a vtable and of two types, how far the cast moves a pointer."""
    return {}


def _cast(
    c: LibraryCall, part: Scalar, table: Scalar, static: Scalar, wanted: Scalar
) -> Scalar | None:
    def has_part(type: Scalar, pointer: Scalar) -> bool:
        found = _of_type(c, type, pointer, static)
        return any(each.is_public and each.pointer.bits.ones == part.bits.ones for each in found)

    whole = after(part, c.load_integer(after(table, -2 * c.word), c.word))
    type = c.load(after(table, -c.word))
    candidates = _of_type(c, type, whole, wanted)
    derived = [
        each._replace(is_public=True) for each in candidates if has_part(each.type, each.pointer)
    ]
    return _only(derived) or (_only(candidates) if has_part(type, whole) else None)


def _converted(
    c: LibraryCall, thrown: Scalar, caught: Scalar, pointer: Scalar, level: int
) -> Scalar | None:
    """For two pointer types, what the thrown pointer becomes."""
    have, want = (c.load_integer(after(each, 2 * c.word), 4) for each in (thrown, caught))
    thrown, caught = (c.load(after(each, 3 * c.word)) for each in (thrown, caught))
    if have & ~want & _QUALIFIERS:
        return None
    is_void = _name(c, caught) == b"v" and "__function" not in _kind(c, thrown)
    if _is_same(c, thrown, caught) or is_void and not level:
        return pointer
    if all("__pointer_type" in _kind(c, each) for each in (thrown, caught)):
        return _converted(c, thrown, caught, pointer, level + 1) if want & 1 else None
    return None if level else _only(_of_type(c, thrown, pointer, caught))


def catches(machine: Machine, exception: Scalar, type: Scalar) -> bool:
    """What the personality routine decides. It notes the pointer that the handler is to get."""
    c = LibraryCall(
        machine,
        Call.from_outside(Function("__gxx_personality_v0", PTR, []), []),
        process_of(machine),
    )
    if c.load_integer(exception, 8) != _CXX_CLASS:
        return False
    pointer, thrown = (c.load(after(exception, _UNWIND_HEADER + c.word * at)) for at in (0, 1))
    adjusted: Scalar | None
    if "__pointer_type" not in _kind(c, type):
        adjusted = _only(_of_type(c, thrown, pointer, type))
    elif "__pointer_type" in _kind(c, thrown):
        adjusted = _converted(c, thrown, type, c.load(pointer), 0)
    else:
        adjusted = c.null if _name(c, thrown) == b"Dn" else None
    if adjusted is not None:
        c.process.poke(after(exception, _UNWIND_HEADER + 2 * c.word), adjusted)
    return adjusted is not None


@in_process("int(ptr read write) sync", "__cxa_guard_acquire")
def _guard_acquire(c: LibraryCall, guard: Scalar) -> bool:
    if c.load_integer(guard, 1):
        return False
    if c.load_integer(after(guard, 1), 1):
        c.undefined("finds that the initialiser of a static variable needs that variable")
    c.store(after(guard, 1), b"\1")
    return True


@in_process("void(ptr write) sync", "__cxa_guard_release", "__cxa_guard_abort")
def _guard_release(c: LibraryCall, guard: Scalar) -> None:
    c.store(guard, b"\1\0" if c.name.endswith("release") else b"\0\0")


@in_process("void() noreturn", "__cxa_pure_virtual", "__cxa_deleted_virtual")
def _pure_virtual(c: LibraryCall) -> NoReturn:
    c.undefined("is called, in place of a virtual function that has no definition")
