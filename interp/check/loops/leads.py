"""An input on which the target fails before its loop, though the source's takes long to end.

A runtime check may look at a pointer that the source never uses, say. No unroll bound gets there.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from interp.check.counterexamples.confirming import fault_in
from interp.check.inputs.unknowns import Unknowns
from interp.check.loops.facts import IndexFacts, Skeletons
from interp.check.loops.product import Product
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.instances import without_source_undef
from interp.check.refinement.query import RefinementQuery
from semantics.errors import Undecided
from semantics.terms import FALSE, UNDEF, Assignment, all_of, any_of
from semantics.undef import fill_undefs

_MOST_ITERATIONS, _MOST_BYTES = 2048, 1 << 16
_UNROLL_BOUND = 64  # which also sets how many steps a run may take
_SHARE = 0.3


def failing_input(product: Product) -> Assignment | None:
    """It has been run."""
    encoding = product.encoding
    space = replace(encoding.space, by_word=False, exact_constants=True, iterations=_UNROLL_BOUND)
    with suppress(Undecided):
        if (found := _suspect(product)) is not None:
            given, budget = Unknowns(encoding.real_input(found)), encoding.budget.part(_SHARE)
            run = Encoding(encoding.problem, encoding.models, space, budget, given).run()
            return given.assignment if fault_in(RefinementQuery(run), budget) else None
    return None


def _suspect(product: Product) -> Assignment | None:
    encoding, premise, caller = product.encoding, product.premise, product.encoding.caller
    loops = (each.sides.get(False) for each in product.iterations.values())
    early = encoding.target.outcome.stops[: min((e.entry.stops for e in loops if e), default=None)]
    goal, (known,) = any_of(e.when for e in early if e.kind == "ub"), fill_undefs([premise.holds])
    if premise.ahead is None or goal is FALSE:
        return None
    known &= all_of(each.size.ule(_MOST_BYTES) for _, each in caller.blocks.values())
    known &= premise.ahead.last.ule(_MOST_ITERATIONS) & caller.validity()
    facts = IndexFacts(known, Skeletons(), product.solver)
    if facts.rule_out(fill_undefs([goal])[0], encoding.budget):
        # Undef may also show only where two uses differ.
        goal = without_source_undef(premise.holds & goal, encoding.seen.masks)
        if not goal.kinds & UNDEF or product.solver.rule_out(goal, encoding.budget):
            return None
    return product.solver.find(known & goal & caller.separation(), encoding.budget.part(_SHARE / 6))
