"""What a simulation needs to know of one side's code before it starts."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from itertools import takewhile

from interp.analysis.code import Code, alignment_of, callee_name, reachable_globals
from interp.analysis.loops import Loops
from interp.analysis.tbaa import AccessTag, TypeDescriptors
from interp.check.refinement.lockstep import HINTS
from interp.check.simulation.members import is_interpreted
from interp.check.simulation.state import UNTAGGED
from interp.ir import (
    Aggregate,
    Expression,
    Function,
    Instruction,
    Keyword,
    Local,
    Module,
    Number,
    Operand,
    Splat,
)
from interp.ir.flow import predecessors
from semantics.rules import intrinsic_base
from semantics.terms import Term
from semantics.types import PTR, FloatType, Type
from semantics.values import Scalar

_COMPUTING = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select"}
    | {"udiv", "sdiv", "urem", "srem", "trunc", "zext", "sext", "getelementptr", "ptrtoint"}
    | {f"llvm.{name}" for name in ("smin", "smax", "umin", "umax", "abs", "fshl", "fshr")}
    | {f"llvm.{name}" for name in ("bswap", "bitreverse", "ctpop", "ctlz", "cttz", "expect")}
    | {f"llvm.{name}.sat" for name in ("uadd", "usub", "sadd", "ssub")}
)
_DEAD = frozenset({"dead_on_return", "dead_on_unwind"})
_WRITE_ONLY = frozenset({"initializes", "writeonly", "memory"})
_OF_ACCESSES = HINTS | {"tbaa"}


def operation_name(instruction: Instruction) -> str:
    is_call = instruction.opcode == "call"
    return intrinsic_base(callee_name(instruction)) if is_call else instruction.opcode


def is_lifetime_marker(instruction: Instruction) -> bool:
    return instruction.opcode == "call" and callee_name(instruction).startswith("llvm.lifetime.")


class SideCode(Code):
    """`kinds` says of each instruction whether it computes, loads, branches or is an `effect`."""

    def __init__(self, module: Module, function: Function) -> None:
        super().__init__(function)
        self.module, self.types, self.loops = module, TypeDescriptors(module), Loops(self)
        self.allocas = [each for each in function.instructions() if each.opcode == "alloca"]
        self.promoted: dict[str, Type] = {}  # the stack slots that are followed as registers
        self.observes_exposure = True
        # What rules have given, for every round of every attempt.
        self.applied: dict[Hashable, tuple[Scalar, Term]] = {}
        self.accessible: dict[Hashable, Term] = {}
        before = predecessors(function)
        self.joins = {name for name, blocks in before.items() if blocks[1:]}
        self.starts = {
            name: sum(each.opcode == "phi" for each in block.instructions)
            for name, block in self.blocks.items()
        }

    @cached_property
    def headers(self) -> set[str]:
        edges = ((b, to) for b in self.ranks for to in self.blocks[b].terminator.labels)
        return {to for block, to in edges if self.is_back_edge(block, to)}

    @cached_property
    def static_allocas(self) -> list[Instruction]:
        """Those that last to the return, which one after a `stacksave` need not."""
        entry = self.function.blocks[0].instructions
        early = takewhile(lambda each: operation_name(each) != "llvm.stacksave", entry)
        return [each for each in early if each.opcode == "alloca" and not each.operands]

    @cached_property
    def calls_returns_twice(self) -> bool:
        return any(
            "returns_twice" in site.attributes
            or (callee := self.callee_of(each))
            and "returns_twice" in callee.attributes
            for each in self.function.instructions()
            if (site := each.call)
        )

    def is_back_edge(self, block: str, to: str) -> bool:
        return self.ranks[to] <= self.ranks[block]

    @cached_property
    def may_spin(self) -> set[tuple[str, str]]:
        return self.loops.edges_that_may_spin(self.module)

    @cached_property
    def has_mustprogress(self) -> bool:
        return bool(self.headers - {header for _, header in self.may_spin})

    def is_rotated(self, header: str) -> bool:
        loop = self.loops.natural[header]
        return any(set(self.blocks[b].terminator.labels) - loop.body for b in loop.latches)

    def only_jumps(self, block: str) -> bool:
        return self.kinds[self.blocks[block].instructions[self.starts[block]]] == "jump"

    @cached_property
    def may_read_poison(self) -> bool:
        """Even if none can be stored: from dead or write-only bytes, or from an initialiser."""
        function, module = self.function, self.module
        sets = [function.attributes, *(each.attributes for each in function.parameters)]
        pending: list[Operand | None] = []
        for name in reachable_globals(module, [function]):
            if (callee := module.functions.get(name)) is not None:
                if callee.blocks:
                    return True
                sets += [
                    dict.fromkeys(each.attributes.keys() & _DEAD) for each in callee.parameters
                ]
            elif name in module.variables:
                pending.append(module.variables[name].initializer)
        for site in (each.call for each in function.instructions() if each.call):
            sets += [dict.fromkeys(each.keys() & _DEAD) for each in site.argument_attributes]
        for each in pending:
            if (
                isinstance(each, Expression | Splat)
                or each
                and each == Keyword(each.type, "poison")
            ):
                return True
            if isinstance(each, Aggregate):
                pending += [member for member in each.members if type(member) is not Number]
        has_slots = len(self.allocas) > len(self.promoted)
        return has_slots or any(not (_DEAD | _WRITE_ONLY).isdisjoint(each) for each in sets)

    def callee_of(self, call: Instruction) -> Function | None:
        found = self.module.functions.get(callee_name(call))
        return found if found and call.call and found.signature == call.call.signature else None

    def tag_of(self, instruction: Instruction) -> AccessTag:
        node = instruction.metadata.get("tbaa")
        return UNTAGGED if node is None else self.types.tag(node)

    def align_of(self, access: Instruction) -> int:
        return alignment_of(access, self.module.layout)

    def is_plain_access(self, access: Instruction) -> bool:
        is_store = access.opcode == "store"
        type = access.operands[0].type if is_store else access.type
        return (
            not access.flags
            and access.operands[is_store].type is PTR
            and (is_interpreted(type) or isinstance(type, FloatType))
            and access.metadata.keys() <= _OF_ACCESSES
            and not self.tag_of(access).is_constant
        )

    def slot_of(self, instruction: Instruction) -> str | None:
        """The promoted slot that it makes, loads, stores or marks."""
        if instruction.opcode == "alloca":
            return instruction.name if instruction.name in self.promoted else None
        pointer = instruction.operands[-1] if instruction.operands else None
        is_slot = isinstance(pointer, Local) and pointer.name in self.promoted
        return pointer.name if is_slot and isinstance(pointer, Local) else None

    def promote_slots(self) -> None:
        """Those that mem2reg would."""
        for alloca in self.static_allocas:
            name, type = str(alloca.name), alloca.element_type
            users = self.users.get(name, ())
            if type is not None and all(self._is_whole_access(e, name, type) for e in users):
                self.promoted[name] = type

    def _is_whole_access(self, user: Instruction, slot: str, type: Type) -> bool:
        if user.opcode == "store":
            value = user.operands[0]
            is_itself = isinstance(value, Local) and value.name == slot
            return value.type is type and not is_itself and self.is_plain_access(user)
        is_load = user.opcode == "load" and user.type is type and self.is_plain_access(user)
        return is_load or is_lifetime_marker(user)

    @cached_property
    def kinds(self) -> dict[Instruction, str]:
        return {each: self._kind(each) for each in self.function.instructions()}

    def _kind(self, instruction: Instruction) -> str:
        opcode = instruction.opcode
        if self.slot_of(instruction):
            return "slot"
        if opcode == "load" and self.is_plain_access(instruction):
            return "load"
        if instruction.metadata.keys() - HINTS:
            return "effect"
        if opcode in ("br", "switch"):
            return "branch" if instruction.operands else "jump"
        types = instruction.type, *(each.type for each in instruction.operands)
        if operation_name(instruction) not in _COMPUTING or not all(map(is_interpreted, types)):
            return "effect"
        if opcode == "ptrtoint" and self.observes_exposure:
            return "effect"
        if site := instruction.call:
            declared = self.module.functions[callee_name(instruction)]
            own = (site.result_attributes, declared.result_attributes, *site.argument_attributes)
            if any(own) or site.bundles or site.attributes.keys() - {"nounwind"}:
                return "effect"
        return "compute"
