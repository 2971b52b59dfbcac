"""A function, or one of its loops, as one Python function: its entry, its blocks and its edges."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from interp.analysis.code import all_operands, callee_name
from interp.exec.jit.calls import is_strict
from interp.exec.jit.graph import Graph, closure
from interp.exec.jit.handover import Unit
from interp.exec.jit.instructions import Instructions, as_one, needs_frame
from interp.exec.jit.layout import Layout, NestedLayout, choose
from interp.exec.jit.profile import Profile
from interp.exec.jit.source import Point, Source, TooDeep, negation
from interp.exec.jit.symbols import (
    Facts,
    Int,
    NotCompiled,
    Opaque,
    Ptr,
    Symbol,
    Symbols,
    range_of,
)
from interp.exec.jit.values import Values
from interp.exec.settings import ENDLESS
from interp.ir import Block, Instruction, Local, Number, Operand
from interp.machine.outcome import Site
from interp.machine.value_attributes import value_attributes
from semantics.encoding import leaf_types
from semantics.rules import is_pure_intrinsic
from semantics.types import PTR, Type
from semantics.value_attributes import ValueAttributes, excluded_classes

if TYPE_CHECKING:
    from interp.exec.jit.tier import Tier

State = tuple[Facts, dict[str, Symbol]]  # with the symbols of the slots


def compile_unit(tier: Tier, profile: Profile, entry: str, blocks: set[str]) -> Unit:
    """The blocks are those of the whole function or, if `entry` is its header, of a loop."""
    code, edges = profile.code, {}
    for name in (entry, *sorted(blocks - {entry})):
        block = code.blocks[name]
        labels = block.terminator.labels[: 1 if block.terminator.opcode == "invoke" else None]
        ends = any(
            needs_frame(each, block is code.function.blocks[0]) for each in block.instructions
        )
        edges[name] = [] if ends else [to for to in dict.fromkeys(labels) if to in blocks]
    graph = Graph(edges)
    if graph.can_nest():
        try:
            return _Compiler(tier, profile, graph, NestedLayout).unit()
        except TooDeep:
            pass
    return _Compiler(tier, profile, graph, Layout).unit()


class _Compiler:
    def __init__(self, tier: Tier, profile: Profile, graph: Graph, layout: type[Layout]) -> None:
        self.tier, self.profile, self.graph, self.code = tier, profile, graph, profile.code
        self.function, self.first = self.code.function, self.code.blocks[graph.entry]
        self.is_whole = self.first is self.function.blocks[0]
        self.source = Source(tier.namespace, Point(self.first, len(_phis(self.first)), {}))
        self.values = Values(self.source, profile)
        self.instructions = Instructions(self.values, tier)
        self.layout = layout(self.source, graph, self._block)
        self.most_steps = self.values.machine.limits.steps
        self.variables: dict[str, dict[str, Symbols]] = {}  # of each join, for phis and slots
        self.arrivals: dict[str, State] = {}  # at the other blocks
        self.departures: dict[str | None, State] = {}  # at the end of each block
        self.epochs: dict[str, set[object]] = {name: set() for name in graph.order}
        self.merged = self._merged_slots()

    def unit(self) -> Unit:
        source = self.source
        inputs = self._function_inputs() if self.is_whole else self._loop_inputs()
        with source.indented("def unit():"):
            with source.indented("try:"):
                guard = len(source.lines)
                parameters = self._enter_function() if self.is_whole else self._enter_loop(inputs)
                self.departures[None] = source.facts, self.instructions.slots
                self.layout.write()
            source.line("except Leave as leave: left = notice(leave)")
            source.line("except Exception as error: unwind(error); raise")
            source.line(
                "return resume(left, locals())" if self.is_whole else "return left, locals()"
            )
        source.lines[0] = f"def unit({', '.join(['room', *parameters])}):"
        if self.instructions.calls.goes_deeper:
            source.lines.insert(guard, "  if (deeper := room - 1) < 0: raise Leave")
            source.points.insert(guard, self.start)
        listed = ", ".join(["room", *(f"given[{at}]" for at in range(len(parameters)))])
        # Unpacking the arguments with a star would take up the C stack.
        text = "\n".join(
            [*source.lines, f"def enter(room, given, unit=unit): return unit({listed})"]
        )
        made: dict[str, Callable[..., object]] = {}
        exec(compile(text, "<compiled>", "exec"), self.tier.namespace.globals, made)
        registers = self.values.registers
        return Unit(self.profile, made["unit"], made["enter"], inputs, source.points, registers)

    def _function_inputs(self) -> list[Local]:
        return [Local(each.type, each.name) for each in self.function.parameters]

    def _loop_inputs(self) -> list[Local]:
        """The header's phis, and the registers and slots that the loop takes from before it."""
        found = {Local(each.type, each.name or ""): None for each in _phis(self.first)}
        entry, slots = self.graph.entry, self.profile.slots
        for name in self.graph.order:
            for instruction in self.code.blocks[name].instructions:
                for each in all_operands(instruction):
                    if isinstance(each, Local):
                        live = self.profile.live_slots if each.name in slots else self.code.live
                        if each.name in live[entry]:
                            found[each] = None
        return list(found)

    def _enter_function(self) -> list[str]:
        source, values, names = self.source, self.values, []
        given: dict[str, Symbols] = {}
        for parameter in self.function.parameters:
            symbols = given[parameter.name] = []
            for type in leaf_types(parameter.type):
                if not is_strict(parameter):
                    symbol: Symbol = Opaque(source.fresh())
                else:
                    symbol = self._promised(type, value_attributes(parameter.attributes))
                symbols.append(symbol)
                names += (
                    [symbol.region, symbol.root.text] if isinstance(symbol, Ptr) else [symbol.text]
                )
        self.start = source.point = replace(source.point, unchecked=given)
        for parameter in self.function.parameters:
            name, types = parameter.name, leaf_types(parameter.type)
            is_used = name in self.code.users
            settle = partial(values.settled, name)
            values.registers[name] = (
                list(map(settle, types, given[name])) if is_used else given[name]
            )
        return names

    def _promised(self, type: Type, marks: ValueAttributes) -> Symbol:
        """A parameter, with what the caller has checked of it."""
        if type is PTR:
            pointer = self.values.fresh_pointer()
            if marks.dereferenceable:
                self.source.facts.extents[pointer.key] = marks.dereferenceable
            return replace(pointer, root=replace(pointer.root, align=marks.align))
        symbol = self.values.unpacked(self.source.fresh(), type, inside=True)
        if not isinstance(symbol, Int):
            return symbol
        for (low, end), *others in marks.ranges:
            if not others and low < end <= range_of(self.values.layout.bits(type), True)[1]:
                return Int(symbol.text, low, end - 1)
        return symbol

    def _enter_loop(self, inputs: list[Local]) -> list[str]:
        source, values, slots = self.source, self.values, self.profile.slots
        given = {
            each.name: [Opaque(source.fresh()) for _ in leaf_types(self._type(each))]
            for each in inputs
        }
        held: dict[str, Symbol] = {name: given[name][0] for name in given if name in slots}
        registers = {name: list[Symbol](given[name]) for name in given if name not in slots}
        self.start = source.point = replace(source.point, slots=held, unchecked=registers)
        joined, moves = self._variables(self.graph.entry), []
        for each in inputs:
            name, types = each.name, list(leaf_types(self._type(each)))
            forms = joined.get(name) or [values.variable(name, type) for type in types]
            for type, symbol, form in zip(types, given[name], forms, strict=True):
                moves += values.moves(name, type, symbol, form)
            if name in slots:
                self.instructions.slots[name] = forms[0]
            else:
                values.registers[name] = forms
        source.assign(moves)
        source.facts = Facts()
        return [symbol.text for symbols in given.values() for symbol in symbols]

    def _type(self, local: Local) -> Type:
        slot = self.profile.slots.get(local.name)
        return slot.element_type if slot and slot.element_type else local.type

    def _merged_slots(self) -> dict[str, list[str]]:
        """For each join, the slots that need a variable there."""
        stores: dict[str, set[str]] = {}
        for name in self.graph.order:
            for each in self.code.blocks[name].instructions:
                if each.opcode == "store" and (slot := self.profile.slot_of(each)) is not None:
                    stores.setdefault(slot, set()).add(name)
        merged: dict[str, list[str]] = {name: [] for name in self.graph.order}
        frontiers = self.graph.frontiers() if stores else {}
        for slot, blocks in stores.items():
            for join in closure(frontiers, blocks):
                if slot in self.profile.live_slots[join]:
                    merged[join].append(slot)
        return merged

    def _variables(self, join: str) -> dict[str, Symbols]:
        if join not in self.variables:
            named = [Local(each.type, each.name or "") for each in _phis(self.code.blocks[join])]
            self.variables[join] = {
                each.name: [
                    self.values.variable(each.name, t) for t in leaf_types(self._type(each))
                ]
                for each in (*named, *(Local(PTR, slot) for slot in self.merged[join]))
            }
        return self.variables[join]

    def _arrive(self, name: str) -> None:
        graph, instructions = self.graph, self.instructions
        if name in self.arrivals:
            self.source.facts, slots = self.arrivals.pop(name)
        else:
            facts, slots = self.departures[graph.parents[name]]
            self.source.facts, slots = facts.copy(), slots.copy()
            if self.epochs[name] - {facts.epoch} or self._may_come_back_changed(name):
                self.source.facts.close()
            for variable, symbols in self._variables(name).items():
                if variable in self.profile.slots:
                    slots[variable] = symbols[0]
                else:
                    self.values.registers[variable] = symbols
        live = self.profile.live_slots[name]
        instructions.slots = {slot: symbol for slot, symbol in slots.items() if slot in live}

    def _may_come_back_changed(self, name: str) -> bool:
        """Whether an edge that is not written yet may bring control here after a call."""
        graph = self.graph
        later = [each for each in graph.sources[name] if graph.numbers[each] >= graph.numbers[name]]
        if not all(graph.dominance.holds(name, each) for each in later):
            return True
        return any(
            each.call is not None and not is_pure_intrinsic(callee_name(each))
            for block in graph.loops.get(name, ())
            for each in self.code.blocks[block].instructions
        )

    def _block(self, name: str, follow: str | None) -> None:
        source, block, instructions = self.source, self.code.blocks[name], self.instructions
        self._arrive(name)
        instructions.pointers.look_ahead(block)
        prepaid, failed = 0, self.profile.failed
        for index in range(len(_phis(block)), len(block.instructions)):
            instruction = block.instructions[index]
            if self.most_steps < ENDLESS and not prepaid:
                source.point = Point(block, index, instructions.slots)
                prepaid = self._count_steps(block, index)
            source.point = Point(
                block, index, instructions.slots, (failed, instruction), None, prepaid
            )
            prepaid = max(prepaid - 1, 0)
            if needs_frame(instruction, block is self.function.blocks[0]):
                self._hand_over()
                return
            if instruction is not block.terminator or instruction.opcode == "invoke":
                instructions.write(instruction)
        if block.terminator.opcode == "invoke":
            source.point = Point(block, len(block.instructions), instructions.slots)
        self._terminator(block, follow)

    def _count_steps(self, block: Block, start: int) -> int:
        """Up to the next call, so that a limit is met exactly where stepping would meet it."""
        instructions, end = block.instructions, start
        while instructions[end].call is None and instructions[end] is not block.terminator:
            end += 1
        self.source.leave_if(f"machine.steps > {self.most_steps - (end + 1 - start)}")
        self.source.line(f"machine.steps += {end + 1 - start}")
        return end + 1 - start

    def _hand_over(self) -> None:
        with self.source.teaching(None):
            self.source.line("raise Leave")

    def _terminator(self, block: Block, follow: str | None) -> None:
        source, last = self.source, block.terminator
        if last.opcode not in ("br", "switch", "invoke"):
            try:
                with source.undone_on_failure():
                    self._return(last)
            except NotCompiled:
                self._hand_over()
            return
        targets = list(dict.fromkeys(last.labels[:1] if last.opcode == "invoke" else last.labels))
        selector = self._selector(last.operands[0]) if last.operands and not last.call else None
        self.departures[block.name] = source.facts.copy(), self.instructions.slots
        point, slots = source.point, self.instructions.slots

        def edge(target: str, condition: Int | None = None) -> None:
            source.point, self.instructions.slots = point, slots
            source.facts = self.departures[block.name][0].copy()
            source.facts.learn(condition.if_true if condition else ())
            self._edge(block, target, follow)

        if selector is None or len(targets) == 1:
            edge(targets[0])
        elif last.opcode == "switch":
            cases = zip(last.operands[1:], last.labels[1:], strict=True)
            numbers = {target: number for number, target in enumerate(targets)}
            table = {case.bits: numbers[to] for case, to in cases if isinstance(case, Number)}
            chosen = source.named(f"{source.constant(table)}.get({selector.text}, 0)")
            choose(source, chosen, [partial(edge, target) for target in targets])
        else:
            arms = [(targets[0], selector), (targets[1], negation(selector))]
            first, second = sorted(arms, key=lambda arm: not self._is_abrupt(block, arm[0]))
            is_abrupt = self._is_abrupt(block, first[0])
            with source.indented(f"if {first[1].text}:"):
                edge(*first)
            if is_abrupt:
                edge(*second)
            else:
                with source.indented("else:"):
                    edge(*second)

    def _is_abrupt(self, block: Block, target: str) -> bool:
        return target not in self.graph.edges[block.name] or self.layout.is_abrupt(target)

    def _selector(self, operand: Operand) -> Int:
        try:
            return self.values.number(operand, signed=False)
        except NotCompiled:
            self._hand_over()
            return Int("room", 0, 1)  # never reached, but the blocks beyond must still be written

    def _edge(self, block: Block, target: str, follow: str | None) -> None:
        source, values = self.source, self.values
        if target not in self.graph.edges[block.name]:
            self._hand_over()
            return
        is_join, moves = self.graph.is_join(target), []
        given = {
            Local(phi.type, phi.name or ""): self._incoming(phi, block)
            for phi in _phis(self.code.blocks[target])
        }
        if is_join:
            given |= {
                Local(PTR, slot): [self.instructions.slots[slot]] for slot in self.merged[target]
            }
            for local, symbols in given.items():
                types, forms = leaf_types(self._type(local)), self._variables(target)[local.name]
                for type, symbol, form in zip(types, symbols, forms, strict=True):
                    moves += values.moves(local.name, type, symbol, form)
            source.assign(moves)
            self.epochs[target].add(source.facts.epoch)
        else:
            values.registers.update({local.name: symbols for local, symbols in given.items()})
            self.arrivals[target] = source.facts, self.instructions.slots
        self.layout.jump(target, follow)

    def _incoming(self, phi: Instruction, block: Block) -> Symbols:
        operand = phi.operands[phi.labels.index(block.name)]
        marks = ValueAttributes(nofpclass=excluded_classes(phi.flags))
        try:
            with self.source.undone_on_failure():
                return self.instructions.pointers.enforce(self.values.of(operand), phi.type, marks)
        except NotCompiled:
            self._hand_over()
            return [Opaque("room") for _ in leaf_types(phi.type)]  # never reached either

    def _return(self, instruction: Instruction) -> None:
        source, values, function = self.source, self.values, self.function
        marks, type = value_attributes(function.result_attributes), function.result_type
        # The slots have ended by the time that the result must be dereferenceable.
        has_slots = self.instructions.owned or any(
            "byval" in p.attributes for p in function.parameters
        )
        may_dangle = has_slots and (marks.dereferenceable or marks.dereferenceable_or_null)
        if instruction.opcode != "ret" or not self.is_whole or may_dangle:
            raise NotCompiled
        symbols = values.operand(instruction.operands[0]) if instruction.operands else []
        symbols = self.instructions.pointers.enforce(symbols, type, marks)
        texts = []
        for symbol, leaf in zip(symbols, leaf_types(type), strict=True):
            plain = values.plain(symbol, leaf)
            texts.append(
                values.loose(values.inside(plain) if isinstance(plain, Ptr) else plain, leaf)
            )
        for region in self.instructions.owned:
            source.line(f"end({region}, {source.constant(Site(function, instruction))})")
        source.line(f"return {as_one(texts) if texts else '()'}")


def _phis(block: Block) -> list[Instruction]:
    count = 0
    while block.instructions[count].opcode == "phi":
        count += 1
    return block.instructions[:count]
