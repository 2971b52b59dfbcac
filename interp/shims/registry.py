"""Looking up a built-in function by its name and the shape of its call."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from semantics.rules import intrinsic_base
from semantics.terms import Term
from semantics.types import VOID, FloatType, IntType, PointerType, Type
from semantics.values import Value

if TYPE_CHECKING:
    from interp.machine.calls import Call
    from interp.machine.machine import Machine

    # Gives the result, or None if it moved control itself.
    Run = Callable[[Machine, Call], Value | None]


@dataclass(frozen=True, slots=True)
class Builtin:
    """`shape` is a regular expression over a call's types, the result first, as in `p:ii`.

    The letters are v (void), i (integer), p (pointer), f (float) and x (anything else).
    """

    run: Run
    shape: str
    checks_arguments: bool = False  # it holds its arguments to their attributes itself


class Library(dict[str, Builtin]):
    def __init__(self, *parts: Library) -> None:
        super().__init__(item for part in parts for item in part.items())

    def define(
        self, shape: str, *names: str, checks_arguments: bool = False
    ) -> Callable[[Run], Run]:
        def register(run: Run) -> Run:
            self.update(dict.fromkeys(names, Builtin(run, shape, checks_arguments)))
            return run

        return register

    def find(self, call: Call) -> Builtin | None:
        builtin = self.get(call.name) or self.get(plain_name(call.name))
        if builtin is None:
            return None
        letters = "".join(_letter(operand.type) for operand in call.instruction.operands)
        fits = re.fullmatch(builtin.shape, f"{_letter(call.instruction.type)}:{letters}")
        return builtin if fits else None


_RUST_PREFIX = re.compile(r"^_RNvC\w+_7___rustc\d+_")  # differs from one rustc to the next


def plain_name(name: str) -> str:
    """Without an intrinsic's types, or the mangling of Rust's allocator."""
    return intrinsic_base(_RUST_PREFIX.sub("", name))


def integer(machine: Machine, call: Call, index: int) -> Term:
    """An argument that must be one defined value."""
    return machine.definite(call.arguments[index], f"argument {index + 1} of @{call.name}").bits


def _letter(type: Type) -> str:
    letters = {IntType: "i", PointerType: "p", FloatType: "f"}
    return "v" if type == VOID else letters.get(type.__class__, "x")
