"""The words and numbers in a rewrite's code, which tell what it looks for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from types import CodeType, FunctionType, MethodType

from interp.fuzz.randomness import RandomSource
from interp.ir import Number
from interp.ir.intrinsics import base_name
from semantics.types import Type

_OURS = ("interp", "semantics", "memory")


@dataclass(frozen=True, slots=True)
class Vocabulary:
    words: frozenset[str] = frozenset()
    integers: tuple[int, ...] = ()
    floats: tuple[float, ...] = ()

    def pick(self, rng: RandomSource, options: Sequence[str], percent: int = 80) -> str:
        """Mostly one that the code names, if it names any."""
        named = self.among(options)
        return rng.pick(named if named and rng.chance(percent) else options)

    def among(self, options: Sequence[str]) -> list[str]:
        return [each for each in options if each in self.words] if self.words else []


def vocabulary_of(rewrite: object) -> Vocabulary:
    """From its literals, and from the tables and the helpers of the user's that it names."""
    found = list(_literals(rewrite, {}))
    texts = (each for each in found if isinstance(each, str) and " " not in each)
    return Vocabulary(
        frozenset(base_name(each.lower()).removeprefix("llvm.").strip(".") for each in texts),
        tuple(sorted({each for each in found if type(each) is int})),
        tuple(sorted({each for each in found if type(each) is float and each == each})),
    )


def _literals(value: object, seen: dict[int, object]) -> Iterator[object]:
    if id(value) in seen:
        return
    seen[id(value)] = value  # It is kept alive, so that no other takes its id.
    parts: list[object] = []
    match value:
        case str() | int() | float():
            yield value
        case Type():
            yield str(value)
        case Number():
            parts = [value.type, value.bits]
        case dict():
            parts = [*value, *value.values()]
        case tuple() | list() | set() | frozenset():
            parts = [*value]
        case CodeType():
            parts = [*value.co_consts, *value.co_names]
        case partial():
            parts = [value.func, value.args, value.keywords]
        case MethodType():
            parts = [value.__self__]
        case FunctionType() if _is_users(value):
            named = (value.__globals__.get(name) for name in _names(value.__code__))
            cells = (cell.cell_contents for cell in value.__closure__ or ())
            parts = [value.__code__, value.__defaults__, *named, *cells]
        case type() if _is_users(value):
            parts = [each for name, each in vars(value).items() if not name.startswith("__")]
            parts += [vars(value).get("__call__"), vars(value).get("__init__")]
        case _ if callable(value) and _is_users(type(value)):
            parts = [type(value), getattr(value, "__dict__", None)]
    for part in parts:
        yield from _literals(part, seen)


def _is_users(definition: FunctionType | type) -> bool:
    return str(definition.__module__).partition(".")[0] not in (*_OURS, "builtins")


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
