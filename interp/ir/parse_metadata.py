"""Reads metadata."""

from __future__ import annotations

from interp.ir.literals import is_number, unquote
from interp.ir.nodes import (
    Local,
    Metadata,
    MetadataOperand,
    MetadataRecord,
    MetadataRef,
    MetadataTuple,
    Module,
    Operand,
)
from interp.ir.parse_operands import OperandParser
from semantics.types import METADATA, Type


class MetadataParser(OperandParser):
    def __init__(self, text: str, module: Module, path: str, max_nesting: int) -> None:
        super().__init__(text, module, path, max_nesting)
        self.metadata_refs: dict[str, MetadataRef] = {}

    def argument(self, type: Type) -> Operand:
        """A value of a call, which is where metadata can be one."""
        return MetadataOperand(type, self.metadata()) if type is METADATA else self.value(type)

    def metadata(self) -> Metadata:
        self.accept("metadata")  # It stood before every node until LLVM 3.6.
        token = self.tokens[self.at]
        if (known := self.metadata_refs.get(token)) is not None:
            self.at += 1
            return known
        if token[:1] != "!" and token != "distinct":
            if self.accept("null"):
                return None
            return self.operand()
        if token[:2] == '!"':
            return unquote(self.take()[1:])
        if is_number(token[1:]):
            known = self.metadata_refs[token] = MetadataRef(self.name("!"))
            return known
        self.descend()
        distinct = self.accept("distinct")
        node = self._tuple(distinct) if self.accept("!") else self._record(distinct)
        self.depth -= 1
        return node

    def node(self) -> Metadata:
        start = self.at
        node = self.metadata()
        if not isinstance(node, MetadataRef | MetadataTuple | MetadataRecord):
            raise self.error("expected a metadata node, such as `!0` or `!{}`", start)
        return node

    def attachment(self) -> tuple[str, Metadata]:
        token = self.tokens[self.at]
        if not is_metadata_name(token):
            raise self.expected("a metadata attachment, such as `!range !0`")
        self.at += 1
        return token[1:], self.node()

    def _tuple(self, distinct: bool) -> Metadata:
        members = []
        for _ in self.items("{", "}"):
            members.append(self.metadata())
        if len(members) == 1 and isinstance(members[0], Local):
            return members[0]  # How a register was wrapped until LLVM 3.6.
        return MetadataTuple(tuple(members), distinct)

    def _record(self, distinct: bool) -> Metadata:
        if not is_metadata_name(self.peek()):
            raise self.expected("metadata")
        kind = self.take()[1:]
        fields = []
        for _ in self.items("(", ")"):
            key = self.take()[:-1] if self.tokens[self.at][-1:] == ":" else ""
            fields.append((key, self._field()))
        return MetadataRecord(kind, tuple(fields), distinct)

    def _field(self) -> Metadata:
        start = self.at
        token = self.tokens[start]
        first = token[:1]
        if first == '"':
            return unquote(self.take())
        if token[:2] == '!"':
            return self.take()
        if first == "{" and (self.peek(1)[:1] == "!" or self.peek(1) in ("null", "}")):
            self.skip_brackets("{")
            return self.text_since(start)
        if first == "!" or token == "null" or self.tokens[start + 1] not in (",", ")", "|"):
            return self.metadata()
        while self.peek()[:1].isalnum() or self.peek()[:1] == "-":
            self.at += 1
            if not self.accept("|"):
                return token if self.at == start + 1 else self.text_since(start)
        raise self.expected("the value of a field")


def is_metadata_name(token: str) -> bool:
    return token[:1] == "!" and len(token) > 1 and token[1] not in '"0123456789'
