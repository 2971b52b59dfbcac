"""The control-flow graph of a function. Blocks go by name; nothing here recurses."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TypeVar

from interp.ir.nodes import Block, Function

_Node = TypeVar("_Node", bound=Hashable)


def successors(block: Block) -> list[str]:
    """Each once, in the order of the terminator."""
    return list(dict.fromkeys(block.terminator.labels))


def predecessors(function: Function) -> dict[str, list[str]]:
    """Each once, in the order of the function, unreachable blocks included."""
    found: dict[str, list[str]] = {block.name: [] for block in function.blocks}
    for block in function.blocks:
        for successor in successors(block):
            found[successor].append(block.name)
    return found


def reverse_postorder(function: Function) -> list[str]:
    """The reachable blocks, each before its successors except along back edges."""
    if not function.blocks:
        return []
    return _search(_edges(function), function.blocks[0].name)[1][::-1]


def immediate_dominators(function: Function) -> dict[str, str | None]:
    """For the reachable blocks, each after its dominator. The entry has None."""
    return _dominators(_edges(function), function.blocks[0].name) if function.blocks else {}


def immediate_post_dominators(function: Function) -> dict[str, str | None]:
    """For every block. None is the virtual exit, which a block that never gets out also has."""
    edges: dict[str | None, Sequence[str | None]] = {}
    edges.update(predecessors(function).items())
    edges[None] = [block.name for block in function.blocks if not block.terminator.labels]
    found = _dominators(edges, None)
    return {block.name: found.get(block.name) for block in function.blocks}


def natural_loops(function: Function) -> dict[str, set[str]]:
    """Header -> its blocks, those of inner loops included. Outer loops come first."""
    dominance = Dominance(function)
    before = predecessors(function)
    loops: dict[str, set[str]] = {}
    for header in dominance.parents:
        pending = [b for b in before[header] if b in dominance and dominance.holds(header, b)]
        if pending:
            body = loops[header] = {header}
            while pending:
                block = pending.pop()
                if block not in body and block in dominance:
                    body.add(block)
                    pending += before[block]
    return loops


class Dominance:
    """Answers in constant time whether one reachable block dominates another."""

    def __init__(self, function: Function) -> None:
        self.parents = immediate_dominators(function)
        self._sizes = dict.fromkeys(self.parents, 1)
        for block, parent in reversed(self.parents.items()):
            if parent is not None:
                self._sizes[parent] += self._sizes[block]
        # Each subtree takes a run of consecutive numbers.
        self._numbers: dict[str, int] = {}
        free: dict[str | None, int] = {None: 0}
        for block, parent in self.parents.items():
            self._numbers[block] = free[parent]
            free[block] = free[parent] + 1
            free[parent] += self._sizes[block]

    def __contains__(self, block: str) -> bool:
        return block in self.parents

    def holds(self, above: str, below: str) -> bool:
        return (
            above in self.parents
            and 0 <= self._numbers[below] - self._numbers[above] < self._sizes[above]
        )


def _edges(function: Function) -> dict[str, list[str]]:
    return {block.name: block.terminator.labels for block in function.blocks}


def _search(
    edges: Mapping[_Node, Sequence[_Node]], root: _Node
) -> tuple[dict[_Node, _Node], list[_Node]]:
    """Depth first: each node's parent, in preorder, and the postorder."""
    parents = {root: root}
    postorder = []
    stack = [(root, iter(edges[root]))]
    while stack:
        node, rest = stack[-1]
        for successor in rest:
            if successor not in parents:
                parents[successor] = node
                stack.append((successor, iter(edges[successor])))
                break
        else:
            postorder.append(stack.pop()[0])
    return parents, postorder


def _dominators(edges: Mapping[_Node, Sequence[_Node]], root: _Node) -> dict[_Node, _Node | None]:
    """Lengauer and Tarjan's algorithm with path compression, over preorder numbers."""
    parents = _search(edges, root)[0]
    nodes = list(parents)
    numbers = {node: number for number, node in enumerate(nodes)}
    sources: list[list[int]] = [[] for _ in nodes]
    for number, node in enumerate(nodes):
        for successor in edges[node]:
            sources[numbers[successor]].append(number)
    semi, best = list(range(len(nodes))), list(range(len(nodes)))
    ancestor, dominator = [-1] * len(nodes), [0] * len(nodes)
    waiting: list[list[int]] = [[] for _ in nodes]

    def lowest(start: int) -> int:
        path, at = [], start
        while ancestor[at] >= 0 and ancestor[ancestor[at]] >= 0:
            path.append(at)
            at = ancestor[at]
        for at in reversed(path):
            if semi[best[ancestor[at]]] < semi[best[at]]:
                best[at] = best[ancestor[at]]
            ancestor[at] = ancestor[ancestor[at]]
        return best[start]

    for number in range(len(nodes) - 1, 0, -1):
        semi[number] = min([semi[lowest(source)] for source in sources[number]])
        waiting[semi[number]].append(number)
        parent = ancestor[number] = numbers[parents[nodes[number]]]
        while waiting[parent]:
            other = waiting[parent].pop()
            low = lowest(other)
            dominator[other] = low if semi[low] < semi[other] else parent
    found: dict[_Node, _Node | None] = {root: None}
    for number in range(1, len(nodes)):
        if dominator[number] != semi[number]:
            dominator[number] = dominator[dominator[number]]
        found[nodes[number]] = nodes[dominator[number]]
    return found
