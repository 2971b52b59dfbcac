"""Operations that only move values or fields about, and so keep masks and provenance."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from semantics.context import Context
from semantics.rules.fast_math import (
    REWRITE_FLAGS,
    VALUE_FLAGS,
    either_zero,
    excluded,
    format_of,
    rewritable,
)
from semantics.rules.lanes import as_members, as_scalar, lanewise, poison_if, select
from semantics.rules.operation import Builder, Rule, RuleSite
from semantics.types import ArrayType, StructType, VectorType
from semantics.values import Bytes, Scalar, Value, map_leaves


def with_fast_math(site: RuleSite, rule: Rule) -> Rule:
    """On a value that is only passed along, the flags apply to the result alone."""
    if not site.flags & (VALUE_FLAGS | REWRITE_FLAGS):
        return rule
    type = site.type
    while isinstance(type, ArrayType | StructType):
        members = {type.element} if isinstance(type, ArrayType) else set(type.fields)
        site.require(len(members) == 1)
        (type,) = members
    fmt, flags = format_of(type), site.flags

    def flagged(ctx: Context, leaf: Scalar | Bytes) -> Value:
        x = as_scalar(leaf)
        bits = either_zero(ctx, x.bits) if "nsz" in flags else x.bits
        poison = x.is_poison | excluded(flags, fmt, [x.bits]) if flags & VALUE_FLAGS else x.poison
        return Scalar(rewritable(ctx, flags, bits), poison)

    return lambda ctx, operands: map_leaves(partial(flagged, ctx), rule(ctx, operands))


def _first_operand(signature: str, site: RuleSite) -> Rule:
    site.match(signature)
    return with_fast_math(site, lambda ctx, operands: operands[0])


def _choose(ctx: Context, operands: Sequence[Value]) -> Value:
    condition = as_scalar(operands[0])
    return poison_if(condition.poison, select(condition.bits, operands[1], operands[2]))


def _select(site: RuleSite) -> Rule:
    by_lane = isinstance(site.operand_types[0], VectorType)
    site.match("T B T T" if by_lane else "T i1 T T")
    return with_fast_math(site, lanewise(site, _choose) if by_lane else _choose)


def _extractvalue(site: RuleSite) -> Rule:
    def extractvalue(ctx: Context, operands: Sequence[Value]) -> Value:
        value = operands[0]
        for index in site.indices:
            value = as_members(value)[index]
        return value

    return extractvalue


def _replaced(whole: Value, indices: Sequence[int], part: Value) -> Value:
    enclosing = []
    for index in indices:
        enclosing.append((as_members(whole), index))
        whole = as_members(whole)[index]
    for members, index in reversed(enclosing):
        part = (*members[:index], part, *members[index + 1 :])
    return part


def _insertvalue(site: RuleSite) -> Rule:
    return lambda ctx, operands: _replaced(operands[0], site.indices, operands[1])


RULES: dict[str, Builder] = {
    "select": _select,
    "phi": partial(_first_operand, "T T"),  # its one operand is the incoming value
    "extractvalue": _extractvalue,
    "insertvalue": _insertvalue,
    "llvm.expect": partial(_first_operand, "I I I"),
    "llvm.expect.with.probability": partial(_first_operand, "I I I double"),
    "llvm.ssa.copy": partial(_first_operand, "T T"),
    "llvm.arithmetic.fence": partial(_first_operand, "F F"),
}
