"""Small edits to a function that leave it well formed."""

from __future__ import annotations

from collections.abc import Callable

from interp.analysis.code import alignment_of
from interp.ir import (
    Block,
    Function,
    GlobalRef,
    Instruction,
    Local,
    MetadataTuple,
    Module,
    Operand,
)
from interp.ir.flow import predecessors
from interp.ir.intrinsics import base_name
from semantics.types import VOID, Type

Rewrite = Callable[[Function, Module], object]
"""Edits the function in place, or returns a new one."""

EMPTY_NODE = MetadataTuple()
# What these give is poison at worst: they have no effect, and never UB.
HARMLESS = frozenset(
    {"add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "select", "freeze"}
    | {"trunc", "zext", "sext", "bitcast", "getelementptr", "extractvalue", "insertvalue"}
    | {"extractelement", "insertelement", "shufflevector"}
    | {"fneg", "fadd", "fsub", "fmul", "fdiv", "fcmp"}
)


def result(instruction: Instruction) -> Local:
    assert instruction.name is not None
    return Local(instruction.type, instruction.name)


def is_plain(instruction: Instruction, opcode: str) -> bool:
    """Whether it is a load or a store, as asked, that is neither volatile nor atomic."""
    return instruction.opcode == opcode and not instruction.flags


def intrinsic(instruction: Instruction) -> str:
    """The name without `llvm.` and its types, or nothing if no intrinsic is called."""
    callee = instruction.call.callee if instruction.call else None
    if isinstance(callee, GlobalRef) and callee.name.startswith("llvm."):
        return base_name(callee.name).removeprefix("llvm.")
    return ""


def operand_lists(instruction: Instruction) -> list[list[Operand]]:
    """Everything that it uses. The callee is in a list of its own, which is a copy."""
    site = instruction.call
    if site is None:
        return [instruction.operands]
    return [instruction.operands, [site.callee], *(operands for _, operands in site.bundles)]


def substitute(instruction: Instruction, old: Operand, new: Operand) -> None:
    for operands in operand_lists(instruction):
        operands[:] = [new if operand == old else operand for operand in operands]
    if instruction.call and instruction.call.callee == old:
        instruction.call.callee = new


def branch(label: str) -> Instruction:
    return Instruction("br", labels=[label])


def phis(block: Block) -> list[Instruction]:
    return [instruction for instruction in block.instructions if instruction.opcode == "phi"]


class Editor:
    def __init__(self, function: Function, module: Module) -> None:
        self.function = function
        self.module = module
        self.layout = module.layout
        self.blocks = {block.name: block for block in function.blocks}
        self.homes = {i: block for block in function.blocks for i in block.instructions}
        self.definitions = {i.name: i for i in self.homes if i.name is not None}
        self._names = {*self.blocks, *self.definitions, *(p.name for p in function.parameters)}

    def all(self, opcode: str) -> list[Instruction]:
        return [i for i in self.function.instructions() if i.opcode == opcode]

    def plain(self, opcode: str) -> list[Instruction]:
        return [i for i in self.function.instructions() if is_plain(i, opcode)]

    def definition(self, operand: Operand) -> Instruction | None:
        return self.definitions.get(operand.name) if isinstance(operand, Local) else None

    def users(self, value: Operand) -> list[Instruction]:
        """Once for each use."""
        return [
            instruction
            for instruction in self.function.instructions()
            for operands in operand_lists(instruction)
            for operand in operands
            if operand == value
        ]

    def alignment(self, access: Instruction) -> int:
        return alignment_of(access, self.layout)

    def following(self, instruction: Instruction) -> Instruction:
        instructions = self.homes[instruction].instructions
        return instructions[instructions.index(instruction) + 1]

    def fresh(self, hint: str) -> str:
        name, number = hint, 1
        while name in self._names:
            number += 1
            name = f"{hint}{number}"
        self._names.add(name)
        return name

    def insert(self, instruction: Instruction, before: Instruction) -> None:
        block = self.homes[instruction] = self.homes[before]
        block.instructions.insert(block.instructions.index(before), instruction)
        if instruction.name is not None:
            self.definitions[instruction.name] = instruction

    def emit(
        self, before: Instruction, hint: str, opcode: str, type: Type, *operands: Operand
    ) -> Local:
        instruction = Instruction(opcode, type, list(operands), self.fresh(hint))
        self.insert(instruction, before)
        return result(instruction)

    def load(
        self,
        before: Instruction,
        hint: str,
        type: Type,
        pointer: Operand,
        align: int,
        *annotations: str,
    ) -> Local:
        load = Instruction("load", type, [pointer], self.fresh(hint), align=align)
        load.metadata = dict.fromkeys(annotations, EMPTY_NODE)
        self.insert(load, before)
        return result(load)

    def store(self, before: Instruction, value: Operand, pointer: Operand, align: int) -> None:
        self.insert(Instruction("store", VOID, [value, pointer], align=align), before)

    def cast(self, before: Instruction, hint: str, value: Operand, type: Type) -> Operand:
        return value if value.type is type else self.emit(before, hint, "bitcast", type, value)

    def remove(self, instruction: Instruction) -> None:
        self.homes.pop(instruction).instructions.remove(instruction)
        self.definitions.pop(instruction.name or "", None)

    def move(self, instruction: Instruction, before: Instruction) -> None:
        self.remove(instruction)
        self.insert(instruction, before)

    def replace(self, instruction: Instruction, value: Operand) -> None:
        """Removes the instruction, and has its users use the value."""
        old = result(instruction)
        for user in self.users(old):
            substitute(user, old, value)
        self.remove(instruction)

    def split_edge(self, source: Block, target: Block) -> Block:
        middle = Block(self.fresh(f"{'to' if target.name.isdigit() else target.name}.edge"))
        middle.instructions.append(branch(target.name))
        self.homes[middle.terminator] = self.blocks[middle.name] = middle
        self.function.blocks.insert(self.function.blocks.index(target), middle)
        jump = source.terminator
        jump.labels = [middle.name if label == target.name else label for label in jump.labels]
        for phi in phis(target):
            # A switch may have had several edges to the target, which are now one.
            arms = dict(zip(phi.labels, phi.operands, strict=True))
            value = arms[source.name]
            self.drop_arms(phi, source.name)
            phi.labels.append(middle.name)
            phi.operands.append(value)
        return middle

    @staticmethod
    def drop_arms(phi: Instruction, label: str) -> None:
        kept = [arm for arm in zip(phi.labels, phi.operands, strict=True) if arm[0] != label]
        phi.labels, phi.operands = [arm[0] for arm in kept], [arm[1] for arm in kept]

    def remove_block(self, block: Block) -> None:
        for instruction in list(block.instructions):
            self.remove(instruction)
        self.function.blocks.remove(self.blocks.pop(block.name))

    def absorb_successor(self, block: Block) -> bool:
        """Joins a block with the one that it jumps to, if nothing else leads there."""
        jump = block.terminator
        if jump.opcode != "br" or jump.operands or jump.labels[0] == block.name:
            return False
        successor = self.blocks[jump.labels[0]]
        if predecessors(self.function)[successor.name] != [block.name]:
            return False
        for phi in phis(successor):
            self.replace(phi, phi.operands[0])
        for instruction in list(successor.instructions):
            self.move(instruction, jump)
        self.remove(jump)
        self.remove_block(successor)
        for label in block.terminator.labels:
            for phi in phis(self.blocks[label]):
                phi.labels = [block.name if x == successor.name else x for x in phi.labels]
        return True
