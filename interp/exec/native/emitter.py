"""The text of one LLVM function, with guards. It holds only numbers and names of our own."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import count
from typing import Any

from interp.exec.native.lowering import Template, Word

_LOOP, _TABLE_CHANGED = "loop", "table changed"
_MOST_KNOWN = 400  # entries that are carried through a join; long live ranges are slow to compile


@dataclass(slots=True, eq=False)
class Preheader:
    """What does not change in a loop is computed before it, where the names begin with %h."""

    blocks: set[str]
    preheader: list[str] = field(default_factory=list)
    known: dict[str, str] = field(default_factory=dict)


class Emitter:
    """`known` is what holds on every path to here: values by their text, and passed guards.

    Guards are gathered, and tested only where going on would be unsafe or have an effect.
    """

    def __init__(self) -> None:
        self.lines: list[Any] = []  # text, and lists of it that are still growing
        self.known: dict[object, Any] = {}
        self.label = ""
        self.failed: Word = 0
        self._serials = count()

    def text(self) -> str:
        return "\n".join(each if isinstance(each, str) else "\n".join(each) for each in self.lines)

    def name(self, prefix: str = "%v") -> str:
        return f"{prefix}{next(self._serials)}"

    def do(self, text: str) -> None:
        self.lines.append(text)

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")

    def fresh(self, text: str) -> str:
        """A value that may differ each time."""
        name = f"%v{next(self._serials)}"
        self.lines.append(f"{name} = {text}")
        return name

    def op(self, text: str) -> str:
        """A value that depends only on its operands, and is safe to compute anywhere."""
        name: str | None = self.known.get(text)
        if name is None:
            if "%v" not in text and (loop := self.loop) is not None:
                return self._hoist(loop, text)
            name = self.known[text] = self.fresh(text)
        return name

    def from_table(self, text: str) -> str:
        """A load that gives the same until `table_changed`."""
        if "%v" not in text and (loop := self.loop) is not None:
            return self._hoist(loop, text)
        key = _TABLE_CHANGED, text
        if key not in self.known:
            self.known[key] = self.fresh(text)
        return str(self.known[key])

    def table_changed(self) -> None:
        """A loop that does this starts again from its preheader."""
        self.known = {
            key: value
            for key, value in self.known.items()
            if key != _LOOP and not (isinstance(key, tuple) and key[0] == _TABLE_CHANGED)
        }

    @property
    def loop(self) -> Preheader | None:
        """The loop whose preheader is on every path to here."""
        return self.known.get(_LOOP)

    def enter_loop(self, loop: Preheader | None) -> None:
        self.known.pop(_LOOP, None)
        if loop is not None:
            self.known[_LOOP] = loop

    def at(self, base: str, offset: Word) -> str:
        return self.op(f"getelementptr i8, ptr {base}, i64 {offset}") if offset != 0 else base

    def near(self, base: str, offset: Word) -> str:
        """An address that is computed again for each use, so that it takes no register."""
        return self.fresh(f"getelementptr i8, ptr {base}, i64 {offset}") if offset != 0 else base

    def load(self, type: str, base: str, offset: Word) -> str:
        return self.fresh(f"load {type}, ptr {self.near(base, offset)}, align 1")

    def store(self, type: str, word: Word, base: str, offset: Word) -> None:
        self.do(f"store {type} {word}, ptr {self.near(base, offset)}, align 1")

    def either(self, a: Word, b: Word) -> Word:
        return b if a == 0 else a if b == 0 else self.op(f"or i1 {a}, {b}")

    def fail_if(self, condition: Word) -> None:
        if condition != 0 and (key := ("passed", condition)) not in self.known:
            self.known[key] = True
            self.failed = self.either(self.failed, condition)

    def test_guards(self, exit: str) -> None:
        if self.failed != 0:
            label = self.name("b")
            self.do(f"br i1 {self.failed}, label %{exit}, label %{label}, !prof !0")
            self.failed = 0
            self.start(label)

    def expand(self, template: Template, words: list[Word]) -> list[Word]:
        names = [each for each in words if isinstance(each, str)]
        for line in template.lines:
            names.append(self.op(line.format(*names)))
        for guard in template.guards:
            self.fail_if(guard if isinstance(guard, int) else names[int(guard[1:-1])])
        return [
            each if isinstance(each, int) else names[int(each[1:-1])] for each in template.results
        ]

    def join(self, paths: list[dict[object, Any]]) -> None:
        first, *others = paths
        if others and len(first) > _MOST_KNOWN:
            first = {_LOOP: first[_LOOP]} if _LOOP in first else {}
        for other in others:
            first = {key: value for key, value in first.items() if other.get(key) == value}
        self.known = first

    def _hoist(self, loop: Preheader, text: str) -> str:
        if (name := loop.known.get(text)) is None:
            name = loop.known[text] = self.name("%h")
            loop.preheader.append(f"{name} = {text}")
        return name
