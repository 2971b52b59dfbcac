"""memcpy, memmove, memset, memcmp, bcmp and strlen, as functions and as intrinsics."""

from __future__ import annotations

from dataclasses import replace

from interp.machine.access import check_access, copy, fill, read
from interp.machine.calls import Call
from interp.machine.machine import Machine
from interp.machine.pointers import space_of
from interp.machine.value_attributes import enforce, of_argument
from interp.shims.registry import Library, integer
from memory.access import Access
from semantics.bytes import as_bytes, read_uninit
from semantics.context import Guarded
from semantics.encoding import stored
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.values import Bytes, Scalar, Value, leaves

BUILTINS = Library()
_LONG = 1 << 16  # bytes, which take long enough to move that the clock is worth a look


@BUILTINS.define(
    "v:ppii", "llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove", checks_arguments=True
)
@BUILTINS.define("p:ppi", "memcpy", "memmove", checks_arguments=True)
def _memcpy(machine: Machine, call: Call) -> Value:
    count = integer(machine, call, 2)
    source, to = _bytes_at(machine, call, 1, count), _bytes_at(machine, call, 0, count, True)
    if "memcpy" in call.name:
        overlaps = [
            a.extent(a.offset.ne(b.offset)).meets(b.extent(TRUE)) for a in to for b in source
        ]
        machine.ub_if(any_of(overlaps), "the ranges of memcpy overlap", to[0] if to else None)
    _observe_volatile(machine, call)
    copy(machine, to, source)
    return _destination(call)


@BUILTINS.define("v:piii", "llvm.memset", "llvm.memset.inline", checks_arguments=True)
@BUILTINS.define("p:pii", "memset", checks_arguments=True)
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
    _observe_volatile(machine, call)
    writes = Guarded(machine, integer(machine, call, 2).any())
    (byte,) = leaves(stored(Scalar(value.bits.resize(8), poison), machine.model, writes))
    fill(machine, to, as_bytes(byte))
    return _destination(call)


@BUILTINS.define("i:ppi", "memcmp", "bcmp")
def _memcmp(machine: Machine, call: Call) -> Value:
    """Reads up to the first difference. Only the sign is fixed, and for bcmp only zero or not."""
    count = integer(machine, call, 2)
    left, right = _bytes_at(machine, call, 0, count), _bytes_at(machine, call, 1, count)
    poison = less = differs = FALSE
    index, undecided = 0, 0
    while (going := ~poison & ~differs & count.ugt(index)) is not FALSE and index <= count.mask:
        undecided += count.value is None
        if undecided and not machine.may_iterate(
            undecided, f"@{call.name}", going & _is_defined(left)
        ):
            break
        a, b = _byte(machine, left, index), _byte(machine, right, index)
        poison |= going & (a.poison | b.poison).any()
        less |= going & a.bits.ult(b.bits)
        differs |= going & a.bits.ne(b.bits)
        index += 1
        machine.spend(1)
    width = machine.layout.bits(call.instruction.type)
    if differs is FALSE or poison is TRUE:
        return Scalar(const(width, 0), poison)
    size = machine.frozen(width, "difference")
    if call.name == "memcmp":
        size = ite(less, size | 1 << width - 1, size & (1 << width - 1) - 1)
    return Scalar(ite(differs, ite(size.eq(0), const(width, 1), size), const(width, 0)), poison)


@BUILTINS.define("i:p", "strlen")
def _strlen(machine: Machine, call: Call) -> Value:
    start = machine.definite(call.arguments[0], "the pointer passed to @strlen")
    width = machine.layout.bits(call.instruction.type)
    going, length, index, undecided = TRUE, const(width, 0), 0, 0
    while going is not FALSE:
        undecided += going is not TRUE
        if undecided and not machine.may_iterate(undecided, "@strlen", going):
            break
        pointer = replace(start, bits=start.bits + index)
        accesses = check_access(
            machine, pointer, space_of(call.type_of(0)), 1, "strlen", when=going
        )
        byte = _byte(machine, accesses, 0)
        is_end = Scalar(byte.bits.eq(0), byte.poison.any())
        ends = machine.definite(is_end, "a byte that strlen reads", going).bits
        length = ite(going, const(width, index), length)
        inside = any_of([each.allocation.holds(each.offset, each.count) for each in accesses])
        going &= ~ends if inside is not FALSE else FALSE
        index += 1
        machine.spend(1)
    return Scalar(length)


def _bytes_at(
    machine: Machine, call: Call, index: int, count: Term, writing: bool = False
) -> list[Access]:
    """A length of zero does nothing, whatever the pointer."""
    marks, type = of_argument(machine, call, index), call.type_of(index)
    pointer = enforce(machine, call.arguments[index], type, replace(marks, align=1), "the pointer")
    if count.ones > _LONG:
        machine.budget.check()
    what = call.name.removeprefix("llvm.").partition(".")[0]
    what = f"the {'write' if writing else 'read'} of {what}"
    return check_access(
        machine, pointer, space_of(type), count, what, writing, marks.align, count.any()
    )


def _byte(machine: Machine, accesses: list[Access], index: int) -> Bytes:
    moved = [replace(each, offset=each.offset + index, align=1) for each in accesses]
    data = read_uninit(read(machine, moved, 1), machine.model, machine.choices)
    return machine.choices.use(data)


def _is_defined(accesses: list[Access]) -> Term:
    return any_of([each.allocation.holds(each.offset, each.count) for each in accesses])


def _observe_volatile(machine: Machine, call: Call) -> None:
    if len(call.arguments) > 3 and integer(machine, call, 3) is not FALSE:
        machine.host.volatile_access(call.instruction, call.arguments)


def _destination(call: Call) -> Value:
    return () if call.name.startswith("llvm.") else call.arguments[0]
