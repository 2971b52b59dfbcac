"""Reads registers and constants."""

from __future__ import annotations

from interp.ir import words
from interp.ir.errors import Fault
from interp.ir.floats import read_float
from interp.ir.literals import read_integer, read_name, unquote
from interp.ir.nodes import (
    Aggregate,
    BlockAddress,
    Expression,
    GlobalRef,
    Instruction,
    Keyword,
    Local,
    Module,
    Number,
    Operand,
    Splat,
    String,
    Verbatim,
)
from interp.ir.parse_attributes import AttributeParser
from interp.ir.results import result_type
from semantics.types import (
    I1,
    I8,
    LABEL,
    METADATA,
    TOKEN,
    VOID,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
)

# How many operands each opcode has that lists them all with their types.
OPERAND_COUNTS = {
    **dict.fromkeys(("fneg", "freeze", "extractvalue"), 1),
    **dict.fromkeys(("extractelement", "insertvalue"), 2),
    **dict.fromkeys(("select", "insertelement", "shufflevector", "bitinsert"), 3),
}
_EXPRESSION_COUNTS = {
    **dict.fromkeys((*words.BINARY, "icmp", "fcmp"), 2),
    **dict.fromkeys(words.CASTS, 1),
    **{opcode: n for opcode, n in OPERAND_COUNTS.items() if opcode not in ("freeze", "bitinsert")},
}
_EXPRESSIONS = frozenset((*_EXPRESSION_COUNTS, "getelementptr"))
_FLAG_WORDS = {
    opcode: frozenset((*flags, *["fast"] * ("nnan" in flags)))
    for opcode, flags in words.FLAGS.items()
}
_NO_FLAGS: frozenset[str] = frozenset()
_ASM_KEYWORDS = ("sideeffect", "alignstack", "inteldialect", "unwind")
_UNRUNNABLE = ("asm", "dso_local_equivalent", "no_cfi", "ptrauth")


class OperandParser(AttributeParser):
    def __init__(self, text: str, module: Module, path: str, max_nesting: int) -> None:
        super().__init__(text, module, path, max_nesting)
        self.refuses_overflow = False
        self.saw_explicit_pointee = False
        self._leaves: dict[tuple[Type, str], Operand] = {}

    def operand(self) -> Operand:
        return self.value(self.type())

    def value(self, type: Type) -> Operand:
        token = self.tokens[self.at]
        leaf = self._leaves.get((type, token))
        if leaf is not None:
            self.at += 1
            return leaf
        if token in ("[", "{", "<"):
            return self._aggregate(type)
        if token in _EXPRESSIONS:
            return self._fitted(type, self.at, self.expression())
        if token in ("splat", "blockaddress", "+nan", "-nan", "+snan", "-snan", *_UNRUNNABLE):
            return self._compound(type)
        self.at += 1
        leaf = self._leaves[type, token] = self._leaf(type, token)
        return leaf

    def flags(self, opcode: str) -> frozenset[str]:
        allowed = _FLAG_WORDS.get(opcode, _NO_FLAGS)
        if self.tokens[self.at] not in allowed:
            return _NO_FLAGS
        flags: list[str] = []
        while flag := self.accept_any(allowed):
            flags += words.FAST_MATH if flag == "fast" else (flag,)
        return frozenset(flags)

    def predicate(self, opcode: str) -> str:
        return self.expect_any(words.PREDICATES[opcode], f"an operation of {opcode}")

    def indices(self) -> tuple[int, ...]:
        indices = []
        while self.peek() == "," and self.peek(1).isdigit():
            self.at += 1
            indices.append(self.natural(32))
        return tuple(indices)

    def pointee_and_pointer(self) -> tuple[Type, Type]:
        """The types of `T, ptr`, or of `T*` as it was before LLVM 3.7."""
        type = self.type()
        pointee = self.pointee
        if self.accept(","):
            self.saw_explicit_pointee = True
            return type, self.type()
        if pointee is None:
            raise self.expected("`,` after the type")
        return pointee, type

    def address_operands(self, instruction: Instruction) -> None:
        instruction.element_type, pointer = self.pointee_and_pointer()
        instruction.operands.append(self.value(pointer))
        while self.tokens[self.at] == "," and self.tokens[self.at + 1][:1] != "!":
            self.at += 1
            if self.accept("inrange"):
                self.warn("`inrange` on an index is dropped, as LLVM does", self.at - 1)
            instruction.operands.append(self.value(self.type()))

    def _leaf(self, type: Type, token: str) -> Operand:
        leaf: Operand | None = None
        if token[:1] == "%":
            leaf = Local(type, read_name(token[1:]))
        elif token[:1] == "@" and isinstance(type, PointerType):
            leaf = GlobalRef(type, read_name(token[1:]))
        elif token == "null" and self._has_null_of_ones(type):
            leaf = Verbatim(type, "null in an address space where it is all ones", token)
        elif _keyword_fits(token, type):
            leaf = Keyword(type, token)
        elif isinstance(type, IntType | ByteType):
            leaf = self._integer(type, token)
        elif isinstance(type, FloatType) and (bits := read_float(token, type)) is not None:
            leaf = Number(type, bits)
        elif token[:2] == 'c"':
            leaf = String(type, unquote(token[1:]))
            if type is not ArrayType(len(leaf.data), I8):
                raise Fault(f"this string has the type [{len(leaf.data)} x i8], not {type}")
        if leaf is None:
            self.at -= 1
            raise self.expected(f"a value of type {type}")
        return leaf

    def _has_null_of_ones(self, type: Type) -> bool:
        return isinstance(type, PointerType) and not self.module.layout.null_is_zero(type.space)

    def _integer(self, type: IntType | ByteType, token: str) -> Operand | None:
        if token in ("true", "false"):
            return Number(type, int(token == "true")) if type is I1 else None
        value = read_integer(token)
        if value is None:
            return None
        if (value if value >= 0 else ~value << 1).bit_length() > type.bits:
            if self.refuses_overflow:
                raise Fault(f"{token} does not fit in {type}")
            self.warn(f"{token[:40]} does not fit in {type}, and is truncated", self.at - 1)
        return Number(type, value & (1 << type.bits) - 1)

    def _compound(self, type: Type) -> Operand:
        start = self.at
        word = self.take()
        if word == "splat" and isinstance(type, VectorType):
            self.expect("(")
            self.descend()
            member = self._member(type.element)
            self.depth -= 1
            self.expect(")")
            return Splat(type, member)
        if word.endswith("nan") and isinstance(type, FloatType):
            self.skip_brackets("(")
            if (bits := read_float("".join(self.tokens[start : self.at]), type)) is not None:
                return Number(type, bits)
        elif word == "blockaddress" and isinstance(type, PointerType):
            self.expect("(")
            function = self.name("@")
            self.expect(",")
            block = self.name("%")
            self.expect(")")
            return BlockAddress(type, function, block)
        elif word in _UNRUNNABLE and isinstance(type, PointerType):
            self._skip_unrunnable(word)
            what = "inline assembly" if word == "asm" else word
            return Verbatim(type, what, self.text_since(start))
        self.at = start
        raise self.expected(f"a value of type {type}")

    def _skip_unrunnable(self, word: str) -> None:
        if word == "ptrauth":
            self.skip_brackets("(")
        elif word == "asm":
            for keyword in _ASM_KEYWORDS:
                self.accept(keyword)
            self.string()
            self.expect(",")
            self.string()
        else:
            self.name("@")

    def _member(self, wanted: Type) -> Operand:
        start = self.at
        if (type := self.type()) is not wanted:
            raise self.error(f"this member must have the type {wanted}, not {type}", start)
        if self.tokens[self.at][:1] == "%":
            raise self.error("a constant cannot hold a register")
        return self.value(type)

    def _aggregate(self, type: Type) -> Operand:
        start = self.at
        if isinstance(type, StructType) and not type.opaque:
            brackets, count = "<{}>" if type.packed else "{}", len(type.fields)
        elif isinstance(type, ArrayType) or isinstance(type, VectorType) and not type.scalable:
            brackets, count = "[]" if isinstance(type, ArrayType) else "<>", type.count
        else:
            raise self.expected(f"a value of type {type}")
        if packed := len(brackets) == 4:
            self.expect("<")
        self.descend()
        members: list[Operand] = []
        for _ in self.items(brackets[packed], brackets[packed + 1]):
            if len(members) == count:
                raise self.error(f"{type} has only {count} members")
            wanted = type.fields[len(members)] if isinstance(type, StructType) else type.element
            members.append(self._member(wanted))
        self.depth -= 1
        if packed:
            self.expect(">")
        if len(members) != count:
            raise self.error(f"{type} has {count} members, not {len(members)}", start)
        return Aggregate(type, tuple(members))

    def _fitted(self, type: Type, start: int, expression: Expression) -> Operand:
        if expression.type is not type:
            raise self.error(f"this constant has the type {expression.type}, not {type}", start)
        return expression

    def starts_expression(self) -> bool:
        return self.peek() in _EXPRESSIONS

    def expression(self) -> Expression:
        self.descend()
        instruction = Instruction(self.peek(), span=self.span(self.at))
        opcode = self.take()
        instruction.flags = self.flags(opcode)
        if opcode in words.PREDICATES:
            instruction.predicate = self.predicate(opcode)
        if opcode == "getelementptr" and self.accept("inrange"):
            instruction.inrange = self.integer_pair()
        self.expect("(")
        if opcode == "getelementptr":
            self.address_operands(instruction)
        for position in range(_EXPRESSION_COUNTS.get(opcode, 0)):
            if position:
                self.expect(",")
            instruction.operands.append(self.value(self.type()))
        if opcode in ("extractvalue", "insertvalue"):
            instruction.indices = self.indices()
        if opcode in words.CASTS:
            self.expect("to")
        instruction.type = self.value_type() if opcode in words.CASTS else result_type(instruction)
        self.expect(")")
        self.depth -= 1
        return Expression(instruction.type, instruction)


def _keyword_fits(word: str, type: Type) -> bool:
    if word in ("poison", "undef", "zeroinitializer"):
        return type not in (LABEL, METADATA, VOID) and not isinstance(type, FunctionType)
    return isinstance(type, PointerType) if word == "null" else word == "none" and type is TOKEN
