"""The meaning of every instruction and intrinsic that needs no memory.

A rule is built once for an instruction, and then applied to constants or to variables. Operands
that LLVM requires to be constants, such as a shuffle's mask, must be given as constants.
"""

from __future__ import annotations

import re
from dataclasses import fields

from semantics.errors import Unsupported
from semantics.layout import DataLayout
from semantics.models import Model
from semantics.rules import (
    atomics,
    bitcasts,
    bitwise,
    floats,
    integer_intrinsics,
    integers,
    moves,
    predicated,
    vectorising,
    vectors,
    x86,
)
from semantics.rules.fast_math import fp_class_test
from semantics.rules.lanes import select
from semantics.rules.operation import Builder, Operation, Rule, RuleSite
from semantics.types import StructType, Type, VectorType

__all__ = [
    "Operation",
    "Rule",
    "atomic_update",
    "fp_class_test",
    "has_rule",
    "intrinsic_base",
    "is_pure_intrinsic",
    "rule_for",
    "select",
]

_BUILDERS: dict[str, Builder] = {
    **integers.RULES,
    **bitwise.RULES,
    **integer_intrinsics.RULES,
    **floats.RULES,
    **bitcasts.RULES,
    **moves.RULES,
    **vectors.RULES,
    **vectorising.RULES,
    **predicated.RULES,
    **x86.RULES,
}
_WRAPPERS = r"(?:(?:nxv|v|a|p)\d+)*"
_TYPE_SUFFIX = re.compile(_WRAPPERS + r"(?:[ibfp]\d+|bf16|ppcf128|isVoid)")
# The name of a struct may hold dots, so everything from there on is suffix.
_STRUCT_SUFFIX = re.compile(r"\." + _WRAPPERS + r"(?:sl|s|f)_.*", re.DOTALL)


def intrinsic_base(name: str) -> str:
    """An intrinsic's name without the types that it is overloaded on."""
    if not name.startswith("llvm."):
        return name
    words = _STRUCT_SUFFIX.sub("", name).split(".")
    while len(words) > 2 and _TYPE_SUFFIX.fullmatch(words[-1]):
        words.pop()
    return ".".join(words)


def is_pure_intrinsic(name: str) -> bool:
    """Whether it is an intrinsic that has a rule here, and neither an effect nor UB."""
    return has_rule(name) and not predicated.is_predicated(name)


def has_rule(name: str) -> bool:
    return name.startswith("llvm.") and _builder_for(name) is not None


def rule_for(operation: Operation, model: Model, layout: DataLayout) -> Rule | None:
    """None if there is no rule of that name. Raises Unsupported if there is none at these types."""
    builder = _builder_for(operation.name)
    if builder is None:
        return None
    if any(map(_is_scalable, (operation.type, *operation.operand_types))):
        raise Unsupported(f"{operation.name} on scalable vectors")
    details = {field.name: getattr(operation, field.name) for field in fields(Operation)}
    return builder(RuleSite(**details, model=model, layout=layout))


def atomic_update(operation: str, type: Type, model: Model, layout: DataLayout) -> Rule:
    """What `atomicrmw` stores, as a rule on the old value and the operand."""
    name = f"atomicrmw {operation}"
    if operation not in atomics.UPDATES:
        raise Unsupported(name)
    return atomics.UPDATES[operation](
        RuleSite(name, type, (type, type), model=model, layout=layout)
    )


def _builder_for(name: str) -> Builder | None:
    if predicated.is_predicated(name):
        return predicated.builder_for(intrinsic_base(name), _BUILDERS.get)
    return _BUILDERS.get(intrinsic_base(name)) or x86.builder_for(name)


def _is_scalable(type: Type) -> bool:
    members = type.fields if isinstance(type, StructType) else (type,)
    return any(isinstance(member, VectorType) and member.scalable for member in members)
