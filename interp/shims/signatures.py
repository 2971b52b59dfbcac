"""The notation for a shim's type and effects, as in `ptr(ptr write returned, ptr read) errno`.

A type is one of `_TYPES`, or several with `|` between. A `?` after it makes a parameter optional,
and `...` takes any further arguments. The words of `_USES` follow a pointer parameter, and those
of `_EFFECTS` follow the parentheses.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from interp.machine.effects import Effect, Use
from semantics.types import (
    DOUBLE,
    FLOAT,
    I32,
    I64,
    VOID,
    FloatType,
    IntType,
    PointerType,
    StructType,
    Type,
    VectorType,
    lane_type,
)

_TYPES: dict[str, Callable[[Type], bool]] = {
    "void": lambda type: type is VOID,
    **dict.fromkeys(("int", "unsigned"), lambda type: type is I32),
    **dict.fromkeys(("long", "size"), lambda type: type is I32 or type is I64),
    "iN": lambda type: isinstance(type, IntType),
    "float": lambda type: type is FLOAT,
    "double": lambda type: type is DOUBLE,
    "longdouble": lambda type: isinstance(type, FloatType) and type.bits >= 64,
    "fp": lambda type: isinstance(lane_type(type), FloatType),  # or a vector of them
    "ptr": lambda type: isinstance(type, PointerType),
    "vector": lambda type: isinstance(type, VectorType),
    "pair": lambda type: isinstance(type, StructType) and len(type.fields) == 2,
    "any": lambda type: type is not VOID,
}
_USES = {
    "read": Use.READ,
    "write": Use.WRITE,
    "frees": Use.FREE,
    "captures": Use.CAPTURE,
    "returned": Use.NONE,  # the result may be based on it
}
_INACCESSIBLE = Effect.READ_INACCESSIBLE | Effect.WRITE_INACCESSIBLE
_EFFECTS = {
    "errno": Effect.WRITE_ERRNO,
    "io": _INACCESSIBLE | Effect.DIVERGE | Effect.WRITE_ERRNO,
    "state": _INACCESSIBLE,  # the library's own variables
    "allocates": _INACCESSIBLE,
    "indirect": Effect.READ_OTHER | Effect.WRITE_OTHER,  # through pointers that it loads or kept
    "frees": Effect.FREE,  # through such a pointer
    "sync": Effect.SYNC,
    "noreturn": Effect.DIVERGE,
    "jumps": Effect.UNWIND,  # it works on the machine's frames, as longjmp does
}
_THROUGH = {Use.READ: Effect.READ_ARGMEM, Use.WRITE: Effect.WRITE_ARGMEM, Use.FREE: Effect.FREE}
_FORM = re.compile(r"([\w|]+)\((.*)\)(.*)")


@dataclass(frozen=True, slots=True)
class Formal:
    """One parameter of a signature."""

    type: str
    uses: Use = Use.NONE
    is_returned: bool = False
    is_optional: bool = False

    @property
    def is_unsigned(self) -> bool:
        return self.type in ("unsigned", "size")


@dataclass(frozen=True, slots=True)
class Signature:
    result: str
    parameters: tuple[Formal, ...]
    rest: Formal | None
    words: frozenset[str]  # those of `_EFFECTS`
    effects: Effect

    @classmethod
    def parse(cls, text: str) -> Signature:
        form = _FORM.fullmatch(text)
        assert form is not None, text
        parameters = [_formal(*each.split()) for each in form[2].split(",") if each]
        words = frozenset(form[3].split())
        effects = Effect.NONE if "noreturn" in words else Effect.RETURN
        for word in words:
            effects |= _EFFECTS[word]
        for use, effect in _THROUGH.items():
            if any(use in each.uses for each in parameters):
                effects |= effect
        rest = parameters.pop() if parameters and parameters[-1].type == "..." else None
        return cls(form[1], tuple(parameters), rest, words, effects)

    def parameter(self, index: int, count: int) -> Formal:
        """In a call with `count` arguments."""
        formals = self._given(count)
        formal = formals[index] if index < len(formals) else self.rest
        assert formal is not None
        return formal

    def fits(self, result: Type, arguments: Sequence[Type]) -> bool:
        formals = self._given(len(arguments))
        return (
            (len(arguments) == len(formals) or len(arguments) > len(formals) and bool(self.rest))
            and _fits(self.result, result)
            and all(map(_fits, (each.type for each in formals), arguments))
        )

    def _given(self, count: int) -> Sequence[Formal]:
        is_short = count < len(self.parameters)
        return [each for each in self.parameters if not (is_short and each.is_optional)]


def _formal(type: str, *words: str) -> Formal:
    uses = Use.NONE
    for word in words:
        uses |= _USES[word]
    return Formal(type.removesuffix("?"), uses, "returned" in words, type.endswith("?"))


def _fits(names: str, type: Type) -> bool:
    return any(_TYPES[name](type) for name in names.split("|"))
