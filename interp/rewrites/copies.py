"""Rewrites that move memory through a register, or stop doing so."""

from __future__ import annotations

from collections.abc import Callable

from interp.analysis.linkage import is_fixed
from interp.analysis.offsets import place_of
from interp.check.modules.images import image_of
from interp.ir import Function, Instruction, Keyword, Local, Module, Number
from interp.rewrites.aliasing import COPIES, Aliasing
from interp.rewrites.editing import Editor, intrinsic, is_plain, result
from semantics.types import I8, ByteType, IntType, PointerType, Type, VectorType, lane_type

Carrier = Callable[[int], Type]
"""The type that is to hold so many bytes."""

WORD_SIZES = (8, 4, 2, 1)


def integer(size: int) -> Type:
    return IntType(8 * size)


def byte_vector(size: int) -> Type:
    return VectorType(size, I8)


def byte_type(size: int) -> Type:
    return ByteType(8 * size)


def fold_copies(function: Function, module: Module, carrier: Carrier) -> None:
    editor = Editor(function, module)
    for call in editor.all("call"):
        if intrinsic(call) not in COPIES:
            continue
        to, source, length, volatile = call.operands
        is_word = isinstance(length, Number) and length.bits in WORD_SIZES
        if is_word and isinstance(volatile, Number) and not volatile.bits:
            assert isinstance(length, Number)
            word = editor.load(call, "v", carrier(length.bits), source, _alignment(call, 1))
            editor.store(call, word, to, _alignment(call, 0))
            editor.remove(call)


def _alignment(call: Instruction, index: int) -> int:
    assert call.call is not None
    align = call.call.argument_attributes[index].get("align", 1)
    assert isinstance(align, int)
    return align


def insert_load_store(function: Function, module: Module) -> None:
    """On entry for an argument, and before each read of memory that is safe to write."""
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    reads = [(load, load.operands[0]) for load in editor.plain("load")]
    reads += [(call, call.operands[1]) for call in editor.all("call") if intrinsic(call) in COPIES]
    reads += [
        (function.blocks[0].instructions[0], Local(parameter.type, parameter.name))
        for parameter in function.parameters
        if isinstance(parameter.type, PointerType)
    ]
    for before, pointer in reads:
        for size in WORD_SIZES:
            if aliasing.is_writable(aliasing.place(pointer, size), size):
                word = editor.load(before, "v", integer(size), pointer, size)
                editor.store(before, word, pointer, size)
                break


def remove_load_store(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for store in editor.plain("store"):
        load = editor.definition(store.operands[0])
        if load and _is_faithful(load) and _is_undisturbed(aliasing, load, store):
            editor.remove(store)
            if not editor.users(result(load)):
                editor.remove(load)


def _is_faithful(load: Instruction) -> bool:
    """Storing a struct or an odd width back would also write its padding."""
    lane = lane_type(load.type)
    fills_bytes = isinstance(lane, PointerType) or getattr(lane, "bits", 1) % 8 == 0
    return is_plain(load, "load") and fills_bytes and "freeze_bits" not in load.metadata


def _is_undisturbed(aliasing: Aliasing, load: Instruction, store: Instruction) -> bool:
    if not aliasing.is_same(load, store):
        return False
    place = aliasing.accessed(load)
    return aliasing.latest(store, lambda i: i is load or aliasing.may_write(i, place)) == {load}


def remove_store_undef(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    for store in editor.plain("store"):
        value = store.operands[0]
        is_undef = isinstance(value, Keyword) and value.word == "undef"
        if is_undef or _reads_undef_constant(editor.definition(value), module):
            editor.remove(store)


def _reads_undef_constant(load: Instruction | None, module: Module) -> bool:
    """As rustc reads the payload of a `None`."""
    if load is None or not is_plain(load, "load"):
        return False
    name, start = place_of(load.operands[0], module.layout) or ("", 0)
    if (variable := module.variables.get(name)) is None or not is_fixed(variable):
        return False
    undefined = image_of(variable, module.layout, str).undefined
    end = start + module.layout.store_size(load.type)
    return any(low <= start and end <= high for low, high, word in undefined if word == "undef")
