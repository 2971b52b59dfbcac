"""From a solution to a counterexample: simplify it, then run both sides on it."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from interp.check.explanation import HEADLINES, Explanation
from interp.check.judge import Judge
from interp.check.shrinking import simplify, trimmed
from interp.check.sides import Trial
from interp.check.spelling import Spelling
from interp.check.unknowns import Unknowns
from interp.check.verdict import CLASSES, Counterexample
from interp.machine.describe import Describer
from semantics.errors import LimitReached, Undecided, Unsupported
from semantics.terms import TRUE, Assignment, any_of
from semantics.terms.ladder import Budget, Question

_KINDS = ("call", "termination", "value", "memory")
_SECONDS_TO_EXPLAIN = 1.0  # granted even if the search used up its time


def confirm(
    judge: Judge, question: Question, found: Assignment, budget: Budget
) -> Counterexample | None:
    """None if the input turns out to be no counterexample."""
    trial = judge.trial
    options = trial.problem.options
    if options.explain:
        simple = simplify(trial, question, found, budget.part(0.3))
        if counterexample := replay(trial, simple, budget):
            return counterexample
    return replay(trial, found, budget)


def replay(search: Trial, found: Assignment, budget: Budget) -> Counterexample | None:
    scope = replace(search.scope, exact_constants=True)

    def run_on(given: Assignment) -> tuple[Judge, tuple[str, Assignment] | None]:
        judge = Judge(Trial(search.problem, search.models, scope, budget, Unknowns(given)).run())
        return judge, fault_in(judge, budget)

    judge, fault = run_on(found)
    if fault:
        search.problem.lead.input = found
    if fault and search.problem.options.explain and (shorter := trimmed(judge.trial, found)):
        with suppress(Undecided):
            again, same = run_on(shorter)
            if same and same[0] == fault[0]:
                judge, fault = again, same
    return fault and describe(judge, *fault, budget)


def fault_in(judge: Judge, budget: Budget) -> tuple[str, Assignment] | None:
    """On a fixed input, the first kind of fault that shows, and the target's choices for it."""
    certain = ~any_of(judge.excuses().values())
    for count, kind in enumerate(("ub", *_KINDS)):
        if solution := judge.solve(certain & judge.failure(_KINDS[:count]), budget):
            return kind, solution[1]
    return None


def describe(judge: Judge, kind: str, witness: Assignment, budget: Budget) -> Counterexample:
    trial = judge.trial
    target = trial.target
    classes = tuple(name for name in CLASSES if name in trial.seen.used) or CLASSES[:1]
    if kind == "value":
        describer = Describer(target.machine, TRUE, budget, witness)
        kind = describer.kind(target.outcome.results)[0].removeprefix("partly-")
        if kind != "value" and _source_is_as_bad(judge, kind, budget):
            kind = "value"
    counterexample = Counterexample(kind, HEADLINES[kind], classes)
    if not trial.problem.options.explain:
        return counterexample
    if budget.remaining is not None and budget.remaining < _SECONDS_TO_EXPLAIN:
        trial.budget = budget = Budget(_SECONDS_TO_EXPLAIN)
    spelling = Spelling(trial, budget)
    counterexample = spelling.fill(counterexample)
    # The verdict stands even if some of the story is out of reach.
    with suppress(Undecided, Unsupported, LimitReached):
        counterexample = Explanation(judge, witness, budget).fill(counterexample)
    return counterexample


def _source_is_as_bad(judge: Judge, kind: str, budget: Budget) -> bool:
    """Then the fault is in another lane or field than the one that is poison or undef."""
    source = judge.trial.source
    describer = Describer(source.machine, source.outcome.returns, budget)
    return describer.kind(source.outcome.results)[0].removeprefix("partly-") == kind
