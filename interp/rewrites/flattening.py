"""Rewrites that take a load or a store out from under its branch."""

from __future__ import annotations

from collections.abc import Iterator

from interp.ir import Block, Function, Instruction, Module, Operand
from interp.ir.flow import Dominance, predecessors
from interp.rewrites.aliasing import Aliasing
from interp.rewrites.editing import EMPTY_NODE, Editor, branch, is_plain, phis, result
from interp.rewrites.speculatable import is_speculatable, may_hoist
from semantics.value_attributes import POISON_ATTRIBUTES

# Breaking one of these gives poison, which is harmless where the value is not wanted.
_POISON_METADATA = (*POISON_ATTRIBUTES, "freeze_bits", "uninit_is_poison")


def _guarded(editor: Editor) -> Iterator[tuple[Block, Block]]:
    """Each two-way branch, with a block that nothing else leads to."""
    reachable = Dominance(editor.function)
    for block in list(editor.function.blocks):
        if block.name in editor.blocks and block.name in reachable and not phis(block):
            before = predecessors(editor.function)[block.name]
            jump = editor.blocks[before[0]].terminator if len(before) == 1 else None
            if jump is not None and jump.opcode == "br" and len(set(jump.labels)) == 2:
                yield editor.homes[jump], block


def _is_triangle(head: Block, arm: Block) -> bool:
    jump = arm.terminator
    return jump.opcode == "br" and not jump.operands and jump.labels[0] in head.terminator.labels


def _select(editor: Editor, head: Block, arm: Block, taken: Operand, other: Operand) -> Operand:
    jump = head.terminator
    values = (taken, other) if jump.labels[0] == arm.name else (other, taken)
    return editor.emit(jump, "chosen", "select", taken.type, jump.operands[0], *values)


def _flatten(editor: Editor, head: Block, arm: Block) -> None:
    """Moves what is left of a triangle's arm into its head, and turns the phis into selects."""
    join, jump = editor.blocks[arm.terminator.labels[0]], head.terminator
    for instruction in arm.instructions[:-1]:
        editor.move(instruction, jump)
    for phi in phis(join):
        values = dict(zip(phi.labels, phi.operands, strict=True))
        chosen = _select(editor, head, arm, values[arm.name], values[head.name])
        phi.operands[phi.labels.index(head.name)] = chosen
        editor.drop_arms(phi, arm.name)
    editor.insert(branch(join.name), jump)
    editor.remove(jump)
    editor.remove_block(arm)
    editor.absorb_successor(head)


def speculate_stores(function: Function, module: Module) -> None:
    editor = Editor(function, module)
    aliasing = Aliasing(editor)
    for head, arm in _guarded(editor):
        effects = [i for i in arm.instructions[:-1] if not is_speculatable(i, module)]
        if len(effects) != 1 or not is_plain(effects[0], "store") or not _is_triangle(head, arm):
            continue
        store, jump = effects[0], head.terminator
        (value, pointer), align = store.operands, editor.alignment(store)
        if not aliasing.is_writable(aliasing.accessed(store), align):
            continue
        editor.remove(store)
        for instruction in arm.instructions[:-1]:
            editor.move(instruction, jump)
        old = editor.load(jump, "old", value.type, pointer, align)
        editor.store(jump, _select(editor, head, arm, value, old), pointer, align)
        _flatten(editor, head, arm)


def hoist_loads(function: Function, module: Module, noundef: str | None) -> None:
    """`noundef` is the annotation that a hoisted `!noundef` becomes, if any."""
    editor = Editor(function, module)
    for head, arm in _guarded(editor):
        loads = [i for i in arm.instructions if is_plain(i, "load")]
        hoisted = [load for load in loads if _hoist(editor, load, head)]
        for load in hoisted:
            annotations = {
                kind: node for kind, node in load.metadata.items() if kind in _POISON_METADATA
            }
            if noundef is not None and "noundef" in load.metadata:
                annotations[noundef] = EMPTY_NODE
            load.metadata = annotations
        is_cheap = all(is_speculatable(i, module) for i in arm.instructions[:-1])
        if hoisted and is_cheap and _is_triangle(head, arm):
            _flatten(editor, head, arm)


def _hoist(editor: Editor, load: Instruction, head: Block) -> bool:
    if not may_hoist(editor, load, head):
        return False
    arm = editor.homes[load]
    above = arm.instructions[: arm.instructions.index(load)]
    # The offset is known, so only a chain of getelementptr can stand between the load and its base.
    chain = [load]
    for instruction in reversed(above):
        if instruction.opcode == "getelementptr" and result(instruction) == chain[-1].operands[0]:
            chain.append(instruction)
    for instruction in reversed(chain):
        editor.move(instruction, head.terminator)
    return True
