"""Reading buffers, the bytes in them, and pointers into them."""

from __future__ import annotations

import re
from dataclasses import replace

from interp.ir import Module
from interp.machine.statics import size_and_alignment
from interp.run.notation.cursor import NAME, TextCursor
from interp.run.notation.syntax import (
    ANY_EXPOSED,
    Buffer,
    Fragment,
    Pattern,
    Reference,
    Run,
    spell_name,
)
from semantics.values import POSITION_BITS

_FLAGS = ("readonly", "freed", "heap", "exposed")
_NUMBERS = {"space": 1 << 24, "at": 1 << 128, "align": 1 << 33}  # each with its bound
_BYTE = "a byte, such as 2a, pp, uu, __ or 0000ppuu"
_BITS_OF_DIGIT = {ord(f"{n:x}"): f"{n:04b}" for n in range(16)} | {ord(c): c * 4 for c in "pu_?"}


def hex_to_binary(digits: str) -> str:
    return digits.lower().translate(_BITS_OF_DIGIT)


class BufferReader:
    """Gathers the buffers of all arguments, so that each may point into any other."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.buffers: dict[str, Buffer] = {}
        self.mentions: dict[str, TextCursor] = {}  # where each name is first used

    def buffer(self, cursor: TextCursor, default_name: str) -> Buffer:
        start = cursor.at
        if cursor.sees(r"\["):
            name = self._unused(default_name)
        else:
            name = self._mention(cursor)
            cursor.expect(r"\s*=\s*", "= and then bytes, as in name=[00 ff]")
            if name in self.buffers:
                raise cursor.error(f"there is already a buffer called {spell_name(name)}", start)
        buffer = self.buffers[name] = Buffer(name, self.runs(cursor))
        while cursor.take(":"):
            self._suffix(cursor, buffer)
        if buffer.is_global:
            self._check_global(cursor, buffer, start)
        return buffer

    def runs(self, cursor: TextCursor) -> list[Run]:
        cursor.expect(r"\[\s*", "bytes between brackets, as in [00 ff]")
        runs = []
        while not cursor.take(r"\]"):
            if cursor.at == cursor.end:
                raise cursor.error("expected ] after the last byte")
            run = self._stored_pointer(cursor) if cursor.sees("&") else self._byte(cursor)
            if cursor.take(r"\*"):
                run = replace(run, repeats=cursor.number("how many times to repeat it"))
            runs += [run] * (run.repeats > 0)
            cursor.expect(r"[\s,]+|(?=\])|$", "a space or ] after the byte")
        return runs

    def reference(self, cursor: TextCursor, space: int) -> Reference:
        cursor.take("&")
        return Reference(self._mention(cursor), self.offset(cursor), space)

    def offset(self, cursor: TextCursor) -> int:
        if not (sign := cursor.take("[-+]")):
            return 0
        return cursor.number("an offset in bytes") * (-1 if sign[0] == "-" else 1)

    def check_mentions(self) -> None:
        module = self.module
        statics = {*module.variables, *module.functions, *module.aliases}
        for name, cursor in self.mentions.items():
            if name.startswith("@"):
                if name[1:] not in statics:
                    raise cursor.error(f"{module.path} has no {spell_name(name)}")
            elif name not in self.buffers:
                known = ", ".join(spell_name(each) for each in self.buffers) or "none"
                raise cursor.error(f"no buffer is called {spell_name(name)} (there are: {known})")

    def _mention(self, cursor: TextCursor, pattern: str = NAME) -> str:
        here = replace(cursor)
        name = cursor.name(pattern)
        self.mentions.setdefault(name, here)
        return name

    def _unused(self, name: str) -> str:
        """Lanes and threads share a parameter, so their buffers are p, p.1, p.2 and so on."""
        name = name.lstrip("@") or "buffer"
        candidate, count = name, 0
        while candidate in self.buffers:
            count += 1
            candidate = f"{name}.{count}"
        return candidate

    def _byte(self, cursor: TextCursor) -> Run:
        digits = cursor.expect(r"(?i)(?:[01pu_?]{8}|[0-9a-fpu_?]{2})(?![\w?])", _BYTE).lower()
        pattern = Pattern.of(digits if len(digits) == 8 else hex_to_binary(digits))
        if not cursor.take("@"):
            return Run(pattern)
        if cursor.take(re.escape(ANY_EXPOSED)):
            name = ANY_EXPOSED
        elif cursor.sees(rf"{NAME}\.[0-9]"):
            name = self._mention(cursor, rf"{NAME}(?=\.[0-9])")
        else:
            raise cursor.error("expected a name and a position, as in 2a@name.3")
        cursor.expect(r"\.", "a dot and the byte's position in its pointer")
        start, position = cursor.at, cursor.number("the byte's position in its pointer")
        if position >> POSITION_BITS:
            raise cursor.error(f"no pointer has a byte {position}", start)
        return Run(pattern, fragment=Fragment(name, position, bool(cursor.take("!"))))

    def _stored_pointer(self, cursor: TextCursor) -> Run:
        cursor.take("&")
        name = self._mention(cursor)
        space = self._bounded(cursor, "space") if cursor.take(":space=") else 0
        bits = self.module.layout.pointer_bits(space)
        if bits % 8:
            raise cursor.error(f"a pointer of {bits} bits does not fill its bytes")
        return Run(Reference(name, self.offset(cursor), space), bits // 8)

    def _suffix(self, cursor: TextCursor, buffer: Buffer) -> None:
        start = cursor.at
        word = cursor.expect(r"\w*", "a word")
        if buffer.is_global and word not in ("at", "exposed"):
            raise cursor.error("a global takes only :at=ADDRESS and :exposed", start)
        if word in _FLAGS:
            buffer.flags.add(word)
            if word == "heap" and cursor.take("="):
                buffer.family = cursor.expect(r"\w+(/\d{1,9})?", "an allocator, as in :heap=malloc")
        elif word in _NUMBERS:
            cursor.expect("=", f"= and a number after :{word}")
            number = buffer.numbers[word] = self._bounded(cursor, word)
            if word == "align" and number.bit_count() != 1:
                raise cursor.error("an alignment is a power of two", start)
        else:
            words = [*_FLAGS, *(f"{each}=N" for each in _NUMBERS)]
            raise cursor.error(f"expected one of {', '.join(words)}", start)

    def _bounded(self, cursor: TextCursor, word: str) -> int:
        start, number = cursor.at, cursor.number(f"a number after :{word}=")
        if number >= _NUMBERS[word]:
            raise cursor.error(f"this is too large for :{word}", start)
        return number

    def _check_global(self, cursor: TextCursor, buffer: Buffer, start: int) -> None:
        name, module = buffer.name[1:], self.module
        static = module.variables.get(name) or module.functions.get(name)
        if static is None or name.startswith("llvm."):
            raise cursor.error(f"{module.path} has no variable {spell_name(buffer.name)}", start)
        size, _ = size_and_alignment(static, module.layout)
        if buffer.size > size:
            cause = f"{buffer.size} bytes are given, but {spell_name(buffer.name)} has {size}"
            raise cursor.error(cause, start)
