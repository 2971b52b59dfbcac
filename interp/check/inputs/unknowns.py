"""The source of every part of an input: open while searching, and fixed while confirming."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from semantics.terms import INPUT, Assignment, Term, apply, bind, const, variable

# Hints: what sampling mostly draws, simplest first.
EITHER = (0, 1)
SOMETIMES = (0, 0, 0, 1)
RARELY = (0,) * 11 + (1,)
OFFSETS = (0,) * 10 + (4, 8, 1, 2, 3, 16)

POINTS_TO = "points to"  # how the name of a table of stored pointers ends
_BLOCKS = (1, 2, 9, 10, 11, 12, 255, 254, 253)

_STATES = ("uninit", "undef", "poison")


class Unknowns:
    def __init__(self, assignment: Assignment | None = None) -> None:
        self.assignment = assignment

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        """One unknown, or with a key, one entry of an unknown table."""
        given = self.assignment
        if given is not None and all(each.value is not None for each in key):
            entry = tuple(each.ones for each in key)
            value = given.tables.get(name, {}).get(entry) if key else given.values.get(name)
            return const(width, (hint[0] if hint else 0) if value is None else value)
        term = apply(name, width, key, hint) if key else variable(name, width, INPUT, hint)
        return term if given is None else bind([term], given, INPUT)[0]

    def usual(self, name: str, width: int, key: Sequence[Term]) -> Term:
        """The same, where there is reason to think that any value but zero is of no use."""
        return self.get(name, width, key)


class RandomUnknowns(Unknowns):
    """Draws each unknown when it is first asked for, and keeps what it drew."""

    assignment: Assignment

    def __init__(self, random: Random) -> None:
        super().__init__(Assignment())
        self.random, self.boldness = random, random.choice((0.05, 0.2, 0.5))
        self.pointer_density = random.choice((0.1, 0.6, 0.95))
        self._settled: set[tuple[str, tuple[int | None, ...]]] = set()

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        values = tuple(each.value for each in key)
        if (name, values) not in self._settled and None not in values:
            self._settled.add((name, values))
            drawn = self._draw(name, width, hint) & (1 << width) - 1
            if drawn != (hint[0] if hint else 0) and key:
                self.assignment.tables.setdefault(name, {})[tuple(k.ones for k in key)] = drawn
            elif not key:
                self.assignment.values[name] = drawn
        return super().get(name, width, key, hint)

    def usual(self, name: str, width: int, key: Sequence[Term]) -> Term:
        self._settled.add((name, tuple(each.value for each in key)))
        return self.get(name, width, key)

    def _draw(self, name: str, width: int, hint: tuple[int, ...] | None) -> int:
        random = self.random
        if name.endswith(POINTS_TO):  # or no function that follows a stored pointer would get far
            return random.choice(_BLOCKS) if random.random() < self.pointer_density else 0
        if hint:
            return random.choice(hint) if random.random() < 2 * self.boldness else hint[0]
        if random.random() < self.boldness:
            return random.choice(
                (-1, 1 << width - 1, (1 << width - 1) - 1, random.getrandbits(width))
            )
        return random.getrandbits(random.choice((0, 1, 2, 3, 7)))


class DefinedUnknowns(RandomUnknowns):
    """Random, but nothing is poison, undef or never written. It lists what could have been."""

    def __init__(self, random: Random) -> None:
        super().__init__(random)
        self.pointer_density = max(self.pointer_density, 0.95)
        self.states: dict[tuple[str, tuple[int, ...]], int] = {}  # each with its width

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        if not name.endswith(_STATES):
            return super().get(name, width, key, hint)
        if all(each.value is not None for each in key):
            self.states[name, tuple(each.ones for each in key)] = width
        return Unknowns.get(self, name, width, key)

    def with_one_state(self, names: tuple[str, ...]) -> Assignment | None:
        """The same input, with one more byte or value in a state of one of those names."""
        if not (left := [each for each in self.states if each[0].endswith(names)]):
            return None
        name, key = self.random.choice(left)
        found, ones = self.assignment.copy(), (1 << self.states.pop((name, key))) - 1
        if key:
            found.tables.setdefault(name, {})[key] = ones
        else:
            found.values[name] = ones
        return found


class Stripes(RandomUnknowns):
    """The usual input, but with every other byte of the caller's memory in one special state.

    `number` is the value of each integer argument.
    """

    def __init__(self, state: str, number: int) -> None:
        super().__init__(Random(0))
        self._state, self._number, self._is_odd = state, number, False

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        self._is_odd = bool(key) and bool(key[-1].ones & 1)
        return super().get(name, width, key, hint)

    def _draw(self, name: str, width: int, hint: tuple[int, ...] | None) -> int:
        if name.endswith(POINTS_TO) and self._state == "pointers":
            return _BLOCKS[2]
        if self._is_odd and name.endswith(self._state):
            return -1
        return hint[0] if hint else self._number * name.startswith("argument")
