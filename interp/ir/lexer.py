"""Text as a list of tokens, and a cursor over it. A token is its own spelling."""

from __future__ import annotations

import gc
import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from contextlib import contextmanager
from itertools import accumulate, islice

from interp.ir.errors import Fault, ParseError, source_line
from interp.ir.literals import read_name, unquote_text
from interp.ir.nodes import Span

DEFAULT_MAX_NESTING = 200

_SPACE = r"[\s\0\xa0]*+"  # Text copied from a web page has no-break spaces.
_COLOUR = r"\x1b\[[0-9;]*+[mK]"  # Text captured from a terminal has these.
# Not possessive: Python 3.11.2 loses its place when such a group fails halfway.
_GAP = rf"{_SPACE}(?:(?:;[^\n\r]*+|/\*.*?\*/|{_COLOUR}){_SPACE})*"
_TOKEN = r"""
    [,=()*\[\]{}<>]
  | [%@][-\w$.]++
  | [-+]?[0-9][\w.]*[eEpP]\+[0-9]++
  | [%@$!c]?"[^"]*+":?
  | ![-\w$.\\]++
  | [\#^+]?[-\w$.]++:?
  | /\*.*
  | .
"""
_LEADING_GAP = re.compile(_GAP, re.ASCII | re.DOTALL)
_TOKEN_AND_GAP = re.compile(f"({_TOKEN})({_GAP})", re.ASCII | re.DOTALL | re.VERBOSE)
_LOOKAHEAD = 6
_OPENERS = frozenset("([{<")
_CLOSERS = frozenset(")]}>")


class TokenCursor:
    """The empty token marks the end of the text."""

    def __init__(self, text: str, path: str, max_nesting: int) -> None:
        self.path = path
        self.max_nesting = max_nesting
        self.start_on(text)

    def start_on(self, text: str, first_line: int = 1) -> None:
        """`text` may be a part of the file, which starts on that line."""
        self.text, self.first_line = text, first_line
        gap = _LEADING_GAP.match(text)
        start = gap.end() if gap else 0
        parts = _TOKEN_AND_GAP.split(text[start:])
        self.tokens: list[str] = parts[1::3] + [""] * _LOOKAHEAD
        self.offsets = list(islice(accumulate(map(len, parts), initial=start), 1, None, 3))
        self.offsets[-1:] = [len(text.rstrip())] * _LOOKAHEAD
        self.line_starts = list(accumulate([len(line) + 1 for line in text.split("\n")], initial=0))
        self.at = 0
        self.depth = 0

    def span(self, index: int) -> Span:
        offset = self.offsets[index]
        line = bisect_right(self.line_starts, offset)
        return Span(line + self.first_line - 1, offset - self.line_starts[line - 1] + 1)

    def error(self, cause: str, index: int | None = None) -> ParseError:
        span = self.span(self.at if index is None else index)
        source = source_line(self.text, span.line - self.first_line + 1)
        return ParseError(self.path, span.line, span.column, cause, source)

    def expected(self, what: str) -> ParseError:
        token = self.tokens[self.at]
        found = f"`{token[:40]}`" if token else "the end of the text"
        if token == '"' or token.startswith("/*"):
            found = f"a {'string' if token == chr(34) else 'comment'} that is never closed"
        return self.error(f"expected {what}, found {found}")

    def too_deep(self) -> ParseError:
        limit = f"the limit of {self.max_nesting} levels (--max-nesting)"
        return self.error(f"this is nested deeper than {limit}")

    def descend(self) -> None:
        """Counts a level of nesting. The caller lowers `depth` again."""
        self.depth += 1
        if self.depth > self.max_nesting:
            raise self.too_deep()

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[self.at + ahead]

    def take(self) -> str:
        self.at += 1
        return self.tokens[self.at - 1]

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] == token:
            self.at += 1
            return True
        return False

    def accept_any(self, choices: Container[str]) -> str:
        return self.take() if self.tokens[self.at] in choices else ""

    def accept_after_comma(self, token: str) -> bool:
        if self.tokens[self.at] == "," and self.tokens[self.at + 1] == token:
            self.at += 2
            return True
        return False

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.expected(f"`{token}`")
        self.at += 1

    def expect_any(self, choices: Container[str], what: str) -> str:
        if self.tokens[self.at] not in choices:
            raise self.expected(what)
        return self.take()

    def items(self, opener: str, closer: str) -> Iterator[None]:
        """Yields once at each item of a bracketed list, for the caller to read it."""
        self.expect(opener)
        if self.accept(closer):
            return
        yield
        while self.tokens[self.at] == ",":
            self.at += 1
            yield
        if not self.accept(closer):
            raise self.expected(f"`,` or `{closer}`")

    def natural(self, bits: int = 64) -> int:
        token = self.tokens[self.at]
        if not (token.isdigit() and token.isascii()):
            raise self.expected("a number")
        if len(token) > 40 or int(token) >> bits:
            raise self.error(f"this number does not fit in {bits} bits")
        self.at += 1
        return int(token)

    def integer(self) -> int:
        token = self.peek()
        digits = token.removeprefix("-")
        if not (digits.isdigit() and digits.isascii() and len(digits) <= 20):
            raise self.expected("an integer of at most 64 bits")
        return int(self.take())

    def alignment(self) -> int:
        value = self.natural()
        if value.bit_count() != 1 or value > 1 << 32:
            raise self.error("an alignment is a power of two, up to 2^32", self.at - 1)
        return value

    def string(self) -> str:
        if self.peek()[:1] != '"' or len(self.peek()) < 2:
            raise self.expected("a string")
        return unquote_text(self.take())

    def name(self, sigil: str) -> str:
        if self.tokens[self.at][:1] != sigil:
            raise self.expected(f"a name that starts with `{sigil}`")
        return read_name(self.take()[1:])

    def after_brackets(self, index: int) -> int:
        """The index after the bracket that closes the one at `index`."""
        depth = 0
        for position in range(index, len(self.tokens)):
            token = self.tokens[position]
            depth += (token in _OPENERS) - (token in _CLOSERS)
            if depth <= 0:
                return position + 1
            if depth > 2 * self.max_nesting + 2:
                raise self.too_deep()
        raise self.error("this bracket is never closed", index)

    def skip_brackets(self, opener: str) -> None:
        self.expect(opener)
        self.at = self.after_brackets(self.at - 1)

    def text_since(self, index: int) -> str:
        """The source from the token at `index` to the last one taken."""
        return self.text[self.offsets[index] : self.offsets[self.at - 1] + len(self.peek(-1))]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Parsing makes no cycles, so the collector would only rescan the growing module."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def parsing(cursor: TokenCursor) -> Iterator[None]:
    """Gives each fault its place."""
    try:
        with collector_paused():
            yield
    except Fault as fault:
        raise cursor.error(fault.cause, max(cursor.at - 1, 0)) from None
    except RecursionError:
        raise cursor.error("this is nested deeper than Python's recursion limit allows") from None
