"""What stepping has shown of a function, and the little that is worked out before compiling it."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TypeGuard

from interp.analysis.code import Code, callee_name
from interp.exec.jit.symbols import SMALL
from interp.exec.plain import has_plain_form
from interp.exec.regions import ProgramWorld
from interp.ir import Function, Instruction, Local
from interp.ir.flow import predecessors
from semantics.terms import FALSE
from semantics.types import PTR, IntType, Type
from semantics.values import Bytes, Value

_FORESEEN = 200  # instructions
_HARMLESS_METADATA = frozenset({"dbg", "tbaa", "DIAssignID", "annotation", "nosanitize"})
_SIGNED = frozenset(
    {"sext", "sdiv", "srem", "ashr", "sitofp", "fptosi", "getelementptr", "call", "ret"}
)
_UNSIGNED = frozenset({"zext", "udiv", "urem", "lshr", "uitofp", "fptoui", "inttoptr", "ptrtoint"})
_WRAPPING = frozenset({"add", "sub", "mul", "shl"})
_FORM_KEEPING = frozenset({"phi", "select", "and", "or", "xor", "freeze"})


class Profile:
    """Compiled code assumes what has held so far. Each set only grows, so recompiling ends."""

    def __init__(self, code: Code, world: ProgramWorld) -> None:
        self.code, self.world, self.layout = code, world, world.machine.layout
        self.begun: set[str] = set()  # blocks
        self.finished: set[str] = set()
        self.known: set[str] = set()  # registers that have been looked at
        self.odd: set[str] = set()  # registers and slots that have not been plain
        self.wide: set[str] = set()  # those that have been negative, large or out of bounds
        self.failed: set[Instruction] = set()  # those at which compiled code has left
        self.targets: dict[Instruction, list[Function]] = {}  # of indirect calls

    @property
    def version(self) -> int:
        learnt = len(self.begun) + len(self.odd) + len(self.wide) + len(self.failed)
        return learnt + sum(map(len, self.targets.values()))

    def observe(self, name: str, value: Value) -> None:
        if isinstance(value, tuple):
            for member in value:
                self.observe(name, member)
            return
        self.known.add(name)
        if isinstance(value, Bytes) or value.poison is not FALSE or value.bits.value is None:
            self.odd.add(name)
        elif value.provenance is not None:
            region = self.world.by_number.get(value.provenance.ones)
            if region is not None and not region.base <= value.bits.value <= region.end:
                self.wide.add(name)
        elif value.bits.value > SMALL or value.bits.value > value.bits.mask >> 1:
            self.wide.add(name)

    def is_small(self, name: str) -> bool:
        """Whether an integer register or slot has been seen, and always from 0 to SMALL."""
        if name in self.wide or name not in self.slots:
            return name in self.known and name not in self.wide
        values = [
            user.name if user.opcode == "load" else getattr(user.operands[0], "name", "")
            for user in self.code.users.get(name, ())
        ]
        return self.wide.isdisjoint(values) and not self.known.isdisjoint(values)

    def expected(self) -> set[str]:
        """The blocks that have run, and some that a call in progress is about to return to."""
        blocks, found, room = self.code.blocks, set(self.begun), _FORESEEN
        pending = sorted(self.begun - self.finished)
        for name in pending:
            for target in blocks[name].terminator.labels:
                if target not in found and (room := room - len(blocks[target].instructions)) > 0:
                    found.add(target)
                    pending.append(target)
        return found

    @cached_property
    def homes(self) -> dict[Instruction, str]:
        return {
            each: name for name, block in self.code.blocks.items() for each in block.instructions
        }

    @cached_property
    def types(self) -> dict[str, Type]:
        """Of the registers."""
        function = self.code.function
        made = {each.name: each.type for each in function.instructions() if each.name is not None}
        return made | {each.name: each.type for each in function.parameters}

    @cached_property
    def allocas(self) -> set[str | None]:
        return {each.name for each in self.code.function.instructions() if each.opcode == "alloca"}

    @cached_property
    def slots(self) -> dict[str, Instruction]:
        """The allocas that are only loaded and stored whole, which a local can stand for."""
        entry = self.code.function.blocks[0].instructions
        return {each.name: each for each in entry if each.name and self._is_slot(each)}

    @cached_property
    def live_slots(self) -> dict[str, set[str]]:
        """For each block, the slots that may be loaded from its start on before they are stored."""
        stored: dict[str, set[str]] = {name: set() for name in self.code.blocks}
        pending = []
        for block in self.code.function.blocks:
            for instruction in block.instructions:
                if (slot := self.slot_of(instruction)) is not None:
                    if instruction.opcode == "store":
                        stored[block.name].add(slot)
                    elif slot not in stored[block.name]:
                        pending.append((slot, block.name))
        before = predecessors(self.code.function)
        live: dict[str, set[str]] = {name: set() for name in self.code.blocks}
        while pending:
            slot, name = pending.pop()
            if slot not in live[name]:
                live[name].add(slot)
                pending += [(slot, each) for each in before[name] if slot not in stored[each]]
        return live

    def slot_of(self, instruction: Instruction) -> str | None:
        if instruction.opcode not in ("load", "store"):
            return None
        pointer = instruction.operands[-1]
        return pointer.name if isinstance(pointer, Local) and pointer.name in self.slots else None

    @cached_property
    def unsigned(self) -> set[str]:
        """The registers and slots that take fewer conversions if they are kept unsigned."""
        leaders: dict[str, str] = {}
        votes: list[tuple[str, int]] = []

        def leader(name: str) -> str:
            while (above := leaders.setdefault(name, name)) != name:
                leaders[name], name = leaders[above], above
            return name

        for instruction in self.code.function.instructions():
            names = [each.name for each in instruction.operands if _is_number(each)]
            names += filter(None, (instruction.name, self.slot_of(instruction)))
            if instruction.opcode in _FORM_KEEPING or self.slot_of(instruction):
                leaders.update({leader(name): leader(names[0]) for name in names})
            else:
                votes += [(name, _vote(instruction)) for name in names]
        totals: Counter[str] = Counter()
        for name, vote in votes:
            totals[leader(name)] += vote
        return {name for name in list(leaders) if totals[leader(name)] < 0}

    def _is_slot(self, alloca: Instruction) -> bool:
        type = alloca.element_type
        if alloca.opcode != "alloca" or alloca.operands or not type or not has_plain_form(type):
            return False
        if alloca.type is not PTR:
            return False
        align = alloca.align or self.layout.preferred_alignment(type)
        for user in self.code.users.get(alloca.name or "", ()):
            if user.opcode not in ("load", "store") or user.orderings:
                return False
            accessed = user.type if user.opcode == "load" else user.operands[0].type
            is_kept = user.opcode == "store" and user.operands[0] == Local(
                accessed, alloca.name or ""
            )
            if accessed is not type or is_kept or not _HARMLESS_METADATA.issuperset(user.metadata):
                return False
            if (user.align or self.layout.alignment(type)) > align:
                return False
        return True


def _is_number(operand: object) -> TypeGuard[Local]:
    return (
        isinstance(operand, Local) and isinstance(operand.type, IntType) and operand.type.bits > 1
    )


def _vote(instruction: Instruction) -> int:
    """Positive for signed."""
    opcode, name = instruction.opcode, callee_name(instruction)
    if name.startswith(("llvm.u", "llvm.fsh", "llvm.ct", "llvm.b")):
        return -1
    if "nsw" in instruction.flags or opcode in _SIGNED or instruction.predicate.startswith("s"):
        return 1
    return -(opcode in _UNSIGNED or opcode in _WRAPPING or instruction.predicate.startswith("u"))
