"""Rewrites that replace a load by what it is known to read, or repeat it."""

from __future__ import annotations

from interp.ir import Function, Instruction, Keyword, Module, Operand, copy_instruction
from interp.ir.flow import Dominance, natural_loops
from interp.rewrites.aliasing import Aliasing
from interp.rewrites.editing import Editor, intrinsic, is_plain, result, substitute


def _loads(editor: Editor, freezing: bool) -> list[Instruction]:
    """The reachable plain loads. One that freezes can only be replaced by something frozen."""
    reachable = Dominance(editor.function)
    return [
        load
        for load in editor.plain("load")
        if editor.homes[load].name in reachable and (freezing or "freeze_bits" not in load.metadata)
    ]


def _stored_value(
    aliasing: Aliasing, write: Instruction | None, load: Instruction
) -> Operand | None:
    if write is None or not is_plain(write, "store") or not aliasing.is_same(write, load):
        return None
    return write.operands[0] if write.operands[0].type is load.type else None


def forward_stores(function: Function, module: Module, frozen: bool) -> None:
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for load in _loads(editor, frozen):
        writes = aliasing.latest_writes(load)
        value = _stored_value(aliasing, writes.pop(), load) if len(writes) == 1 else None
        if value is not None:
            editor.replace(load, _freeze(editor, load, value) if frozen else value)


def _freeze(editor: Editor, before: Instruction, value: Operand) -> Operand:
    return editor.emit(before, "frozen", "freeze", value.type, value)


def duplicate_loads(function: Function, module: Module) -> None:
    """The last use of a load that has several gets a load of its own."""
    editor = Editor(function, module)
    for load in _loads(editor, freezing=False):
        value = result(load)
        users = editor.users(value)
        if len(users) < 2:
            continue
        again = copy_instruction(load)
        again.name = editor.fresh("again")
        editor.insert(again, editor.following(load))
        user = users[-1]
        if user.opcode != "phi" and user.operands.count(value) > 1:
            last = max(at for at, operand in enumerate(user.operands) if operand == value)
            user.operands[last] = result(again)
        else:  # A phi's arms for one block must stay equal.
            substitute(user, value, result(again))


def merge_loads(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for load in _loads(editor, freezing=True):
        first = _earlier_load(aliasing, load)
        if first is not None:
            # An annotation that only the first has would give the second's users poison.
            first.metadata = {
                kind: node
                for kind, node in first.metadata.items()
                if kind in ("noundef", "freeze_bits") or load.metadata.get(kind) == node
            }
            editor.replace(load, result(first))


def _earlier_load(aliasing: Aliasing, load: Instruction) -> Instruction | None:
    place = aliasing.accessed(load)

    def is_twin(other: Instruction) -> bool:
        return (
            other is not load
            and is_plain(other, "load")
            and other.type is load.type
            and ("freeze_bits" in other.metadata) == ("freeze_bits" in load.metadata)
            and aliasing.is_same(other, load)
        )

    found = aliasing.latest(load, lambda i: is_twin(i) or aliasing.may_write(i, place))
    first = found.pop() if len(found) == 1 else None
    return first if first is not None and is_twin(first) else None


def _begins(aliasing: Aliasing, write: Instruction | None, load: Instruction) -> bool:
    """Whether it leaves the load's stack slot never written."""
    if write is None:
        return False
    if intrinsic(write) == "lifetime.start":
        return write.operands[-1] == aliasing.accessed(load).base
    return write.opcode == "alloca"


def fold_fresh_loads(function: Function, module: Module, word: str, frozen: bool = False) -> None:
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for load in _loads(editor, frozen):
        if all(_begins(aliasing, write, load) for write in aliasing.latest_writes(load)):
            value = Keyword(load.type, word)
            editor.replace(load, _freeze(editor, load, value) if frozen else value)


def drop_uninit_arms(function: Function, module: Module) -> None:
    """A slot that holds one value or was never written holds that value, as mem2reg has it."""
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    dominance = Dominance(function)
    looping = set().union(*natural_loops(function).values())
    for load in _loads(editor, freezing=False):
        writes = aliasing.latest_writes(load)
        others = [write for write in writes if not _begins(aliasing, write, load)]
        if len(others) != 1 or len(writes) == 1:
            continue
        value = _stored_value(aliasing, others[0], load)
        if value is None:
            continue
        if maker := editor.definition(value):
            # In a loop, the register may have moved on since it was stored.
            home = editor.homes[maker].name
            if home in looping or not dominance.holds(home, editor.homes[load].name):
                continue
            if editor.homes[maker] is editor.homes[load]:
                continue
        editor.replace(load, value)
