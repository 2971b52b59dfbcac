"""Rewrites that change the type through which memory is read."""

from __future__ import annotations

from interp.ir import Function, Instruction, Module, Number, Operand
from interp.rewrites.aliasing import Aliasing
from interp.rewrites.copies import Carrier
from interp.rewrites.editing import Editor, is_plain, result
from semantics.types import I8, I16, I32, IntType, VectorType


def widen_loads(function: Function, module: Module, frozen: bool) -> None:
    """To the widest integer that is known to be there."""
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for load in editor.plain("load"):
        if load.type not in (I8, I16, I32) or "freeze_bits" in load.metadata:
            continue
        for size in (8, 4, 2):
            place = aliasing.place(load.operands[0], size)
            if size > module.layout.store_size(load.type) and aliasing.is_readable(place, size):
                _widen(editor, load, size, frozen)
                break


def _widen(editor: Editor, load: Instruction, size: int, frozen: bool) -> None:
    wide = IntType(8 * size)
    word: Operand = editor.load(load, "wide", wide, load.operands[0], size)
    if frozen:
        word = editor.emit(load, "frozen", "freeze", wide, word)
    if editor.layout.big_endian:
        extra = Number(wide, wide.bits - editor.layout.bits(load.type))
        word = editor.emit(load, "high", "lshr", wide, word, extra)
    editor.replace(load, editor.emit(load, "narrow", "trunc", load.type, word))


def fold_vector_idiom(function: Function, module: Module, carrier: Carrier) -> None:
    """`bitcast(freeze(load <N x i8>))` loads and freezes the carrier instead."""
    editor = Editor(function, module)
    for cast in editor.all("bitcast"):
        bytes_ = cast.operands[0].type
        is_bytes = isinstance(bytes_, VectorType) and bytes_.element is I8
        freeze = _sole_source(editor, cast) if is_bytes and isinstance(cast.type, IntType) else None
        load = _sole_source(editor, freeze) if freeze and freeze.opcode == "freeze" else None
        if freeze and load and is_plain(load, "load") and "freeze_bits" not in load.metadata:
            type = carrier(module.layout.store_size(cast.type))
            word = editor.load(load, "word", type, load.operands[0], editor.alignment(load))
            frozen = editor.emit(freeze, "frozen", "freeze", type, word)
            editor.replace(cast, editor.cast(cast, "bits", frozen, cast.type))
            editor.remove(freeze)
            editor.remove(load)


def _sole_source(editor: Editor, user: Instruction) -> Instruction | None:
    """What makes the first operand, if nothing else uses that."""
    source = editor.definition(user.operands[0])
    return source if source and editor.users(result(source)) == [user] else None
