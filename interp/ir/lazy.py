"""Reading a function's body only when it is first used.

This is for text as LLVM prints it, where the end of a body can be found without reading it.
"""

from __future__ import annotations

import re
from collections import UserList
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, cast

from interp.ir import upgrade
from interp.ir.errors import ParseError
from interp.ir.lexer import parsing
from interp.ir.nodes import Block, Function, Module
from interp.ir.parse_module import ModuleParser
from interp.ir.verifier import verify, verify_function

_HEADING = re.compile(r"\ndefine [^\n]* \{\r?(?=\n)")
_TOP_LEVEL = re.compile(r"\n[ \t]*+(?:[}@$!]|define |declare |attributes )")
_INTRINSIC = re.compile(r"@(llvm\.[\w.]+)\(")
_DECLARED = re.compile(r"\ndeclare [^@\n]*+@(llvm\.[\w.]+)\(")


class LazyBlocks(UserList[Block]):
    """Stands for `Function.blocks`. Any use but a test of its truth reads the body."""

    def __init__(self, read: Callable[[], list[Block]]) -> None:
        self._read = read

    @cached_property
    def data(self) -> list[Block]:  # type: ignore[override]
        return self._read()

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: Any) -> Any:
        return self.data[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.data,)


def parse_lazily(text: str, module: Module, max_nesting: int, first_line: int = 1) -> Module | None:
    """None if the text has to be read as a whole, be it only to say what is wrong with it."""
    is_printed = text.startswith("; ModuleID") and "\nattributes #" in text
    if not is_printed or set(_INTRINSIC.findall(text)) - set(_DECLARED.findall(text)):
        return None
    outline, bodies = _without_bodies(text, first_line)
    parser = _LazyParser(outline, module, max_nesting, first_line)
    parser.bodies = bodies
    try:
        with parsing(parser):
            parser.find_type_definitions()
            if parser.has_typed_pointers:  # Their calls are read in the light of all the others.
                return None
            parser.parse_entities()
            if bodies or parser.missing_metadata(module):
                return None
            parser.resolve_outline()
            verify(module, bodies=False)
    except ParseError:
        return None
    return module


def _without_bodies(text: str, line: int) -> tuple[str, dict[int, tuple[int, int, str]]]:
    """The text with blank lines for bodies, and where each is, by the line of its heading."""
    parts, bodies, at = [], {}, 0
    while heading := _HEADING.search(text, at):
        start = heading.end()
        parts.append(text[at:start])
        line, at = line + parts[-1].count("\n"), start
        end = _TOP_LEVEL.search(text, start)
        if end and end[0] == "\n}":
            at, lines = end.end(), text.count("\n", start, end.end())
            parts.append("\n" * lines + "}")
            bodies[line] = start, at, text
            line += lines
    return "".join((*parts, text[at:])), bodies


class _LazyParser(ModuleParser):
    bodies: dict[int, tuple[int, int, str]]

    def body(self, function: Function) -> None:
        if (place := self.bodies.pop(function.span.line, None)) is None:
            raise self.error("this body is not laid out as LLVM prints one")
        self.expect("{")
        self.expect("}")
        read = partial(self._read, function, self.next_number, *place)
        function.blocks = cast(list[Block], LazyBlocks(read))

    def resolve_outline(self) -> None:
        """No body may add a declaration later, while someone is looping over the functions."""
        functions, written = self.module.functions, dict(self.module.functions)
        self.resolve(self.module)
        for marker in filter(None, map(upgrade.modern_marker, written.values())):
            functions.setdefault(marker.name, marker)
        self._intrinsics = {  # Calls of the others are upgraded.
            n: f for n, f in written.items() if n.startswith("llvm.") and functions.get(n) is f
        }

    def _read(
        self, function: Function, number: int, start: int, end: int, text: str
    ) -> list[Block]:
        unread, function.blocks = function.blocks, []
        self.start_on("{" + text[start:end], function.span.line)
        self.next_number, self.metadata_refs = number, {}
        self.group_uses, self.direct_calls, self.ambiguous_calls = [], [], []
        alone = replace(self.module, functions=self._intrinsics | {function.name: function})
        try:
            with parsing(self):
                super().body(function)
                if self.peek():
                    raise self.expected("a function, global or other definition")
                self.resolve(alone)
                verify_function(function, self.module)
        except BaseException:
            function.blocks = unread
            raise
        return function.blocks
