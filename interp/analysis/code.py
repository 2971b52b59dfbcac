"""Facts about a function that running it needs, each worked out when first asked for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from interp.ir import (
    Aggregate,
    Block,
    Expression,
    Function,
    GlobalRef,
    Instruction,
    Local,
    MetadataTuple,
    Module,
    Number,
    Operand,
    Splat,
)
from interp.ir.flow import (
    immediate_post_dominators,
    natural_loops,
    predecessors,
    reverse_postorder,
)
from semantics.layout import DataLayout

Rank = tuple[float, ...]


class Code:
    def __init__(
        self, function: Function, unchecked: dict[Instruction, list[str]] | None = None
    ) -> None:
        self.unchecked = unchecked or {}  # the opaque names that touch each instruction
        self.function = function
        self.blocks: dict[str, Block] = {block.name: block for block in function.blocks}

    @cached_property
    def ranks(self) -> dict[str, Rank]:
        """Sorts blocks after their predecessors, with a loop's together and before its exits.

        Running paths in this order lets them meet at every join.
        """
        numbers = {name: number for number, name in enumerate(reverse_postorder(self.function))}
        ranks: dict[str, Rank] = dict.fromkeys(numbers, ())
        for header, body in natural_loops(self.function).items():
            for name in body:
                ranks[name] += (numbers[header],)
        return {name: (*rank, numbers[name]) for name, rank in ranks.items()}

    @cached_property
    def rejoins(self) -> dict[str, str | None]:
        return immediate_post_dominators(self.function)

    @cached_property
    def live(self) -> dict[str, set[str]]:
        """For each block, the registers that may still be used once its phis have run."""
        before = predecessors(self.function)
        homes = {i.name: (b.name, i.opcode) for b in self.function.blocks for i in b.instructions}
        live: dict[str, set[str]] = {name: set() for name in self.blocks}
        for register, start in self._uses():
            home, opcode = homes.get(register, (None, ""))
            pending = [start]
            while pending:
                name = pending.pop()
                if register not in live[name] and (name != home or opcode == "phi"):
                    live[name].add(register)
                    pending += before[name] * (name != home)
        return live

    @cached_property
    def starts_dead(self) -> set[Instruction]:
        """The allocas that a lifetime marker starts."""
        markers = [
            each.operands[-1]
            for each in self.function.instructions()
            if callee_name(each).startswith("llvm.lifetime.start")
        ]
        found = set()
        for pointer in markers:
            seen = set()
            while isinstance(pointer, Local) and (source := self.definitions.get(pointer.name)):
                if source in seen or source.opcode not in _SAME_OBJECT:
                    found.add(source)
                    break
                seen.add(source)
                pointer = source.operands[0]
        return found

    @cached_property
    def tests_selector(self) -> bool:
        """Whether it can tell an exception that no clause asked for, and resume it."""
        code = list(self.function.instructions())
        resumed = {each.operands[0].type for each in code if each.opcode == "resume"}
        extracts = (each for each in code if each.opcode == "extractvalue")
        return any(each.indices == (1,) and each.operands[0].type in resumed for each in extracts)

    @cached_property
    def definitions(self) -> dict[str | None, Instruction]:
        return {each.name: each for each in self.function.instructions()}

    @cached_property
    def users(self) -> dict[str, list[Instruction]]:
        users: dict[str, list[Instruction]] = {}
        for instruction in self.function.instructions():
            for operand in all_operands(instruction):
                if isinstance(operand, Local):
                    users.setdefault(operand.name, []).append(instruction)
        return users

    def _uses(self) -> Iterator[tuple[str, str]]:
        for block in self.function.blocks:
            for instruction in block.instructions:
                is_phi = instruction.opcode == "phi"
                for index, operand in enumerate(all_operands(instruction)):
                    if isinstance(operand, Local):
                        yield operand.name, instruction.labels[index] if is_phi else block.name


_SAME_OBJECT = ("bitcast", "getelementptr", "addrspacecast")


def all_operands(instruction: Instruction) -> list[Operand]:
    if (site := instruction.call) is None:
        return instruction.operands
    return [*instruction.operands, site.callee, *(o for _, each in site.bundles for o in each)]


def alignment_of(access: Instruction, layout: DataLayout) -> int:
    """Of an `alloca`, or of an instruction that accesses memory, with LLVM's default."""
    if access.align:
        return access.align
    if access.opcode == "alloca":
        assert access.element_type is not None
        return layout.preferred_alignment(access.element_type)
    value = access if access.opcode == "load" else access.operands[access.opcode != "store"]
    return layout.store_size(value.type) if access.orderings else layout.alignment(value.type)


def callee_name(instruction: Instruction) -> str:
    """The function that is called directly, or the empty string."""
    site = instruction.call
    return site.callee.name if site is not None and isinstance(site.callee, GlobalRef) else ""


def listed_callees(call: Instruction, module: Module) -> list[GlobalRef]:
    """The functions of its `!callees`."""
    node = module.resolve(call.metadata.get("callees"))
    members = node.members if isinstance(node, MetadataTuple) else ()
    return [each for each in members if isinstance(each, GlobalRef)]


def used_by(function: Function, module: Module) -> Iterator[Operand]:
    for each in function.instructions():
        yield from all_operands(each)
        if "callees" in each.metadata:
            yield from listed_callees(each, module)


def reachable_globals(module: Module, roots: Iterable[Function]) -> list[str]:
    """The variables, aliases and functions that these functions may come to use."""
    operands = [each for root in roots for each in used_by(root, module)]
    return globals_in(module, operands)


def globals_in(module: Module, operands: Iterable[Operand]) -> list[str]:
    """The globals that these operands name, and all that those lead to."""
    names: dict[str, None] = {}
    pending = list(operands)
    while pending:
        operand = pending.pop()
        if isinstance(operand, Aggregate):
            pending += [each for each in operand.members if type(each) is not Number]
        elif isinstance(operand, Splat):
            pending.append(operand.member)
        elif isinstance(operand, Expression):
            pending += operand.instruction.operands
        elif isinstance(operand, GlobalRef) and operand.name not in names:
            names[operand.name] = None
            if function := module.functions.get(operand.name):
                pending += used_by(function, module)
            elif alias := module.aliases.get(operand.name):
                pending.append(alias.target)
            elif initializer := module.variables[operand.name].initializer:
                pending.append(initializer)
    return sorted(names)


def reachable_functions(module: Module, root: Function) -> list[Function]:
    """The function and all that it may call, with or without a body."""
    names = reachable_globals(module, [root])
    return list(
        dict.fromkeys([root, *(module.functions[n] for n in names if n in module.functions)])
    )
