"""Control flow without goto: loops as `while`, and joins as what follows an `if`.

A jump that has to pass over other code sets the local `go` to its block's number, and that code
runs only while `go` is 0. A graph that will not nest becomes one loop around a choice of blocks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from interp.exec.jit.graph import Graph
from interp.exec.jit.source import Source

# Writes a block. Its second argument is the block that falling off the end of the code leads to.
WriteBlock = Callable[[str, str | None], None]


@dataclass(slots=True)
class _Loop:
    header: str
    follow: str | None
    escapes: set[str] = field(default_factory=set)  # the other blocks that a `break` is bound for


class Layout:
    """One loop around a choice of blocks, which does for any graph."""

    def __init__(self, source: Source, graph: Graph, write_block: WriteBlock) -> None:
        self.source, self.graph, self.write_block = source, graph, write_block

    def write(self) -> None:
        self.source.line("go = 0")
        with self.source.indented("while True:"):
            blocks = [partial(self.write_block, name, None) for name in self.graph.order]
            choose(self.source, "go", blocks)

    def jump(self, target: str, follow: str | None) -> None:
        self.source.line(f"go = {self.graph.numbers[target]}")
        self.source.line("continue")

    def is_abrupt(self, target: str) -> bool:
        """Whether the code of a jump there never falls through."""
        return True


class NestedLayout(Layout):
    def __init__(self, source: Source, graph: Graph, write_block: WriteBlock) -> None:
        super().__init__(source, graph, write_block)
        self._loops: list[_Loop] = []
        self._pending: set[str] = set()  # the blocks that `go` may name here

    def write(self) -> None:
        start = len(self.source.lines)
        self.source.line("go = 0")
        self._tree(self.graph.entry, None)
        if not any("go ==" in line for line in self.source.lines[start:]):
            del self.source.lines[start], self.source.points[start]

    def jump(self, target: str, follow: str | None) -> None:
        loop = self._loops[-1] if self._loops else None
        if loop is not None and target == loop.header:
            self.source.line("continue")
        elif target in self.graph.inline and not self._is_open(target):
            self._tree(target, follow)
        elif loop is not None and target not in self.graph.loops[loop.header]:
            if target != loop.follow:
                loop.escapes.add(target)
                self.source.line(f"go = {self._code(target)}")
            self.source.line("break")
        elif target != follow:
            self._pending.add(target)
            self.source.line(f"go = {self._code(target)}")

    def is_abrupt(self, target: str) -> bool:
        if target in self.graph.inline and not self._is_open(target):
            return not self.graph.edges[target]
        if not self._loops:
            return False
        header = self._loops[-1].header
        return target == header or target not in self.graph.loops[header]

    def _is_open(self, header: str) -> bool:
        return any(loop.header == header for loop in self._loops)

    def _code(self, name: str) -> int:
        return self.graph.numbers[name] + 1

    def _tree(self, name: str, follow: str | None) -> None:
        if name in self.graph.loops:
            self._sequence(partial(self._loop, name), self.graph.exits[name], follow)
        else:
            self._sequence(partial(self.write_block, name), self.graph.merges[name], follow)

    def _sequence(
        self, first: Callable[[str | None], None], rest: Sequence[str], follow: str | None
    ) -> None:
        outer, self._pending = self._pending, set()
        follows = [*rest, follow]
        first(follows[0])
        for name, following in zip(rest, follows[1:], strict=True):
            if name in self._pending:
                self._pending.remove(name)
                self.source.line(f"if go == {self._code(name)}: go = 0")
            if self._pending:
                with self.source.indented("if not go:"):
                    self._tree(name, following)
            else:
                self._tree(name, following)
        self._pending |= outer

    def _loop(self, header: str, follow: str | None) -> None:
        self._loops.append(_Loop(header, follow))
        with self.source.indented("while True:"):
            self._sequence(partial(self.write_block, header), self.graph.merges[header], header)
        for target in sorted(self._loops.pop().escapes, key=self._code):
            if self.is_abrupt(target):
                with self.source.indented(f"if go == {self._code(target)}:"):
                    self.source.line("go = 0")
                    self.jump(target, None)
            else:
                self._pending.add(target)


def choose(
    source: Source, selector: str, arms: Sequence[Callable[[], None]], first: int = 0
) -> None:
    """Runs the arm whose number a local holds, by halving."""
    if len(arms) == 1:
        arms[0]()
        return
    half = len(arms) // 2
    with source.indented(f"if {selector} < {first + half}:"):
        choose(source, selector, arms[:half], first)
    with source.indented("else:"):
        choose(source, selector, arms[half:], first + half)
