"""An editor that also chooses: where to change a function, and which values to put there."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from interp.fuzz.mutations.constants import lanes_of, some_constant
from interp.fuzz.randomness import RandomSource
from interp.fuzz.vocabulary import Vocabulary
from interp.ir import (
    Block,
    CallSite,
    GlobalRef,
    Instruction,
    Local,
    Module,
    Number,
    Operand,
    Parameter,
    Span,
)
from interp.ir.flow import immediate_dominators
from interp.ir.intrinsics import PATTERNS, declaration, overload_name
from interp.rewrites.editing import Editor, branch, intrinsic, phis, result
from interp.rewrites.pairing import subject
from semantics.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    VOID,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    Type,
    VectorType,
    lane_type,
)

Use = tuple[Instruction, int]

SMALL = 4  # instructions with the `ret`. Most faults need no more, and any others only hide them.

_MOST_PARAMETERS = 5
_WIDTHS = (8, 8, 8, 8, 32, 32, 16, 64, 4, 3, 2, 1, 5, 7, 9, 33, 65, 128)
_FLOATS = {str(type): type for type in (HALF, FLOAT, DOUBLE, BFLOAT)}
# Nothing may come before these in their block, or they take no ordinary values.
_PINNED = {"phi", "alloca", "landingpad", "catchpad", "cleanuppad", "catchswitch"}


def is_simple(type: Type) -> bool:
    """Whether it is an integer, a float or a pointer, or a short vector of those."""
    is_short = not isinstance(type, VectorType) or not type.scalable and type.count <= 16
    return is_short and isinstance(lane_type(type), IntType | FloatType | PointerType)


def _is_handle(instruction: Instruction) -> bool:
    """Whether its result means something to one intrinsic alone."""
    return intrinsic(instruction) in ("invariant.start", "stacksave")


def is_fixed(instruction: Instruction, index: int) -> bool:
    """Whether LLVM demands that this operand be a literal, or even this very one."""
    if name := intrinsic(instruction):
        parts = PATTERNS.get(f"llvm.{name}", ())[1:]
        is_literal = not isinstance(instruction.operands[index], Local)
        return name.startswith("lifetime") or (parts[index][-1] == "!" if parts else is_literal)
    return (instruction.opcode, index) == ("shufflevector", 2) or (
        instruction.opcode == "switch" and index > 0
    )


def declare(module: Module, name: str, signature: FunctionType) -> GlobalRef:
    """Names tell types apart, so that the functions of one batch agree on them."""
    if name.startswith("llvm."):
        name = overload_name(name, signature) or name
    else:
        types = (signature.result,) * (signature.result is not VOID) + signature.params
        name = ".".join((name, *("".join(filter(str.isalnum, str(each))) for each in types)))
    space = module.layout.program_space
    if name not in module.functions:
        module.functions[name] = declaration(name, signature, Span())
        module.functions[name].space = space
    return GlobalRef(PointerType(space), name)


class Mutator(Editor):
    def __init__(
        self, rng: RandomSource, program: Module, near: frozenset[str], vocabulary: Vocabulary
    ) -> None:
        super().__init__(subject(program), program)
        self.rng, self.vocabulary, self._near = rng, vocabulary, near

    def word(self, options: Sequence[str]) -> str:
        return self.vocabulary.pick(self.rng, options)

    def some(self, fits: Callable[[Instruction], object]) -> Instruction | None:
        """Mostly one that the transformation has matched, or the user of one."""
        found = [each for each in self.function.instructions() if fits(each)]
        near = [each for each in found if self._is_near(each)] if self._near else []
        return self.rng.pick(near if near and self.rng.chance(80) else found) if found else None

    def _is_near(self, instruction: Instruction) -> bool:
        if instruction.name is not None:
            return instruction.name in self._near
        return any(isinstance(o, Local) and o.name in self._near for o in instruction.operands)

    def some_place(self) -> Instruction | None:
        """One before which anything may be inserted, and at which its block may be split."""
        slots = self.all("alloca")
        block = self.homes[slots[-1]].instructions if slots else []
        early = block[: block.index(slots[-1])] if slots else []
        return self.some(lambda each: each.opcode not in _PINNED and each not in early)

    def some_use(self, fits: Callable[[Operand], object] = lambda _: True) -> Use | None:
        """An operand for which any value of its type will do."""

        def places(user: Instruction) -> list[int]:
            return [
                index
                for index, operand in enumerate(user.operands * (user.opcode not in _PINNED))
                if fits(operand) and is_simple(operand.type) and not is_fixed(user, index)
            ]

        found = self.some(lambda each: each.opcode != "ret" and places(each)) or self.some(places)
        return (found, self.rng.pick(places(found))) if found else None

    def some_value(self) -> Instruction | None:
        """An instruction with a result, after which anything may be inserted."""
        return self.some(
            lambda each: (
                each.name is not None
                and is_simple(each.type)
                and not _is_handle(each)
                and each is not self.homes[each].terminator
                and self.following(each).opcode not in _PINNED
            )
        )

    def available(self, before: Instruction) -> list[Local]:
        """The registers that may be used there, the latest first."""
        block = self.homes[before]
        made = block.instructions[: block.instructions.index(before)]
        parents = immediate_dominators(self.function) if len(self.blocks) > 1 else {}
        while (name := parents.get(block.name)) is not None:
            block = self.blocks[name]
            made = block.instructions[:-1] + made
        values = [result(each) for each in reversed(made) if each.name and not _is_handle(each)]
        values += [Local(each.type, each.name) for each in self.function.parameters]
        return [each for each in values if is_simple(each.type)]

    def constant(self, type: Type) -> Operand:
        operands = (each for user in self.homes for each in user.operands)
        lanes = (lane for each in operands for lane in lanes_of(each) or [each])
        others = [each for each in lanes if isinstance(each, Number)]
        return some_constant(self.rng, self.vocabulary, type, others)

    def argument(self, type: Type) -> Operand:
        parameters = self.function.parameters
        if len(parameters) >= _MOST_PARAMETERS:
            fitting = [Local(type, each.name) for each in parameters if each.type is type]
            return self.rng.pick(fitting) if fitting else self.constant(type)
        parameters.append(Parameter(type, self.fresh("x")))
        return Local(type, parameters[-1].name)

    def variable(self, before: Instruction, type: Type) -> Operand:
        fitting = [each for each in self.available(before) if each.type is type]
        return self.rng.pick(fitting) if fitting and self.rng.chance(70) else self.argument(type)

    def value(self, before: Instruction, type: Type) -> Operand:
        return self.constant(type) if self.rng.chance(45) else self.variable(before, type)

    def integer_type(self) -> IntType:
        named = [each for each in self.vocabulary.integers if 1 < each <= 128]
        named += [int(w[1:]) for w in self.vocabulary.among([f"i{bits}" for bits in _WIDTHS])]
        return IntType(self.rng.pick(named if named and self.rng.chance(30) else _WIDTHS))

    def float_type(self) -> FloatType:
        return _FLOATS[self.word(("half", "half", "half", "float", "float", "double", "bfloat"))]

    def call(self, before: Instruction, name: str, type: Type, *arguments: Operand) -> Instruction:
        """Of an intrinsic, by its name without types, or of a function that it declares."""
        signature = FunctionType(type, tuple(each.type for each in arguments))
        site = CallSite(declare(self.module, name, signature), signature, [{} for _ in arguments])
        register = None if type is VOID else self.fresh("v")
        instruction = Instruction("call", type, list(arguments), register, call=site)
        self.insert(instruction, before)
        return instruction

    def add_block(self, hint: str, after: Block, end: Instruction) -> Block:
        block = Block(self.fresh(hint), [end])
        self.homes[end] = self.blocks[block.name] = block
        self.function.blocks.insert(self.function.blocks.index(after) + 1, block)
        return block

    def split(self, before: Instruction) -> tuple[Block, Block]:
        """Its block becomes two, of which the first jumps to the second."""
        head = self.homes[before]
        moved = head.instructions[head.instructions.index(before) :]
        tail = self.add_block("rest", head, before)
        jump = branch(tail.name)
        head.instructions[-len(moved) :], tail.instructions = [jump], moved
        self.homes |= dict.fromkeys(moved, tail) | {jump: head}
        for label in tail.terminator.labels:
            for phi in phis(self.blocks[label]):
                phi.labels = [tail.name if each == head.name else each for each in phi.labels]
        return head, tail
