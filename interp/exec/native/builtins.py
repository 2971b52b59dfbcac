"""`alloca`, and the functions without a body that are too common to leave to the machine.

The machine has run each of these instructions before, so only what may differ is checked.
"""

from __future__ import annotations

from collections.abc import Callable

from interp.analysis.code import callee_name
from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.native import plan as p
from interp.exec.native import strings
from interp.exec.native.accesses import repeated
from interp.exec.native.bounds import both, enforce, null_row, row_of, word_in
from interp.exec.native.builder import Builder, address
from interp.exec.native.computing import by_rule
from interp.exec.native.libcall import NativeCall, resized
from interp.exec.native.libm import address_in_libm
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import Leaf
from interp.exec.table import padding_for
from interp.ir import Instruction, Local, Number
from interp.machine.calls import Call
from interp.machine.value_attributes import of_argument, said_by_call, value_attributes
from interp.shims.registry import plain_name
from memory.planes import UNWRITTEN
from semantics.rules import is_pure_intrinsic
from semantics.rules.fast_math import VALUE_FLAGS
from semantics.types import DOUBLE, FLOAT, PTR

# The rule of an intrinsic runs these. They set errno only where the result is NaN.
_BY_RULE = "sqrt fmod fabs floor ceil trunc round rint nearbyint copysign fmin fmax".split()  # noqa: SIM905
_ALLOCATION_SIZES = {"malloc": (0, None), "calloc": (0, 1), "realloc": (1, None)}


def alloca(b: Builder, instruction: Instruction) -> None:
    if (slot := b.plan.slots.by_name.get(instruction.name or "")) is not None:
        # Doing this twice does no harm, so it needs no checkpoint.
        _erase(b, b.read(Local(PTR, instruction.name or ""))[0].bits, slot.size)
        return
    if instruction.type is not PTR or instruction.element_type is None:
        raise NoFastPath
    size: Word = b.layout.alloc_size(instruction.element_type)
    if instruction.operands:
        count = resized(
            b, b.defined(instruction.operands[0]).bits, instruction.operands[0].type, 64
        )
        b.fail_if(b.op(f"icmp uge i64 {count}, {t.LARGE}"))
        size = b.op(f"mul i64 {count}, {min(int(size), t.LARGE)}")
    status = t.DORMANT if instruction in b.plan.code.starts_dead else t.LIVE
    previous = b.fresh(f"shl i64 {b.load('i64', '%frame', p.LAST_SLOT)}, 32")
    pointer = _allocate(b, instruction, size, UNWRITTEN, status, previous)
    b.store("i64", pointer.provenance, "%frame", p.LAST_SLOT)
    b.define(instruction.name, (pointer,))
    b.checkpoint(b.index + 1)


def call(b: Builder, instruction: Instruction) -> None:
    site, callee = instruction.call, b.machine.module.functions[callee_name(instruction)]
    assert site is not None
    name, proofs = plain_name(callee.name), b.program.proofs
    if name in _NOTHING:
        return
    if (
        instruction in proofs.unproved_tail_calls(b.plan.code)
        or not proofs.is_kept_by_shim(instruction)
        or "noreturn" in site.attributes
        or "nocreateundeforpoison" in site.attributes
        or site.bundles
        and name != "llvm.assume"
        or site.attributes.get("allocsize") not in (None, _ALLOCATION_SIZES.get(name, (0, None)))
        or not is_pure_intrinsic(name)
        and not VALUE_FLAGS.isdisjoint(instruction.flags)
    ):
        raise NoFastPath
    made = Call(instruction, site, callee, [])
    arguments = [
        enforce(b, b.read(each), each.type, of_argument(b.machine, made, at), each)
        for at, each in enumerate(instruction.operands)
    ]
    result = value_attributes(
        callee.result_attributes, *said_by_call(instruction, b.machine.module)
    )
    c = NativeCall(b, instruction, name, arguments, result)
    if is_pure_intrinsic(name) or name in _BY_RULE or name.removesuffix("f") in _BY_RULE:
        c.give(by_rule(b, instruction, arguments, b.shadow(instruction.name)))
    elif "allocsize" in site.attributes and name not in _ALLOCATORS:
        raise NoFastPath
    else:
        (_EMITTERS.get(name) or strings.EMITTERS.get(name) or _in_libm)(c)


def _erase(b: Builder, base: Word, size: Word) -> None:
    if size in (1, 2, 4, 8):
        b.store(f"i{8 * int(size)}", repeated(UNWRITTEN, int(size)), "%flags", base)
    else:
        strings.fill(b, "%flags", base, UNWRITTEN, size)


def _allocate(
    b: Builder,
    instruction: Instruction,
    size: Word,
    fill: int,
    status: int = t.LIVE,
    previous: Word = 0,
) -> Leaf:
    host = b.program.host
    if (model := host.first_made.get(instruction)) is None or model.align >= t.LARGE:
        raise NoFastPath
    made = b.op(f"or i64 {previous}, {b.program.made_at(instruction)}")
    state = status | host.records.family_of(model) << 8 * (t.FAMILY - t.STATUS)
    given = size, model.align, padding_for(model.align), fill, made, state
    b.commit()
    row = b.fresh(f"call ptr @allocate(ptr %table, {', '.join(f'i64 {each}' for each in given)})")
    b.fail_if(b.fresh(f"icmp eq ptr {row}, null"))
    b.settle()
    return Leaf(b.load("i64", row, WORD * t.BASE), b.load("i64", row, WORD * t.NUMBER))


def _new(c: NativeCall, size: Word, fill: int = UNWRITTEN) -> Leaf:
    """The result is checked before the block is made, since that cannot be undone."""
    b, attributes = c.b, c.result_attributes
    model = b.program.host.first_made.get(c.instruction)
    if model is None or c.instruction.type is not PTR or attributes.align > model.align:
        raise NoFastPath
    if count := max(attributes.dereferenceable, attributes.dereferenceable_or_null):
        b.fail_if(b.op(f"icmp ult i64 {size}, {count}"))
    return _allocate(b, c.instruction, size, fill)


def _malloc(c: NativeCall) -> None:
    c.give_after_effect(_new(c, c.size(0)))


def _calloc(c: NativeCall) -> None:
    b, count, each = c.b, c.size(0), c.size(1)
    b.fail_if(b.op(f"icmp uge i64 {b.op(f'or i64 {count}, {each}')}, {t.LARGE}"))
    if any(b.widths(operand.type) != [64] for operand in c.instruction.operands):
        raise NoFastPath
    c.give_after_effect(_new(c, b.op(f"mul i64 {count}, {each}"), 0))


def _rust_alloc(c: NativeCall) -> None:
    model = c.b.program.host.first_made.get(c.instruction)
    if model is None or not isinstance(c.instruction.operands[1], Number):
        raise NoFastPath
    c.give_after_effect(_new(c, c.size(0), 0 if c.name.endswith("zeroed") else UNWRITTEN))


def _owned(c: NativeCall) -> str:
    """The row of the block that the first argument starts, or the empty one for null."""
    b, host, pointer = c.b, c.b.program.host, c.pointer(0)
    model = host.freed_by.get(callee_name(c.instruction))
    if model is None and c.name not in ("free", "realloc"):
        raise NoFastPath
    family = t.FROM_MALLOC if model is None else host.records.family_of(model)
    row, is_given = row_of(b, pointer.provenance), b.any(64, pointer.bits)
    size = word_in(b, row, t.WRITABLE)
    is_wrong = b.op(f"icmp ne i64 {word_in(b, row, t.BASE)}, {pointer.bits}")
    is_wrong_size = b.op(f"icmp uge i64 {b.op(f'sub i64 {size}, 1')}, {t.LARGE - 1}")
    if len(c.arguments) > 1 and c.name != "realloc":
        is_wrong_size = b.op(f"or i1 {is_wrong_size}, {b.op(f'icmp ne i64 {size}, {c.size(1)}')}")
    is_other = b.op(f"icmp ne i8 {b.load('i8', row, t.FAMILY)}, {family or -1}")
    b.fail_if(both(b, is_given, b.either(b.either(is_wrong, is_wrong_size), is_other)))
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
    b, row, size, old = c.b, _owned(c), c.size(1), c.pointer(0).bits
    count = b.op(f"call i64 @llvm.umin.i64(i64 {word_in(b, row, t.SIZE)}, i64 {size})")
    b.commit()
    strings.copy(b, old, old, count)  # which does nothing, and fails if the real copy would
    new = _new(c, size)
    b.fresh(f"call i64 @copy(ptr %table, i64 {new.bits}, i64 {old}, i64 {count})")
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


def _assume(c: NativeCall) -> None:
    b = c.b
    assert c.instruction.call is not None
    b.fail_if(b.op(f"xor i1 {c.scalar(0).bits}, 1"))
    for name, operands in c.instruction.call.bundles:
        if name == "nonnull":
            b.fail_if(b.op(f"icmp eq i64 {b.defined(operands[0]).bits}, 0"))
        elif name == "align" and len(operands) == 2 and isinstance(operands[1], Number):
            if operands[1].bits.bit_count() != 1:
                raise NoFastPath
            b.fail_if(
                b.any(64, b.op(f"and i64 {b.defined(operands[0]).bits}, {operands[1].bits - 1}"))
            )
        elif name not in ("ignore", "cold"):
            raise NoFastPath


def _first_argument(c: NativeCall) -> None:
    c.give(c.arguments[0])


def _in_libm(c: NativeCall) -> None:
    """Where the result is a normal number, errno is left alone."""
    b, type, name = c.b, c.instruction.type, c.name.removeprefix("llvm.")
    if type is FLOAT and name == c.name:
        name = name.removesuffix("f")
    is_real = type in (FLOAT, DOUBLE) and all(each.type is type for each in c.instruction.operands)
    if not is_real or c.instruction.flags - {"tail"} or not (code := address_in_libm(name)):
        raise NoFastPath
    width, given = b.widths(type)[0], []
    for index in range(len(c.arguments)):
        given.append(b.op(f"bitcast i{width} {c.scalar(index).bits} to {type}"))
        if type is FLOAT:
            given[-1] = b.op(f"fpext float {given[-1]} to double")
    value = b.fresh(f"call double {address(code)}({', '.join(f'double {each}' for each in given)})")
    if type is FLOAT:
        value = b.fresh(f"fptrunc double {value} to float")
    finite = 0b111111000 if name in ("log", "log2", "log10", "sin", "acos") else 0b100001000
    is_usual = b.fresh(f"call i1 @llvm.is.fpclass.f{width}({type} {value}, i32 {finite})")
    b.fail_if(b.fresh(f"xor i1 {is_usual}, 1"))
    c.give((Leaf(b.fresh(f"bitcast {type} {value} to i{width}")),))


_NOTHING = frozenset(
    {f"llvm.dbg.{name}" for name in ("declare", "value", "assign", "label")}
    | {"llvm.experimental.noalias.scope.decl", "llvm.sideeffect", "llvm.donothing"}
    | {"__rust_no_alloc_shim_is_unstable_v2"}
)
_ALLOCATORS: dict[str, Callable[[NativeCall], None]] = {
    **dict.fromkeys(("malloc", "_Znwm", "_Znam"), _malloc),
    **dict.fromkeys(("__rust_alloc", "__rust_alloc_zeroed"), _rust_alloc),
    "calloc": _calloc,
    "realloc": _realloc,
}
_EMITTERS: dict[str, Callable[[NativeCall], None]] = {
    **_ALLOCATORS,
    **dict.fromkeys(("free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"), _free),
    **dict.fromkeys(("llvm.lifetime.start", "llvm.lifetime.end"), _lifetime),
    "llvm.assume": _assume,
    "llvm.prefetch": lambda c: None,
    "llvm.threadlocal.address": _first_argument,
}
