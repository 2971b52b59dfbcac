"""Reads types. A typed pointer becomes `ptr`, and its pointee is kept only for old syntax."""

from __future__ import annotations

import re

from interp.ir.lexer import TokenCursor
from interp.ir.literals import MAX_INTEGER_BITS, quote_text, read_name, spell
from interp.ir.nodes import Module
from semantics import types
from semantics.types import (
    LABEL,
    METADATA,
    PTR,
    TOKEN,
    VOID,
    ArrayType,
    ByteType,
    FloatType,
    FunctionType,
    IntType,
    OtherType,
    PointerType,
    StructType,
    Type,
    VectorType,
)

_WORDS: dict[str, Type] = {
    str(type): type
    for type in (
        *(types.HALF, types.BFLOAT, types.FLOAT, types.DOUBLE),
        *(types.X86_FP80, types.FP128, types.PPC_FP128),
        *(VOID, LABEL, METADATA, TOKEN, PTR, OtherType("x86_amx")),
    )
} | {"x86_mmx": VectorType(1, types.I64)}
_SIZED_WORD = re.compile(r"[ib][0-9]+")
_SUFFIXES = frozenset(("*", "(", "addrspace"))
# A name for anything but a struct is spelled out at each use, which could grow exponentially.
_MAX_ALIAS_LENGTH = 10_000


class TypeParser(TokenCursor):
    def __init__(self, text: str, module: Module, path: str, max_nesting: int) -> None:
        super().__init__(text, path, max_nesting)
        self.module = module
        self.pointee: Type | None = None  # of the typed pointer in the type last read
        self._known = _WORDS | {f"%{name}": type for name, type in module.types.items()}
        self._heights: dict[Type, int] = {}
        self._definitions: dict[str, int] = {}
        self._ends: dict[str, int] = {}
        self._in_progress: set[str] = set()
        self.has_typed_pointers = "*" in text and "*" in self.tokens

    def warn(self, message: str, index: int) -> None:
        self.module.warnings.append(f"{self.path}:{self.span(index).line}: {message}")

    def starts_type(self) -> bool:
        token = self.peek()
        return (
            token in self._known
            or token[:1] in ("%", "[", "{", "<")
            or token == "target"
            or _SIZED_WORD.fullmatch(token) is not None
        )

    def type(self) -> Type:
        self.pointee = None
        type = self._known.get(self.tokens[self.at])
        if self.has_typed_pointers and (end := self._skippable_pointee()):
            self.at = end
            type = self._with_suffixes(types.I8)
            self.pointee = None
        elif type is not None:
            self.at += 1
        else:
            type = self._base_type()
        return self._with_suffixes(type) if self.tokens[self.at] in _SUFFIXES else type

    def value_type(self) -> Type:
        start = self.at
        type = self.type()
        if type is VOID or isinstance(type, FunctionType):
            raise self.error(f"a value cannot have the type {type}", start)
        return type

    def address_space(self, default: int = 0) -> int:
        if not self.accept("addrspace"):
            return default
        self.expect("(")
        layout = self.module.layout
        named = {'"A"': layout.alloca_space, '"G"': layout.global_space}
        named['"P"'] = layout.program_space
        space = named[self.take()] if self.peek() in named else self.natural(24)
        self.expect(")")
        return space

    def find_type_definitions(self) -> None:
        """Notes where each named type is, since uses may come first."""
        index = -1
        for _ in range(self.tokens.count("type")):
            index = self.tokens.index("type", index + 1)
            if index > 1 and self.tokens[index - 1] == "=" and self.tokens[index - 2][:1] == "%":
                self.at = index - 2
                name = spell(self.name("%"))
                if self._definitions.setdefault(name, index + 1) != index + 1:
                    raise self.error(f"the type %{name} is defined twice", index - 2)
        self.at = 0

    def type_definition(self) -> None:
        name = spell(read_name(self.peek()[1:]))
        if self.peek(1) != "=" or self.peek(2) != "type":
            raise self.error("an instruction must stand inside `define ... { }`")
        self._base_type()
        self.at = self._ends[name]

    def _skippable_pointee(self) -> int:
        """The index of the `*` that ends a pointee which cannot be read here, or else 0.

        Named types may refer to each other in a cycle through pointers, and a pasted function
        often lacks the types that it only points to.
        """
        token = self.peek()
        is_missing = token[:1] == "%" and token not in self._known and not self._is_defined(token)
        if not (is_missing or token and self._in_progress):
            return 0
        end = self.after_brackets(self.at)
        while self.tokens[end] == "(":
            end = self.after_brackets(end)
        return end if self.tokens[end + 4 * (self.tokens[end] == "addrspace")] == "*" else 0

    def _is_defined(self, token: str) -> bool:
        name = spell(read_name(token[1:]))
        return name in self._definitions or f"%{name}" in self._known

    def _base_type(self) -> Type:
        token = self.peek()
        if _SIZED_WORD.fullmatch(token):
            return self._sized_word(token)
        self.descend()
        type: Type
        if token[:1] == "%":
            type = self._named_type()
        elif token == "{" or token == "<" and self.peek(1) == "{":
            packed = self.accept("<")
            fields = []
            for _ in self.items("{", "}"):
                fields.append(self._check_member(self.at, self.type()))
            if packed:
                self.expect(">")
            type = self._measured(StructType(tuple(fields), packed), fields)
        elif token in ("[", "<"):
            type = self._sequence_type()
        elif token == "target":
            type = self._target_type()
        else:
            raise self.expected("a type")
        self.depth -= 1
        return type

    def _sized_word(self, token: str) -> Type:
        if len(token) > 10 or not 0 < int(token[1:]) <= MAX_INTEGER_BITS:
            raise self.error(f"a width must be from 1 to the limit of {MAX_INTEGER_BITS} bits")
        self.at += 1
        type = self._known[token] = (IntType if token[0] == "i" else ByteType)(int(token[1:]))
        return type

    def _named_type(self) -> Type:
        token = self.peek()
        name = spell(self.name("%"))
        type = self._known.get(f"%{name}")
        if type is None:
            if name in self._in_progress:
                raise self.error(f"the type %{name} contains itself", self.at - 1)
            if name not in self._definitions:
                raise self.error(f"the type %{name} is not defined", self.at - 1)
            resume, self.at = self.at, self._definitions[name]
            self._in_progress.add(name)
            is_struct = "{" in (self.peek(), self.peek(self.peek() == "<"))
            self.depth -= is_struct  # its name and its braces are one level
            body = None if self.accept("opaque") else self.type()
            self.depth += is_struct
            type = self._known[f"%{name}"] = self._give_name(name, body, is_struct)
            self._in_progress.remove(name)
            self._ends[name], self.at = self.at, resume
        self._known[token] = type
        return type

    def _give_name(self, name: str, body: Type | None, is_struct: bool) -> Type:
        if body is None:
            named = StructType((), name=name, opaque=True)
        elif is_struct and isinstance(body, StructType):
            named = StructType(body.fields, body.packed, name)
            self._heights[named] = self._heights[body]
        elif len(str(body)) > _MAX_ALIAS_LENGTH:
            cause = f"%{name} stands for more than the limit of {_MAX_ALIAS_LENGTH} characters"
            raise self.error(cause, self._definitions[name])
        else:
            return body
        self.module.types[name] = named
        return named

    def _sequence_type(self) -> Type:
        start = self.at
        is_vector = self.take() == "<"
        scalable = is_vector and self.accept("vscale")
        if scalable:
            self.expect("x")
        count = self.natural(32 if is_vector else 64)
        self.expect("x")
        element = self._check_member(self.at, self.type())
        self.expect(">" if is_vector else "]")
        if not is_vector:
            return self._measured(ArrayType(count, element), [element])
        if not count or not isinstance(element, IntType | ByteType | FloatType | PointerType):
            raise self.error("a vector has one or more integers, bytes, floats or pointers", start)
        return VectorType(count, element, scalable)

    def _target_type(self) -> Type:
        self.at += 1
        parts: list[str] = []
        for _ in self.items("(", ")"):
            if not parts:
                parts.append(quote_text(self.string()))
            else:
                parts.append(str(self.type() if self.starts_type() else self.natural(32)))
        return OtherType(f"target({', '.join(parts)})")

    def _check_member(self, start: int, type: Type) -> Type:
        if type in (VOID, LABEL, METADATA, TOKEN) or isinstance(type, FunctionType):
            raise self.error(f"{type} cannot be part of another type", start)
        return type

    def _measured(self, type: Type, members: list[Type]) -> Type:
        """Refuses depth that is built up through names, which no bracket shows."""
        height = 1 + max((self._heights.get(member, 0) for member in members), default=0)
        if height > self.max_nesting:
            self.at -= 1
            raise self.too_deep()
        self._heights[type] = height
        return type

    def _with_suffixes(self, type: Type) -> Type:
        if type is PTR and self.peek() == "addrspace" and self.peek(4) != "*":
            type = PointerType(self.address_space())
        while (token := self.peek()) in _SUFFIXES:
            if token == "(":
                type = self._function_type(type)
                continue
            if token == "addrspace" and self.peek(4) != "*":
                break
            self.pointee, type = type, PointerType(self.address_space())
            self.expect("*")
        return type

    def _function_type(self, result: Type) -> Type:
        if result in (LABEL, METADATA) or isinstance(result, FunctionType):
            raise self.error(f"a function cannot return {result}")
        self.descend()
        params, variadic = [], False
        for _ in self.items("(", ")"):
            if variadic:
                raise self.error("nothing can follow `...`")
            if not (variadic := self.accept("...")):
                params.append(self.value_type())
        self.depth -= 1
        self.pointee = None
        return FunctionType(result, tuple(params), variadic)
