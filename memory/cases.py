"""Which allocations a provenance term may name."""

from __future__ import annotations

from itertools import product

from semantics.terms import Term

_MOST_CASES = 256

Pattern = tuple[int, int]  # the bits known to be set, and the bits not known


def possible_values(term: Term) -> list[Pattern]:
    """Patterns that between them match every value of the term.

    Provenance is only ever moved and chosen between, so following those operators is enough.
    """
    if term.value is not None:
        return [(term.value, 0)]
    found: dict[Term, list[Pattern]] = {}
    pending = [term]
    while pending:
        node = pending[-1]
        followed = node.args[1:] if node.op == "ite" else node.args
        if node.op not in ("ite", "extract", "concat"):
            followed = ()
        if missing := [arg for arg in followed if arg not in found]:
            pending += missing
        else:
            found[pending.pop()] = _combine(node, [found[arg] for arg in followed])
    return found[term]


def _combine(node: Term, parts: list[list[Pattern]]) -> list[Pattern]:
    patterns: list[Pattern] = []
    if node.op == "ite":
        patterns = parts[0] + parts[1]
    elif node.op == "extract":
        low, mask = node.param, node.mask
        patterns = [(ones >> low & mask, unknown >> low & mask) for ones, unknown in parts[0]]
    elif node.op == "concat":
        patterns = [(0, 0)]
        for part, low in zip(parts, node.param, strict=True):
            patterns = [(a | c << low, b | d << low) for (a, b), (c, d) in product(patterns, part)]
            if len(patterns) > _MOST_CASES:
                break
    if not patterns or node.op == "concat" and len(patterns) > _MOST_CASES:
        return [(node.ones, node.mask & ~(node.zeros | node.ones))]
    return list(dict.fromkeys(patterns))
