"""The names of the LangRef table that stand on a symbol, an instruction or a module."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from interp.analysis.code import callee_name
from interp.analysis.linkage import Symbol, is_declaration
from interp.ir import (
    Attributes,
    Function,
    Instruction,
    Metadata,
    MetadataRef,
    MetadataTuple,
    Module,
    Operand,
    print_operand,
)
from interp.ir.words import FAST_MATH
from semantics.langref import TABLE, Position, Row, Section, Touches, Treatment, row_of
from semantics.types import FloatType, lane_type

_TOUCHING = frozenset(
    name
    for rows in TABLE.values()
    for row in rows
    if row.touches in (Touches.PATH, Touches.FLOATS)
    for name in row.names
)
_SPELLINGS = {Section.METADATA: "!{}", Section.BUNDLE: 'the bundle "{}"'}


@dataclass(frozen=True, slots=True)
class Annotation:
    """Two are equal if they say the same of the same slot, in whichever module."""

    section: Section
    name: str
    argument: str = ""
    slot: str = ""  # `the result` or `argument 2`; empty for the whole
    position: Position = field(default=Position.CALL, compare=False)

    @property
    def row(self) -> Row:
        return row_of(self.section, self.name)

    @property
    def treatment(self) -> Treatment:
        return self.row.at(self.position)

    @property
    def spelling(self) -> str:
        return _SPELLINGS.get(self.section, "{}").format(self.name)

    def __str__(self) -> str:
        return self.spelling + (self.slot and f" on {self.slot}")


def opaque(annotations: Iterable[Annotation]) -> list[Annotation]:
    return [each for each in annotations if each.treatment.is_opaque]


def of_symbol(symbol: Symbol, module: Module) -> Iterator[Annotation]:
    at = Position.DECLARATION if is_declaration(symbol) else Position.DEFINITION
    properties = symbol.properties | dict.fromkeys(symbol.qualifiers, "")
    if isinstance(symbol, Function):
        parameters = [each.attributes for each in symbol.parameters]
        yield from _of_signature(symbol.attributes, symbol.result_attributes, parameters, at)
        if symbol.convention:
            yield Annotation(Section.CONVENTION, symbol.convention, position=at)
        properties |= {word: print_operand(each) for word, each in symbol.constants.items()}
        attachments = (*symbol.metadata.items(), *symbol.repeated_metadata)
    else:
        attachments = symbol.attachments
        if model := symbol.thread_local.removeprefix("thread_local").strip("()"):
            properties[model] = ""
    if "comdat" in properties:
        properties["comdat"] += module.comdats.get(properties["comdat"][2:-1] or symbol.name, "")
    for word, text in properties.items():
        yield Annotation(Section.SYMBOL, word, text, position=at)
    yield from _of_metadata(Section.METADATA, attachments, module, at)


def of_instruction(instruction: Instruction, module: Module) -> Iterator[Annotation]:
    callee = callee_name(instruction)
    at = Position.BUILTIN if callee.startswith("llvm.") else Position.CALL
    for flag in sorted(instruction.flags):
        yield Annotation(Section.FLAG, flag, position=at)
    yield from _of_metadata(Section.METADATA, instruction.metadata.items(), module, at)
    if (site := instruction.call) is not None:
        parameters = site.argument_attributes
        yield from _of_signature(site.attributes, site.result_attributes, parameters, at)
        for tag, _ in site.bundles if callee != "llvm.assume" else ():
            yield Annotation(Section.BUNDLE, tag, position=at)


def of_callee(instruction: Instruction, module: Module) -> Iterable[Annotation]:
    """LLVM replaces whatever stands on an intrinsic's declaration."""
    callee = module.functions.get(callee_name(instruction))
    return () if callee is None or callee.name.startswith("llvm.") else of_symbol(callee, module)


def of_module(module: Module) -> Iterator[Annotation]:
    if module.assembly:
        yield Annotation(Section.MODULE, "asm", "\n".join(module.assembly))
    nodes = [(name, each) for name, members in module.named_metadata.items() for each in members]
    yield from _of_metadata(Section.MODULE, nodes, module, Position.DEFINITION)


def unchecked_in(function: Function, module: Module) -> dict[Instruction, list[str]]:
    """By instruction, the opaque names that could make executing it mean something else."""
    own = opaque(of_symbol(function, module)) if has_any(function, _TOUCHING) else []
    on_floats = [each for each in own if each.row.touches is Touches.FLOATS]
    found: dict[Instruction, list[str]] = {}
    for index, instruction in enumerate(function.instructions()):
        near = [] if index else own
        callee = module.functions.get(callee_name(instruction)) if instruction.call else None
        if has_any(instruction, _TOUCHING) or callee and has_any(callee, _TOUCHING):
            near = [*near, *of_instruction(instruction, module), *of_callee(instruction, module)]
        near = [each for each in opaque(near) if each.row.touches is Touches.PATH] if near else []
        if on_floats and _is_plain_float_operation(instruction):
            near += on_floats
        if near:
            found[instruction] = [each.spelling for each in near]
    return found


def has_any(carrier: Function | Instruction, wanted: frozenset[str]) -> bool:
    """A quick test for attributes, metadata and flags of these names, in whichever section."""
    names: list[Iterable[str]] = [carrier.metadata]
    if isinstance(carrier, Function):
        names += carrier.attributes, carrier.result_attributes
        names += [each.attributes for each in carrier.parameters]
    else:
        names.append(carrier.flags)
        if site := carrier.call:
            names += site.attributes, site.result_attributes, *site.argument_attributes
    return not all(map(wanted.isdisjoint, names))


def _is_plain_float_operation(instruction: Instruction) -> bool:
    if instruction.opcode in ("load", "store", "ret") or instruction.flags.intersection(FAST_MATH):
        return False
    types = instruction.type, *(each.type for each in instruction.operands)
    return any(isinstance(lane_type(each), FloatType) for each in types)


def _of_signature(
    whole: Attributes, result: Attributes, parameters: list[Attributes], at: Position
) -> Iterator[Annotation]:
    slots = [(Section.FUNCTION, "", whole), (Section.PARAMETER, "the result", result)]
    slots += [(Section.PARAMETER, f"argument {n}", each) for n, each in enumerate(parameters, 1)]
    for section, slot, attributes in slots:
        for name, argument in attributes.items():
            if argument != "false":  # how a string attribute is switched off
                yield Annotation(section, name, "" if argument is None else str(argument), slot, at)


def _of_metadata(
    section: Section, nodes: Iterable[tuple[str, Metadata]], module: Module, at: Position
) -> Iterator[Annotation]:
    """Only an opaque node is spelt out: debug information can be as large as the module."""
    for kind, node in nodes:
        is_opaque = row_of(section, kind).at(at).is_opaque
        yield Annotation(section, kind, _spell(node, module) if is_opaque else "", position=at)


def _spell(root: Metadata, module: Module) -> str:
    """Without the numbers of the nodes, which `opt` changes."""
    parts, pending, numbers = [], [root], dict[str, int]()
    while pending:
        node = pending.pop()
        if isinstance(node, MetadataRef) and node.name in numbers:
            parts.append(f"!{numbers[node.name]}")
        elif isinstance(node, MetadataRef):
            numbers[node.name] = len(numbers)
            pending.append(module.resolve(node))
        elif isinstance(node, MetadataTuple):
            parts.append(f"{len(node.members)} of")
            pending += reversed(node.members)
        else:
            parts.append(print_operand(node) if isinstance(node, Operand) else repr(node))
    return " ".join(parts)
