"""Python source under construction. It holds only numbers and names that are made here.

Whatever comes from the input, be it a name, a string or a type, goes in as a named constant.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from interp.exec.jit.symbols import Facts, Int, NotCompiled, Symbol, Symbols, literal
from interp.ir import Block, Instruction

_LOCAL = re.compile(r"\bv[0-9]+")
_DEEPEST = 80  # Python's parser allows 100 levels


class TooDeep(Exception):
    """The code nests further than Python allows."""


Lesson: TypeAlias = tuple[set[Any], object]  # a set of the profile, and a member to add to it


@dataclass(frozen=True, slots=True)
class Point:
    """Where the machine takes over if a line raises `Leave`, and what that says of the program.

    An index past the block's end stands for the edge that an `invoke` has yet to take.
    """

    block: Block
    index: int
    slots: dict[str, Symbol]
    lesson: Lesson | None = None
    unchecked: dict[str, Symbols] | None = None  # registers that have yet to get their form
    prepaid: int = 0  # steps from here on that have been counted already

    @property
    def instruction(self) -> Instruction:
        return self.block.instructions[min(self.index, len(self.block.instructions) - 1)]


class Namespace:
    """The globals that all the compiled code of one run shares."""

    def __init__(self) -> None:
        self.globals: dict[str, Any] = {}
        self._names: dict[int, str] = {}

    def constant(self, value: object) -> str:
        if (name := self._names.get(id(value))) is None:
            name = self._names[id(value)] = f"k{len(self._names)}"
            self.globals[name] = value
        return name


class Source:
    def __init__(self, namespace: Namespace, point: Point) -> None:
        self.constant = namespace.constant
        self.lines: list[str] = []
        self.points: list[Point] = []  # one for each line
        self.point, self.facts = point, Facts()
        self._depth = self._locals = 0

    def line(self, text: str) -> None:
        self.lines.append(" " * self._depth + text)
        self.points.append(self.point)

    @contextmanager
    def indented(self, head: str) -> Iterator[None]:
        self.line(head)
        self._depth, start = self._depth + 1, len(self.lines)
        if self._depth > _DEEPEST:
            raise TooDeep
        try:
            yield
            if len(self.lines) == start:
                self.line("pass")
        finally:
            self._depth -= 1

    @contextmanager
    def aside(self, head: str) -> Iterator[None]:
        """Code that may not run, or not to its end, so that nothing learnt in it holds after."""
        before, self.facts = self.facts, self.facts.copy()
        with self.indented(head):
            yield
        self.facts = before

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """What was learnt from lines that are taken back must go too, so all facts do."""
        length, point = len(self.lines), self.point
        try:
            yield
        except NotCompiled:
            del self.lines[length:], self.points[length:]
            self.point, self.facts = point, Facts(epoch=object())
            raise

    @contextmanager
    def teaching(self, lesson: Lesson | None) -> Iterator[None]:
        before, self.point = self.point, replace(self.point, lesson=lesson)
        yield
        self.point = before

    def fresh(self) -> str:
        self._locals += 1
        return f"v{self._locals}"

    def named(self, text: str) -> str:
        """A local that holds the expression's value."""
        if text.isidentifier():
            return text
        name = self.fresh()
        self.line(f"{name} = {text}")
        return name

    def atom(self, number: Int) -> Int:
        """The same number, as something that costs nothing to mention twice."""
        if number.value is not None:
            return literal(number.value)
        if number.text.isidentifier():
            return self.facts.narrowed(number)
        return replace(number, text=self.named(number.text))

    def assign(self, moves: list[tuple[str, str]]) -> None:
        """Gives each local its expression's value, all at once."""
        pending = {name: text for name, text in moves if name != text}
        reads = {name: set(_LOCAL.findall(text)) - {name} for name, text in pending.items()}
        readers = Counter(each for names in reads.values() for each in names)
        ready = [name for name in pending if not readers[name]]
        for name in ready:
            self.line(f"{name} = {pending.pop(name)}")
            readers.subtract(reads[name])
            ready += [each for each in sorted(reads[name]) if each in pending and not readers[each]]
        if pending:
            self.line(f"{', '.join(pending)} = {', '.join(pending.values())}")

    def leave_if(self, condition: str) -> None:
        self.line(f"if {condition}: raise Leave")

    def forbid(self, condition: Int) -> None:
        """Leaves if a condition holds. Leaving is always safe, so it may say so too often."""
        if condition.value is None:
            self.leave_if(condition.text)
            self.facts.learn(condition.if_false)
        elif condition.value:
            self.line("raise Leave")

    def confine(self, number: Int, low: int, high: int) -> Int:
        """Leaves unless the number itself, not just its value modulo a width, is in a range."""
        number = self.facts.narrowed(number)
        if number.lies_in(low, high):
            return number
        number = self.atom(number)
        self.forbid(negation(between(number, low, high)))
        least, greatest = max(low, number.low), min(high, number.high)
        return replace(number, low=least, high=greatest) if least <= greatest else literal(low)


def negation(condition: Int) -> Int:
    """Nothing else writes `(not `, so a text that starts so is all one negation."""
    if condition.value is not None:
        return literal(1 - condition.value)
    text = condition.text
    text = text[5:-1] if text.startswith("(not ") else f"(not {text})"
    return Int(text, 0, 1, 1, condition.if_false, condition.if_true)


def between(number: Int, low: int, high: int) -> Int:
    """A condition, with only the comparisons that the number's bounds leave open."""
    if number.lies_in(low, high) or number.high < low or number.low > high:
        return literal(number.lies_in(low, high) & 1)
    name = number.text
    outside: tuple[str, int, int] | None = None
    if number.low >= low:
        text, outside = f"({name} <= {literal(high).text})", (name, high + 1, number.high)
    elif number.high <= high:
        text, outside = f"({name} >= {literal(low).text})", (name, number.low, low - 1)
    else:
        text = f"({literal(low).text} <= {name} <= {literal(high).text})"
    if not name.isidentifier():
        return Int(text, 0, 1)
    return Int(text, 0, 1, 1, ((name, low, high),), (outside,) if outside else ())
