"""Refuses ill-formed modules: undefined names, wrong types, bad phis, uses before definitions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from interp.ir import nodes, words
from interp.ir.errors import Fault, ParseError, source_line
from interp.ir.flow import Dominance
from interp.ir.literals import spell
from interp.ir.nodes import (
    Block,
    Function,
    GlobalVariable,
    Instruction,
    Local,
    Module,
    Operand,
    Span,
)
from interp.ir.printer import print_operand
from interp.ir.verify_annotations import check_annotations, check_attributes
from interp.ir.verify_types import check_types, is_sized
from semantics.types import LABEL, VOID, PointerType, Type

_PADS = ("landingpad", "catchswitch", "catchpad", "cleanuppad")


def verify(module: Module, bodies: bool = True) -> None:
    """Raises ParseError at the first fault."""
    verifier = _Verifier(module)
    try:
        verifier.check_module(bodies)
    except Fault as fault:
        raise _locate(fault, module, verifier.span) from None


def verify_function(function: Function, module: Module) -> None:
    verifier = _Verifier(module)
    try:
        verifier.check_function(function)
    except Fault as fault:
        raise _locate(fault, module, verifier.span) from None


def faulty_functions(module: Module) -> Iterator[tuple[Function, ParseError]]:
    """Each definition that is at fault, with its first fault."""
    verifier = _Verifier(module)
    for function in module.definitions().values():
        try:
            verifier.check_function(function)
        except Fault as fault:
            yield function, _locate(fault, module, verifier.span)


def verify_constant(constant: Operand, module: Module) -> None:
    _Verifier(module).check_constant(constant)


def _locate(fault: Fault, module: Module, span: Span) -> ParseError:
    """Moves the caret to the name at fault, if the line has it."""
    line = source_line(module.text, span.line)
    name = re.compile(rf"{re.escape(fault.culprit)}(?![-\w$.])")
    found = name.search(line, span.column) if fault.culprit else None
    column = found.start() + 1 if found else span.column
    return ParseError(module.path, span.line, column, fault.cause, line)


def _about(name: str, cause: str, sigil: str = "%") -> Fault:
    return Fault(f"{sigil}{spell(name)} {cause}", sigil + spell(name))


class _Verifier:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.span = Span()
        # Register -> its type, its block, and its position there.
        self._definitions: dict[str, tuple[Type, Block | None, int]] = {}
        self._blocks: dict[str, Block] = {}
        self._edges: dict[str, list[str]] = {}
        self._dominance: Dominance | None = None
        self._block_names: dict[str, set[str]] = {}
        self._is_defined_by: dict[tuple[str, str], bool] = {}

    def check_module(self, bodies: bool) -> None:
        for variable in self.module.variables.values():
            self.span = variable.span
            self._check_variable(variable)
        self._check_aliases()
        for function in self.module.functions.values():
            self.check_function(function, bodies)

    def check_function(self, function: Function, with_body: bool = True) -> None:
        self.span = function.span
        self._check_heading(function)
        if function.blocks and with_body:
            self._check_body(function)

    def check_constant(self, constant: Operand) -> None:
        match constant:
            case nodes.Number(bits=bits, type=type):
                if bits < 0 or bits.bit_length() > getattr(type, "bits", -1):
                    raise Fault(f"{bits:#x} is not a bit pattern of {type}")
            case nodes.GlobalRef(name=name):
                type = self._global_type(name)
                if type is not constant.type:
                    raise _about(name, f"has the type {type}, not {constant.type}", "@")
            case nodes.Local(name=name):
                raise _about(name, "is a register, where a constant is needed")
            case nodes.Aggregate(members=members):
                for member in members:
                    self.check_constant(member)
            case nodes.Splat(member=member):
                self.check_constant(member)
            case nodes.Expression(instruction=instruction):
                check_types(instruction, self.module.layout)
                for operand in instruction.operands:
                    self.check_constant(operand)
            case nodes.BlockAddress(function=name, block=block):
                if name not in self._block_names and name in self.module.functions:
                    self._block_names[name] = {b.name for b in self.module.functions[name].blocks}
                if block not in self._block_names.get(name, ()):
                    raise _about(block, f"is not a block of @{spell(name)}")

    def _global_type(self, name: str) -> Type:
        module = self.module
        if found := module.functions.get(name) or module.variables.get(name):
            return PointerType(found.space)
        if name not in module.aliases:
            raise _about(name, "is not defined or declared", "@")
        return module.aliases[name].target.type

    def _check_variable(self, variable: GlobalVariable) -> None:
        value = variable.initializer
        if value is not None:
            if value.type is not variable.value_type:
                raise Fault(f"the initializer has the type {value.type}, not {variable.value_type}")
            if not is_sized(value.type):
                raise Fault(f"a global cannot hold {value.type}, which has no size")
            self.check_constant(value)

    def _check_aliases(self) -> None:
        aliases = self.module.aliases
        users: dict[str, list[str]] = {name: [] for name in aliases}
        waiting = dict.fromkeys(aliases, 0)
        for name, alias in aliases.items():
            self.span = alias.span
            if not isinstance(alias.target.type, PointerType):
                raise Fault(f"an {alias.kind} needs a pointer, not {alias.target.type}")
            self.check_constant(alias.target)
            parts = [alias.target]
            for part in parts:
                if isinstance(part, nodes.Expression):
                    parts += part.instruction.operands
                elif isinstance(part, nodes.GlobalRef) and part.name in aliases:
                    users[part.name].append(name)
                    waiting[name] += 1
        ready = [name for name, count in waiting.items() if not count]
        for name in ready:
            for user in users[name]:
                waiting[user] -= 1
                ready += [user] * (not waiting[user])
        for name in filter(waiting.get, aliases):
            self.span = aliases[name].span
            raise Fault(f"the alias @{spell(name)} leads into a cycle")

    def _check_heading(self, function: Function) -> None:
        check_attributes(function.result_attributes, function.result_type)
        for parameter in function.parameters:
            check_attributes(parameter.attributes, parameter.type)
        for constant in function.constants.values():
            self.check_constant(constant)
        if function.blocks and function.name.startswith("llvm."):
            raise Fault("an intrinsic cannot be defined")

    def _check_body(self, function: Function) -> None:
        self._collect_definitions(function)
        self._collect_edges(function)
        self._dominance = Dominance(function) if len(function.blocks) > 1 else None
        module, layout = self.module, self.module.layout
        for block in function.blocks:
            for position, instruction in enumerate(block.instructions):
                self.span = instruction.span
                if instruction.opcode == "phi":
                    self._check_phi(instruction, block, position)
                else:
                    self._check_uses(instruction, block, position)
                check_types(instruction, layout)
                if instruction.call or instruction.metadata:
                    check_annotations(instruction, module)
                if instruction.opcode in _PADS:
                    self._check_pad(instruction, block, position)
            self._check_terminator(block.terminator, function)

    def _collect_definitions(self, function: Function) -> None:
        self._definitions = {}
        self._blocks = {block.name: block for block in function.blocks}
        for parameter in function.parameters:
            self._define(parameter.name, parameter.type, None, 0)
        for block in function.blocks:
            if not block.instructions:
                raise Fault(f"the block %{spell(block.name)} is empty")
            self.span = block.instructions[0].span
            self._define(block.name, LABEL, None, 0)
            last = len(block.instructions) - 1
            for position, instruction in enumerate(block.instructions):
                self.span = instruction.span
                if (instruction.opcode in words.TERMINATORS) != (position == last):
                    raise Fault(
                        f"the block %{spell(block.name)} must have one terminator, at its end"
                    )
                if instruction.name is not None:
                    if instruction.type is VOID:
                        raise Fault("an instruction that yields no value cannot have a name")
                    self._define(instruction.name, instruction.type, block, position)

    def _define(self, name: str, type: Type, block: Block | None, position: int) -> None:
        if name in self._definitions:
            raise Fault(f"%{spell(name)} is defined twice")
        self._definitions[name] = type, block, position

    def _collect_edges(self, function: Function) -> None:
        self._edges = {name: [] for name in self._blocks}
        self._is_defined_by = {}
        for block in function.blocks:
            self.span = block.terminator.span
            for label in block.terminator.labels:
                if label not in self._blocks:
                    raise _about(label, "is not a block of this function")
                if label == function.blocks[0].name:
                    raise _about(label, "is the entry block, to which nothing may branch")
                self._edges[label].append(block.name)

    def _check_uses(self, instruction: Instruction, block: Block, position: int) -> None:
        operands = instruction.operands
        if site := instruction.call:
            operands = [site.callee, *operands, *(v for _, values in site.bundles for v in values)]
        for operand in operands:
            if isinstance(operand, Local):
                self._check_register(operand, block, position)
            else:
                self.check_constant(operand)

    def _check_register(self, use: Local, block: Block, position: int, edge_to: str = "") -> None:
        definition = self._definitions.get(use.name)
        if definition is None:
            raise _about(use.name, "is not defined")
        type, home, place = definition
        if type is not use.type:
            raise _about(use.name, f"has the type {type}, not {use.type}")
        if home is None or home is block and place < position and not edge_to:
            return
        dominance = self._dominance
        if dominance is not None and block.name not in dominance:
            return
        if place == len(home.instructions) - 1 and home.terminator.opcode == "invoke":
            is_normal_edge = home is block and edge_to == home.terminator.labels[0]
            holds = is_normal_edge or self._follows_normal_edge(home, block)
        elif home is block:
            holds = place < position
        else:
            holds = dominance is not None and dominance.holds(home.name, block.name)
        if not holds:
            raise _about(
                use.name, "does not dominate this use: a path gets here without defining it"
            )

    def _follows_normal_edge(self, home: Block, block: Block) -> bool:
        """Whether every path to `block` takes the edge on which the invoke of `home` returns."""
        dominance, normal = self._dominance, home.terminator.labels[0]
        if dominance is None or not dominance.holds(normal, block.name):
            return False
        key = home.name, normal
        if key not in self._is_defined_by:
            entries = [
                b for b in self._edges[normal] if b in dominance and not dominance.holds(normal, b)
            ]
            self._is_defined_by[key] = entries == [home.name]
        return self._is_defined_by[key]

    def _check_phi(self, phi: Instruction, block: Block, position: int) -> None:
        if position and block.instructions[position - 1].opcode != "phi":
            raise Fault("phis must come first in their block")
        if len(phi.labels) != len(phi.operands):
            raise Fault("a phi needs one value for each label")
        edges = self._edges[block.name]
        if sorted(phi.labels) != sorted(edges):
            self._explain_edges(phi, block)
        chosen: dict[str, Operand] = {}
        for operand, label in zip(phi.operands, phi.labels, strict=True):
            first = chosen.setdefault(label, operand)
            if first is not operand and print_operand(first) != print_operand(operand):
                raise _about(label, "is given two different values")
            if isinstance(operand, Local):
                source = self._blocks[label]
                self._check_register(operand, source, len(source.instructions), block.name)
            else:
                self.check_constant(operand)

    def _explain_edges(self, phi: Instruction, block: Block) -> None:
        listed, edges = Counter(phi.labels), Counter(self._edges[block.name])
        label = next(iter((listed - edges) or (edges - listed)))
        if not edges[label]:
            raise _about(label, f"is not a predecessor of %{spell(block.name)}")
        if not listed[label]:
            raise Fault(f"this phi has no value for the predecessor %{spell(label)}")
        raise _about(label, f"needs one entry for each of its {edges[label]} edges to this block")

    def _check_pad(self, pad: Instruction, block: Block, position: int) -> None:
        if position and block.instructions[position - 1].opcode != "phi":
            raise Fault(f"only phis can stand before `{pad.opcode}` in its block")
        if pad.opcode == "landingpad":
            for source in self._edges[block.name]:
                terminator = self._blocks[source].terminator
                if terminator.opcode != "invoke" or terminator.labels[0] == block.name:
                    raise Fault("only the unwind edge of an invoke can lead to a landingpad")

    def _check_terminator(self, terminator: Instruction, function: Function) -> None:
        if terminator.opcode == "ret":
            type = terminator.operands[0].type if terminator.operands else VOID
            if type is not function.result_type:
                raise Fault(f"@{spell(function.name)} returns {function.result_type}, not {type}")
        elif terminator.opcode == "invoke":
            label = terminator.labels[1]
            first = next(i for i in self._blocks[label].instructions if i.opcode != "phi")
            if first.opcode not in _PADS:
                raise _about(label, "is unwound to, so it must start with a landingpad")
