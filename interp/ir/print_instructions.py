"""Spells operands, attributes, metadata and instructions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from interp.ir import nodes, words
from interp.ir.floats import spell_float
from interp.ir.literals import quote, quote_text, spell, spell_integer
from interp.ir.nodes import Attributes, Instruction, Metadata, Operand
from semantics.types import (
    I1,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

_ALL_FAST = frozenset(words.FAST_MATH)


def join(*parts: str) -> str:
    return " ".join(filter(None, parts))


class InstructionPrinter:
    """Subclasses may rename what it prints. It notes the named types that it meets."""

    def __init__(self, program_space: int = 0) -> None:
        self.program_space = program_space
        self.named_types: dict[str, StructType] = {}
        self._spellings: dict[Type, str] = {}

    def local(self, name: str) -> str:
        return f"%{spell(name)}"

    def global_name(self, name: str) -> str:
        return f"@{spell(name)}"

    def block_of(self, function: str, block: str) -> str:
        return f"%{spell(block)}"

    def described(self, operand: Operand) -> Operand:
        """What stands for an operand that only metadata mentions."""
        return operand

    def type(self, type: Type) -> str:
        spelling = self._spellings.get(type)
        if spelling is None:
            if isinstance(type, StructType):
                for field in type.fields:
                    self.type(field)
                if type.name is not None:
                    self.named_types[type.name] = type
            elif isinstance(type, ArrayType):
                self.type(type.element)
            elif isinstance(type, FunctionType):
                for part in (type.result, *type.params):
                    self.type(part)
            spelling = self._spellings[type] = str(type)
        return spelling

    def space(self, space: int) -> str:
        """The address space of code."""
        return f"addrspace({space})" if space or self.program_space else ""

    def operand(self, operand: Operand) -> str:
        return f"{self.type(operand.type)} {self.value(operand)}"

    def operands(self, operands: Iterable[Operand]) -> str:
        parts = []
        for operand in operands:
            parts.append(f"{self.type(operand.type)} {self.value(operand)}")
        return ", ".join(parts)

    def value(self, operand: Operand) -> str:
        match operand:
            case nodes.Local():
                return self.local(operand.name)
            case nodes.Number():
                return _number(operand.bits, operand.type)
            case nodes.GlobalRef():
                return self.global_name(operand.name)
            case nodes.Keyword():
                return operand.word
            case nodes.Aggregate():
                return _bracketed(self.operands(operand.members), operand.type)
            case nodes.Splat():
                return f"splat ({self.operand(operand.member)})"
            case nodes.String():
                return f"c{quote(operand.data)}"
            case nodes.Expression():
                return self._expression(operand.instruction)
            case nodes.BlockAddress(function=function, block=block):
                return (
                    f"blockaddress({self.global_name(function)}, {self.block_of(function, block)})"
                )
            case nodes.MetadataOperand():
                return self.metadata(operand.metadata)
        assert isinstance(operand, nodes.Verbatim)
        return operand.text

    def metadata(self, node: Metadata) -> str:
        match node:
            case nodes.MetadataRef():
                return f"!{node.name}"
            case str():
                return node
            case bytes():
                return f"!{quote(node)}"
            case None:
                return "null"
            case nodes.MetadataTuple():
                members = ", ".join(list(map(self.metadata, node.members)))
                return f"{'distinct ' * node.distinct}!{{{members}}}"
            case nodes.MetadataRecord():
                fields = []
                for key, value in node.fields:
                    text = quote(value) if isinstance(value, bytes) else self.metadata(value)
                    fields.append(f"{key}: {text}" if key else text)
                return f"{'distinct ' * node.distinct}!{node.kind}({', '.join(fields)})"
        return self.operand(self.described(node))

    def attachments(self, attachments: Iterable[tuple[str, Metadata]]) -> list[str]:
        return [f"!{kind} {self.metadata(node)}" for kind, node in attachments]

    def attributes(self, attributes: Attributes, type: Type = I1) -> str:
        """`type` is that of the value which they describe."""
        return " ".join([self._attribute(name, arg, type) for name, arg in attributes.items()])

    def _attribute(self, name: str, argument: Any, type: Type) -> str:
        if name[0] == '"':
            return quote_text(name[1:-1]) + (f"={quote_text(argument)}" if argument else "")
        if argument is None:
            return name
        if name == "align":
            return f"align {argument}"
        if isinstance(argument, Type):
            return f"{name}({self.type(argument)})"
        return f"{name}({_attribute_argument(name, argument, type)})"

    def instruction(self, instruction: Instruction) -> str:
        name = "" if instruction.name is None else f"{self.local(instruction.name)} ="
        text = join(name, _head(instruction), self._body(instruction))
        if instruction.metadata:
            return ", ".join((text, *self.attachments(instruction.metadata.items())))
        return text

    def _expression(self, instruction: Instruction) -> str:
        parts = [self.operands(instruction.operands), *map(str, instruction.indices)]
        if instruction.element_type is not None:
            parts.insert(0, self.type(instruction.element_type))
        target = f" to {self.type(instruction.type)}" if instruction.opcode in words.CASTS else ""
        inrange = f" inrange{instruction.inrange}" if instruction.inrange else ""
        return f"{_head(instruction)}{inrange} ({', '.join(parts)}{target})"

    def _labels(self, labels: Iterable[str]) -> list[str]:
        return [f"label {self.local(label)}" for label in labels]

    def _body(self, instruction: Instruction) -> str:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode in words.BINARY or opcode in ("icmp", "fcmp"):
            return f"{self.operand(operands[0])}, {self.value(operands[1])}"
        if opcode in words.CASTS:
            return f"{self.operand(operands[0])} to {self.type(instruction.type)}"
        if opcode in words.CALLS:
            return self._call(instruction)
        if opcode in words.FUNCLETS:
            return self._funclet(instruction)
        if opcode in ("phi", "landingpad"):
            return join(self.type(instruction.type), self._incoming(instruction))
        if opcode in words.TERMINATORS:
            return self._terminator(instruction)
        return self._listed(instruction)

    def _listed(self, instruction: Instruction) -> str:
        opcode, type = instruction.opcode, instruction.type
        parts = [*map(self.operand, instruction.operands), *map(str, instruction.indices)]
        if opcode in ("load", "bitextract"):
            parts.insert(0, self.type(type))
        elif opcode == "va_arg":
            parts.append(self.type(type))
        elif instruction.element_type is not None:
            parts.insert(0, self.type(instruction.element_type))
        scope = instruction.syncscope and f"syncscope({quote_text(instruction.syncscope)})"
        text = join(", ".join(parts), scope, *instruction.orderings)
        if instruction.align is not None:
            text += f", align {instruction.align}"
        if opcode == "alloca" and isinstance(type, PointerType) and type.space:
            text += f", addrspace({type.space})"
        return text

    def _incoming(self, instruction: Instruction) -> str:
        if instruction.opcode == "phi":
            pairs = zip(instruction.operands, instruction.labels, strict=True)
            return ", ".join([f"[ {self.value(v)}, {self.local(label)} ]" for v, label in pairs])
        clauses = zip(instruction.clauses, instruction.operands, strict=True)
        cleanup = "cleanup" * ("cleanup" in instruction.flags)
        return join(cleanup, *(f"{word} {self.operand(value)}" for word, value in clauses))

    def _terminator(self, instruction: Instruction) -> str:
        operands = list(map(self.operand, instruction.operands))
        labels = self._labels(instruction.labels)
        if instruction.opcode == "switch":
            default, *cases = map(", ".join, zip(operands, labels, strict=True))
            return "\n    ".join((f"{default} [", *cases)) + "\n  ]"
        if instruction.opcode == "indirectbr":
            return f"{operands[0]}, [{', '.join(labels)}]"
        return ", ".join(operands + labels) or "void" * (instruction.opcode == "ret")

    def _call(self, call: Instruction) -> str:
        site = call.call
        assert site is not None and isinstance(site.callee.type, PointerType)
        described = site.argument_attributes + [{}] * len(call.operands)
        arguments = [
            join(self.type(value.type), self.attributes(attributes, value.type), self.value(value))
            for value, attributes in zip(call.operands, described, strict=False)
        ] + ["..."] * ("..." in call.flags)
        bundles = [f"{quote_text(tag)}({self.operands(values)})" for tag, values in site.bundles]
        labels = self._labels(call.labels)
        others = f"[{', '.join(labels[1:])}]" if call.opcode == "callbr" else "".join(labels[1:])
        return join(
            site.convention,
            self.attributes(site.result_attributes, call.type),
            self.space(site.callee.type.space),
            self.type(site.signature if site.signature.variadic else site.signature.result),
            f"{self.value(site.callee)}({', '.join(arguments)})",
            self.attributes(site.attributes),
            f"[ {', '.join(bundles)} ]" if bundles else "",
            f"to {labels[0]} {'unwind ' * (call.opcode == 'invoke')}{others}" if labels else "",
        )

    def _funclet(self, instruction: Instruction) -> str:
        opcode, labels = instruction.opcode, self._labels(instruction.labels)
        parent = self.value(instruction.operands[0])
        if opcode.endswith("pad"):
            return f"within {parent} [{self.operands(instruction.operands[1:])}]"
        if opcode == "catchret":
            return f"from {parent} to {labels[0]}"
        unwind = "to caller" if "caller" in instruction.flags else labels.pop()
        if opcode == "cleanupret":
            return f"from {parent} unwind {unwind}"
        return f"within {parent} [{', '.join(labels)}] unwind {unwind}"


def _head(instruction: Instruction) -> str:
    """The opcode, with its flags and predicate."""
    opcode, flags = instruction.opcode, instruction.flags
    if not flags:
        return join(opcode, instruction.predicate)
    shown = [flag for flag in words.FLAGS.get(opcode, ()) if flag in flags]
    if flags >= _ALL_FAST:
        shown = [*(flag for flag in shown if flag not in _ALL_FAST), "fast"]
    tail = [kind for kind in words.TAIL_KINDS if kind in flags]
    return join(*tail, opcode, *shown, instruction.predicate)


def _number(bits: int, type: Type) -> str:
    if isinstance(type, FloatType):
        return spell_float(bits, type)
    assert isinstance(type, IntType | ByteType)
    return ("true" if bits else "false") if type is I1 else spell_integer(bits, type.bits)


def _bracketed(members: str, type: Type) -> str:
    if isinstance(type, StructType):
        inner = f"{{ {members} }}" if members else "{}"
        return f"<{inner}>" if type.packed else inner
    return f"<{members}>" if isinstance(type, VectorType) else f"[{members}]"


def _attribute_argument(name: str, argument: Any, type: Type) -> str:
    match name:
        case "range":
            lane = lane_type(type)
            assert isinstance(lane, IntType)
            return f"{lane} {', '.join(spell_integer(bound, lane.bits) for bound in argument)}"
        case "nofpclass":
            return _float_classes(argument)
        case "initializes" | "allocsize":
            return ", ".join(str(part) for part in argument if part is not None)
        case "memory":
            default = argument["other"]
            others = [f"{where}: {kind}" for where, kind in argument.items() if kind != default]
            return ", ".join([default] * (default != "none" or not others) + others)
        case "captures":
            always, returned = (", ".join(sorted(parts)) or "none" for parts in argument)
            if always == returned:
                return always
            return f"ret: {returned}" if always == "none" else f"{always}, ret: {returned}"
    return str(argument)


def _float_classes(mask: int) -> str:
    names = []
    for name, bits in words.FLOAT_CLASSES.items():
        if mask & bits == bits:
            names.append(name)
            mask &= ~bits
    return " ".join(names)
