"""What `opt -print-after-all` and `-print-changed` print, as a sequence of modules.

Without `-print-module-scope` most dumps hold one function. That takes its place in the module
before it. Its attribute groups and metadata are numbered afresh and not printed, so they are lost.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from interp.ir.errors import ParseError
from interp.ir.filtered import MARKERS, declare_missing_callees
from interp.ir.lazy import parse_lazily
from interp.ir.lexer import parsing
from interp.ir.literals import read_name
from interp.ir.nodes import Module, PassDump
from interp.ir.parse_module import ModuleParser
from interp.ir.verifier import verify, verify_function
from semantics.errors import InputError

_BANNER = r"(?:; )?\*\*\* IR (.*?) \*\*\*.*"
_START = re.compile(rf"^(?:{_BANNER}|BISECT: .*|(?=; ModuleID))", re.MULTILINE)
_PASS = re.compile(r"Dump (After|Before) (.*?)(?: on (.*))?")
_DEFINITION = re.compile(
    r'^(?:; Function Attrs: (.*?)\r?\n)?(define [^@\n]*@("[^"]*"|[-\w$.]+).*(?s:.*?)\n\})', re.M
)
_DEFINED = re.compile(r'^define [^@\n]*@("[^"]*"|[-\w$.]+)', re.MULTILINE)
_NUMBERED = re.compile(r"[!#][0-9]+")
_NODE = re.compile(r"^(?:attributes )?([!#][0-9]+) = (.*)", re.MULTILINE)
_ATTACHMENT = re.compile(r"!([-\w.]+) ![0-9]+")
_CALL_GROUP = re.compile(r"\) #[0-9]+")
_OWN_GROUP = re.compile(r" #[0-9]+(?= [^\n]*\{\r?\n| \{\r?\n)")
_NO_MEANING = {*MARKERS, "dbg", "prof", "annotation", "DIAssignID", "srcloc", "unpredictable"}
_ADVICE = "give opt -print-module-scope"


@dataclass(frozen=True, slots=True)
class _Dump:
    passes: str
    unit: str
    text: str
    line: int

    @property
    def is_module(self) -> bool:
        return self.text.startswith("; ModuleID") or not self.passes


def has_snapshots(text: str) -> bool:
    """A banner alone does not tell, since one is often pasted along with a function."""
    if "*** IR " not in text:
        return False
    names = _DEFINED.findall(text)
    is_banner_bare = text.startswith("*** IR ") or "\n*** IR " in text
    return len(set(names)) < len(names) or is_banner_bare or "\n; Loop:" in text


def read_snapshots(text: str, path: str, max_nesting: int) -> list[Module]:
    """The first, and each that differs from the one before it."""
    dumps = list(_dumps(text))
    if not dumps:
        raise InputError(f"{path}: none of these dumps holds a whole function; {_ADVICE}")
    reader = _Reader(text, path, max_nesting)
    if not dumps[0].is_module:
        reader.start_from(next((each for each in dumps if each.is_module), None))
    return [module for dump in dumps if (module := reader.read(dump))]


def _dumps(text: str) -> Iterator[_Dump]:
    """A loop is dumped without its function, so its changes go with that function's next dump."""
    starts = list(_START.finditer(text))
    skipped: set[str] = set()
    passes, unit, at, line = "", "", 0, 1
    for start in (*starts, None):
        chunk = text[at : start.start() if start else None]
        body = chunk.lstrip("\r\n")
        if _DEFINED.search(body) or body.startswith("; ModuleID"):
            name = unit.rpartition(" in function ")[2].strip("()")
            passes = "loop passes and " * (name in skipped) + passes
            skipped.discard(name)
            first = line + chunk.count("\n") - body.count("\n")
            yield _Dump(passes, unit, body, first)
            passes = ""
        elif "; Loop:" in body:
            skipped.add(unit.rpartition(" in function ")[2])
        if start is not None:
            at, line = start.end(), line + chunk.count("\n")
            if named := _PASS.fullmatch(start[1] or ""):
                is_after, unit = named[1] == "After", named[3] or ""
                passes = named[2] if is_after else f"what ran before {named[2]}"
            elif start[0]:
                passes = ""


class _Reader:
    def __init__(self, text: str, path: str, max_nesting: int) -> None:
        self._blank, self._max_nesting = Module(path, text), max_nesting
        self._last = self._blank
        self._whole = ""
        # Function -> its text without numbers, and with what they stand for, if that is known.
        self._seen: dict[str, tuple[str, str | None]] = {}

    def start_from(self, later: _Dump | None) -> None:
        """A later module lends its layout, types and globals, but no function's body."""
        if later is None:
            warning = f"the dumps have no data layout, so the default is taken; {_ADVICE}"
            self._blank.warnings.append(f"{self._blank.path}: {warning}")
            return
        module = self._module(later)
        functions = {n: f for n, f in module.functions.items() if not f.blocks}
        self._last = replace(module, functions=functions)

    def read(self, dump: _Dump) -> Module | None:
        if dump.is_module and dump.text.rstrip() == self._whole:
            return None
        changed, is_new = self._changes(dump)
        omitted: dict[str, str] = {}
        if dump.is_module:
            module, self._whole = self._module(dump), dump.text.rstrip()
        elif changed or is_new:
            module, omitted = self._functions(dump)
            self._whole = ""
        else:
            return None
        passes = dump.passes or "what ran last"
        self._last = replace(module, dump=PassDump(passes, changed, omitted))
        return self._last

    def _changes(self, dump: _Dump) -> tuple[tuple[str, ...], bool]:
        """The functions that differ, and whether some are new."""
        nodes = {number: _NUMBERED.sub("", node) for number, node in _NODE.findall(dump.text)}
        changed, known = [], len(self._seen)
        for attributes, text, spelling in _DEFINITION.findall(dump.text):
            bare = attributes + _NUMBERED.sub("", text)
            full = _NUMBERED.sub(lambda m: nodes.get(m[0], ""), text) if dump.is_module else None
            old_bare, old_full = self._seen.get(name := read_name(spelling), (bare, full))
            if old_bare != bare or None not in (full, old_full) and old_full != full:
                changed.append(name)
            self._seen[name] = bare, full
        return tuple(changed), len(self._seen) > known

    def _module(self, dump: _Dump) -> Module:
        def blank() -> Module:
            return Module(self._blank.path, self._blank.text)

        if module := parse_lazily(dump.text, blank(), self._max_nesting, dump.line):
            return module
        parser = ModuleParser(dump.text, blank(), self._max_nesting, dump.line)
        with parsing(parser):
            verify(module := parser.parse())
        return module

    def _functions(self, dump: _Dump) -> tuple[Module, dict[str, str]]:
        last = self._last
        part = Module(last.path, last.text, last.layout, types=dict(last.types))
        omitted = dict(last.dump.omitted) if last.dump else {}
        for _, text, spelling in _DEFINITION.findall(dump.text):
            lost = [f"!{kind}" for kind in sorted(set(_ATTACHMENT.findall(text)) - _NO_MEANING)]
            lost += ["call-site attributes"] * bool(_CALL_GROUP.search(text, text.index("\n")))
            omitted[read_name(spelling)] = ", ".join(lost)
        text = _DEFINITION.sub(_with_own_attributes, dump.text)
        parser = ModuleParser(text, part, self._max_nesting, dump.line)
        try:
            with parsing(parser):
                parser.parse()
            new = part.definitions()
            for name in new.keys() & last.functions.keys():
                strings = {k: v for k, v in last.functions[name].attributes.items() if k[0] == '"'}
                new[name].attributes = strings | new[name].attributes
            functions = part.functions | last.functions | new
            module = replace(last, functions=functions, warnings=list(last.warnings))
            declare_missing_callees(module, parser.direct_calls)
            for function in new.values():
                verify_function(function, module)
        except ParseError as error:
            cause = f"{error.cause}; this dump has only a function, so {_ADVICE}"
            raise ParseError(error.path, error.line, error.column, cause, error.source) from None
        return module, {name: lost for name, lost in omitted.items() if lost}


def _with_own_attributes(definition: re.Match[str]) -> str:
    """The comment above a function spells out its group, but for string attributes."""
    comment = definition[0].removesuffix(definition[2])
    return comment + _OWN_GROUP.sub(lambda _: f" {definition[1] or ''}", definition[2], count=1)
