"""What a loop carries from one iteration to the next, and whether it has to end."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from interp.analysis.code import Code, all_operands, callee_name
from interp.analysis.tbaa import members
from interp.ir import Instruction, Local, Module, Operand
from interp.ir.flow import natural_loops
from semantics.types import IntType

# These have no side effect and no UB, so only their results can matter.
_HARMLESS = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select", "phi"}
    | {"trunc", "zext", "sext", "getelementptr", "fadd", "fsub", "fmul", "fdiv", "fneg", "fcmp"}
    | {"extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"}
)
_READING = frozenset({"load", "call", "invoke", "atomicrmw", "cmpxchg", "va_arg"})


def is_progress(instruction: Instruction) -> bool:
    """What `mustprogress` accepts, besides an observable call."""
    is_marked = bool(instruction.orderings) or "volatile" in instruction.flags
    return is_marked or callee_name(instruction) == "llvm.sideeffect"


@dataclass(eq=False)
class Loop:
    """A natural loop. For a cycle with several entries, `body` is the whole function."""

    code: Code
    header: str
    body: set[str]

    @cached_property
    def instructions(self) -> list[Instruction]:
        blocks = self.code.function.blocks
        return [each for block in blocks if block.name in self.body for each in block.instructions]

    @cached_property
    def latches(self) -> list[str]:
        blocks = self.code.function.blocks
        return [
            b.name for b in blocks if b.name in self.body and self.header in b.terminator.labels
        ]

    @cached_property
    def reads_memory(self) -> bool:
        """Whether what memory holds can matter to its course."""
        return any(
            each.opcode != "load" or each.metadata or each.name in self.steering
            for each in self.instructions
            if each.opcode in _READING
        )

    @cached_property
    def steering(self) -> set[str]:
        """The registers that decide whether it goes on, and whether it has UB if any store may."""
        return self._slice(with_stores=True)

    @cached_property
    def steering_without_stores(self) -> set[str]:
        return self._slice(with_stores=self.reads_memory)

    def has_mustprogress(self, module: Module) -> bool:
        """Loop metadata counts only if every latch has it."""
        return all(says_mustprogress(self.code.blocks[b].terminator, module) for b in self.latches)

    def _slice(self, with_stores: bool) -> set[str]:
        pending: list[Operand] = []
        for each in self.instructions:
            if each.opcode == "store" and isinstance(each.operands[0].type, IntType):
                pending += each.operands[not with_stores :]
            elif each.opcode not in _HARMLESS:
                pending += all_operands(each)
        definitions = {each.name: each for each in self.instructions}
        found: set[str] = set()
        for operand in pending:
            if isinstance(operand, Local) and operand.name not in found:
                found.add(operand.name)
                if operand.name in definitions:
                    pending += all_operands(definitions[operand.name])
        return found


class Loops:
    """Those of one function, by header. Outer loops come first."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.natural = {h: Loop(code, h, body) for h, body in natural_loops(code.function).items()}
        self._others: dict[str, Loop] = {}

    @cached_property
    def is_reducible(self) -> bool:
        ranks = self.code.ranks
        return all(
            label in self.natural and name in self.natural[label].body
            for name, rank in ranks.items()
            for label in self.code.blocks[name].terminator.labels
            if ranks[label] <= rank
        )

    def at(self, header: str, latch: str) -> Loop:
        """The cycle that this retreating edge closes."""
        if header in self.natural and latch in self.natural[header].body:
            return self.natural[header]
        return self._others.setdefault(header, Loop(self.code, header, set(self.code.blocks)))

    def must_progress(self, loop: Loop, module: Module) -> bool:
        """By the function's attribute, or by the metadata of this loop or of one around it."""
        return "mustprogress" in self.code.function.attributes or any(
            loop.body <= each.body and each.has_mustprogress(module)
            for each in self.natural.values()
        )

    def edges_that_may_spin(self, module: Module) -> set[tuple[str, str]]:
        """The back edges of the loops that need not make progress."""
        free = (each for each in self.natural.values() if not self.must_progress(each, module))
        return {(latch, each.header) for each in free for latch in each.latches}

    def parent(self, loop: Loop) -> Loop | None:
        around = [e for e in self.natural.values() if e is not loop and loop.header in e.body]
        return around[-1] if around else None

    def inside(self, loop: Loop | None) -> list[Loop]:
        """Those directly inside it, or the outermost ones."""
        return [each for each in self.natural.values() if self.parent(each) is loop]


def says_mustprogress(latch: Instruction, module: Module) -> bool:
    properties = members(latch.metadata.get("llvm.loop"), module)
    return any(members(each, module)[:1] == (b"llvm.loop.mustprogress",) for each in properties)
