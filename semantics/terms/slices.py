"""Moving bits about. Zero extension, constant shifts and simple masks are all `concat`s."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from semantics.terms.concrete import pack
from semantics.terms.term import FUEL, INPUT, Term, build, const, node

# Looking through concat and sext does not branch, so it may go on after the fuel is spent.
_RESERVE = -8


def extract(term: Term, low: int, width: int, fuel: int = FUEL) -> Term:
    if width == term.width:
        return term
    if term.value is not None:
        return const(width, term.value >> low)
    mask = (1 << width) - 1
    zeros, ones = term.zeros >> low & mask, term.ones >> low & mask
    if zeros | ones == mask:
        return const(width, ones)
    op = term.op
    if op == "extract":
        return extract(term.args[0], low + term.param, width, fuel - 1)
    if fuel > _RESERVE:
        if op == "concat":
            return _extract_parts(term, low, width, fuel - 1)
        if op == "sext":
            inner = term.args[0]
            start = min(low, inner.width - 1)
            return sext(extract(inner, start, min(width, inner.width - start), fuel - 1), width)
    if fuel > 0 and op in _NARROWABLE:
        narrowed = _narrow(term, low, width, fuel - 1)
        if narrowed is not None:
            return narrowed
    return node("extract", width, (term,), low, zeros, ones)


def extract_from_arms(term: Term, low: int, width: int) -> Term:
    """As `extract`, but a choice stays a choice, between the same bits of its arms."""
    if term.op != "ite":
        return term.extract(low, width)
    found: dict[Term, Term] = {}
    pending = [term]
    while pending:
        top = pending[-1]
        if top.op != "ite":
            found[pending.pop()] = top.extract(low, width)
        elif missing := [arm for arm in top.args[1:] if arm not in found]:
            pending += missing
        else:
            condition, first, second = top.args
            found[pending.pop()] = build.ite(condition, found[first], found[second], FUEL)
    return found[term]


def _extract_parts(term: Term, low: int, width: int, fuel: int) -> Term:
    starts = term.param
    index = bisect_right(starts, low) - 1
    parts = []
    while width:
        part = term.args[index]
        offset = low - starts[index]
        taken = min(width, part.width - offset)
        parts.append(extract(part, offset, taken, fuel))
        low, width, index = low + taken, width - taken, index + 1
    return concat(parts)


_NARROWABLE = frozenset({"not", "and", "or", "xor", "ite", "add", "mul"})


def _narrow(term: Term, low: int, width: int, fuel: int) -> Term | None:
    """The operator on slices of its operands, where that is simpler.

    Doing it always would leave a value that was split into bytes hard to put together again.
    """
    op, args = term.op, term.args
    if op == "not":
        return ~extract(args[0], low, width, fuel)
    if op in ("add", "mul"):
        if low or term.kinds == INPUT:
            return None
        parts = [extract(arg, 0, width, fuel) for arg in args]
        narrowed = sum(parts[1:], parts[0]) if op == "add" else build.product(parts[0], parts[1])
        return narrowed if narrowed.kinds != term.kinds else None
    a, b = args[-2:]
    known_a, known_b = _is_known(a, low, width), _is_known(b, low, width)
    simpler = known_a and known_b if op == "ite" else known_a or known_b
    if not simpler and term.kinds == INPUT:
        return None
    a, b = extract(a, low, width, fuel), extract(b, low, width, fuel)
    narrowed = build.ite(args[0], a, b, fuel) if op == "ite" else build.bitwise[op](a, b, fuel)
    return narrowed if simpler or narrowed.kinds != term.kinds else None


def _is_known(term: Term, low: int, width: int) -> bool:
    mask = (1 << width) - 1
    return term.value is not None or (term.zeros | term.ones) >> low & mask == mask


def sext(term: Term, width: int) -> Term:
    if width == term.width:
        return term
    if term.value is not None:
        return const(width, term.signed)
    if term.op == "sext":
        term = term.args[0]
    top = term.width - 1
    if (term.zeros | term.ones) >> top:
        return concat((term, const(width - term.width, -(term.ones >> top))))
    return node("sext", width, (term,), None, term.zeros, term.ones)


def concat(parts: Iterable[Term]) -> Term:
    """Joins terms, least significant first. The node's `param` says where each part starts."""
    if not isinstance(parts, list | tuple):
        parts = list(parts)
    if len(parts) == 1:
        return parts[0]
    joined: list[Term] = []
    constants: list[Term] = []
    for whole in parts:
        for part in whole.args if whole.op == "concat" else (whole,):
            if part.value is not None:
                constants.append(part)
                continue
            if constants:
                joined.append(_join_constants(constants))
                constants = []
            while joined and (both := _join(joined[-1], part)) is not None:
                joined.pop()
                part = both
            joined.append(part)
    if constants:
        joined.append(_join_constants(constants))
    if len(joined) == 1:
        return joined[0]
    if len(joined) == 2 and (aligned := _already_aligned(*joined)) is not None:
        return aligned
    widths = [part.width for part in joined]
    starts = (0, *accumulate(widths))
    zeros = pack([part.zeros for part in joined], widths)
    ones = pack([part.ones for part in joined], widths)
    return node("concat", starts[-1], tuple(joined), starts[:-1], zeros, ones)


def _already_aligned(low: Term, high: Term) -> Term | None:
    """A term whose low bits are being cleared, if they are known to be zeros."""
    if low.value != 0 or high.op != "extract" or high.param != low.width:
        return None
    whole = high.args[0]
    is_all = whole.width == low.width + high.width
    return whole if is_all and whole.zeros & low.mask == low.mask else None


def _join_constants(parts: list[Term]) -> Term:
    if len(parts) == 1:
        return parts[0]
    widths = [part.width for part in parts]
    return const(sum(widths), pack([part.value or 0 for part in parts], widths))


def _join(low: Term, high: Term) -> Term | None:
    """Neighbours as one term that is no concat, if they were cut from one."""
    if low.value is not None:
        return None
    if low.op in ("not", "xor") or high.op in ("not", "xor"):
        (low_base, low_flip), (high_base, high_flip) = _unflip(low), _unflip(high)
        if (both := _join_plain(low_base, high_base)) is not None:
            flip = const(both.width, low_flip | high_flip << low.width)
            return _unless_concat(build.bitwise["xor"](both, flip, 0))
    if low.op == high.op == "ite" and low.args[0] is high.args[0]:
        arms = [(low.args[index], high.args[index]) for index in (1, 2)]
        if all(part.value is not None for arm in arms for part in arm):
            return _unless_concat(build.ite(low.args[0], concat(arms[0]), concat(arms[1]), 0))
    return _unless_concat(_join_plain(low, high))


def _unless_concat(term: Term | None) -> Term | None:
    return None if term is None or term.op == "concat" else term


def _unflip(term: Term) -> tuple[Term, int]:
    if term.op == "not":
        return term.args[0], term.mask
    if term.op == "xor" and term.args[1].value is not None:
        return term.args[0], term.args[1].value
    return term, 0


def _join_plain(low: Term, high: Term) -> Term | None:
    width = low.width + high.width
    rest = high.args[0] if high.op == "sext" else high
    if rest.width == 1 and _is_sign_of(rest, low.args[0] if low.op == "sext" else low):
        return sext(low, width)
    if (
        low.op == rest.op == "extract"
        and low.args[0] is rest.args[0]
        and low.param + low.width == rest.param
    ):
        return sext(extract(low.args[0], low.param, low.width + rest.width, _RESERVE), width)
    return None


def _is_sign_of(bit: Term, term: Term) -> bool:
    if bit is term:
        return True
    if bit.op != "extract":
        return False
    if term.op == "extract":
        return bit.args[0] is term.args[0] and bool(bit.param == term.param + term.width - 1)
    return bit.args[0] is term and bool(bit.param == term.width - 1)


def blend(choice: int, a: Term, b: Term, fuel: int) -> Term | None:
    """The bits of `a` where `choice` is set and of `b` elsewhere, unless that takes many parts."""
    edges = (choice ^ choice << 1) & a.mask & ~1
    if fuel <= 0 or edges.bit_count() > 6:
        return None
    edges |= 1 << a.width
    parts, low = [], 0
    while edges:
        high = (edges & -edges).bit_length() - 1
        parts.append(extract(a if choice >> low & 1 else b, low, high - low, fuel))
        low, edges = high, edges & edges - 1
    return concat(parts)
