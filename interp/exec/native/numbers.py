"""Numbers to text and back, by the host's libc, on bytes that have been checked first."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import addressof

from interp.exec.native.accesses import forget_slot, store_through
from interp.exec.native.bounds import both
from interp.exec.native.builder import address
from interp.exec.native.formats import FORMAT_AT
from interp.exec.native.host_libc import address_in_glibc
from interp.exec.native.libcall import NativeCall
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.strings import bytes_at, fill, find
from interp.exec.native.symbolic import Leaf
from semantics.types import DOUBLE, I32, I64, PTR

_LONGEST_NUMBER = 64  # bytes
_FINITE, _NORMAL = 0b111111000, 0b100001000  # classes of floats


def _sprintf(c: NativeCall) -> None:
    """It prints to a buffer of our own, by our own copy of a format that was found harmless."""
    b, at, buffer = c.b, FORMAT_AT[c.name], c.b.program.text_buffer
    if not (code := address_in_glibc("snprintf")) or c.instruction.type is not I32:
        raise NoFastPath
    length, _ = find(c, at, 0, 0, None)
    given, strings = _printed(c, at + 1)
    b.settle()
    known, text = b.plan.formats_of(c.instruction).address, b.near("%data", c.pointer(at).bits)
    own = b.fresh(f"call ptr @find_format(ptr {address(known)}, ptr {text}, i64 {length})")
    b.fail_if(b.fresh(f"icmp eq ptr {own}, null"))
    b.settle()
    out = address(addressof(buffer))
    arguments = ", ".join([f"ptr {out}", f"i64 {len(buffer)}", f"ptr {own}", *given])
    total = b.fresh(f"call i32 (ptr, i64, ptr, ...) {address(code)}({arguments})")
    b.fail_if(b.op(f"icmp uge i32 {total}, {len(buffer)}"))
    count = b.op(f"add i64 {b.op(f'zext i32 {total} to i64')}, 1")
    if c.name == "snprintf":
        count = b.op(f"call i64 @llvm.umin.i64(i64 {count}, i64 {c.size(1)})")
    to = bytes_at(c, 0, count, writing=True)
    for start, size in strings:
        ends = b.op(f"add i64 {to}, {count}"), b.op(f"add i64 {start}, {size}")
        is_before = b.op(f"icmp ult i64 {start}, {ends[0]}")
        b.fail_if(both(b, is_before, b.op(f"icmp ule i64 {to}, {ends[1]}")))
    c.give((Leaf(total),))
    b.commit()
    forget_slot(b, c.operand(0))
    b.store("i8", 0, out, b.op(f"call i64 @llvm.usub.sat.i64(i64 {count}, i64 1)"))
    b.do(
        f"call void @llvm.memcpy.p0.p0.i64(ptr {b.near('%data', to)}, ptr {out}, i64 {count}, i1 0)"
    )
    fill(b, "%flags", to, 0, count)
    c.give_after_effect(None)


def _printed(c: NativeCall, first: int) -> tuple[list[str], list[tuple[Word, Word]]]:
    """The arguments for the host, and the start and length of those that are strings."""
    b, given, strings = c.b, [], list[tuple[Word, Word]]()
    for index in range(first, len(c.arguments)):
        if (type := c.operand(index).type) not in (I32, I64, DOUBLE, PTR):
            raise NoFastPath
        word = c.scalar(index).bits
        if type is PTR:
            strings.append((word, find(c, index, 0, 0, None)[0]))
            word = b.near("%data", word)
        elif type is DOUBLE:
            word = b.op(f"bitcast i64 {word} to double")
            b.fail_if(b.op(f"xor i1 {_is_in(c, word, _FINITE)}, 1"))
        given.append(f"{type} {word}")
    return given, strings


def _strtod(c: NativeCall) -> None:
    """Of a short string that is all one number, and leaves errno alone."""
    b, text, end = c.b, c.pointer(0), c.pointer(1)
    if not (code := address_in_glibc("strtod")) or c.instruction.type is not DOUBLE:
        raise NoFastPath
    length, is_ended = find(c, 0, 0, 0, _LONGEST_NUMBER, is_read=False)
    b.fail_if(b.op(f"xor i1 {is_ended}, 1"))
    b.settle()
    start, out = b.near("%data", text.bits), address(addressof(b.program.text_buffer))
    value = b.fresh(f"call double {address(code)}(ptr {start}, ptr {out})")
    b.fail_if(b.fresh(f"icmp ne ptr {b.load('ptr', out, 0)}, {b.near(start, length)}"))
    is_plain_zero = b.op(f"icmp ule i64 {length}, {len('1e-99')}")
    is_usual = b.either(
        _is_in(c, value, _NORMAL), both(b, is_plain_zero, _is_in(c, value, _FINITE))
    )
    b.fail_if(b.op(f"xor i1 {is_usual}, 1"))
    bytes_at(c, 0, b.op(f"add i64 {length}, 1"))
    c.give((Leaf(b.op(f"bitcast double {value} to i64")),))
    if end.bits != 0:
        rest = Leaf(b.op(f"add i64 {text.bits}, {length}"), text.provenance)
        store_through(b, c.operand(1), end, (rest,), PTR)
        c.give_after_effect(None)


def _is_in(c: NativeCall, value: Word, classes: int) -> str:
    return c.b.op(f"call i1 @llvm.is.fpclass.f64(double {value}, i32 {classes})")


EMITTERS: dict[str, Callable[[NativeCall], None]] = {
    **dict.fromkeys(FORMAT_AT, _sprintf),
    "strtod": _strtod,
}
