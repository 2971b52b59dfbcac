"""Calls that write nothing but the caller's stack slots and return, which a target may drop."""

from __future__ import annotations

from interp.analysis.code import callee_name
from interp.ir import Function, Instruction, Local, Operand
from interp.machine.effects import Effect, Use, permitted_through
from semantics.encoding import leaf_types
from semantics.types import PointerType

_BEYOND_SLOTS = Effect.WRITE & ~Effect.WRITE_ARGMEM | Effect.DIVERGE | Effect.UNWIND


def writes_only_arguments(effects: Effect) -> bool:
    return effects & (_BEYOND_SLOTS | Effect.WRITE_ARGMEM) == Effect.WRITE_ARGMEM


def calls_on_slots(caller: Function, callee: Function) -> tuple[list[Instruction], int]:
    """The calls that may only write through pointers to its slots, and how many others it has."""
    definitions = {each.name: each for each in caller.instructions()}

    def is_harmless(call: Instruction, index: int, argument: Operand) -> bool:
        assert call.call is not None
        declared = [each.attributes for each in callee.parameters[index : index + 1]]
        if Use.WRITE not in permitted_through(*declared, call.call.argument_attributes[index]):
            return True
        if not any(isinstance(each, PointerType) for each in leaf_types(argument.type)):
            return True
        for _ in definitions:
            made = definitions.get(argument.name) if isinstance(argument, Local) else None
            if made is None or made.opcode != "getelementptr":
                return made is not None and made.opcode == "alloca"
            argument = made.operands[0]
        return False

    calls = [e for e in caller.instructions() if e.call and callee_name(e) == callee.name]
    own = [c for c in calls if all(is_harmless(c, *each) for each in enumerate(c.operands))]
    return own, len(calls) - len(own)
