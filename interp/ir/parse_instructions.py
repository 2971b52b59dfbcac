"""Reads one instruction."""

from __future__ import annotations

from collections.abc import Callable

from interp.ir import words
from interp.ir.nodes import Attributes, CallSite, GlobalRef, Instruction, Module, Operand
from interp.ir.parse_metadata import MetadataParser
from interp.ir.parse_operands import OPERAND_COUNTS
from interp.ir.results import result_type
from semantics.types import PTR, TOKEN, VOID, FunctionType, PointerType, Type


class InstructionParser(MetadataParser):
    def __init__(self, text: str, module: Module, path: str, max_nesting: int) -> None:
        super().__init__(text, module, path, max_nesting)
        # Function attributes, each with the tokens that name its groups.
        self.group_uses: list[tuple[Attributes, list[int]]] = []
        self.direct_calls: list[Instruction] = []
        # `call T (...)* @f` gave the callee's type until LLVM 3.7, and since then the result's.
        self.ambiguous_calls: list[tuple[Instruction, FunctionType]] = []
        self.old_personality: Operand | None = None

    def instruction(self, name: str | None, start: int) -> Instruction:
        opcode = self.tokens[self.at]
        prefix = ""
        if opcode not in _READERS:
            prefix = self.accept_any((*words.TAIL_KINDS, "volatile"))
            opcode = self.peek()
            if not prefix or opcode not in (("load", "store") if prefix[0] == "v" else ("call",)):
                raise self.expected("an instruction")
        self.at += 1
        flags = self.flags(opcode)
        instruction = Instruction(opcode, VOID, [], name, flags, span=self.span(start))
        if prefix:
            instruction.flags |= {prefix}
        _READERS[opcode](self, instruction)
        while self.tokens[self.at] == ",":
            self.at += 1
            kind, node = self.attachment()
            instruction.metadata[kind] = node
        return instruction

    def _label(self) -> str:
        self.expect("label")
        return self.name("%")

    def _typed_operands(self, count: int) -> list[Operand]:
        operands = [self.value(self.type())]
        for _ in range(count - 1):
            self.expect(",")
            operands.append(self.value(self.type()))
        return operands

    def _binary(self, instruction: Instruction) -> None:
        type = instruction.type = self.type()
        left = self.value(type)
        self.expect(",")
        instruction.operands = [left, self.value(type)]

    def _compare(self, instruction: Instruction) -> None:
        instruction.predicate = self.predicate(instruction.opcode)
        self._binary(instruction)
        instruction.type = result_type(instruction)

    def _cast(self, instruction: Instruction) -> None:
        instruction.operands = [self.operand()]
        self.expect("," if instruction.opcode == "va_arg" else "to")
        instruction.type = self.value_type()

    def _listed(self, instruction: Instruction) -> None:
        instruction.operands = self._typed_operands(OPERAND_COUNTS[instruction.opcode])
        if instruction.opcode in ("extractvalue", "insertvalue"):
            instruction.indices = self.indices()
        instruction.type = result_type(instruction)

    def _bitextract(self, instruction: Instruction) -> None:
        instruction.type = self.value_type()
        self.expect(",")
        instruction.operands = self._typed_operands(2)

    def _getelementptr(self, instruction: Instruction) -> None:
        self.address_operands(instruction)
        instruction.type = result_type(instruction)

    def _phi(self, instruction: Instruction) -> None:
        type = instruction.type = self.value_type()
        more = self.accept("[")
        while more:
            instruction.operands.append(self.value(type))
            self.expect(",")
            instruction.labels.append(self.name("%"))
            self.expect("]")
            more = self.accept_after_comma("[")

    def _alloca(self, instruction: Instruction) -> None:
        instruction.element_type = self.value_type()
        instruction.type = PTR
        while self.peek() == "," and self.peek(1)[:1] != "!":
            self.at += 1
            if self.accept("align"):
                instruction.align = self._access_alignment()
            elif self.peek() == "addrspace":
                instruction.type = PointerType(self.address_space())
            else:
                instruction.operands.append(self.operand())

    def _access_alignment(self) -> int | None:
        return None if self.accept("0") else self.alignment()  # 0 used to mean the default.

    def _access_suffix(self, instruction: Instruction, orderings: int) -> None:
        if orderings:
            if self.accept("syncscope"):
                self.expect("(")
                instruction.syncscope = self.string()
                self.expect(")")
            else:
                instruction.syncscope = self.accept_any(("singlethread",))
            instruction.orderings = (self.expect_any(words.ORDERINGS, "an atomic ordering"),)
            if orderings == 2 and (on_failure := self.accept_any(words.ORDERINGS)):
                instruction.orderings += (on_failure,)
        if instruction.opcode != "fence" and self.accept_after_comma("align"):
            instruction.align = self._access_alignment()

    def _load(self, instruction: Instruction) -> None:
        instruction.type, pointer = self.pointee_and_pointer()
        instruction.operands = [self.value(pointer)]
        self._access_suffix(instruction, "atomic" in instruction.flags)

    def _store(self, instruction: Instruction) -> None:
        instruction.operands = self._typed_operands(2)
        self._access_suffix(instruction, "atomic" in instruction.flags)

    def _fence(self, instruction: Instruction) -> None:
        self._access_suffix(instruction, 1)

    def _cmpxchg(self, instruction: Instruction) -> None:
        instruction.operands = self._typed_operands(3)
        instruction.type = result_type(instruction)
        self._access_suffix(instruction, 2)

    def _atomicrmw(self, instruction: Instruction) -> None:
        instruction.predicate = self.predicate("atomicrmw")
        instruction.operands = self._typed_operands(2)
        instruction.type = result_type(instruction)
        self._access_suffix(instruction, 1)

    def _ret(self, instruction: Instruction) -> None:
        type = self.type()
        if type is not VOID:
            instruction.operands = [self.value(type)]

    def _br(self, instruction: Instruction) -> None:
        if self.tokens[self.at] != "label":
            instruction.operands = [self.operand()]
            self.expect(",")
            instruction.labels.append(self._label())
            self.expect(",")
        instruction.labels.append(self._label())

    def _switch(self, instruction: Instruction) -> None:
        self._case(instruction)
        self.expect("[")
        while not self.accept("]"):
            self._case(instruction)

    def _case(self, instruction: Instruction) -> None:
        instruction.operands.append(self.operand())
        self.expect(",")
        instruction.labels.append(self._label())

    def _label_list(self) -> list[str]:
        return [self._label() for _ in self.items("[", "]")]

    def _indirectbr(self, instruction: Instruction) -> None:
        instruction.operands = [self.operand()]
        self.expect(",")
        instruction.labels = self._label_list()

    def _resume(self, instruction: Instruction) -> None:
        instruction.operands = [self.operand()]

    def _unreachable(self, instruction: Instruction) -> None:
        """It has nothing after its opcode."""

    def _call(self, instruction: Instruction) -> None:
        convention = self.convention()
        result_attributes = self.value_attributes()
        space = self.address_space(self.module.layout.program_space)
        type = self.type()
        pointee = self.pointee
        callee = self.value(PointerType(space) if space else PTR)
        argument_attributes = self._arguments(instruction)
        signature = self._signature(instruction, type, pointee)
        instruction.type = signature.result
        if result_attributes:
            self.fit_attributes(result_attributes, signature.result, None)
        site = CallSite(callee, signature, argument_attributes, result_attributes)
        site.convention, instruction.call = convention, site
        groups = self.function_attributes(site.attributes)
        if groups or site.attributes:
            self.group_uses.append((site.attributes, groups))
        if self.peek() == "[":
            site.bundles = [self._bundle() for _ in self.items("[", "]")]
        if isinstance(callee, GlobalRef):
            self.direct_calls.append(instruction)
        if instruction.opcode != "call":
            self._call_labels(instruction)

    def _arguments(self, instruction: Instruction) -> list[Attributes]:
        listed = []
        for _ in self.items("(", ")"):
            if "musttail" in instruction.flags and self.accept("..."):
                instruction.flags |= {"..."}
                continue
            type = self.value_type()
            pointee = self.pointee
            attributes = self.value_attributes()
            if attributes:
                self.fit_attributes(attributes, type, pointee)
            listed.append(attributes)
            instruction.operands.append(self.argument(type))
        return listed

    def _signature(self, call: Instruction, type: Type, pointee: Type | None) -> FunctionType:
        if isinstance(type, FunctionType):
            return type
        given = tuple([operand.type for operand in call.operands])
        signature = FunctionType(type, given)
        if isinstance(type, PointerType) and isinstance(pointee, FunctionType):
            fixed = given[: len(pointee.params)] if pointee.variadic else given
            if fixed == pointee.params and (call.name is None or pointee.result is not VOID):
                if call.name is not None:
                    self.ambiguous_calls.append((call, signature))
                return pointee
        return signature

    def _bundle(self) -> tuple[str, list[Operand]]:
        return self.string(), [self.argument(self.type()) for _ in self.items("(", ")")]

    def _call_labels(self, instruction: Instruction) -> None:
        self.expect("to")
        instruction.labels.append(self._label())
        if instruction.opcode == "callbr":
            instruction.labels += self._label_list()
        else:
            self.expect("unwind")
            instruction.labels.append(self._label())

    def _landingpad(self, instruction: Instruction) -> None:
        instruction.type = self.value_type()
        if self.accept("personality"):  # It moved to the function in LLVM 3.7.
            self.old_personality = self.operand()
        if self.accept("cleanup"):
            instruction.flags = frozenset(("cleanup",))
        clauses = []
        while clause := self.accept_any(("catch", "filter")):
            clauses.append(clause)
            instruction.operands.append(self.operand())
        instruction.clauses = tuple(clauses)

    def _funclet(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        self.expect("from" if opcode.endswith("ret") else "within")
        instruction.operands = [self.value(TOKEN)]
        instruction.type = VOID if opcode.endswith("ret") else TOKEN
        if opcode.endswith("pad"):
            instruction.operands += [self.argument(self.type()) for _ in self.items("[", "]")]
        elif opcode == "catchret":
            self.expect("to")
            instruction.labels = [self._label()]
        else:
            instruction.labels = self._label_list() if opcode == "catchswitch" else []
            self.expect("unwind")
            if self.accept("to"):
                self.expect("caller")
                instruction.flags = frozenset(("caller",))
            else:
                instruction.labels.append(self._label())


_READERS: dict[str, Callable[[InstructionParser, Instruction], None]] = {
    **dict.fromkeys(words.BINARY, InstructionParser._binary),
    **dict.fromkeys(("icmp", "fcmp"), InstructionParser._compare),
    **dict.fromkeys((*words.CASTS, "va_arg"), InstructionParser._cast),
    **dict.fromkeys(OPERAND_COUNTS, InstructionParser._listed),
    **dict.fromkeys(words.CALLS, InstructionParser._call),
    **dict.fromkeys(words.FUNCLETS, InstructionParser._funclet),
    "bitextract": InstructionParser._bitextract,
    "getelementptr": InstructionParser._getelementptr,
    "phi": InstructionParser._phi,
    "alloca": InstructionParser._alloca,
    "load": InstructionParser._load,
    "store": InstructionParser._store,
    "fence": InstructionParser._fence,
    "cmpxchg": InstructionParser._cmpxchg,
    "atomicrmw": InstructionParser._atomicrmw,
    "ret": InstructionParser._ret,
    "br": InstructionParser._br,
    "switch": InstructionParser._switch,
    "indirectbr": InstructionParser._indirectbr,
    "resume": InstructionParser._resume,
    "unreachable": InstructionParser._unreachable,
    "landingpad": InstructionParser._landingpad,
}
