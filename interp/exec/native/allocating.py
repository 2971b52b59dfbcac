"""Making and ending allocations. Each is like one that the machine made at that instruction."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from interp.analysis.code import callee_name
from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.native import origins, strings
from interp.exec.native import plan as p
from interp.exec.native.accesses import repeated
from interp.exec.native.bounds import both, null_row, row_of, word_in
from interp.exec.native.builder import Builder
from interp.exec.native.libcall import NativeCall, resized
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import Leaf
from interp.exec.table import padding_for
from interp.ir import Instruction, Local
from memory.allocation import Allocation, family
from memory.planes import UNWRITTEN
from semantics.terms import const
from semantics.types import PTR

_RUST_ALIGNMENTS = (1, 2, 4, 8, 16)


def alloca(b: Builder, instruction: Instruction) -> None:
    if (slot := b.plan.slots.by_name.get(instruction.name or "")) is not None:
        # Doing this twice does no harm, so it needs no checkpoint.
        _erase(b, b.read(Local(PTR, instruction.name or ""))[0].bits, slot.size)
        return
    if instruction.type is not PTR or instruction.element_type is None:
        raise NoFastPath
    size: Word = b.layout.alloc_size(instruction.element_type)
    if instruction.operands:
        (given,) = instruction.operands
        count = resized(b, b.defined(given).bits, given.type, 64)
        b.fail_if(b.op(f"icmp uge i64 {count}, {t.LARGE}"))
        size = b.op(f"mul i64 {count}, {min(int(size), t.LARGE)}")
    model = _model(b, instruction)
    status = t.DORMANT if instruction in b.plan.code.starts_dead else t.LIVE
    pointer = new_slot(b, size, model.align, b.program.made_at(model), status)
    origins.made(b, pointer.bits, size)
    b.define(instruction.name, (pointer,))
    b.checkpoint(b.index + 1)


def new_slot(b: Builder, size: Word, align: int, place: Word, status: int = t.LIVE) -> Leaf:
    """One that ends with the frame."""
    previous = b.fresh(f"shl i64 {b.load('i64', '%frame', p.LAST_SLOT)}, 32")
    made = b.op(f"or i64 {previous}, {place}")
    pointer = _allocate(b, size, UNWRITTEN, [align, padding_for(align), made, status])
    b.store("i64", pointer.provenance, "%frame", p.LAST_SLOT)
    return pointer


def _model(b: Builder, instruction: Instruction) -> Allocation:
    if len(made := b.program.host.made_by(instruction)) != 1:
        raise NoFastPath
    return made[0]


def _erase(b: Builder, base: Word, size: Word) -> None:
    origins.made(b, base, size)
    if isinstance(size, int) and size in (1, 2, 4, 8):
        b.store(f"i{8 * size}", repeated(UNWRITTEN, size), "%flags", base)
    else:
        strings.fill(b, "%flags", base, UNWRITTEN, size)


def _allocate(b: Builder, size: Word, fill: int, details: list[Word]) -> Leaf:
    """The details are the last arguments of `allocate` in runtime.ll."""
    given = ", ".join(f"i64 {each}" for each in (size, fill, *details))
    b.commit()
    row = b.fresh(f"call ptr @allocate(ptr %table, {given})")
    b.fail_if(b.fresh(f"icmp eq ptr {row}, null"))
    b.settle()
    b.spend(size)
    return Leaf(b.load("i64", row, WORD * t.BASE), b.load("i64", row, WORD * t.NUMBER))


def _details(b: Builder, model: Allocation) -> list[Word]:
    state = t.LIVE | b.program.host.records.family_of(model) << 8 * (t.FAMILY - t.STATUS)
    return [model.align, padding_for(model.align), b.program.made_at(model), state]


def _by_alignment(c: NativeCall, index: int, words: Callable[[int], list[Word]]) -> list[Word]:
    """Rust's allocator is told the alignment, and each has a family of its own."""
    b, align = c.b, c.size(index)
    if isinstance(align, int):
        if align.bit_count() != 1 or align >= t.LARGE:
            raise NoFastPath
        return words(align)
    chosen: list[Word] = [0] * len(words(1))
    for each in _RUST_ALIGNMENTS:
        is_it, pairs = b.op(f"icmp eq i64 {align}, {each}"), zip(words(each), chosen, strict=True)
        chosen = [b.op(f"select i1 {is_it}, i64 {one}, i64 {other}") for one, other in pairs]
    b.fail_if(b.op(f"icmp eq i64 {chosen[0]}, 0"))
    return chosen


def _aligned(model: Allocation, align: int) -> Allocation:
    return replace(model, align=align, family=family("__rust_alloc", const(64, align)))


def _new(c: NativeCall, size: Word, fill: int = UNWRITTEN, align_at: int | None = None) -> Leaf:
    """The result is checked before the block is made, since that cannot be undone."""
    b, attributes, model = c.b, c.result_attributes, _model(c.b, c.instruction)
    if c.instruction.type is not PTR:
        raise NoFastPath
    if align_at is None:
        details = _details(b, model)
    else:
        details = _by_alignment(c, align_at, lambda align: _details(b, _aligned(model, align)))
    if attributes.align > 1:
        b.fail_if(b.op(f"icmp ult i64 {details[0]}, {attributes.align}"))
    if count := max(attributes.dereferenceable, attributes.dereferenceable_or_null):
        b.fail_if(b.op(f"icmp ult i64 {size}, {count}"))
    pointer = _allocate(b, size, fill, details)
    if fill:
        origins.made(b, pointer.bits, size)
    return pointer


def _malloc(c: NativeCall) -> None:
    c.give_after_effect(_new(c, c.size(0)))


def _calloc(c: NativeCall) -> None:
    b, count, each = c.b, c.size(0), c.size(1)
    if any(b.widths(operand.type) != [64] for operand in c.instruction.operands):
        raise NoFastPath
    b.fail_if(b.op(f"icmp uge i64 {b.op(f'or i64 {count}, {each}')}, {t.LARGE}"))
    c.give_after_effect(_new(c, b.op(f"mul i64 {count}, {each}"), 0))


def _rust_alloc(c: NativeCall) -> None:
    c.give_after_effect(_new(c, c.size(0), 0 if c.name.endswith("zeroed") else UNWRITTEN, 1))


def _owned(c: NativeCall) -> str:
    """The row of the block that the first argument starts, or the empty one for null."""
    b, host, pointer = c.b, c.b.program.host, c.pointer(0)
    model, code = host.freed_by.get(callee_name(c.instruction)), host.records.family_of
    if c.name in ("free", "realloc"):
        wanted: Word = t.FROM_MALLOC
    elif model is None:
        raise NoFastPath
    elif c.name.startswith("_Zd"):
        wanted = code(model) or -1
    else:
        [wanted] = _by_alignment(c, 2, lambda align: [code(_aligned(model, align)) or -1])
    row, is_given = row_of(b, pointer.provenance), b.any(64, pointer.bits)
    size, found = word_in(b, row, t.WRITABLE), b.op(f"zext i8 {b.load('i8', row, t.FAMILY)} to i64")
    faults = [
        f"icmp ne i64 {word_in(b, row, t.BASE)}, {pointer.bits}",
        f"icmp uge i64 {b.op(f'sub i64 {size}, 1')}, {t.LARGE - 1}",
        f"icmp ne i64 {found}, {wanted}",
    ]
    if len(c.arguments) > 1 and c.name != "realloc":
        faults.append(f"icmp ne i64 {size}, {c.size(1)}")
    for fault in faults:
        b.fail_if(both(b, is_given, b.op(fault)))
    return b.op(f"select i1 {is_given}, ptr {row}, ptr {null_row(b)}")


def _release(c: NativeCall, row: str) -> None:
    place = c.b.program.ended_at(c.b.plan.code, c.instruction)
    c.b.do(f"call void @release(ptr %table, ptr {row}, i32 {place})")
    c.b.table_changed()


def _free(c: NativeCall) -> None:
    row = _owned(c)
    c.b.commit()
    _release(c, row)
    c.give_after_effect(None)


def _realloc(c: NativeCall) -> None:
    b, row, old, is_rust = c.b, _owned(c), c.pointer(0).bits, c.name != "realloc"
    size = c.size(3 if is_rust else 1)
    count = b.op(f"call i64 @llvm.umin.i64(i64 {word_in(b, row, t.SIZE)}, i64 {size})")
    b.commit()
    strings.require_copyable(b, old, count, c.size(2) if is_rust else WORD)
    new = _new(c, size, align_at=2 if is_rust else None)
    b.fresh(f"call i64 @copy(ptr %table, i64 {new.bits}, i64 {old}, i64 {count})")
    origins.copied(b, new.bits, old, count)
    _release(c, row)
    c.give_after_effect(new)


def _lifetime(c: NativeCall) -> None:
    b, operand = c.b, c.instruction.operands[-1]
    made = b.plan.definitions.get(operand.name) if type(operand) is Local else None
    if made is None or made.opcode != "alloca" or made.element_type is None:
        raise NoFastPath
    pointer = c.pointer(len(c.arguments) - 1)
    row = row_of(b, pointer.provenance)
    b.fail_if(b.fresh(f"icmp ult i8 {b.load('i8', row, t.STATUS)}, {t.LIVE}"))
    size = word_in(b, row, t.SIZE) if made.operands else b.layout.alloc_size(made.element_type)
    b.commit()
    starts = c.name.endswith("start")
    b.store("i8", t.LIVE if starts else t.DORMANT, row, t.STATUS)
    for limit in (t.READABLE, t.WRITABLE):
        b.store("i64", size if starts else 0, row, WORD * limit)
    if starts:
        _erase(b, pointer.bits, size)
    else:
        b.store("i32", b.program.ended_at(b.plan.code, c.instruction), row, t.ENDED_AT)
    b.table_changed()
    c.give_after_effect(None)


EMITTERS: dict[str, Callable[[NativeCall], None]] = {
    **dict.fromkeys(("malloc", "_Znwm", "_Znam"), _malloc),
    "calloc": _calloc,
    **dict.fromkeys(("realloc", "__rust_realloc", "__rdl_realloc"), _realloc),
    **dict.fromkeys(("free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), _free),
    **dict.fromkeys(("__rust_dealloc", "__rdl_dealloc"), _free),
    **{f"__{who}_alloc{how}": _rust_alloc for who in ("rust", "rdl") for how in ("", "_zeroed")},
    **dict.fromkeys(("llvm.lifetime.start", "llvm.lifetime.end"), _lifetime),
}
