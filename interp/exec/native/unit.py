"""Some blocks of one function as one LLVM function, which can be entered at several points."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from interp.analysis.code import callee_name
from interp.exec.native import accesses, allocating, builtins, calls, computing, origins
from interp.exec.native.builder import PARAMETERS, RETURN, Builder, Leaves, address
from interp.exec.native.emitter import Preheader
from interp.exec.native.lowering import NoFastPath
from interp.exec.native.plan import Plan, Point, phis_of
from interp.exec.native.program import NativeProgram
from interp.ir import Aggregate, Block, Expression, Instruction, Number, Operand, Splat
from interp.machine.operands import block_address

_EMITTERS: dict[str, Callable[[Builder, Instruction], None]] = {
    "alloca": allocating.alloca,
    "load": accesses.load,
    "store": accesses.store,
    "atomicrmw": accesses.atomicrmw,
    "cmpxchg": accesses.cmpxchg,
    "fence": lambda b, instruction: None,  # there is one thread
    "freeze": computing.freeze,
    "getelementptr": computing.element_pointer,
    "ptrtoint": computing.pointer_to_integer,
    "ptrtoaddr": computing.pointer_to_integer,
    "inttoptr": computing.integer_to_pointer,
    "call": builtins.call,
    "invoke": builtins.call,
}
_LARGEST_LOOP = 300  # instructions; out of a larger one, hoisting only spills


@dataclass(slots=True)
class _Edge:
    label: str
    known: dict[object, Any]
    phis: list[Leaves]


@dataclass(slots=True)
class _Header:
    """A loop that keeps its phis in registers. Each line is one that is still growing."""

    loop: Preheader
    label: str
    lines: list[str] = field(default_factory=list)


class Unit(Builder):
    """Code stops at a block that has not run. Unless it optimises, also at one that has code."""

    def __init__(self, program: NativeProgram, plan: Plan, optimises: bool) -> None:
        super().__init__(program, plan, optimises)
        self.entries: list[Point] = []
        self._starts: set[Point] = set()
        self._blocks: set[str] = set()
        self._incoming: dict[str, list[_Edge]] = {}
        self._headers: dict[str, _Header] = {}
        self._is_reached = False

    def translate(self, starts: Iterable[Point], name: str) -> str:
        plan = self.plan
        self._starts = set(starts)
        self._find_blocks()
        for label in sorted(
            {each.block.name for each in self._starts} | self._blocks, key=plan.order.__getitem__
        ):
            self._block(plan.code.blocks[label])
        for point, label in self.exits.items():
            self.start(label)
            self.say_where(point)
            self.do("ret void")
        cases = " ".join(
            f"i64 {at}, label %at{each.number}" for at, each in enumerate(self.entries)
        )
        parameters = PARAMETERS.format("%frame", "%entry")
        return "\n".join(
            [
                f"define preserve_nonecc void @{name}({parameters}) nounwind {{",
                f"switch i64 %entry, label %never [{cases}]",
                f"never:\nunreachable\n{RETURN}:\nret void",
                self.text(),
                '}\n!0 = !{!"branch_weights", i32 1, i32 10000}',
                '!1 = !{!"branch_weights", i32 10000, i32 1}',
            ]
        )

    def _start_of(self, block: Block) -> Point:
        return self.program.point(self.plan, block, len(phis_of(block)))

    def _find_blocks(self) -> None:
        plan, pending = self.plan, [each.block for each in self._starts]
        self._blocks = {each.name for each in pending if self._start_of(each) in self._starts}
        while pending:
            terminator = pending.pop().terminator
            labels = terminator.labels[:1] if terminator.opcode == "invoke" else terminator.labels
            for label in labels if terminator in plan.ran else ():
                start = self._start_of(block := plan.code.blocks[label])
                is_new = self.optimises or not start.has_code
                if (
                    label not in self._blocks
                    and is_new
                    and block.instructions[start.index] in plan.ran
                ):
                    self._blocks.add(label)
                    pending.append(block)

    def _enter(self, point: Point) -> None:
        """Starts code that Python, or another unit, may jump to."""
        if self._is_reached:
            self.do(f"br label %at{point.number}")
        self.entries.append(point)
        self.start(f"at{point.number}")
        self.known, self.unwritten, self.failed, self.steps = {}, {}, 0, 0
        self.exit, self._is_reached = point, True

    def _is_entry(self, block: Block) -> bool:
        return block.name in self.plan.headers or self._start_of(block) in self._starts

    def _block(self, block: Block) -> None:
        plan, start = self.plan, self._start_of(block)
        self.block, self._is_reached = block, False
        if block is plan.function.blocks[0] and block.name in self._blocks:
            self._prologue()
        if block.name in self._blocks and self._is_entry(block):
            self._enter(start)
            self._begin_loop(block)
            if block.name in plan.headers or block is plan.function.blocks[0]:
                self.poll()
        elif edges := self._incoming.pop(block.name, None):
            self._join(block, edges)
        for self.index in range(start.index, len(block.instructions)):
            instruction = block.instructions[self.index]
            point = plan.points.get((block, self.index))
            if (
                self.index > start.index
                and point in self._starts
                and point not in self.entries[-1:]
            ):
                assert point is not None
                self._fall_to(point)
            if self._is_reached:
                self._instruction(instruction)

    def _fall_to(self, point: Point) -> None:
        if self._is_reached:
            self.commit()
            self.checkpoint(point.index)
        self._enter(point)

    def _prologue(self) -> None:
        if self.plan.takes_calls:
            self._try_entry(self.program.prologue(self.plan), lambda: calls.prologue(self))

    def _try_entry(self, point: Point, emit: Callable[[], None]) -> bool:
        """For code that runs before its frame is the current one."""
        length = len(self.lines)
        self._enter(point)
        self.exit = None
        try:
            emit()
        except NoFastPath:
            del self.lines[length:], self.entries[-1]
            self._is_reached = False
        return self._is_reached

    def _instruction(self, instruction: Instruction) -> None:
        block, index = self.block, self.index
        if instruction not in self.plan.ran:
            self._leave_at(index)
            return
        self.steps += 1
        steps, exit = self.steps, self.exit
        try:
            if calls.is_to_body(self, instruction):
                self._call(instruction)
            elif instruction is block.terminator:
                self._terminator(instruction)
            else:
                _EMITTERS.get(instruction.opcode, computing.compute)(self, instruction)
                origins.executed(self, instruction)
        except NoFastPath:
            self.steps = steps - 1 if self.exit is exit and self.steps else 0
            self.unwritten.pop(instruction.name or "", None)
            self._leave_at(index)
            self.plan.slow.add(instruction)
            if instruction is not block.terminator:
                self._enter(self.program.point(self.plan, block, index + 1))

    def _leave_at(self, index: int) -> None:
        self.commit()
        point = self.checkpoint(index)
        self.say_where(point)
        if self.block.instructions[index] in self.plan.ran:
            self.do("ret void")
        else:  # it may have code by then
            self.jump(address(point.cell), "%frame")
        self._is_reached = False

    def _call(self, instruction: Instruction) -> None:
        site, block, index = instruction.call, self.block, self.index
        assert site is not None
        calls.call(
            self, instruction, site, self.machine.module.functions.get(callee_name(instruction))
        )
        self._is_reached = False

        def continuation() -> None:
            calls.continuation(self, instruction, site)
            if instruction.opcode == "invoke":
                self.flush(index + 1)
                self._edge(instruction.labels[0])
            else:
                self.checkpoint(index + 1)

        self._try_entry(self.program.continuation(self.plan, block, index), continuation)
        if instruction.opcode == "invoke":
            self._is_reached = False
        else:
            self._enter(self.program.point(self.plan, block, index + 1))

    def _terminator(self, instruction: Instruction) -> None:
        opcode, labels, operands = instruction.opcode, instruction.labels, instruction.operands
        if opcode == "ret":
            calls.ret(self, instruction)
        elif opcode == "br" and not operands:
            self._branch(labels, lambda to: f"br label %{to[labels[0]]}")
        elif opcode == "br":
            condition = self.defined(operands[0]).bits
            self._branch(
                labels,
                lambda to: f"br i1 {condition}, label %{to[labels[0]]}, label %{to[labels[1]]}",
            )
        elif opcode == "switch":
            type, bits = f"i{self.widths(operands[0].type)[0]}", self.defined(operands[0]).bits
            arms = zip(operands[1:], labels[1:], strict=True)
            cases = {each.bits: to for each, to in arms if isinstance(each, Number)}
            self._branch(labels, lambda to: _switch(type, bits, to[labels[0]], cases, to))
        elif opcode == "indirectbr":
            self._indirect_branch(instruction)
        elif opcode == "invoke":
            builtins.call(self, instruction)
            self._branch(labels[:1], lambda to: f"br label %{to[labels[0]]}")
        else:
            raise NoFastPath
        self._is_reached = False

    def _indirect_branch(self, instruction: Instruction) -> None:
        """A switch on the remainder of the address, so that it becomes a table."""
        function, labels = self.plan.function.name, list(dict.fromkeys(instruction.labels))
        addresses = {each: block_address(function, each, 64).ones for each in labels}
        bits = self.defined(instruction.operands[0]).bits
        moduli = range(len(labels) or 1, len(labels) ** 2 + 64)
        modulus = next(
            (m for m in moduli if len({a % m for a in addresses.values()}) == len(labels)), 0
        )
        if not modulus:
            raise NoFastPath
        numbers = [0] * modulus
        for at, each in enumerate(labels):
            numbers[addresses[each] % modulus] = at | addresses[each] << 24
        table = self.program.constant_table(numbers)
        remainder = self.op(f"urem i64 {bits}, {modulus}")
        found = self.fresh(
            f"load i64, ptr {self.op(f'getelementptr i64, ptr {address(table)}, i64 {remainder}')}"
        )
        self.fail_if(self.op(f"icmp ne i64 {self.op(f'lshr i64 {found}, 24')}, {bits}"))
        self.fail_if(self.op(f"icmp eq i64 {bits}, 0"))
        index, cases = self.op(f"and i64 {found}, {(1 << 24) - 1}"), dict(enumerate(labels))
        self._branch(labels, lambda to: _switch("i64", index, "never", cases, to))

    def _branch(self, labels: list[str], spell: Callable[[dict[str, str]], str]) -> None:
        self.commit()
        self.flush(len(self.block.instructions))
        known, steps, targets, later = self.known, self.steps, {}, []
        for label in dict.fromkeys(labels):
            has_phis = self.plan.code.blocks[label].instructions[0].opcode == "phi"
            if has_phis or self.program.counts_steps or label not in self._blocks:
                targets[label] = self.name("b")
                later.append(label)
            else:
                self.known = known.copy()
                targets[label] = self._arrive(label, [])
        self.do(spell(targets))
        for label in later:
            self.start(targets[label])
            self.known, self.steps = known.copy(), steps
            try:
                self._edge(label)
            except NoFastPath:
                self.failed = 0
                self.do(f"br label %{self.exit_label()}")

    def _edge(self, label: str) -> None:
        block = self.plan.code.blocks[label]
        phis = phis_of(block)
        values = [self._incoming_value(each) for each in phis]
        self.settle()
        self.charge()
        passed = [origins.of_use(self, each, self._incoming_operand(each)) for each in phis]
        for phi, value, own in zip(phis, values, passed, strict=True):
            self.store_register(phi.name or "", value)
            origins.keep(self, phi.name, own)
        if label in self._blocks:
            self.do(f"br label %{self._arrive(label, values)}")
        else:
            point = self._start_of(block)
            self.say_where(point)
            self.jump(address(point.cell), "%frame")

    def _incoming_operand(self, phi: Instruction) -> Operand:
        return phi.operands[phi.labels.index(self.block.name)]

    def _incoming_value(self, phi: Instruction) -> Leaves:
        operand, shadow = self._incoming_operand(phi), self.shadow(phi.name)
        if phi.name not in self.plan.fields or not _is_inert(operand):
            raise NoFastPath
        if phi.flags:
            return computing.by_rule(self, phi, [self.read(operand)], shadow)
        return self.conform(self.read(operand), phi.type, shadow)

    def _arrive(self, label: str, values: list[Leaves]) -> str:
        """Records an edge from here to a block of the unit, and gives the label to branch to."""
        block, header = self.plan.code.blocks[label], self._headers.get(label)
        if header is not None and self.loop is header.loop:
            for at, word in enumerate(self._words(block, values)):
                header.lines[at] += f", [{word}, %{self.label}]"
            return header.label
        if self._is_entry(block):
            return f"at{self._start_of(block).number}"
        if self.loop is not None and label not in self.loop.blocks:
            self.enter_loop(None)
        self._incoming.setdefault(label, []).append(_Edge(self.label, self.known, values))
        return f"in{self._start_of(block).number}"

    def _words(self, block: Block, values: list[Leaves]) -> list[int | str]:
        return [
            value[at][part]
            for phi, value in zip(phis_of(block), values, strict=True)
            for at, part, _, _ in self.stored_words(phi.name or "")
        ]

    def _phi_nodes(self, block: Block, edges: list[_Edge]) -> list[str]:
        """Defines the block's phis, and gives their lines."""
        columns, lines = zip(*(self._words(block, each.phis) for each in edges), strict=True), []
        for phi in phis_of(block):
            name, words = phi.name or "", []
            for _, _, type, _ in self.stored_words(name):
                sources = zip(next(columns), edges, strict=True)
                words.append(self.name())
                lines.append(
                    f"{words[-1]} = phi {type} "
                    + ", ".join(f"[{w}, %{e.label}]" for w, e in sources)
                )
            self.known["register", name] = self.assemble(name, list(words))
        return lines

    def _join(self, block: Block, edges: list[_Edge]) -> None:
        start, phis = self._start_of(block), phis_of(block)
        self.start(f"in{start.number}")
        self.join([each.known for each in edges])
        self.unwritten, self.failed, self.steps = {}, 0, 0
        self.exit, self._is_reached = start, True
        if len(edges) == 1:
            for phi, value in zip(phis, edges[0].phis, strict=True):
                self.known["register", phi.name] = value
        elif self.optimises:
            self.lines.append(self._phi_nodes(block, edges))

    def _begin_loop(self, block: Block) -> None:
        plan = self.plan
        body = plan.loops.get(block.name) if self.optimises else None
        if body is None or len(body & plan.headers) > 1:
            return
        inside = [
            each
            for name in body
            for each in plan.code.blocks[name].instructions
            if each in plan.ran
        ]
        if len(inside) > _LARGEST_LOOP or any(
            each.call and not callee_name(each).startswith("llvm.") for each in inside
        ):
            return
        phis = phis_of(block)
        if any(each.name not in plan.fields for each in phis):
            return
        first = _Edge(self.label, {}, [self.load_register(each.name or "") for each in phis])
        header = self._headers[block.name] = _Header(Preheader(body), self.name("loop"))
        self.lines.append(header.loop.preheader)
        self.do(f"br label %{header.label}")
        self.start(header.label)
        self.known = {}
        header.lines = self._phi_nodes(block, [first])
        self.lines.append(header.lines)
        self.enter_loop(header.loop)


def _switch(
    type: str, word: int | str, default: str, cases: dict[int, str], to: dict[str, str]
) -> str:
    arms = " ".join(f"{type} {value}, label %{to[label]}" for value, label in cases.items())
    return f"switch {type} {word}, label %{default} [{arms}]"


def _is_inert(operand: Operand) -> bool:
    """Whether a constant may be evaluated before the machine has done so."""
    if isinstance(operand, Expression):
        inner = operand.instruction
        is_quiet = inner.opcode in ("getelementptr", "inttoptr") and inner.inrange is None
        return is_quiet and all(map(_is_inert, inner.operands))
    if isinstance(operand, Splat):
        return _is_inert(operand.member)
    return not isinstance(operand, Aggregate) or all(map(_is_inert, operand.members))
