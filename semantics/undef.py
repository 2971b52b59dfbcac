"""Telling when a set of values is no more than a mask of undef bits."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from semantics.terms import (
    FALSE,
    TRUE,
    UNDEF,
    Term,
    all_of,
    any_of,
    const,
    ite,
    postorder,
    substitute,
    variables,
)
from semantics.terms.walk import substitute_along
from semantics.values import Scalar

_LARGE = 16
_LARGEST_MASK = 256  # nodes; a larger term is left to the solver


def fill_undefs(terms: Sequence[Term], filler: int = 0) -> list[Term]:
    """The member of each set in which every undef is `filler`."""
    return substitute(terms, {each: const(each.width, filler) for each in variables(terms, UNDEF)})


def depends_on_undef(terms: Sequence[Term]) -> Term:
    """Where some undef flows into the terms, past every mask and `ite`."""
    flows: dict[Term, Term] = {}
    order = postorder(terms, UNDEF)
    pinned = substitute_along(order, {x: const(x.width, 0) for x in order if x.op == "var"})
    for node in order:
        inner = [flows.get(arg, FALSE) for arg in node.args]
        flow = any_of(inner) if inner else TRUE
        if node.op == "ite":
            # A comparison often has one result for all members of a set.
            condition = node.args[0]
            usual = pinned.get(condition, condition)
            flow = condition ^ usual | ite(usual, inner[1], inner[2])
        elif node.op == "and":
            flow &= all_of(arg.any() for arg in node.args if not arg.kinds & UNDEF)
        flows[node] = flow
    return any_of(flows.get(term, FALSE) for term in terms)


def saturated(value: Scalar) -> Scalar:
    """The same set as a small term, if a large one has come to hold poison, or every value."""
    bits, poison = value.bits, value.poison
    if bits.size < _LARGE or value.provenance is not None:
        return value
    if poison.kinds & UNDEF:
        if poison.kinds != UNDEF or poison.size > _LARGE**3:  # no filler is likely to tell
            return value
        greatest = {v: const(v.width, v.mask >> 1) for v in variables([poison], UNDEF)}
        is_poison = substitute([poison], greatest)[0] is TRUE
        return Scalar(const(bits.width, 0), TRUE) if is_poison else value
    free = [arg for arg in bits.args if arg.op == "var" and arg.kinds == UNDEF]
    if bits.op in ("add", "xor") and free:
        others = postorder([arg for arg in bits.args if arg is not free[0]], UNDEF)
        if free[0] not in others and bits.args.count(free[0]) == 1:
            return Scalar(free[0], poison)
    return value


def is_mask(term: Term) -> bool:
    """Whether each bit follows at most one undef bit, so that all zeros and all ones tell all."""
    if term.size > _LARGEST_MASK:
        return False
    for node in postorder([term], UNDEF):
        open_args = [arg for arg in node.args if arg.kinds & UNDEF]
        if node.op in ("and", "or", "xor"):
            if len(open_args) > 1:
                return False
        elif node.op == "ite":
            if node.args[0].kinds & UNDEF:
                return False
        elif node.op not in ("var", "not", "extract", "concat", "sext"):
            return False
    return True


def masks_in(term: Term) -> list[Term]:
    """Masks within a term, each of which has one member if the term has."""
    found, pending = [], [term]
    while pending:
        node = pending.pop()
        open_args = [arg for arg in node.args if arg.kinds & UNDEF]
        if node.op not in ("concat", "sext") and is_mask(node):
            found += [node] if node.kinds & UNDEF else []
        elif node.op in ("concat", "sext") or _is_injective(node, open_args):
            pending += open_args
    return found


def _is_injective(node: Term, open_args: Sequence[Term]) -> bool:
    """In each operand that holds undef, while the others stay as they are."""
    if node.op == "add" and (len(open_args) == 1 or node.size > _LARGE**3):
        return len(open_args) == 1  # Each use asks, so a large term must not be walked.
    if node.op == "add":
        undefs = [each for arg in open_args for each in variables([arg], UNDEF)]
        return len(set(undefs)) == len(undefs)
    if node.op != "mul" or not (factor := node.args[1].value):
        return False
    scaled, lost = node.args[0], (factor & -factor).bit_length() - 1
    if scaled.op == "sext":
        return scaled.args[0].width + lost <= node.width
    return (scaled.mask ^ scaled.zeros).bit_length() + lost <= node.width


def constant_mask(term: Term) -> int | None:
    """The unknown bits of a term, if each of them is an undef bit that no other shares."""
    if term.kinds != UNDEF or term.size > _LARGEST_MASK:
        return None
    return term.mask & ~(term.zeros | term.ones) if has_independent_bits(term, _bitwise) else None


def has_independent_bits(term: Term, moved: Callable[[Term], Sequence[Term] | None]) -> bool:
    """Whether no undef bit reaches the result in two ways.

    `moved` gives the operands of a node of which each bit bears on one of its bits at most, or
    None to give up.
    """
    taken: dict[Term, int] = {}
    pending = [(term, term.mask)]
    while pending:
        node, wanted = pending.pop()
        wanted &= ~(node.zeros | node.ones)
        if not wanted or not node.kinds & UNDEF:
            continue
        if node.op == "var":
            if taken.get(node, 0) & wanted:
                return False
            taken[node] = taken.get(node, 0) | wanted
        elif node.op == "extract":
            pending.append((node.args[0], wanted << node.param))
        elif node.op == "concat":
            starts = zip(node.args, node.param, strict=True)
            pending += [(part, wanted >> start & part.mask) for part, start in starts]
        elif (operands := moved(node)) is None:
            return False
        else:
            wanted = node.mask if node.op in ("shl", "lshr") else wanted
            pending += [(each, wanted) for each in operands]
    return True


def _bitwise(node: Term) -> Sequence[Term] | None:
    return node.args if node.op in ("not", "and", "or", "xor") else None
