"""What all rules share: operand poison, lanes, and merging two values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TypeAlias, cast

from semantics.bytes import fragments_of
from semantics.context import Context
from semantics.rules.operation import Builder, Flags, LaneRule, Result, Rule, RuleSite
from semantics.terms import FALSE, TRUE, Term, any_of, const, ite
from semantics.types import VectorType
from semantics.values import NO_PROVENANCE, Bytes, Scalar, Value, map_leaves

# Takes the flags, then the bits of each operand.
Kernel: TypeAlias = Callable[..., Result]


def lanewise(site: RuleSite, rule: LaneRule) -> Rule:
    """Applies a rule to each lane. A scalar operand among vectors goes to every lane."""
    if not any(isinstance(type, VectorType) for type in site.operand_types):
        return cast(Rule, rule)

    def each_lane(ctx: Context, operands: Sequence[Value]) -> Value:
        columns = [each if isinstance(each, tuple) else repeat(each) for each in operands]
        return tuple(cast(Rule, rule)(ctx, lane) for lane in zip(*columns, strict=False))

    return each_lane


def strict(kernel: Kernel, flags: Flags = frozenset()) -> LaneRule:
    """The rule whose result is wholly poison if any bit of any operand is."""

    def rule(ctx: Context, operands: Sequence[Scalar]) -> Scalar:
        if len(operands) == 2:  # most of what a program runs
            a, b = operands
            if a.poison is FALSE and b.poison is FALSE:
                return Scalar(*kernel(flags, a.bits, b.bits))
        bits, poison = kernel(flags, *[operand.bits for operand in operands])
        return Scalar(bits, any_poison(operands, poison))

    return rule


def simple(signature: str, kernel: Kernel) -> Builder:
    """An operation that is strict, works lane by lane, and needs to know only its flags."""

    def build(site: RuleSite) -> Rule:
        site.match(signature)
        return lanewise(site, strict(kernel, site.flags))

    return build


def total(function: Callable[..., Term]) -> Kernel:
    """The kernel of a function that makes no poison of its own."""
    return lambda flags, *operands: (function(*operands), FALSE)


def any_poison(operands: Sequence[Scalar], own: Term = FALSE) -> Term:
    conditions = [operand.is_poison for operand in operands if operand.poison is not FALSE]
    return any_of([own, *conditions]) if conditions else own


def as_scalar(value: Value) -> Scalar:
    assert isinstance(value, Scalar)
    return value


def as_members(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, tuple)
    return value


def as_lanes(value: Value) -> tuple[Scalar, ...]:
    return cast(tuple[Scalar, ...], value)


def poison_if(condition: Term, value: Value) -> Value:
    """The value, but with every bit poison where the condition holds."""
    if condition is FALSE:
        return value

    def poisoned(leaf: Scalar | Bytes) -> Value:
        poison = leaf.poison | condition.sext(leaf.poison.width)
        zero = const(leaf.bits.width, 0)
        if isinstance(leaf, Bytes):
            if condition is TRUE:
                return Bytes(zero, poison, zero)
            return Bytes(leaf.bits, poison, ite(condition, zero, leaf.unwritten), leaf.fragments)
        if condition is TRUE:
            return Scalar(zero, TRUE, None if leaf.provenance is None else NO_PROVENANCE)
        return Scalar(leaf.bits, poison, leaf.provenance)

    return map_leaves(poisoned, value)


def select(condition: Term, a: Value, b: Value) -> Value:
    """`a` where the condition holds, else `b`, with masks, provenance and fragments kept."""
    if a is b or condition is TRUE:
        return a
    if condition is FALSE:
        return b
    if isinstance(a, tuple):
        return tuple(select(condition, x, y) for x, y in zip(a, as_members(b), strict=True))
    if isinstance(a, Bytes):
        assert isinstance(b, Bytes)
        return _select_bytes(condition, a, b)
    return _select_scalar(condition, a, as_scalar(b))


def pick(index: Term, choices: Sequence[Value]) -> Value:
    """The choice at an index, or some one of them if it is out of range."""
    if index.value is not None:
        return choices[min(index.value, len(choices) - 1)]
    *others, result = choices[: 1 << min(index.width, 64)]
    for at, choice in enumerate(others):
        result = select(index.eq(at), choice, result)
    return result


def at_least(index: Term, bound: int) -> Term:
    """An unsigned comparison with a number that may not fit the index's width."""
    return index.uge(bound) if bound.bit_length() <= index.width else FALSE


def _select_scalar(condition: Term, a: Scalar, b: Scalar) -> Scalar:
    width = max(a.poison.width, b.poison.width)
    poison = ite(condition, a.poison.sext(width), b.poison.sext(width))
    provenance = None
    if a.provenance is not None and b.provenance is not None:
        provenance = ite(condition, a.provenance, b.provenance)
    return Scalar(ite(condition, a.bits, b.bits), poison, provenance)


def _select_bytes(condition: Term, a: Bytes, b: Bytes) -> Bytes:
    fragments = None
    if a.fragments or b.fragments:
        pairs = zip(fragments_of(a), fragments_of(b), strict=True)
        fragments = tuple(ite(condition, x, y) for x, y in pairs)
    return Bytes(
        ite(condition, a.bits, b.bits),
        ite(condition, a.poison, b.poison),
        ite(condition, a.unwritten, b.unwritten),
        fragments,
    )
