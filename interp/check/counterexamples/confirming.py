"""From a solution to a counterexample: simplify it, then run both sides on it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from interp.check.counterexamples.explanation import HEADLINES, Explanation
from interp.check.counterexamples.shrinking import simplify, trimmed
from interp.check.counterexamples.spelling import Spelling
from interp.check.inputs.unknowns import Unknowns
from interp.check.refinement.encoding import Encoding
from interp.check.refinement.query import RefinementQuery
from interp.check.verdict import CLASSES, Counterexample
from interp.run.describe import Describer
from semantics.errors import LimitReached, Undecided, Unsupported
from semantics.solver.pipeline import Budget, Formula
from semantics.terms import TRUE, Assignment, any_of

_KINDS = ("call", "termination", "value", "memory", "threads")
_SECONDS_TO_EXPLAIN = 1.0  # granted even if the search used up its time


def confirm(
    query: RefinementQuery, question: Formula, found: Assignment, budget: Budget
) -> Counterexample | None:
    """None if the input turns out to be no counterexample."""
    encoding = query.encoding
    options = encoding.problem.options
    if options.explain:
        simple = simplify(encoding, question, found, budget.part(0.3))
        if counterexample := replay(encoding, simple, budget):
            return counterexample
    return replay(encoding, found, budget)


def replay(search: Encoding, found: Assignment, budget: Budget) -> Counterexample | None:
    space = replace(search.space, exact_constants=True)

    def run_on(given: Assignment) -> tuple[RefinementQuery, tuple[str, Assignment] | None]:
        query = RefinementQuery(
            Encoding(search.problem, search.models, space, budget, Unknowns(given)).run()
        )
        return query, fault_in(query, budget)

    query, fault = run_on(found)
    if fault:
        search.problem.lead.input = found
    if fault and search.problem.options.explain and (shorter := trimmed(query.encoding, found)):
        with suppress(Undecided):
            again, same = run_on(shorter)
            if same and same[0] == fault[0]:
                query, fault = again, same
    return fault and describe(query, *fault, budget)


def fault_in(query: RefinementQuery, budget: Budget) -> tuple[str, Assignment] | None:
    """On a fixed input, the first kind of fault that shows, and the target's choices for it."""
    certain = ~any_of(query.approximations().values())
    for count, kind in enumerate(("ub", *_KINDS)):
        if solution := query.solve(certain & query.failure(_KINDS[:count]), budget):
            return kind, solution[1]
    return None


def describe(
    query: RefinementQuery, kind: str, witness: Assignment, budget: Budget
) -> Counterexample:
    encoding = query.encoding
    target = encoding.target
    classes = tuple(name for name in CLASSES if name in encoding.seen.used) or CLASSES[:1]
    describer = Describer(target.machine, TRUE, budget, witness)
    if kind == "call" and describer.find(query.target_ub) is not None:
        kind = "ub"  # The calls differ only if the source chooses other addresses.
    if kind == "value":
        kind = describer.kind(target.outcome.results)[0].removeprefix("partly-")
        if kind != "value" and _source_is_as_bad(query, kind, budget):
            kind = "value"
    counterexample = Counterexample(kind, HEADLINES[kind], classes)
    if not encoding.problem.options.explain:
        return counterexample
    if budget.remaining is not None and budget.remaining < _SECONDS_TO_EXPLAIN:
        encoding.budget = budget = Budget(_SECONDS_TO_EXPLAIN)
    spelling = Spelling(encoding, budget)
    counterexample = spelling.fill(counterexample)
    # The verdict stands even if some of the story is out of reach.
    with suppress(Undecided, Unsupported, LimitReached):
        counterexample = Explanation(query, witness, budget).fill(counterexample)
    return counterexample


def _source_is_as_bad(query: RefinementQuery, kind: str, budget: Budget) -> bool:
    """Then the fault is in another lane or field than the one that is poison or undef."""
    source = query.encoding.source
    describer = Describer(source.machine, source.outcome.returns, budget)
    return describer.kind(source.outcome.results)[0].removeprefix("partly-") == kind
