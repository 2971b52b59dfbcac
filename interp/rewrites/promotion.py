"""Scalar promotion: a loop keeps a place in a register, loaded before it and stored after it."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import Block, Function, Instruction, Local, Module, Number, Operand
from interp.ir.flow import Dominance, natural_loops, predecessors, successors
from interp.rewrites.aliasing import Aliasing
from interp.rewrites.copies import WORD_SIZES, Carrier, integer
from interp.rewrites.editing import Editor, is_plain, phis, result
from semantics.types import ByteType, IntType, Type

# What these give is all poison or not at all, in every model.
_WHOLE = ("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "freeze")


@dataclass(frozen=True, slots=True)
class Form:
    carrier: Carrier = integer
    freezes_after: bool = False  # the load before the loop
    annotations: tuple[str, ...] = ()  # of that load


def promote(function: Function, module: Module, form: Form) -> None:
    editor = Editor(function, module)
    for header in natural_loops(function):
        for store in editor.plain("store"):
            body = natural_loops(function)[header] if store in editor.homes else set()
            if body and editor.homes[store].name in body:
                loop = _LoopToPromote(editor, header, body, form)
                if accesses := loop.accesses_like(store):
                    loop.promote(store, accesses)


class _LoopToPromote:
    def __init__(self, editor: Editor, header: str, body: set[str], form: Form) -> None:
        self._editor = editor
        self._form = form
        self._body = body
        self._before = predecessors(editor.function)
        self._dominance = Dominance(editor.function)
        self._blocks = [editor.blocks[name] for name in self._dominance.parents if name in body]
        self._entries = [name for name in self._before[header] if name not in body]

    def accesses_like(self, store: Instruction) -> list[Instruction]:
        """All that touch the store's place in the loop, or none if it cannot be promoted."""
        editor, aliasing = self._editor, Aliasing(self._editor)
        place, type = aliasing.accessed(store), store.operands[0].type
        address = editor.definition(store.operands[1])
        if not (
            len(self._entries) == 1
            and all(self._is_simple(block) for block in self._blocks)
            and type in map(integer, WORD_SIZES)
            and (address is None or editor.homes[address].name not in self._body)
            and aliasing.is_writable(place, editor.alignment(store))
        ):
            return []
        accesses = [
            instruction
            for block in self._blocks
            for instruction in block.instructions
            if aliasing.may_write(instruction, place) or aliasing.may_read(instruction, place)
        ]
        for access in accesses:
            if not (is_plain(access, "load") or is_plain(access, "store")):
                return []
            seen = access.type if access.opcode == "load" else access.operands[0].type
            if seen is not type or not aliasing.is_same(access, store):
                return []
        return [] if any("freeze_bits" in access.metadata for access in accesses) else accesses

    def _is_simple(self, block: Block) -> bool:
        is_entered_plainly = all(name in self._dominance for name in self._before[block.name])
        return is_entered_plainly and block.terminator.opcode in ("br", "switch")

    def promote(self, store: Instruction, accesses: list[Instruction]) -> None:
        editor, (stored, pointer) = self._editor, store.operands
        align = editor.alignment(store)
        type = self._form.carrier(editor.layout.store_size(stored.type))
        jump = editor.blocks[self._entries[0]].terminator
        first: Operand = editor.load(jump, "old", type, pointer, align, *self._form.annotations)
        if self._form.freezes_after:
            first = editor.emit(jump, "frozen", "freeze", type, first)
        at_end = {self._entries[0]: first}
        joins = [self._join(block, type) for block in self._blocks]
        for block, join in zip(self._blocks, joins, strict=True):
            at_end[block.name] = self._rewrite(block, result(join), accesses)
        for join in joins:
            join.operands = [at_end[label] for label in join.labels]
        for block in self._blocks:
            for name in successors(block):
                if name not in self._body:
                    editor.store(self._exit(block, name), at_end[block.name], pointer, align)
        self._drop_trivial(joins)

    def _join(self, block: Block, type: Type) -> Instruction:
        editor = self._editor
        phi = Instruction("phi", type, name=editor.fresh("kept"))
        for name in self._before[block.name]:
            phi.labels += [name] * editor.blocks[name].terminator.labels.count(block.name)
        editor.insert(phi, block.instructions[0])
        return phi

    def _rewrite(self, block: Block, current: Operand, accesses: list[Instruction]) -> Operand:
        """Gives what the register holds at the end of the block.

        A cast to or from the byte type spreads poison where a store or a load may not, so
        what could be partly poison is frozen first.
        """
        editor, is_raw = self._editor, isinstance(current.type, ByteType)
        for access in [i for i in block.instructions if i in accesses]:
            is_load = access.opcode == "load"
            value = current if is_load else access.operands[0]
            if is_raw and (is_load or not self._is_whole(value)):
                value = editor.emit(access, "frozen", "freeze", value.type, value)
            if is_load:
                loaded = editor.cast(access, "value", value, access.type)
                editor.replace(access, loaded)
            else:
                current = editor.cast(access, "new", value, current.type)
                editor.remove(access)
        return current

    def _is_whole(self, value: Operand) -> bool:
        assert isinstance(value.type, IntType)
        if maker := self._editor.definition(value):
            return maker.opcode in _WHOLE
        return isinstance(value, Number) or any(
            value == Local(parameter.type, parameter.name) and "noundef" in parameter.attributes
            for parameter in self._editor.function.parameters
        )

    def _exit(self, block: Block, name: str) -> Instruction:
        """Where to put what is to happen on leaving the loop along this edge."""
        target = self._editor.blocks[name]
        if self._before[name] != [block.name]:
            target = self._editor.split_edge(block, target)
        return target.instructions[len(phis(target))]

    def _drop_trivial(self, joins: list[Instruction]) -> None:
        while joins:
            for join in joins:
                sources = set(join.operands) - {result(join)}
                if len(sources) == 1:
                    self._editor.replace(join, sources.pop())
                    joins.remove(join)
                    break
            else:
                return
