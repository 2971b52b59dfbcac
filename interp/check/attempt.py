"""Deciding a pair within one scope: some classes of input, and a bound on loops."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from interp.check.claims import termination_claims, unchecked_claim
from interp.check.counterexample import confirm, describe, fault_in
from interp.check.judge import Judge
from interp.check.sides import Problem, Scope, Trial
from interp.check.unknowns import Stripes, Unknowns
from interp.check.verdict import CLASSES, Counterexample
from interp.machine.explorer import ENDLESS
from interp.machine.machine import FAST_MATH
from interp.machine.outcome import Stop
from semantics.errors import Undecided
from semantics.models import Model
from semantics.terms import FALSE, Term, any_of
from semantics.terms.ladder import Budget


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: str
    reason: str = ""
    counterexample: Counterexample | None = None
    bounds: tuple[str, ...] = ()
    is_open: bool = False  # more time might decide it
    goes_further: bool = False  # a higher bound would cover more inputs

    @property
    def is_final(self) -> bool:
        return self.verdict == "refuted"


class Attempts:
    """Remembers each trial, so that coming back to one with more time does not run it again."""

    def __init__(self, problem: Problem, models: tuple[Model, Model], budget: Budget) -> None:
        self.problem, self.models, self.whole_budget = problem, models, budget
        self.relevant = frozenset(CLASSES)  # the classes that can make a difference
        self.warnings: tuple[str, ...] = ()
        self.source_defined: bool | None = None
        self._judges: dict[Scope, Judge] = {}

    def within(self, scope: Scope, budget: Budget) -> Finding:
        try:
            return self._decide(scope, budget)
        except Undecided as cause:
            judge = self._judges.get(scope)
            loops = judge is not None and judge.trial.source.outcome.stopped("bound") is not FALSE
            return Finding("unknown", str(cause), is_open=True, goes_further=loops)

    def follow_lead(self, scope: Scope, budget: Budget) -> Finding | None:
        lead, exact = self.problem.lead, replace(scope, exact_constants=True)
        leads = [Stripes(lead.stripes, number) for number in (0, 1) if lead.stripes]
        with suppress(Undecided):
            for given in leads if lead.input is None else [Unknowns(lead.input)]:
                judge = Judge(Trial(self.problem, self.models, exact, budget, given).run())
                if fault := fault_in(judge, budget):
                    finding = self.refutation(judge.trial, describe(judge, *fault, budget))
                    if finding.is_final:
                        lead.input = given.assignment
                        return finding
                if judge.can_return(budget):
                    self.source_defined = True
                if lead.stripes not in judge.trial.seen.used:
                    break  # Other arguments are worth a run only where the stripes are read.
        return Finding("unknown", "one input alone was tried") if lead.is_all else None

    def refutation(self, trial: Trial, counterexample: Counterexample) -> Finding:
        if doubt := self._doubt(trial, counterexample.kind):
            return Finding("unknown", doubt)
        return Finding("refuted", counterexample=counterexample)

    def _judge(self, scope: Scope, budget: Budget) -> Judge:
        if scope not in self._judges:
            trial = Trial(self.problem, self.models, scope, budget).run()
            self._judges[scope] = Judge(trial)
            if len(self._judges) == 1:
                self.relevant = frozenset(trial.seen.relevant)
        self._judges[scope].trial.budget = budget
        return self._judges[scope]

    def _decide(self, scope: Scope, budget: Budget) -> Finding:
        judge = self._judge(scope, budget)
        if not self.source_defined:
            self._look_for_defined_input(judge, budget.part(0.2))
        solution = judge.find_failure(budget)
        if solution is None:
            return self._without_counterexample(judge, budget)
        if excuses := judge.excuses():
            if FAST_MATH in excuses and not scope.approximates:
                loose = self._decide(replace(scope, approximates=True), budget)
                return loose if loose.is_final else Finding("unknown", FAST_MATH)
            solution = judge.solve(judge.failure() & ~any_of(excuses.values()), budget)
            if solution is None:
                return Finding("unknown", f"it fails only where {next(iter(excuses))}")
        counterexample = confirm(judge, *solution, self.whole_budget)
        if counterexample is not None:
            return self.refutation(judge.trial, counterexample)
        if not scope.exact_constants:
            return self._decide(replace(scope, exact_constants=True), budget)
        return Finding("unknown", "a counterexample did not survive being run")

    def _doubt(self, trial: Trial, kind: str) -> str:
        if len(trial.target.outside.acquires) > len(trial.source.outside.acquires):
            return "the target acquires more than the source, which may have raced there"
        if kind == "undef" and any("nsz" in each.flags for each in self.problem.code[0]):
            return "LangRef does not say whether nsz chooses again at each use of an undef"
        if kind != "ub" and self.problem.statics.may_be_merged():
            return "equal unnamed_addr constants may share an address, which is not modelled"
        return self.problem.callees.doubt(kind)

    def _without_counterexample(self, judge: Judge, budget: Budget) -> Finding:
        """It holds, unless some input takes either side where nothing was compared."""
        source, target = judge.trial.source.outcome, judge.trial.target.outcome
        defined = ~judge.source_ub
        loops = any(
            stop.reason != ENDLESS for stop in _of_kind(source.stops + target.stops, "bound")
        )
        for outcome, given in ((source, defined), (target, judge.counts)):
            stops = _of_kind(outcome.stops, "unsupported", "limit")
            if stop := judge.first_possible(stops, given, budget):
                verdict = "unsupported" if stop.kind == "unsupported" else "unknown"
                return Finding(verdict, _located(stop), goes_further=loops)
        if reason := self._open_question(judge, budget):
            return Finding("unknown", reason, goes_further=loops)
        if judge.solve(judge.counts & target.stopped("bound"), budget):
            reason = f"in the target alone, {_located(_of_kind(target.stops, 'bound')[0])}"
            return Finding("unknown", reason, goes_further=loops)
        bounds = self._bounds(judge, defined, budget)
        claim = unchecked_claim(self.problem)
        if bounds and (promises := termination_claims(self.problem.pair)):
            if self.source_defined and not any(stop.reason == ENDLESS for stop in source.stops):
                bounds += (f"beyond that, the target's new {promises[0]} is not checked",)
            else:
                claim = f"the target adds {promises[0]}, and the source may never return"
        found = Finding("unknown", claim) if claim else Finding("holds", bounds=bounds)
        return replace(found, goes_further=loops and bool(bounds))

    def _open_question(self, judge: Judge, budget: Budget) -> str:
        unexcused = judge.counts & ~any_of(judge.excuses().values())
        stops = _of_kind(judge.trial.target.outcome.stops, "excuse", "race")
        if stop := judge.first_possible(stops, unexcused, budget):
            return f"in the target alone, {_located(stop)}"
        for reason, differs in judge.comparison.open_questions():
            if judge.solve(differs & unexcused & judge.target_ends, budget):
                return reason
        return ""

    def _bounds(self, judge: Judge, defined: Term, budget: Budget) -> tuple[str, ...]:
        stops = _of_kind(judge.trial.source.outcome.stops, "bound")
        try:
            stop = judge.first_possible(stops, defined, budget.part(0.5))
        except Undecided:
            stop = stops[0]
        return () if stop is None else (f"inputs are left out on which {_located(stop)}",)

    def _look_for_defined_input(self, judge: Judge, budget: Budget) -> None:
        """Warns of a pass that would be empty. Each wider scope may take the warning back."""
        outcome = judge.trial.source.outcome
        self.warnings, self.source_defined = (), None
        with suppress(Undecided):
            if judge.can_return(budget):
                self.source_defined = True
            elif not judge.solve(~judge.source_ub, budget):
                self.source_defined = False
                self.warnings = ("the source has undefined behaviour on every input",)
            elif outcome.stopped("race") is not FALSE:
                self.warnings = ("the source's threads race on every input on which they return",)
            elif outcome.stopped("unsupported", "limit") is FALSE:
                within = " within the bound" * (outcome.stopped("bound") is not FALSE)
                self.warnings = (f"the source never returns{within}",)


def _of_kind(stops: list[Stop], *kinds: str) -> list[Stop]:
    return [stop for stop in stops if stop.kind in kinds]


def _located(stop: Stop) -> str:
    return f"{stop.reason} (line {stop.site.line})" if stop.site.line else stop.reason
