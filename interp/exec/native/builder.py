"""Code for one function: its registers, and the side exits to the machine.

A register that outlives a checkpoint is written to the frame. So a failed guard has only to name
the last checkpoint, and the machine runs the instructions from there again. Every side effect is
followed by a checkpoint.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from interp.exec import table as t
from interp.exec.arena import WORD
from interp.exec.native import plan as p
from interp.exec.native.emitter import Emitter
from interp.exec.native.lowering import NoFastPath, Word
from interp.exec.native.plan import STACK_BYTES, Field, Plan, Point, native_leaves
from interp.exec.native.program import NativeProgram
from interp.exec.native.symbolic import (
    MAY_BE_POISON,
    MAY_BE_UNDEF,
    SHADOW_BITS,
    Leaf,
    Symbolic,
    poison_bits,
)
from interp.exec.native.values import unbox
from interp.ir import Block, Local, Number, Operand
from interp.machine.operands import value_of
from semantics.errors import LimitReached, Unsupported
from semantics.terms import Term
from semantics.types import PTR, Type
from semantics.values import leaves

Leaves = tuple[Leaf, ...]
PARAMETERS = "ptr {}, i64 {}, ptr %table, ptr %data, ptr %flags"
RETURN = "return"  # the label at which the machine takes over


class Builder(Emitter):
    def __init__(self, program: NativeProgram, plan: Plan, optimises: bool) -> None:
        super().__init__()
        self.program, self.plan, self.optimises = program, plan, optimises
        self.machine, self.layout = program.machine, program.machine.layout
        self.block, self.index = plan.function.blocks[0], 0
        self.exits: dict[Point, str] = {}
        self.exit: Point | None = None  # None while the frame is not yet, or no longer, current
        self.unwritten: dict[str, Leaves] = {}  # registers since the last checkpoint
        self.steps = 0  # since the last checkpoint

    # Registers.

    def read(self, operand: Operand) -> Leaves:
        if type(operand) is not Local:
            return self._constant(operand)
        key = "register", operand.name
        if (found := self.known.get(key)) is None:
            found = self.known[key] = self.load_register(operand.name)
        return tuple(found)

    def defined(self, operand: Operand) -> Leaf:
        """A scalar, under the guard that it is neither poison nor undef."""
        (leaf,) = self.conform(self.read(operand), operand.type, 0)
        return leaf

    def shadow(self, name: str | None) -> int:
        return self.plan.shadows.get(name or "", 0)

    def define(self, name: str | None, value: Leaves) -> None:
        """The value has no masks but those of the register's shadow."""
        if name is not None:
            if name not in self.plan.fields:
                raise NoFastPath
            self.known["register", name] = self.unwritten[name] = value

    def conform(self, value: Leaves, type: Type, shadow: int) -> Leaves:
        """The value, under the guard that it has no more of a shadow than that."""
        if all(leaf.poison == 0 and leaf.undef == 0 for leaf in value):
            return value
        conformed = []
        for leaf, width in zip(value, self.widths(type), strict=True):
            if not shadow & MAY_BE_POISON:
                self.fail_if(self.any(self.poison_bits(width), leaf.poison))
                leaf = leaf._replace(poison=0)
            if not shadow & MAY_BE_UNDEF:
                self.fail_if(self.any(width, leaf.undef))
                leaf = leaf._replace(undef=0)
            conformed.append(leaf)
            shadow >>= SHADOW_BITS
        return tuple(conformed)

    def widths(self, type: Type) -> list[int]:
        if (members := native_leaves(type)) is None:
            raise NoFastPath
        return [self.layout.bits(each) for each in members]

    def poison_bits(self, width: int) -> int:
        return poison_bits(self.machine.model, width)

    def any(self, width: int, word: Word) -> Word:
        if isinstance(word, int):
            return int(word != 0)
        return word if width == 1 else self.op(f"icmp ne i{width} {word}, 0")

    def apply(
        self, key: object, words: list[Word], rule: Callable[[Symbolic], Sequence[Term]]
    ) -> list[Word]:
        return self.expand(self.program.templates.get(key, words, rule), words)

    def stored_words(self, name: str) -> list[tuple[int, int, str, int]]:
        """What a register has in the frame: a leaf, which word of it, its type and its offset."""
        plan, shadow, found = self.plan, self.shadow(name), []
        for at, field in enumerate(() if name in plan.slots.by_name else plan.fields[name]):
            found.append((at, 0, f"i{field.width}", field.offset))
            if field.type is PTR and name not in plan.roots:
                found.append((at, 1, "i64", field.offset + WORD))
            if shadow & MAY_BE_POISON:
                found.append(
                    (at, 2, f"i{self.poison_bits(field.width)}", field.offset + STACK_BYTES)
                )
            if shadow & MAY_BE_UNDEF:
                found.append((at, 3, f"i{field.width}", field.offset + 2 * STACK_BYTES))
            shadow >>= SHADOW_BITS
        return found

    def assemble(self, name: str, words: list[Word]) -> Leaves:
        """A register, from a word for each of its `stored_words`."""
        parts: list[list[Word]] = [[0, 0, 0, 0] for _ in self.plan.fields[name]]
        for (at, part, _, _), word in zip(self.stored_words(name), words, strict=True):
            parts[at][part] = word
        return tuple(Leaf(*each) for each in parts)

    def load_register(self, name: str) -> Leaves:
        plan = self.plan
        if name not in plan.fields:
            raise NoFastPath
        if (slot := plan.slots.by_name.get(name)) is not None:
            end = self.op(f"load i64, ptr {self.at('%frame', p.SLOTS_END)}")
            address = self.op(f"add i64 {end}, {slot.offset - plan.slots.length}")
            return (Leaf(address, "slot"),)  # which only `bounds` looks at
        words = [self._from_frame(name, type, at) for _, _, type, at in self.stored_words(name)]
        value = self.assemble(name, words)
        if (root := plan.roots.get(name)) is None:
            return value
        return (value[0]._replace(provenance=self._provenance_of(root)),)

    def store_register(self, name: str, value: Leaves) -> None:
        for at, part, type, offset in self.stored_words(name):
            self.store(type, value[at][part], "%frame", offset)

    def _provenance_of(self, root: Operand) -> Word:
        if type(root) is not Local or root.name in self.plan.slots.by_name:
            return self.read(root)[0].provenance
        if (value := self.known.get(("register", root.name))) is not None:
            return Leaf(*value[0]).provenance
        field: Field = self.plan.fields[root.name][0]
        key = "provenance", root.name
        if key not in self.known:
            self.known[key] = self._from_frame(root.name, "i64", field.offset + WORD)
        return str(self.known[key])

    def _from_frame(self, name: str, type: str, offset: int) -> Word:
        if (loop := self.loop) is not None and self.plan.homes[name].name not in loop.blocks:
            return self.op(f"load {type}, ptr {self.at('%frame', offset)}")
        return self.load(type, "%frame", offset)

    def _constant(self, operand: Operand) -> Leaves:
        self.widths(operand.type)
        if type(operand) is Number:
            return (Leaf(operand.bits),)
        try:
            value = value_of(self.machine, operand)
        except (Unsupported, LimitReached):
            raise NoFastPath from None
        words = [unbox(self.machine, self.program.table, each) for each in leaves(value)]
        if None in words:
            raise NoFastPath
        return tuple(Leaf(*each) for each in words if each is not None)

    # The variables in the table's header.

    def get(self, index: int) -> str:
        return self.load("i64", "%table", WORD * index)

    def set(self, index: int, word: Word) -> None:
        self.store("i64", word, "%table", WORD * index)

    # Checkpoints.

    def exit_label(self) -> str:
        if self.exit is None:
            return RETURN
        return self.exits.setdefault(self.exit, f"exit{self.exit.number}")

    def settle(self) -> None:
        """From here on, every guard so far has passed."""
        if self.failed != 0:
            self.test_guards(self.exit_label())

    def commit(self) -> None:
        """Before a side effect. Guards may still follow, until `settle`."""
        if self.program.counts_steps and self.steps:
            self.fail_if(self.fresh(f"icmp slt i64 {self.get(t.FUEL)}, {self.steps}"))
        self.settle()

    def charge(self) -> None:
        if self.program.counts_steps and self.steps:
            self.set(t.FUEL, self.fresh(f"sub i64 {self.get(t.FUEL)}, {self.steps}"))
        self.steps = 0

    def poll(self) -> None:
        """Returns to Python now and then, so that it can see a signal."""
        if not self.program.counts_steps:
            left = self.fresh(f"sub i64 {self.get(t.FUEL)}, 1")
            self.set(t.FUEL, left)
            self.fail_if(self.fresh(f"icmp slt i64 {left}, 0"))

    def spend(self, count: Word) -> None:
        """Brings the next return to Python nearer, for work on that many bytes."""
        if not self.program.counts_steps and (isinstance(count, str) or count >> 8):
            cost = self.fresh(f"lshr i64 {count}, 6")
            self.set(t.FUEL, self.fresh(f"sub i64 {self.get(t.FUEL)}, {cost}"))

    def flush(self, index: int) -> None:
        """Writes the registers that are needed from that index on."""
        last_uses = self.plan.last_uses
        for name, value in self.unwritten.items():
            if last_uses.get(name, -1) >= index:
                self.store_register(name, value)
        self.unwritten = {}

    def checkpoint(self, index: int) -> Point:
        """After `commit`."""
        self.settle()
        self.charge()
        self.flush(index)
        return self.resume_at(self.block, index)

    def resume_at(self, block: Block, index: int) -> Point:
        self.exit = point = self.program.point(self.plan, block, index)
        return point

    def say_where(self, point: Point) -> None:
        self.store("i64", point.number, "%frame", p.POINT)
        self.store("ptr", "%frame", "%table", WORD * t.FRAME)

    def jump(self, cell: str, frame: str) -> None:
        """To the code that a cell names. Calls and returns are such jumps, and take no C stack."""
        code, entry = self.load("ptr", cell, 0), self.load("i64", cell, WORD)
        self.do(f"musttail call preserve_nonecc void {code}({PARAMETERS.format(frame, entry)})")
        self.do("ret void")


def address(number: int) -> str:
    return f"inttoptr (i64 {number} to ptr)"


def words_of(*values: Leaves) -> list[Word]:
    return [word for value in values for leaf in value for word in leaf]


def leaves_of(words: Sequence[Word]) -> Leaves:
    return tuple(Leaf(*words[at : at + 4]) for at in range(0, len(words), 4))


def shadow_in(value: Leaves) -> int:
    """The masks that a value may have."""
    return sum(
        (MAY_BE_POISON * (leaf.poison != 0) | MAY_BE_UNDEF * (leaf.undef != 0)) << SHADOW_BITS * at
        for at, leaf in enumerate(value)
    )
