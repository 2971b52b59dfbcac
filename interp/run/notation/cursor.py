"""A place in one argument's text, for reading it and for pointing at its faults."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from interp.ir import ParseError
from interp.ir.errors import Fault
from interp.ir.literals import unquote_text
from interp.run.notation.syntax import BARE_NAME
from semantics.errors import InputError

NAME = rf'[%@]?(?:{BARE_NAME}|"[^"]+")'
NUMBER = r"0[xX][0-9a-fA-F]{1,40}|[0-9]{1,40}"
_STRUCTURE = re.compile(r'"[^"]*"|[][<>{}(),|]')


@dataclass(slots=True)
class TextCursor:
    """The stretch of `text` from `at` to `end`. `label` says which argument the text is."""

    label: str
    text: str
    at: int
    end: int

    @classmethod
    def over(cls, label: str, text: str) -> TextCursor:
        return cls(label, text, 0, len(text)).between(0, len(text))

    @property
    def rest(self) -> str:
        return self.text[self.at : self.end]

    def between(self, start: int, end: int) -> TextCursor:
        """Without the spaces at either end."""
        inner = self.text[start:end]
        start += len(inner) - len(inner.lstrip())
        return replace(self, at=start, end=start + len(inner.strip()))

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.at, self.end)

    def take(self, pattern: str) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.at = found.end()
        return found

    def expect(self, pattern: str, what: str) -> str:
        if not (found := self.take(pattern)):
            raise self.error(f"expected {what}")
        return found[0]

    def finish(self, what: str = "the end of the value") -> None:
        self.take(r"\s*")
        if self.at < self.end:
            raise self.error(f"expected {what}")

    def number(self, what: str) -> int:
        digits = self.expect(NUMBER, what).lower()
        return int(digits, 16 if digits.startswith("0x") else 10)

    def name(self, pattern: str = NAME) -> str:
        """A global's keeps its @."""
        start = self.at
        spelling = self.expect(pattern, "a name").removeprefix("%")
        sigil, bare = "@" * spelling.startswith("@"), spelling.removeprefix("@")
        try:
            name = unquote_text(bare) if bare.startswith('"') else bare
        except Fault as fault:
            raise self.error(fault.cause, start) from None
        if not sigil and name.startswith("@"):
            raise self.error("only a global's name starts with @", start)
        return sigil + name

    def split(self, separator: str) -> list[TextCursor]:
        """At each separator that is outside all brackets and quotes."""
        parts, start, depth = [], self.at, 0
        for found in _STRUCTURE.finditer(self.text, self.at, self.end):
            depth += (found[0] in "[<{(") - (found[0] in "]>})")
            if found[0] == separator and not depth:
                parts.append(self.between(start, found.start()))
                start = found.end()
        return [*parts, self.between(start, self.end)]

    def error(self, cause: str, at: int | None = None) -> InputError:
        column = (self.at if at is None else at) + 1
        shown = str(ParseError("", 1, column, cause, self.text)).removeprefix(f":1:{column}")
        return InputError(f"{self.label}, column {column}{shown}")
