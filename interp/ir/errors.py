"""Faults in IR, with the place where they are."""

from __future__ import annotations

from typing import Any

from semantics.errors import InputError

_SHOWN_COLUMNS = 96
_LONGEST_CAUSE = 400


class Fault(Exception):
    """A cause that has no place yet. `culprit` is the name to point at, with its sigil."""

    def __init__(self, cause: str, culprit: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.culprit = culprit


class ParseError(InputError):
    """Text that is not well-formed IR. Line 0 means that the fault is in generated code."""

    def __init__(self, path: str, line: int, column: int, cause: str, source: str = "") -> None:
        if len(cause) > _LONGEST_CAUSE:
            cause = f"{cause[: _LONGEST_CAUSE // 2]} ... {cause[-_LONGEST_CAUSE // 2 :]}"
        super().__init__(cause)
        self.path = path
        self.line = line
        self.column = column
        self.cause = _harmless(cause)
        self.source = source

    def __reduce__(self) -> tuple[Any, ...]:
        return ParseError, (self.path, self.line, self.column, self.cause, self.source)

    def __str__(self) -> str:
        if not self.line:
            return f"{self.path}: {self.cause}"
        heading = f"{self.path}:{self.line}:{self.column}: {self.cause}"
        if not self.source.strip():
            return heading
        start = 0 if self.column <= _SHOWN_COLUMNS else self.column - _SHOWN_COLUMNS // 2
        shown = _harmless(self.source[start : start + _SHOWN_COLUMNS])
        return f"{heading}\n  {shown}\n  {' ' * (self.column - 1 - start)}^"


def source_line(text: str, line: int) -> str:
    lines = text.split("\n", line)
    return lines[line - 1].rstrip("\r") if 0 < line <= len(lines) else ""


def _harmless(text: str) -> str:
    """The same number of characters, none of which a terminal would act on."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)
