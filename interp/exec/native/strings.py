"""The common functions of string.h, on bytes that are in bounds and, where it matters, defined."""

from __future__ import annotations

from collections.abc import Callable

from interp.exec.arena import ONLY_IN_MACHINE
from interp.exec.native import origins
from interp.exec.native.accesses import forget_slot, repeated
from interp.exec.native.bounds import both, require_valid, room_after
from interp.exec.native.builder import Builder
from interp.exec.native.libcall import NativeCall
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import Leaf
from memory.planes import LINKED, MASKED
from semantics.types import VOID

_INLINE_COPY = 64  # bytes


def fill(b: Builder, plane: str, start: Word, byte: Word, count: Word) -> None:
    b.do(f"call void @llvm.memset.p0.i64(ptr {b.near(plane, start)}, i8 {byte}, i64 {count}, i1 0)")


def copy(b: Builder, to: Word, source: Word, count: Word) -> None:
    """After `commit`."""
    done = b.fresh(f"call i64 @copy(ptr %table, i64 {to}, i64 {source}, i64 {count})")
    b.fail_if(b.fresh(f"icmp eq i64 {done}, 0"))
    b.settle()


def require_copyable(b: Builder, source: Word, count: Word, align: Word) -> None:
    """To a block of that alignment. The bytes have been shown to be in bounds."""
    b.settle()
    can = b.fresh(f"call i1 @can_copy(ptr %table, i64 {source}, i64 {count}, i64 {align})")
    b.fail_if(b.fresh(f"xor i1 {can}, 1"))


def bytes_at(c: NativeCall, index: int, count: Word, writing: bool = False) -> Word:
    """A length of zero does nothing, whatever the pointer."""
    b, pointer = c.b, c.pointer(index)
    if count != 0:
        require_valid(b, c.operand(index), pointer, count, writing, b.any(64, count))
    return pointer.bits


def _require_apart(b: Builder, to: Word, source: Word, count: Word, may_be_same: bool) -> None:
    distance = b.op(f"call i64 @llvm.abs.i64(i64 {b.op(f'sub i64 {to}, {source}')}, i1 0)")
    overlaps = b.op(f"icmp ult i64 {distance}, {count}")
    b.fail_if(both(b, overlaps, b.any(64, distance)) if may_be_same else overlaps)


def _before_writing(c: NativeCall) -> None:
    if c.instruction.type is not VOID:
        c.give((c.pointer(0),))
    c.b.commit()
    forget_slot(c.b, c.operand(0))


def _memcpy(c: NativeCall) -> None:
    b, count = c.b, c.size(2)
    source, to = bytes_at(c, 1, count), bytes_at(c, 0, count, writing=True)
    if "memcpy" in c.name:
        _require_apart(b, to, source, count, may_be_same=True)
    _before_writing(c)
    b.spend(count)
    if isinstance(count, int) and 0 < count <= _INLINE_COPY:
        _copy_inline(b, to, source, count)
    else:
        copy(b, to, source, count)
    origins.copied(b, to, source, count)
    c.give_after_effect(None)


def _copy_inline(b: Builder, to: Word, source: Word, count: int) -> None:
    """Two planes are enough for bytes that are plain or never written."""
    size = min(1 << count.bit_length() - 1, 8)
    type, starts = f"i{8 * size}", [*range(0, count - size, size), count - size]
    origin, target = b.near("%flags", source), b.near("%flags", to)
    flags = [b.load(type, origin, each) for each in starts]
    seen = flags[0]
    for each in flags[1:]:
        seen = b.fresh(f"or {type} {seen}, {each}")
    others = b.fresh(f"and {type} {seen}, {repeated(ONLY_IN_MACHINE | LINKED | MASKED, size)}")
    plain, general, done, known = b.name("b"), b.name("b"), b.name("b"), b.known
    b.do(f"br i1 {b.fresh(f'icmp eq {type} {others}, 0')}, label %{plain}, label %{general}")
    b.start(plain)
    origin, data = b.near("%data", source), b.near("%data", to)
    for start, word, flag in zip(
        starts, [b.load(type, origin, each) for each in starts], flags, strict=True
    ):
        b.store(type, word, data, start)
        b.store(type, flag, target, start)
    b.do(f"br label %{done}")
    b.start(general)
    b.known = known.copy()
    copy(b, to, source, count)
    b.do(f"br label %{done}")
    b.start(done)
    b.known = known


def _memset(c: NativeCall) -> None:
    b, count, byte = c.b, c.size(2), c.byte(1)
    to = bytes_at(c, 0, count, writing=True)
    _before_writing(c)
    b.spend(count)
    fill(b, "%data", to, byte, count)
    fill(b, "%flags", to, 0, count)
    c.give_after_effect(None)


def _scan(
    c: NativeCall,
    texts: list[int],
    most: Word | None,
    call: Callable[[Word], str],
    is_read: bool = True,
) -> tuple[str, Word]:
    """The index at which a search of these arguments stops, and whether that is before `most`."""
    b = c.b
    if b.program.counts_steps:  # the shim charges for its loop
        raise NoFastPath
    rooms: list[Word] = [room_after(b, c.operand(at), c.pointer(at)) for at in texts]
    room, *others = rooms + ([] if most is None else [most])
    for each in others:
        room = b.op(f"call i64 @llvm.umin.i64(i64 {room}, i64 {each})")
    b.settle()
    index = b.fresh(f"call i64 {call(room)}")
    b.spend(b.fresh(f"call i64 @llvm.umin.i64(i64 {index}, i64 {room})"))
    is_over = b.fresh(f"icmp uge i64 {index}, {room}")
    b.fail_if(
        is_over if most is None else both(b, is_over, b.fresh(f"icmp ne i64 {index}, {most}"))
    )
    if most is not None:
        b.fail_if(b.fresh(f"icmp slt i64 {index}, 0"))
    for at in texts if b.plan.meets_tracked and is_read else ():
        bytes_at(
            c, at, b.op(f"call i64 @llvm.umin.i64(i64 {b.op(f'add i64 {index}, 1')}, i64 {room})")
        )
    return index, 1 if most is None else b.fresh(f"xor i1 {is_over}, 1")


def find(
    c: NativeCall, index: int, one: Word, other: Word, most: Word | None, is_read: bool = True
) -> tuple[str, Word]:
    """Unless it `is_read`, the caller has to say which bytes are."""
    start = c.pointer(index)
    return _scan(
        c,
        [index],
        most,
        lambda room: f"@find(ptr %table, i64 {start.bits}, i64 {room}, i8 {one}, i8 {other})",
        is_read,
    )


def _byte_at(c: NativeCall, argument: int, index: Word, is_there: Word) -> str:
    """0 if it is not there."""
    b = c.b
    place = b.op(f"add i64 {c.pointer(argument).bits}, {index}")
    return b.load("i8", "%data", b.op(f"select i1 {is_there}, i64 {place}, i64 0"))


def _give_integer(c: NativeCall, word: str, width: int) -> None:
    (wanted,) = c.b.widths(c.instruction.type)
    cast = "sext" if wanted > width else "trunc"
    c.give((Leaf(word if wanted == width else c.b.op(f"{cast} i{width} {word} to i{wanted}")),))


def _strlen(c: NativeCall) -> None:
    _give_integer(c, find(c, 0, 0, 0, c.size(1) if c.name == "strnlen" else None)[0], 64)


def _strchr(c: NativeCall) -> None:
    b, wanted = c.b, c.byte(1)
    if c.name == "memchr":
        index, is_found = find(c, 0, wanted, wanted, c.size(2))
    else:
        index, _ = find(c, 0, wanted, 0, None)
        b.settle()
        is_found = b.op(f"icmp eq i8 {_byte_at(c, 0, index, 1)}, {wanted}")
    _give_pointer(c, index, is_found)


def _span(c: NativeCall) -> None:
    b, text, members = c.b, c.pointer(0), c.pointer(1)
    length, _ = find(c, 1, 0, 0, None)
    rest = f"i64 {members.bits}, i64 {length}, i1 {int(c.name == 'strspn')}"
    index, _ = _scan(
        c, [0], None, lambda room: f"@span(ptr %table, i64 {text.bits}, i64 {room}, {rest})"
    )
    if c.name != "strpbrk":
        _give_integer(c, index, 64)
        return
    b.settle()
    _give_pointer(c, index, b.any(8, _byte_at(c, 0, index, 1)))


def _give_pointer(c: NativeCall, index: Word, is_found: Word) -> None:
    b, start = c.b, c.pointer(0)
    found = b.op(f"add i64 {start.bits}, {index}"), start.provenance
    c.give((Leaf(*(b.op(f"select i1 {is_found}, i64 {each}, i64 0") for each in found)),))


def _compare(c: NativeCall) -> None:
    b, are_strings = c.b, c.name.startswith("str")
    most = c.size(2) if len(c.arguments) > 2 else None
    left, right = c.pointer(0), c.pointer(1)
    both_starts = f"i64 {left.bits}, i64 {right.bits}"
    if most is not None and not are_strings:
        for at in (0, 1):
            bytes_at(c, at, most)
    index, is_there = _scan(
        c,
        [0, 1],
        most,
        lambda room: f"@mismatch(ptr %table, {both_starts}, i64 {room}, i1 {int(are_strings)})",
    )
    b.settle()
    one, other = (b.op(f"zext i8 {_byte_at(c, at, index, is_there)} to i32") for at in (0, 1))
    _give_integer(c, b.op(f"sub i32 {one}, {other}"), 32)


def _strcpy(c: NativeCall) -> None:
    b = c.b
    count = b.op(f"add i64 {find(c, 1, 0, 0, None)[0]}, 1")
    to, source = bytes_at(c, 0, count, writing=True), c.pointer(1).bits
    _require_apart(b, to, source, count, may_be_same=False)
    _before_writing(c)
    copy(b, to, source, count)
    c.give_after_effect(None)


EMITTERS: dict[str, Callable[[NativeCall], None]] = {
    **dict.fromkeys(
        ("memcpy", "memmove", "llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove"), _memcpy
    ),
    **dict.fromkeys(("memset", "llvm.memset", "llvm.memset.inline"), _memset),
    **dict.fromkeys(("strlen", "strnlen"), _strlen),
    **dict.fromkeys(("strchr", "memchr"), _strchr),
    **dict.fromkeys(("memcmp", "bcmp", "strcmp", "strncmp", "strcoll"), _compare),
    **dict.fromkeys(("strspn", "strcspn", "strpbrk"), _span),
    "strcpy": _strcpy,
}
