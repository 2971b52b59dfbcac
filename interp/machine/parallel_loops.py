"""`llvm.loop.parallel_accesses`: no access of its groups conflicts with another iteration's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from interp.analysis.tbaa import members
from interp.ir import Function, Local, Metadata, Module
from interp.ir.flow import natural_loops
from interp.machine.conflicts import Conflicts, made_by
from interp.machine.machine import Machine
from interp.machine.threads import thread_of
from interp.machine.watching import Watcher
from memory.access import Access
from memory.footprint import Extent
from semantics.terms import TRUE, const

_REASON = "iterations of a loop with llvm.loop.parallel_accesses depend on each other"
_COUNT_BITS = 32


@dataclass(frozen=True, slots=True)
class ParallelLoop:
    header: str
    blocks: set[str]
    groups: set[Metadata]


@dataclass(slots=True)
class IterationAccesses:
    """The accesses of one loop since it was entered. All paths end an iteration before the next."""

    number: int = 0
    current: list[tuple[Extent, bool]] = field(default_factory=list)
    earlier: Conflicts = field(default_factory=Conflicts)


class ParallelAccesses(Watcher):
    def __init__(self, machine: Machine, functions: list[Function]) -> None:
        self.machine = machine
        self.loops = {each: list(_parallel_loops(each, machine.module)) for each in functions}
        self.variables = {
            i.name for f in functions for i in f.instructions() if i.opcode == "alloca"
        }
        self.running: dict[str, IterationAccesses] = {}

    def jumped(self, origin: str, label: str) -> None:
        state = self.machine.state
        for loop in self.loops.get(state.frames[-1].code.function, ()):
            if label == loop.header:
                name = self._name(loop, len(state.frames) - 1)
                if origin in loop.blocks:
                    state.count(name, _COUNT_BITS)
                else:
                    state.counters = state.counters | {name: const(_COUNT_BITS, 0)}
                    self.running[name] = IterationAccesses()

    def accessed(self, access: Access) -> None:
        machine, state = self.machine, self.machine.state
        if access.is_external or access.frees or self._is_variable(access):
            return
        for frame, instruction in made_by(machine, access, True):
            if (node := instruction.metadata.get("llvm.access.group")) is None:
                continue
            for loop in self.loops.get(frame.code.function, ()):
                groups = members(node, machine.module) or (node,)
                if frame.block.name in loop.blocks and not loop.groups.isdisjoint(groups):
                    self._add(self._name(loop, state.frames.index(frame)), access)

    def _add(self, name: str, access: Access) -> None:
        state, iterations = self.machine.state, self.running[name]
        if (number := state.counters[name].ones) > iterations.number:
            for each in iterations.current:
                iterations.earlier.add(*each)
            iterations.number, iterations.current = number, []
        conflict = iterations.earlier.with_access(access.extent(TRUE), access.writing)
        self.machine.ub_if(conflict, _REASON, access)
        iterations.current.append((access.extent(state.guard), access.writing))

    def _is_variable(self, access: Access) -> bool:
        """Clang puts the loop's counter in the group too, and counts on SROA to remove it."""
        instruction = self.machine.instruction
        pointer = instruction.operands[-1] if instruction and instruction.operands else None
        is_direct = isinstance(pointer, Local) and pointer.name in self.variables
        return is_direct and access.allocation.is_on_stack

    def _name(self, loop: ParallelLoop, depth: int) -> str:
        return f"loop {id(loop)} at depth {depth} in thread {thread_of(self.machine)}"


def _parallel_loops(function: Function, module: Module) -> Iterator[ParallelLoop]:
    ends = {block.name: block.instructions[-1] for block in function.blocks}
    for header, blocks in natural_loops(function).items() if ends else ():
        latches = [ends[each] for each in blocks if header in ends[each].labels]
        groups = [_groups(each.metadata.get("llvm.loop"), module) for each in latches]
        if shared := set.intersection(*groups):
            yield ParallelLoop(header, blocks, shared)


def _groups(loop: Metadata, module: Module) -> set[Metadata]:
    properties = (members(each, module) for each in members(loop, module))
    return {g for p in properties if p[:1] == (b"llvm.loop.parallel_accesses",) for g in p[1:]}
