"""A proof under every model at once, for a pass that only rearranged a function.

Both sides must run the same sequence of *anchors*: all instructions but pure arithmetic, phis and
jumps. Value numbering over the product of the two control-flow graphs then shows that each pair of
anchors has equal operands. That covers LCSSA, merged, split and duplicated blocks, rotated loops,
and arithmetic that was moved, shared or deleted. It never refutes.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import TypeAlias

from interp.analysis.code import Code, all_operands
from interp.analysis.loops import Loops, says_mustprogress
from interp.check.refinement.sameness import are_alike
from interp.check.verdict import Pair
from interp.ir import BlockAddress, Function, Instruction, Local, Module, Operand, print_operand
from interp.ir.words import FUNCLETS, TERMINATORS
from interp.machine.tail_calls import may_break_tail_marker
from interp.machine.threads import makes_convergent_calls
from semantics.types import FloatType, lane_type

# These depend on their operands alone, choose nothing, and are never UB.
_COMMUTATIVE = frozenset({"add", "mul", "and", "or", "xor"})
_PURE = _COMMUTATIVE | {"sub", "shl", "lshr", "ashr", "icmp", "select", "getelementptr"}
_PURE |= {"trunc", "zext", "sext"}
HINTS = frozenset({"dbg", "prof", "unpredictable", "llvm.loop"})
_REFUSED = FUNCLETS | {"indirectbr", "callbr"}
_MOST_ROUNDS = 12
_MOST_POINTS = 4  # for each instruction

_Point: TypeAlias = tuple[Instruction, Instruction]  # an anchor of each side
_Values: TypeAlias = dict[tuple[int, str], int]  # by side and register


class _Differs(Exception):
    """There is no proof of this kind."""


@dataclass(frozen=True, slots=True)
class _Path:
    """From one anchor to the next: pure instructions, and phis as simultaneous copies."""

    steps: tuple[Instruction | dict[str, Operand], ...]
    end: Instruction
    edges: tuple[tuple[str, str], ...]


def runs_in_lockstep(pair: Pair) -> bool:
    sides = (pair.source_module, pair.source), (pair.target_module, pair.target)
    if pair.source_module is pair.target_module or not all(is_plain(*each) for each in sides):
        return False
    try:
        product = _Lockstep(pair)
        parts = [(heading(pair.source), heading(pair.target)), *product.anchors()]
        if not _keeps_endless_loops(pair, product) or not are_alike(pair, parts):
            return False
        product.number_values()
    except _Differs:
        return False
    return are_alike(pair, [*parts, *((each, each) for each in product.constants.values())])


def is_plain(module: Module, function: Function) -> bool:
    """Threads, block addresses and parallel loops all depend on the shape of the graph."""
    return not makes_convergent_calls(module, function) and not any(
        each.opcode in _REFUSED
        or "llvm.access.group" in each.metadata
        or any(isinstance(operand, BlockAddress) for operand in each.operands)
        or each.opcode == "phi"
        and each.flags
        for each in function.instructions()
    )


def _keeps_endless_loops(pair: Pair, product: _Lockstep) -> bool:
    """Where the source takes a back edge that need not make progress, the target must too."""
    target = (block.terminator for block in pair.target.blocks)
    if not any(says_mustprogress(each, pair.target_module) for each in target):
        return True
    ours, theirs = Loops(Code(pair.source)), Loops(Code(pair.target))
    may_spin = ours.edges_that_may_spin(pair.source_module)
    if not may_spin or not ours.is_reducible or not theirs.is_reducible:
        return ours.is_reducible and not may_spin or "mustprogress" in pair.source.attributes
    kept = theirs.edges_that_may_spin(pair.target_module)
    return all(may_spin.isdisjoint(a.edges) or not kept.isdisjoint(b.edges) for a, b in product)


def heading(function: Function) -> Function:
    parameters = [replace(each, name="") for each in function.parameters]
    return replace(function, blocks=[], parameters=parameters)


def without_operands(anchor: Instruction, ignores_tail: bool) -> Instruction:
    """A copy with only the types of its operands, and without its name and labels."""
    site = anchor.call
    if site is not None:
        bundles: list[tuple[str, list[Operand]]]
        bundles = [(f"{tag} {len(operands)}", []) for tag, operands in site.bundles]
        site = replace(site, callee=Operand(site.callee.type), bundles=bundles)
    return replace(
        anchor,
        name=None,
        operands=[Operand(each.type) for each in anchor.operands],
        labels=[],
        flags=anchor.flags - {"tail"} if ignores_tail else anchor.flags,
        call=site,
        metadata={kind: node for kind, node in anchor.metadata.items() if kind not in HINTS},
    )


def _is_anchor(instruction: Instruction) -> bool:
    if instruction.metadata.keys() - HINTS:
        return True
    if instruction.opcode in _PURE:
        return bool(instruction.flags) and isinstance(lane_type(instruction.type), FloatType)
    return instruction.opcode != "br" or bool(instruction.operands)


class _Paths:
    """The ways from each anchor of one function to the next."""

    def __init__(self, function: Function) -> None:
        self._blocks = {block.name: block for block in function.blocks}
        self._places = {
            i: (b.name, at) for b in function.blocks for at, i in enumerate(b.instructions)
        }
        self.entry = self._from(function.blocks[0].name, 0, None)

    def after(self, anchor: Instruction) -> list[_Path]:
        block, at = self._places[anchor]
        if anchor.opcode not in TERMINATORS:
            return [self._from(block, at + 1, None)]
        return [self._from(label, 0, block) for label in anchor.labels]

    def _from(self, block: str, start: int, came_from: str | None) -> _Path:
        steps: list[Instruction | dict[str, Operand]] = []
        edges = []
        for _ in self._blocks:
            edges += [] if came_from is None else [(came_from, block)]
            instructions = self._blocks[block].instructions[start:]
            phis = [each for each in instructions if each.opcode == "phi"]
            if any(each.metadata.keys() - HINTS for each in phis):
                raise _Differs
            if came_from is not None and phis:
                steps.append({str(p.name): p.operands[p.labels.index(came_from)] for p in phis})
            for each in instructions[len(phis) :]:
                if _is_anchor(each):
                    return _Path(tuple(steps), each, tuple(edges))
                steps += [each] * (each.opcode != "br")
            block, start, came_from = instructions[-1].labels[0], 0, block
        raise _Differs  # It loops for ever, and meets no anchor.


class _Lockstep:
    def __init__(self, pair: Pair) -> None:
        self._pair = pair
        self._numbers: dict[Hashable, int] = {}
        self.constants: dict[str, Operand] = {}
        source, target = _Paths(pair.source), _Paths(pair.target)
        self._edges: dict[_Point | None, list[tuple[_Path, _Path]]] = {
            None: [(source.entry, target.entry)]
        }
        most = _MOST_POINTS * sum(1 for _ in pair.source.instructions())
        finished: list[_Point | None] = []
        stack: list[tuple[_Point | None, Iterator[tuple[_Path, _Path]]]] = [
            (None, iter(self._edges[None]))
        ]
        while stack:
            if (paths := next(stack[-1][1], None)) is None:
                finished.append(stack.pop()[0])
            elif (point := (paths[0].end, paths[1].end)) not in self._edges:
                ours, theirs = source.after(point[0]), target.after(point[1])
                is_alike = point[0].opcode == point[1].opcode and len(ours) == len(theirs)
                if not is_alike or len(self._edges) > most:
                    raise _Differs
                self._edges[point] = list(zip(ours, theirs, strict=True))
                stack.append((point, iter(self._edges[point])))
        self._points = [each for each in reversed(finished) if each is not None]

    def __iter__(self) -> Iterator[tuple[_Path, _Path]]:
        return (paths for edges in self._edges.values() for paths in edges)

    def anchors(self) -> Iterator[tuple[object, object]]:
        """Each pair of them without what value numbering and the graph account for."""
        ignores_tail = not may_break_tail_marker(self._pair.target)
        ignores_tail &= not self._pair.target.variadic
        return (
            (without_operands(ours, ignores_tail), without_operands(theirs, ignores_tail))
            for ours, theirs in self._points
        )

    def number_values(self) -> None:
        """Optimistically, in reverse postorder, until what comes along back edges stays as it is.

        A number that survives a join is on a forward edge into it, so none is from an earlier
        time round the loop.
        """
        sides = enumerate((self._pair.source, self._pair.target))
        given = {
            (side, parameter.name): self._number("argument", at)
            for side, function in sides
            for at, parameter in enumerate(function.parameters)
        }
        order = {point: at for at, point in enumerate(self._points)}
        back: dict[_Point, list[_Values]] = {}
        for _ in range(_MOST_ROUNDS):
            (first,) = self._edges[None]
            forward = {self._points[0]: [self._along(first, dict(given))]}
            earlier, back, agree = back, {}, True
            for at, point in enumerate(self._points):
                values = self._join(at, [*forward.pop(point), *earlier.get(point, ())])
                ours, theirs = (
                    [self._value(values, side, each) for each in all_operands(anchor)]
                    for side, anchor in enumerate(point)
                )
                agree &= ours == theirs
                for side, anchor in enumerate(point):
                    if anchor.name is not None:
                        values[side, anchor.name] = self._number("result", at)
                for paths in (edges := self._edges[point]):
                    end = paths[0].end, paths[1].end
                    arrivals = (forward if order[end] > at else back).setdefault(end, [])
                    arrivals.append(self._along(paths, dict(values) if edges[1:] else values))
            if not agree:  # Later rounds only tell more values apart.
                break
            if back == earlier:
                return
        raise _Differs

    def _join(self, at: int, arrivals: list[_Values]) -> _Values:
        """Registers stay equal if they are on every edge."""
        if len(arrivals) == 1:
            return arrivals[0]
        joined: _Values = {}
        classes: dict[tuple[int | None, ...], int] = {}
        for register, number in arrivals[0].items():
            numbers = tuple(each.get(register) for each in arrivals)
            if numbers.count(number) == len(numbers):
                joined[register] = number
            elif None not in numbers:
                joined[register] = classes.setdefault(numbers, self._number("phi", at, register))
        return joined

    def _along(self, paths: tuple[_Path, _Path], values: _Values) -> _Values:
        for side, path in enumerate(paths):
            for step in path.steps:
                if isinstance(step, dict):
                    values |= {(side, n): self._value(values, side, o) for n, o in step.items()}
                    continue
                operands = [self._value(values, side, each) for each in step.operands]
                if step.opcode in _COMMUTATIVE or step.predicate in ("eq", "ne"):
                    operands.sort()
                what = step.opcode, step.type, step.flags, step.predicate, step.element_type
                values[side, str(step.name)] = self._number(*what, *operands)
        return values

    def _value(self, values: _Values, side: int, operand: Operand) -> int:
        if not isinstance(operand, Local):
            text = print_operand(operand)
            self.constants.setdefault(text, operand)
            return self._number("constant", operand.type, text)
        if (side, operand.name) not in values:
            raise _Differs
        return values[side, operand.name]

    def _number(self, *key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))
