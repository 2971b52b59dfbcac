"""One function out of a module's text, with just what it names, much as llvm-extract gives it.

It works on text as LLVM prints it, since parsing the whole module after every pass would take
longer than the checks. Equal functions get equal text, which is what the cache is keyed by.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property

_NAME = r'(?:"[^"]*"|[-\w$.]+)'
_FUNCTION = re.compile(
    rf"^(?:(define [^@\n]*(@{_NAME}).*\n(?:[^}}].*\n|\n)*+}})|(declare [^@\n]*(@{_NAME}).*))", re.M
)
_DEFINITION = re.compile(rf"^(?:attributes )?([%@]{_NAME}|[!#][0-9]+) = .*", re.MULTILINE)
_SETTING = re.compile(r"^(?:target |!llvm\.errno\.tbaa ).*", re.MULTILINE)
# In these two, a string is matched only so that nothing inside it is.
_MENTION = re.compile(rf'[%@]{_NAME}|[!#][0-9]+|"[^"]*"')
_NO_MEANING = re.compile(
    r'("[^"]*")'
    r"|,? !(?:dbg|DIAssignID) ![0-9]+| +; preds = .*|^ +(?:#dbg_|.*call void @llvm\.dbg\.).*\n"
    rf"|,? comdat(?:\(\${_NAME}\))?(?=[ ,]|$)",
    re.MULTILINE,
)
_LINKAGE = re.compile(r"define (private|internal|available_externally|(?:linkonce|weak)(?:_odr)?) ")
_FAST = re.compile(r"define (?:private|internal) fastcc ")
_CALLEE = re.compile(
    r"(^define (?:private|internal) |^  (?:%\S+ = )?(?:\w*tail )?(?:call|invoke) "
    rf"(?:(?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) )*)(fastcc )?([^@\n]*(@{_NAME})\()",
    re.MULTILINE,
)
_LOCAL_VARIABLE = re.compile(rf'(@{_NAME} = )(?:private|internal) (?=(?:[^ "]+ )*?global )')
_ONLY_DEFINED = re.compile(r"(?: (?:prefix|prologue|personality) .*?)?(?: ![\w.]+ ![0-9]+)* \{$")
_UNNAMED_ADDR = re.compile(
    r"\) (?:local_)?unnamed_addr"
)  # It only lets the linker merge functions.
_DEBUG_NODE = re.compile(r"= (?:distinct )?!DI.*")


class PrintedModule:
    """Functions and globals go by their spelling, with the `@`."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def _functions(self) -> dict[str, str]:
        found = _FUNCTION.findall(self.text)
        return {name or other: body or line for body, name, line, other in found}

    @cached_property
    def _lines(self) -> dict[str, str]:
        return {each[1]: each[0] for each in _DEFINITION.finditer(self.text)}

    def definitions(self) -> list[str]:
        return [name for name, text in self._functions.items() if text.startswith("define")]

    def globals(self) -> list[str]:
        return [*self._functions, *(name for name in self._lines if name[0] == "@")]

    def defines(self, name: str) -> bool:
        return self._functions.get(name, "").startswith("define")

    def is_emptied(self, name: str) -> bool:
        """The inliner leaves a function that it has made dead like this, to delete it later."""
        lines = self._functions[name].split("\n")[1:-1]
        return bool(self.linkage(name)) and [x for x in lines if x[:1] == " "] == ["  unreachable"]

    def linkage(self, name: str) -> str:
        found = _LINKAGE.match(self._functions.get(name, ""))
        return found[1] if found else ""

    def is_local_variable(self, name: str) -> bool:
        return _LOCAL_VARIABLE.match(self._lines.get(name, "")) is not None

    def globals_used(self, name: str) -> Counter[str]:
        """How often the function's body names each."""
        body = self._functions[name].partition("\n")[2]
        return Counter(each for each in _MENTION.findall(body) if each[0] == "@")

    def own_text(self, name: str) -> str:
        """It changes when the function does, and not with the globals that it names."""
        return self._closure([name], {name}, sigils="!#")

    def extract(self, name: str, bodies: Collection[str] = (), others: Iterable[str] = ()) -> str:
        """Callees not among `bodies` are only declared, and no function is internal any more.

        `others` are globals to take along, used or not.
        """
        return self._closure([name, *others], {name, *bodies}, sigils="%@!#")

    @cached_property
    def _fast(self) -> set[str]:
        return {name for name, text in self._functions.items() if _FAST.match(text)}

    def _as_exported(self, found: re.Match[str]) -> str:
        """An internal function's convention is the compiler's choice, so `fastcc` and the default
        change places. A call that did not match it still does not.
        """
        start, convention, rest, name = found.groups()
        return f"{start}{'' if convention else 'fastcc '}{rest}" if name in self._fast else found[0]

    def _has(self, name: str) -> bool:
        return name in self._lines or name in self._functions

    def _entity(self, name: str, bodies: Collection[str]) -> str:
        if name not in self._functions:
            line = self._lines[name]
            if name[0] == "!":
                return _DEBUG_NODE.sub("= !{}", line)
            return _LOCAL_VARIABLE.sub(r"\1", _NO_MEANING.sub(r"\1", line), count=1)
        text = self._functions[name]
        if name not in bodies and self.defines(name):
            text = _ONLY_DEFINED.sub("", text.partition("\n")[0])
        text = _CALLEE.sub(self._as_exported, text) if self._fast else text
        text = _NO_MEANING.sub(r"\1", _LINKAGE.sub("define ", text, count=1))
        text = _UNNAMED_ADDR.sub(")", text, count=1)
        return text if name in bodies else re.sub("^define", "declare", text)

    def _closure(self, roots: list[str], bodies: Collection[str], sigils: str) -> str:
        """Those and all that they lead to. Groups and metadata are numbered afresh."""
        seen, numbers, counts = set(roots), dict[str, str](), Counter[str]()
        texts = [self._entity(n, bodies) for n in dict.fromkeys(roots) if self._has(n)]
        texts += _SETTING.findall(self.text) if "@" in sigils else []

        def follow(found: re.Match[str]) -> str:
            name = found[0]
            if name[0] in sigils and name not in seen:
                seen.add(name)
                if self._has(name):
                    texts.append(self._entity(name, bodies))
                if name[0] in "!#":
                    numbers[name] = f"{name[0]}{counts[name[0]]}"
                    counts[name[0]] += 1
            return numbers.get(name, name)

        done = [_MENTION.sub(follow, text) for text in texts]  # which grows meanwhile
        order = ("target", "%", "@", "define", "declare", "attributes", "!")
        sections = ([text for text in done if text.startswith(start)] for start in order)
        return "\n".join("\n".join(lines) + "\n" for lines in sections if lines)
