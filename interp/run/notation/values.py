"""Reading one argument, guided by its type."""

from __future__ import annotations

import re
from dataclasses import replace

from interp.ir import Operand, ParseError, parse_constant
from interp.run.notation.buffers import BufferReader, hex_to_binary
from interp.run.notation.cursor import NAME, NUMBER, TextCursor
from interp.run.notation.syntax import Argument, Pattern, Reference, Run
from semantics.errors import InputError
from semantics.types import (
    ArrayType,
    ByteType,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    member_types,
)

_BRACKETS = {"<{": "}>", "<": ">", "{": "}", "[": "]"}
_PATTERN = r"(?i)0(?:x[0-9a-fpu_?]+|b[01pu_?]+)$"
_LOOSE_FLOAT = re.compile(r"([-+]?)(?:([0-9]*)(?:\.([0-9]*))?([eE][-+]?[0-9]+)?|(inf|q?nan))")


class ValueReader(BufferReader):
    def value(self, cursor: TextCursor, type: Type, name: str) -> Argument:
        """`name` is for a buffer that is given none."""
        if not cursor.rest:
            raise cursor.error(f"expected a value of type {type}")
        whole = replace(cursor)
        cursor.take(re.escape(str(type)) + r"\s+(?!=)")
        if isinstance(type, VectorType | ArrayType | StructType):
            return self._composite(cursor, whole, type, name)
        short = self._short_form(cursor, type, name)
        if short is None:
            return self._constant(cursor if isinstance(type, FloatType) else whole, type)
        cursor.finish()
        return short

    def _short_form(self, cursor: TextCursor, type: Type, name: str) -> Argument | None:
        is_buffer = cursor.sees(rf"(?:{NAME}\s*=\s*)?\[")
        if isinstance(type, PointerType):
            if is_buffer:
                buffer = self.buffer(cursor, name)
                if type.space and not buffer.is_global:
                    buffer.numbers.setdefault("space", type.space)
                return Reference(buffer.name, self.offset(cursor), type.space)
            if cursor.sees("[&@]"):
                return self.reference(cursor, type.space)
        elif isinstance(type, ByteType) and cursor.sees(r"[\[&]"):
            return self._bytes(cursor, type)
        elif is_buffer or cursor.sees("&"):
            raise cursor.error(f"this is a pointer, but a value of type {type} is wanted")
        if not isinstance(type, IntType | ByteType | FloatType | PointerType):
            return None
        # Sixteen hex digits are how LLVM spells any float, as the double of the same value.
        is_double = isinstance(type, FloatType) and cursor.sees("0x[0-9a-fA-F]{16}$")
        if cursor.sees(_PATTERN) and not is_double:
            return self._pattern(cursor, type)
        is_address = isinstance(type, PointerType) and cursor.sees(f"-?(?:{NUMBER})$")
        if is_address or cursor.sees("-0x[0-9a-fA-F]+$") and not isinstance(type, FloatType):
            return self._whole_number(cursor, type)
        return None

    def _pattern(self, cursor: TextCursor, type: Type) -> Pattern:
        start, width = cursor.at, self.module.layout.bits(type)
        text = cursor.expect(_PATTERN, "digits").lower()
        digits = hex_to_binary(text[2:]) if text[1] == "x" else text[2:]
        spare = digits[:-width]
        # The first hex digit may stand for fewer than four bits.
        if "1" in spare or len(spare.lstrip("0")) >= (4 if text[1] == "x" else 1):
            raise cursor.error(f"this has more than the {width} bits of {type}", start)
        pattern = Pattern.of(digits[-width:].zfill(width))
        if pattern.unwritten and not isinstance(type, ByteType):
            cause = "only memory and the byte type have never-written bits"
            raise cursor.error(cause, start + text.index("_"))
        return pattern

    def _whole_number(self, cursor: TextCursor, type: Type) -> Pattern:
        start, width = cursor.at, self.module.layout.bits(type)
        number = self.offset(cursor) if cursor.sees("-") else cursor.number("an address")
        if not -(1 << width - 1) <= number < 1 << width:
            raise cursor.error(f"this does not fit in the {width} bits of {type}", start)
        return Pattern(width, number % (1 << width))

    def _bytes(self, cursor: TextCursor, type: ByteType) -> list[Run]:
        start = cursor.at
        if cursor.sees("&"):
            runs = [Run(self.reference(cursor, 0), self.module.layout.pointer_bits(0) // 8)]
        else:
            runs = self.runs(cursor)
        if (bits := 8 * sum(run.size * run.repeats for run in runs)) != type.bits:
            raise cursor.error(f"this has {bits} bits, but {type} has {type.bits}", start)
        return runs

    def _composite(
        self,
        cursor: TextCursor,
        whole: TextCursor,
        type: VectorType | ArrayType | StructType,
        name: str,
    ) -> Argument:
        opening = next((each for each in _BRACKETS if cursor.rest.startswith(each)), None)
        if opening is None:
            return self._constant(whole, type)
        try:
            return self._constant(whole, type)
        except InputError:
            if cursor.sees(r"[<\[]\s*(?:vscale|[0-9]+)\s+x\s"):  # a type, and not this one
                raise
        closing = _BRACKETS[opening]
        if not cursor.rest.endswith(closing):
            raise cursor.error(f"expected {closing} after the last member", cursor.end)
        inner = cursor.between(cursor.at + len(opening), cursor.end - len(closing))
        members = inner.split(",") if inner.rest else []
        count = len(type.fields) if isinstance(type, StructType) else type.count
        if len(members) != count:
            raise cursor.error(f"{type} has {count} members, not {len(members)}")
        pairs = zip(members, member_types(type), strict=True)
        return tuple([self.value(member, member_type, name) for member, member_type in pairs])

    def _constant(self, cursor: TextCursor, type: Type) -> Operand:
        text = _as_llvm_float(cursor.rest) if isinstance(type, FloatType) else cursor.rest
        try:
            return parse_constant(text.replace("\n", " "), type, self.module)
        except ParseError as fault:
            raise cursor.error(fault.cause, cursor.at + max(fault.column - 1, 0)) from None


def _as_llvm_float(text: str) -> str:
    """LLVM wants `1.0`, `+inf` and `+qnan`, where people write `1`, `inf` and `nan`."""
    found = _LOOSE_FLOAT.fullmatch(text)
    if not found or not (found[2] or found[3] or found[5]):
        return text
    if found[5]:
        return (found[1] or "+") + ("inf" if found[5] == "inf" else "qnan")
    return f"{found[1]}{found[2] or 0}.{found[3] or 0}{found[4] or ''}"
