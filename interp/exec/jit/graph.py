"""The blocks that one unit covers, and where each stands in nested loops and branches."""

from __future__ import annotations

from collections.abc import Iterable

from interp.ir import Block, Function, Instruction
from interp.ir.flow import Dominance, natural_loops, predecessors, reverse_postorder
from semantics.types import VOID

_MOST_LOOPS = 14  # Python allows 20 nested loops and handlers


class Graph:
    """`edges` has the entry first, and only targets that it covers too."""

    def __init__(self, edges: dict[str, list[str]]) -> None:
        self.order = reverse_postorder(_function(edges))
        self.entry = self.order[0]
        self.edges = {name: edges[name] for name in self.order}
        function = _function(self.edges)
        self.numbers = {name: number for number, name in enumerate(self.order)}
        self.sources = predecessors(function)
        self.dominance = Dominance(function)
        self.parents = self.dominance.parents
        self.loops = natural_loops(function)
        self.around: dict[str, list[str]] = {name: [] for name in self.order}  # outermost first
        for header, body in self.loops.items():
            for name in body:
                self.around[name].append(header)
        # A block is written at its one branch, or after its dominator, or after a whole loop.
        self.merges: dict[str, list[str]] = {name: [] for name in self.order}
        self.exits: dict[str, list[str]] = {header: [] for header in self.loops}
        self.inline = {name for name in self.order[1:] if self._place(name)}

    def is_join(self, name: str) -> bool:
        return len(self.sources[name]) + (name == self.entry) > 1

    def can_nest(self) -> bool:
        """False if a cycle has two ways in, or if loops nest too deeply."""
        return max(map(len, self.around.values())) <= _MOST_LOOPS and all(
            self.numbers[to] > self.numbers[at] or self.dominance.holds(to, at)
            for at, targets in self.edges.items()
            for to in targets
        )

    def frontiers(self) -> dict[str, set[str]]:
        """For each block, the joins at which what it defines meets other values."""
        found: dict[str, set[str]] = {name: set() for name in self.order}
        for join in filter(self.is_join, self.order):
            for source in self.sources[join]:
                at: str | None = source
                while at is not None and at != self.parents[join] and join not in found[at]:
                    found[at].add(join)
                    at = self.parents[at]
        return found

    def _place(self, name: str) -> bool:
        parent = self.parents[name]
        assert parent is not None
        entries = sum(self.numbers[each] < self.numbers[name] for each in self.sources[name])
        left = [header for header in self.around[parent] if name not in self.loops[header]]
        if entries == 1 and not (left and self.edges[name]):
            return True
        (self.exits[left[0]] if left else self.merges[parent]).append(name)
        return False


def _function(edges: dict[str, list[str]]) -> Function:
    blocks = [Block(name, [Instruction("br", labels=targets)]) for name, targets in edges.items()]
    return Function("", VOID, [], blocks)


def closure(frontiers: dict[str, set[str]], starts: Iterable[str]) -> set[str]:
    found: set[str] = set()
    pending = list(starts)
    while pending:
        fresh = frontiers[pending.pop()] - found
        found |= fresh
        pending += fresh
    return found
