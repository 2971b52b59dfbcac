"""One call to a built-in function, as its native version sees it."""

from __future__ import annotations

from dataclasses import dataclass

from interp.exec.native.bounds import enforce
from interp.exec.native.builder import Builder, Leaves
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.symbolic import Leaf
from interp.ir import Instruction, Operand
from semantics.types import PTR, Type
from semantics.value_attributes import ValueAttributes


@dataclass(frozen=True, slots=True)
class NativeCall:
    """The arguments have been held to their attributes."""

    b: Builder
    instruction: Instruction
    name: str
    arguments: list[Leaves]
    result_attributes: ValueAttributes

    def operand(self, index: int) -> Operand:
        return self.instruction.operands[index]

    def scalar(self, index: int) -> Leaf:
        return self.b.conform(self.arguments[index], self.operand(index).type, 0)[0]

    def pointer(self, index: int) -> Leaf:
        if self.operand(index).type is not PTR:
            raise NoFastPath
        return self.scalar(index)

    def size(self, index: int) -> Word:
        return resized(self.b, self.scalar(index).bits, self.operand(index).type, 64)

    def byte(self, index: int) -> Word:
        return resized(self.b, self.scalar(index).bits, self.operand(index).type, 8)

    def give(self, value: Leaves) -> None:
        """The result of a function without effects, or of one that has had none yet."""
        b, name, type = self.b, self.instruction.name, self.instruction.type
        b.define(
            name, b.conform(enforce(b, value, type, self.result_attributes), type, b.shadow(name))
        )

    def give_after_effect(self, result: Leaf | None) -> None:
        if result is not None:
            self.b.define(self.instruction.name, (result,))
        self.b.checkpoint(self.b.index + 1)


def resized(b: Builder, word: Word, type: Type, width: int) -> Word:
    """Unsigned. Only a byte is cut out of something wider."""
    (old,) = b.widths(type)
    if old > 64:
        raise NoFastPath
    if isinstance(word, int) or old == width:
        return word & (1 << width) - 1 if isinstance(word, int) else word
    return b.op(f"{'zext' if old < width else 'trunc'} i{old} {word} to i{width}")
