"""Whether a proof is vacuous, for all of a function or for some of its instructions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from interp.analysis.code import Code
from interp.check.inputs.unknowns import Unknowns
from interp.check.refinement.encoding import Side
from interp.check.refinement.query import RefinementQuery
from interp.ir import Block, Local
from semantics.errors import Undecided
from semantics.solver.pipeline import Budget
from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Term,
    all_of,
    any_of,
    const,
    evaluate,
    variables,
)
from semantics.values import Scalar, leaves

_VARYING = frozenset({"phi", "load", "call", "invoke", "atomicrmw", "cmpxchg", "va_arg", "alloca"})
_COUNT_BITS = (3, 4, 5, 6, 7, 8, 10)


@dataclass(frozen=True, slots=True)
class Gap:
    """What an unroll bound leaves out. `reached` holds of some inputs that would get there."""

    reason: str
    reached: Term


class SomeFixed(Unknowns):
    """Leaves open all but these."""

    def __init__(self, values: dict[str, int]) -> None:
        super().__init__()
        self.values = values

    def get(
        self, name: str, width: int, key: Sequence[Term] = (), hint: tuple[int, ...] | None = None
    ) -> Term:
        if name in self.values:
            return const(width, self.values[name])
        return super().get(name, width, key, hint)


def left_out_by_bound(query: RefinementQuery, budget: Budget) -> Gap | None:
    """For an encoding whose unroll bound leaves out some inputs: whether those are too many."""
    encoding = query.encoding
    within = query.counts & query.target_ends
    if query.execution(within, budget) is None:
        return Gap("the unroll bound leaves out every input", FALSE)
    for side in (encoding.source, encoding.target) if encoding.problem.given is None else ():
        for block in _missed(query, side, within, budget):
            where = f"line {block.instructions[0].span.line} of the {side.name}"
            reached = any_of(side.outcome.visits.get(block, ()))
            return Gap(f"the unroll bound leaves out every input that reaches {where}", reached)
    return None


def only_undefined_pass_bound(query: RefinementQuery, budget: Budget) -> bool:
    """An execution may pass it without UB, on an input on which another choice of undef has UB."""
    outcome = query.encoding.source.outcome
    passes = outcome.stopped("bound")
    if passes.kinds & (CHOICE | UNDEF) or outcome.stopped("endless") is not FALSE:
        return False
    if query.source_ub.kinds & UNDEF:
        with suppress(Undecided):
            return query.solve(passes & ~query.source_ub, budget.part(0.3)) is None
    return False


def aim_at(gap: Gap, query: RefinementQuery, budget: Budget) -> SomeFixed | None:
    """Small integer arguments that lead into the gap. With those, loops need no bound."""
    counts = [each for each in variables([gap.reached], INPUT) if each.hint is None]
    for bits in _COUNT_BITS if counts else ():
        are_small = all_of(each.ult(1 << bits) for each in counts if each.width > bits)
        if (found := query.execution(gap.reached & are_small, budget)) is not None:
            return SomeFixed({each.name: found.look_up(each) for each in counts})
    return None


def is_always_poison(query: RefinementQuery, budget: Budget) -> bool:
    """Whether all of the source's result is poison, on every input on which it returns."""
    outcome = query.encoding.source.outcome
    poison = [
        leaf.is_poison if isinstance(leaf, Scalar) else leaf.poison.all()
        for leaf in leaves(outcome.results)
    ]
    if not poison or all_of(poison) is FALSE:
        return False
    return query.solve(query.counts & outcome.returns & ~all_of(poison), budget) is None


def only_undefined(narrow: RefinementQuery, wide: RefinementQuery, budget: Budget) -> Block | None:
    """A block that the source runs without UB on the wider inputs, but not on the narrower."""
    visits = _visits(narrow.encoding.source)
    never = _never(narrow, visits, ~narrow.source_ub, budget)
    others = {b: when for b, when in _visits(wide.encoding.source).items() if b in never}
    still = _never(wide, others, ~wide.source_ub, budget)
    return next((block for block in others if block not in still), None)


def _missed(query: RefinementQuery, side: Side, within: Term, budget: Budget) -> Iterator[Block]:
    visits = _visits(side)
    missed = _never(query, visits, within, budget)
    undefined = _never(query, missed, ~query.source_ub, budget)
    yield from (block for block in missed if block not in undefined)
    unreached = _never(query, undefined, TRUE, budget)
    # What no explored path reaches may be dead, or may only take more iterations.
    pending = [
        (side.machine.code(site.function), block)
        for stop in side.outcome.stops
        if stop.kind == "bound"
        for site in stop.site.stack()
        for block in site.function.blocks
        if site.instruction in block.instructions
    ]
    seen: set[Block] = set()
    for code, block in pending:
        if block in seen or block in undefined and block not in unreached:
            continue
        seen.add(block)
        if block in unreached or block not in visits:
            if block.instructions[0].opcode != "unreachable":
                yield block
        else:
            pending += [(code, code.blocks[label]) for label in _open_edges(code, block, visits)]


def _visits(side: Side) -> dict[Block, Term]:
    found = {block: any_of(guards) for block, guards in side.outcome.visits.items()}
    return {side.machine.function.blocks[0]: TRUE} | found


def _never(
    query: RefinementQuery, visits: dict[Block, Term], given: Term, budget: Budget
) -> dict[Block, Term]:
    """Those that no execution reaches in which `given` holds."""
    while (found := query.execution(given & any_of(visits.values()), budget)) is not None:
        reached = evaluate(visits.values(), found)
        visits = {
            b: when for (b, when), hit in zip(visits.items(), reached, strict=True) if not hit
        }
    return visits


def _open_edges(code: Code, block: Block, visits: dict[Block, Term]) -> list[str]:
    """A branch on constants and arguments alone goes nowhere new in a later iteration."""
    branch = block.terminator
    definitions = {each.name: each for each in code.function.instructions()}
    pending = branch.operands[:1]
    for operand in pending:
        if isinstance(operand, Local) and (source := definitions.pop(operand.name, None)):
            if source.opcode in _VARYING:
                return branch.labels
            pending += source.operands
    is_fixed = branch.opcode in ("br", "switch") and bool(branch.operands)
    return [each for each in branch.labels if not is_fixed or code.blocks[each] in visits]
