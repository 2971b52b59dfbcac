"""Whether what a transformation made can be checked against its source, and if not, why."""

from __future__ import annotations

from dataclasses import dataclass

from interp.ir import GlobalVariable, Module, print_operand
from interp.rewrites.pairing import subject


@dataclass(frozen=True, slots=True)
class TransformFailure:
    """No program came out. `kind` is crash, hang or invalid, for a fault of the transformation.

    Or it is unchecked, or refused: the input is not valid for it, which is the fuzzer's fault.
    """

    kind: str
    message: str
    cause: str = ""  # the line that tells this failure from others


OUTLINED = TransformFailure("unchecked", "the transformation moves code to another function")


def comparable(program: Module, target: Module) -> Module | TransformFailure:
    if not any(function.blocks for function in target.functions.values()):
        return TransformFailure("invalid", "the function is gone")
    if subject(target).signature is not subject(program).signature:
        return TransformFailure("invalid", "the function's type has changed")
    if sum(bool(function.blocks) for function in target.functions.values()) > 1:
        return OUTLINED
    for name, before in program.variables.items():
        after = target.variables.get(name, before)
        if after is not before and _initialiser(after) != _initialiser(before):
            return TransformFailure("unchecked", "the transformation changes a constant")
    return target


def _initialiser(variable: GlobalVariable) -> str | None:
    return print_operand(variable.initializer) if variable.initializer else None
