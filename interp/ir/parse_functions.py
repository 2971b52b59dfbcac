"""Reads a function: its heading, its blocks, and the numbers of its unnamed values."""

from __future__ import annotations

from interp.ir import words
from interp.ir.literals import is_number, read_name, spell
from interp.ir.nodes import Block, DebugRecord, Function, Instruction, Metadata, Parameter
from interp.ir.parse_instructions import InstructionParser
from interp.ir.parse_metadata import is_metadata_name
from interp.ir.upgrade import split_old_cmpxchg
from semantics.types import LABEL, METADATA, VOID, FunctionType

_DEBUG_RECORDS = ("#dbg_value", "#dbg_declare", "#dbg_declare_value", "#dbg_assign", "#dbg_label")
UNNAMED_ADDR = ("unnamed_addr", "local_unnamed_addr")


class FunctionParser(InstructionParser):
    next_number = 0

    def linkage(self) -> str:
        return words.OLD_LINKAGES.get(self.accept_any(words.OLD_LINKAGES)) or self.accept_any(
            words.LINKAGES
        )

    def qualifiers(self) -> tuple[str, ...]:
        start = self.at
        while self.accept_any(words.QUALIFIERS):
            pass
        return tuple(self.tokens[start : self.at])

    def property(self, properties: dict[str, str]) -> bool:
        """Reads `section "x"` or the like, if that is next."""
        word, start = self.peek(), self.at + 1
        if word in ("section", "partition", "gc", "code_model"):
            self.at += 1
            self.string()
            properties[word] = f" {self.peek(-1)}"
        elif word == "comdat" and self.peek(1)[:1] == "$" and self.peek(2) != "=":
            self.at += 1
            properties[word] = f"(${spell(self.name('$'))})"
        elif word in ("comdat", "prefalign") and self.peek(1) == "(":
            self.at += 1
            self.skip_brackets("(")
            properties[word] = self.text_since(start)
        elif word == "comdat" or word in words.SANITIZER_FLAGS:
            properties[self.take()] = ""
        return self.at >= start

    def function(self) -> Function:
        start = self.at
        is_definition = self.take() == "define"
        attachments = self._attachments()
        function = self._heading()
        function.span = self.span(start)
        self._trailer(function)
        if is_definition:
            attachments += self._attachments()
            self.body(function)
        repeated = []
        for kind, node in attachments:
            if kind in function.metadata:
                repeated.append((kind, node))
            function.metadata.setdefault(kind, node)
        function.repeated_metadata = tuple(repeated)
        return function

    def _attachments(self) -> list[tuple[str, Metadata]]:
        attachments = []
        while is_metadata_name(self.peek()):
            attachments.append(self.attachment())
        return attachments

    def _heading(self) -> Function:
        linkage, qualifiers, convention = self.linkage(), self.qualifiers(), self.convention()
        result_attributes = self.value_attributes()
        start = self.at
        type = self.type()
        if type in (LABEL, METADATA) or isinstance(type, FunctionType):
            raise self.error(f"a function cannot return {type}", start)
        self.fit_attributes(result_attributes, type, None)
        function = Function(self.name("@"), type, [], result_attributes=result_attributes)
        function.linkage, function.qualifiers, function.convention = linkage, qualifiers, convention
        self.next_number = 0
        for _ in self.items("(", ")"):
            if function.variadic:
                raise self.error("nothing can follow `...`")
            function.variadic = self.accept("...")
            if not function.variadic:
                function.parameters.append(self._parameter())
        return function

    def _parameter(self) -> Parameter:
        type = self.value_type()
        pointee = self.pointee
        attributes = self.value_attributes()
        if attributes:
            self.fit_attributes(attributes, type, pointee)
        name = self.name("%") if self.peek()[:1] == "%" else None
        return Parameter(type, self._numbered(name, self.at - 1), attributes)

    def _trailer(self, function: Function) -> None:
        function.unnamed_addr = self.accept_any(UNNAMED_ADDR)
        function.space = self.address_space(self.module.layout.program_space)
        groups = self.function_attributes(function.attributes)
        while self.property(function.properties):
            groups += self.function_attributes(function.attributes)
        self.group_uses.append((function.attributes, groups))
        while word := self.accept_any(("prefix", "prologue", "personality")):
            function.constants[word] = self.operand()

    def _numbered(self, name: str | None, index: int) -> str:
        """The name, or the next number. Numbers may skip, but never go back."""
        if name is None:
            name = str(self.next_number)
        elif not is_number(name):
            return name
        elif int(name) < self.next_number:
            cause = f"numbers must rise, so this must be %{self.next_number} or more, not %{name}"
            raise self.error(cause, index)
        self.next_number = int(name) + 1
        return name

    def body(self, function: Function) -> None:
        self.expect("{")
        self.old_personality = None
        while not function.blocks or not self.accept("}"):
            function.blocks.append(self._block())
            while self.peek() == "uselistorder":
                self.skip_use_list_order()
        if self.old_personality:
            function.constants["personality"] = self.old_personality

    def skip_use_list_order(self) -> None:
        """The order of a value's uses has no meaning, and any edit would invalidate it."""
        if self.take() == "uselistorder":
            self.operand()
        else:
            self.name("@")
            self.expect(",")
            self.name("%")
        self.expect(",")
        self.skip_brackets("{")

    def _block(self) -> Block:
        start = self.at
        label = read_name(self.take()[:-1]) if self.peek()[-1:] == ":" else None
        if label is None and self.peek(1) == ":" and self.peek()[:1] not in ("%", "}"):
            raise self.error("a label's colon must follow its name without a space")
        block = Block(self._numbered(label, start))
        instructions = block.instructions
        while True:
            instruction = self._statement(block)
            instructions.append(instruction)
            if instruction.opcode in words.TERMINATORS:
                return block
            if instruction.opcode == "cmpxchg" and len(instruction.orderings) == 1:
                instructions.append(split_old_cmpxchg(instruction))

    def _statement(self, block: Block) -> Instruction:
        records = self._debug_records() if self.tokens[self.at] in _DEBUG_RECORDS else ()
        start = self.at
        token = self.tokens[start]
        name = None
        if token[:1] == "%":
            self.at += 1
            name = read_name(token[1:])
            self.expect("=")
        elif token == "}" or token[-1:] == ":":
            raise self.error(f"the block %{spell(block.name)} does not end with a terminator")
        instruction = self.instruction(name, start)
        instruction.debug_records = records
        if instruction.type is not VOID:
            instruction.name = self._numbered(name, start)
        elif name is not None:
            raise self.error("an instruction that yields no value cannot have a name", start)
        return instruction

    def _debug_records(self) -> tuple[DebugRecord, ...]:
        records = []
        while kind := self.accept_any(_DEBUG_RECORDS):
            arguments = tuple([self.metadata() for _ in self.items("(", ")")])
            records.append(DebugRecord(kind[1:], arguments))
        return tuple(records)
