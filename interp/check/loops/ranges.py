"""The part of an invariant that keeps variables within ranges. These are assumed, not built in."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from interp.analysis.loops import Loop
from interp.check.loops.states import Arrival, Values, Variable
from interp.check.loops.values import ValueInvariant
from interp.ir import Local, Number
from semantics.terms import Term, const
from semantics.types import FloatType
from semantics.undef import fill_undefs
from semantics.values import Scalar

_RISING = Term.ult, Term.ule, Term.slt, Term.sle
_FALLING = Term.ugt, Term.uge, Term.sgt, Term.sge

Limits = dict[object, Term]  # by a key that is the same in every run
Ranges = dict[object, Term]


def limits_of(loop: Loop, entry: Arrival, is_source: bool, only_exits: bool = False) -> Limits:
    """What the loop compares its variables with."""
    inside = {each.name for each in loop.instructions}
    found: Limits = {}
    exits = (
        e for e in loop.instructions if e.opcode == "br" and not loop.body.issuperset(e.labels)
    )
    tested = {o.name for each in exits for o in each.operands if isinstance(o, Local)}
    tests = (e for e in loop.instructions if e.name in tested or not only_exits)
    for each in (o for i in tests if i.opcode == "icmp" for o in i.operands):
        if isinstance(each, Number) and hasattr(each.type, "bits"):
            found[each.type, each.bits] = const(each.type.bits, each.bits)
        elif isinstance(each, Local) and each.name not in inside:
            value = entry.registers.get(each.name)
            if isinstance(value, Scalar):
                found[is_source, each.name] = fill_undefs([value.bits])[0]
    return found


def ranges(
    invariant: ValueInvariant, limits: Limits, entry: Values, now: Values, counter: Term
) -> Ranges:
    """Every guess, said of the values `now` after `counter` iterations."""
    found: Ranges = {}
    for each, value in now.items():
        if each.is_lane or isinstance(each.type, FloatType) or value.bits.width == 1:
            continue
        bits, first = fill_undefs([value.bits, entry[each].bits])
        stride = invariant.strides.get(each)
        for key, holds in _of_variable(each, bits, first, stride, limits):
            # The path says what an affine variable is before the first iteration.
            is_counted = stride is not None and each not in invariant.widened
            found[key] = holds | counter.eq(0) if is_counted else holds
        if stride is None and each.is_source:
            found[each, "has no negative member"] = ~value.bits.sign()
    return found


def counting_ranges(
    invariant: ValueInvariant, limits: Limits, entry: Values, now: Values, counter: Term
) -> Ranges:
    """Only that each of the target's counters lies between its first value and its limit."""
    found: Ranges = {}
    for each, stride in invariant.strides.items():
        if each.is_source or each.is_lane or each not in now or stride.value is None:
            continue
        bits, first = fill_undefs([now[each].bits, entry[each].bits])
        before = Term.ult if stride.signed > 0 else Term.ugt
        for key, limit in limits.items():
            if limit.width == bits.width:
                found[each, key] = before(bits, limit) | counter.eq(0)
                found[each] = ~before(bits, first)
    return found


def _of_variable(
    variable: Variable, bits: Term, first: Term, stride: Term | None, limits: Limits
) -> Iterator[tuple[object, Term]]:
    ahead: tuple[Callable[[Term, Term], Term], ...] = _RISING + _FALLING
    behind = ahead[1::2]
    if stride is not None and stride.value is not None:
        ahead, behind = (
            (_RISING, _FALLING[1::2]) if stride.signed > 0 else (_FALLING, _RISING[1::2])
        )
    for key, limit in limits.items():
        if limit.width == bits.width:
            yield from (((variable, compare, key), compare(bits, limit)) for compare in ahead)
    yield from (((variable, compare), compare(bits, first)) for compare in behind)
    yield (variable, "is not negative"), ~bits.sign()
