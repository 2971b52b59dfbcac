"""Guards on pointers. Each is enough for the machine to find no fault, but says no more."""

from __future__ import annotations

from ctypes import addressof

from interp.exec import table as t
from interp.exec.arena import GRANULE, OWNERS, WORD
from interp.exec.native.builder import Builder, Leaves, address, leaves_of, shadow_in, words_of
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.plan import LAST_SLOT
from interp.exec.native.symbolic import Leaf
from interp.exec.slots import FrameSlot
from interp.exec.tags import RESTRICTED
from interp.ir import Instruction, Local, Operand
from memory.provenance import NUMBER_BITS
from semantics.terms import FALSE
from semantics.types import PTR, Type
from semantics.value_attributes import NO_ATTRIBUTES, ValueAttributes, apply_attributes

_RESTRICTED = RESTRICTED << NUMBER_BITS


def header(b: Builder, index: int) -> str:
    """A word that only Python changes."""
    return b.op(f"load i64, ptr {b.at('%table', WORD * index)}")


def null_row(b: Builder) -> str:
    return b.at("%table", WORD * t.NULL_ROW)


def row_of(b: Builder, provenance: Word, compared: Word | None = None) -> str:
    """The allocation's row, or the empty one if it has been forgotten or the machine must look."""
    index = b.op(f"and i64 {provenance}, {header(b, t.MASK)}")
    rows = b.at("%table", WORD * t.HEADER)
    row = b.op(f"getelementptr [{t.ROW} x i64], ptr {rows}, i64 {index}")
    wanted = b.op(f"and i64 {provenance}, {compared or header(b, t.COMPARED_BITS)}")
    matches = b.op(f"icmp eq i64 {word_in(b, row, t.NUMBER)}, {wanted}")
    return b.op(f"select i1 {matches}, ptr {row}, ptr {null_row(b)}")


def require_unwatched(b: Builder, provenance: Word) -> None:
    """The machine sees where a pointer goes that is based on a watched parameter."""
    if isinstance(provenance, str):
        b.fail_if(b.any(64, b.op(f"and i64 {provenance}, {header(b, t.WATCHED_TAGS)}")))


def word_in(b: Builder, row: str, index: int) -> str:
    return b.from_table(f"load i64, ptr {b.at(row, WORD * index)}")


def owner_at(b: Builder, bits: Word) -> str:
    """The number of the allocation that was last placed at an address, or of some other."""
    arena = b.program.table.arena
    inside = b.op(f"call i64 @llvm.umin.i64(i64 {bits}, i64 {arena.size})")
    granule = b.op(f"udiv i64 {b.op(f'add i64 {inside}, {GRANULE // 2}')}, {GRANULE}")
    place = b.op(f"getelementptr i32, ptr {address(arena.address_of(OWNERS))}, i64 {granule}")
    return b.op(f"zext i32 {b.load('i32', place, 0)} to i64")


def frame_slot_of(b: Builder, pointer: Operand) -> FrameSlot | None:
    root = b.plan.roots.get(pointer.name, pointer) if type(pointer) is Local else pointer
    return b.plan.slots.by_name.get(root.name) if type(root) is Local else None


def bounds(b: Builder, pointer: Operand | None, leaf: Leaf, limit: int) -> tuple[Word, Word]:
    """The base of a pointer's allocation, and its SIZE, READABLE or WRITABLE."""
    if pointer is not None and (slot := frame_slot_of(b, pointer)) is not None:
        return b.read(Local(PTR, slot.alloca.name or ""))[0].bits, slot.size
    table, provenance = b.program.table, leaf.provenance
    if isinstance(provenance, int) and provenance <= b.program.host.last_static:
        fixed = table.row_of(provenance) or t.NULL_ROW
        size = table.words[fixed + t.SIZE]  # a global's row stays where it is
        return table.words[fixed + t.BASE], size if limit == t.SIZE else word_in(
            b, b.at("%table", WORD * fixed), limit
        )
    compared = None
    if b.plan.meets_tracked:  # then `is_invalid` looks at the tag
        compared = b.op(f"and i64 {header(b, t.COMPARED_BITS)}, {~_RESTRICTED}")
    row = row_of(b, provenance, compared)
    return word_in(b, row, t.BASE), word_in(b, row, limit)


def offset_in(b: Builder, bits: Word, base: Word) -> Word:
    if isinstance(bits, int) and isinstance(base, int):
        return (bits - base) % (1 << 8 * WORD)
    return 0 if bits == base else b.op(f"sub i64 {bits}, {base}")


def is_invalid(b: Builder, pointer: Operand | None, leaf: Leaf, count: Word, writing: bool) -> Word:
    """False only if these bytes, of which there is at least one, may be accessed."""
    base, limit = bounds(b, pointer, leaf, t.WRITABLE if writing else t.READABLE)
    offset = offset_in(b, leaf.bits, base)
    is_closed: Word = 0
    if isinstance(base, int) and isinstance(limit, str):  # a global's is its size, or 0
        is_closed, limit = b.op(f"icmp eq i64 {limit}, 0"), bounds(b, pointer, leaf, t.SIZE)[1]
    outside: Word
    if isinstance(count, str):
        room = b.op(f"call i64 @llvm.usub.sat.i64(i64 {limit}, i64 {offset})")
        outside = b.op(f"icmp ugt i64 {count}, {room}")
    elif isinstance(limit, str):
        if count > 1:
            limit = b.op(f"call i64 @llvm.usub.sat.i64(i64 {limit}, i64 {count - 1})")
        outside = b.op(f"icmp uge i64 {offset}, {limit}")
    elif isinstance(offset, int) or limit < count:
        outside = int(limit < count or int(offset) > limit - count)
    else:
        outside = b.op(f"icmp ugt i64 {offset}, {limit - count}")
    if (
        b.plan.meets_tracked
        and isinstance(base, str)
        and not (pointer and frame_slot_of(b, pointer))
    ):
        is_closed = b.any(64, b.op(f"and i64 {leaf.provenance}, {_RESTRICTED}"))
    return b.either(is_closed, outside)


def require_valid(
    b: Builder,
    pointer: Operand | None,
    leaf: Leaf,
    count: Word,
    writing: bool,
    when: Word = 1,
    is_made: bool = True,
) -> None:
    """The guard of an access. One that `is_made` counts for `noalias`."""
    invalid = both(b, is_invalid(b, pointer, leaf, count, writing), when)
    if not b.plan.meets_tracked or invalid == 0 or pointer and frame_slot_of(b, pointer):
        b.fail_if(invalid)
        return
    b.settle()
    slow, done = b.name("b"), b.name("b")
    b.do(f"br i1 {invalid}, label %{slow}, label %{done}")
    b.start(slow)
    given = f"i64 {leaf.bits}, i64 {leaf.provenance}, i64 {count}, i1 {writing:d}, i1 {is_made:d}"
    is_allowed = b.fresh(f"call i1 @track(ptr %table, {given})")
    b.do(f"br i1 {is_allowed}, label %{done}, label %{b.exit_label()}, !prof !1")
    b.start(done)


def require_constant(b: Builder, pointer: Operand, leaf: Leaf) -> None:
    if frame_slot_of(b, pointer):
        raise NoFastPath
    number, flags = b.op(f"and i64 {leaf.provenance}, {t.NUMBER_MASK}"), b.program.constants
    index = b.op(f"call i64 @llvm.umin.i64(i64 {number}, i64 {len(flags) - 1})")
    b.fail_if(b.fresh(f"icmp eq i8 {b.load('i8', address(addressof(flags)), index)}, 0"))


def require_tail_call_safe(b: Builder, call: Instruction) -> None:
    """Where no proof says so, a tail call leaves the slots alone if native code cannot use them."""
    if call in b.program.proofs.unproved_tail_calls(b.plan.code):
        last = b.load("i64", "%frame", LAST_SLOT)
        are_dormant = b.fresh(f"call i1 @are_dormant(ptr %table, i64 {last})")
        b.fail_if(b.fresh(f"xor i1 {are_dormant}, 1"))


def require_aligned(b: Builder, pointer: Operand, leaf: Leaf, align: int) -> None:
    slot = b.plan.slots.by_name.get(pointer.name) if type(pointer) is Local else None
    if isinstance(leaf.bits, int):
        b.fail_if(int(leaf.bits % align != 0))
    elif align > (slot.align if slot else 1):
        b.fail_if(b.any(64, b.op(f"and i64 {leaf.bits}, {align - 1}")))


def room_after(b: Builder, pointer: Operand, leaf: Leaf) -> str:
    """How many bytes may be read from there on. Under a tracker, `require_valid` has to follow."""
    base, limit = bounds(b, pointer, leaf, t.SIZE if b.plan.meets_tracked else t.READABLE)
    return b.op(f"call i64 @llvm.usub.sat.i64(i64 {limit}, i64 {offset_in(b, leaf.bits, base)})")


def both(b: Builder, one: Word, other: Word) -> Word:
    if isinstance(one, int) or isinstance(other, int):
        return 0 if 0 in (one, other) else other if one == 1 else one
    return b.op(f"and i1 {one}, {other}")


def enforce(
    b: Builder, value: Leaves, type: Type, attributes: ValueAttributes, of: Operand | None = None
) -> Leaves:
    """The value, under the guard that its attributes give no UB, and no poison that is new."""
    if attributes is NO_ATTRIBUTES:
        return value
    if attributes.extra_poison is not FALSE:
        raise NoFastPath
    shadow = 0 if attributes.needs_defined else shadow_in(value)
    if attributes.may_poison:
        words = b.apply(
            ("attributes", type, repr(attributes), shadow),
            words_of(value),
            lambda s: s.give(apply_attributes(s.take_value(type), type, attributes), type, shadow),
        )
        value = leaves_of(words)
    value = b.conform(value, type, shadow)
    if type is PTR and (count := attributes.dereferenceable):
        require_valid(b, of, value[0], count, writing=False, is_made=False)
    if type is PTR and (count := attributes.dereferenceable_or_null):
        require_valid(b, of, value[0], count, False, b.any(64, value[0].bits), is_made=False)
    return value
