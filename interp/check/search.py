"""Deciding a pair: mild inputs before wild ones, and short loops before long ones."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from time import monotonic

from interp.check.claims import mismatch, unchecked_claim
from interp.check.counterexample import confirm
from interp.check.judge import Judge
from interp.check.sides import Problem, Scope, Trial
from interp.check.verdict import CLASSES, CheckOptions, Pair, Verdict
from interp.machine.explorer import ENDLESS
from interp.machine.machine import FAST_MATH
from interp.machine.outcome import Stop
from semantics.errors import Undecided
from semantics.models import Model
from semantics.terms import FALSE, Term, any_of
from semantics.terms.ladder import Budget

_LAPS = (4, 16, 64, 256, 1024)
_GROWTH = 8  # how many times longer the next bound is expected to take
_VALUES = frozenset({"values"})


def check_pair(
    pair: Pair, model: Model, options: CheckOptions | None = None, target_model: Model | None = None
) -> Verdict:
    """Whether the target refines the source. `target_model` runs the target under another model."""
    options = options or CheckOptions()
    if reason := mismatch(pair):
        return Verdict(pair.name, model.name, "unsupported", reason=reason)
    return Search(Problem(pair, options), (model, target_model or model)).run()


class Search:
    def __init__(self, problem: Problem, models: tuple[Model, Model]) -> None:
        self.problem, self.models, self.options = problem, models, problem.options
        options = problem.options
        self.budget = Budget(options.timeout, options.work, options.samples, solver=options.solver)
        self.classes = _VALUES.union(options.inputs)
        self.relevant = frozenset(CLASSES)
        self.warnings: tuple[str, ...] = ()
        self.source_defined: bool | None = None
        self.goes_further = self._is_timeout = False

    def run(self) -> Verdict:
        start = monotonic()
        verdict = self._deepen()
        return replace(
            verdict,
            warnings=self.warnings,
            tried=tuple(self.budget.tried),
            sampled=self.budget.sampled,
            source_defined=self.source_defined,
            seconds=monotonic() - start,
        )

    def _verdict(self, verdict: str, reason: str = "") -> Verdict:
        return Verdict(self.problem.pair.name, self.models[0].name, verdict, reason=reason)

    def _deepen(self) -> Verdict:
        fixed, best = self.options.loop_bound, None
        for laps in _LAPS if fixed is None else (fixed,):
            before, self.goes_further = self._left(), False
            verdict = self._at_bound(laps)
            if verdict.verdict == "holds" or best is None or best.verdict != "holds":
                best = verdict
            if verdict.verdict in ("refuted", "unsupported") or not self.goes_further:
                return best if verdict.verdict == "unknown" and self._is_timeout else verdict
            if (before - self._left()) * _GROWTH > self._left():
                break
        assert best is not None
        return best

    def _left(self) -> float:
        left = self.budget.remaining if self.options.work is None else self.budget.remaining_work
        return 1 if left is None else left

    def _at_bound(self, laps: int) -> Verdict:
        def within(classes: frozenset[str], share: float) -> Verdict:
            return self._attempt(Scope(classes, laps, 2 * laps + 4), self.budget.part(share))

        if not self.options.explain and not self.options.solver:
            return within(self.classes, 1)
        mild = within(_VALUES, 1 if self.classes == _VALUES else 0.6)
        others = [name for name in CLASSES[1:] if name in self.classes & self.relevant]
        if mild.verdict in ("refuted", "unsupported") or not others:
            return mild
        goes_further = self.goes_further
        full = within(self.classes, 0.5 if len(others) > 1 or goes_further else 1)
        is_open = full.verdict == "unknown" and self._is_timeout
        if len(others) > 1 and (is_open or full.verdict == "refuted" and self.options.explain):
            for number, name in enumerate(others):
                single = within(_VALUES | {name}, 1 / (len(others) - number + 1))
                if single.verdict == "refuted":
                    return single
            self._is_timeout = is_open
        self.goes_further |= goes_further
        return full

    def _attempt(self, scope: Scope, budget: Budget) -> Verdict:
        self._is_timeout = False
        try:
            return self._decide(scope, budget)
        except Undecided as cause:
            self._is_timeout = True
            return self._verdict("unknown", str(cause))

    def _decide(self, scope: Scope, budget: Budget) -> Verdict:
        trial = Trial(self.problem, self.models, scope, budget).run()
        judge = Judge(trial)
        if scope.classes == _VALUES:
            self.relevant = frozenset(trial.source.inputs.relevant | trial.target.inputs.relevant)
        if self.source_defined is None:
            self._look_for_defined_input(judge, budget.part(0.2))
        failure = judge.failure()
        solution = judge.solve(failure, budget)
        if solution is None:
            return self._without_counterexample(judge, budget)
        if excuses := judge.excuses():
            if FAST_MATH in excuses and not scope.approximates:
                loose = self._decide(replace(scope, approximates=True), budget)
                return loose if loose.verdict == "refuted" else self._verdict("unknown", FAST_MATH)
            solution = judge.solve(failure & ~any_of(excuses.values()), budget)
            if solution is None:
                return self._verdict("unknown", f"it fails only where {next(iter(excuses))}")
        counterexample = confirm(judge, *solution, self.budget)
        if counterexample is None:
            if not scope.exact_constants:
                return self._decide(replace(scope, exact_constants=True), budget)
            return self._verdict("unknown", "a counterexample did not survive being run")
        if doubt := self._doubt(trial, counterexample.kind):
            return self._verdict("unknown", doubt)
        return replace(self._verdict("refuted"), counterexample=counterexample)

    def _doubt(self, trial: Trial, kind: str) -> str:
        if len(trial.target.outside.acquires) > len(trial.source.outside.acquires):
            return "the target acquires more than the source, which may have raced there"
        if kind == "undef" and any("nsz" in each.flags for each in self.problem.code[0]):
            return "LangRef does not say whether nsz chooses again at each use of an undef"
        return self.problem.callees.doubt(kind)

    def _without_counterexample(self, judge: Judge, budget: Budget) -> Verdict:
        """It holds, unless some input takes either side where nothing was compared."""
        trial = judge.trial
        source, target = trial.source.outcome, trial.target.outcome
        defined = ~judge.source_ub
        for outcome, given in ((source, defined), (target, judge.counts)):
            stops = _of_kind(outcome.stops, "unsupported", "limit")
            if stop := judge.first_possible(stops, given, budget):
                verdict = "unsupported" if stop.kind == "unsupported" else "unknown"
                return self._verdict(verdict, f"{stop.reason} (line {stop.site.line})")
        unexcused = judge.counts & ~any_of(judge.excuses().values())
        if stop := judge.first_possible(
            _of_kind(target.stops, "excuse", "race"), unexcused, budget
        ):
            return self._verdict("unknown", f"in the target alone, {stop.reason}")
        for reason, differs in judge.comparison.open_questions():
            if judge.solve(differs & unexcused & judge.target_ends, budget):
                return self._verdict("unknown", reason)
        if judge.solve(judge.counts & target.stopped("bound"), budget):
            self.goes_further = True
            stop = _of_kind(target.stops, "bound")[0]
            return self._verdict(
                "unknown", f"in the target alone, {stop.reason} (line {stop.site.line})"
            )
        bounds = self._bounds(judge, defined, budget)
        if claim := unchecked_claim(self.problem, not bounds):
            return self._verdict("unknown", claim)
        return replace(self._verdict("holds"), complete=not bounds, bounds=bounds)

    def _bounds(self, judge: Judge, defined: Term, budget: Budget) -> tuple[str, ...]:
        stops = _of_kind(judge.trial.source.outcome.stops, "bound")
        try:
            stop = judge.first_possible(stops, defined, budget.part(0.5))
        except Undecided:
            stop = stops[0]
        if stop is None:
            return ()
        self.goes_further = any(each.reason != ENDLESS for each in stops)
        return (f"inputs are left out on which {stop.reason} (line {stop.site.line})",)

    def _look_for_defined_input(self, judge: Judge, budget: Budget) -> None:
        """Warns of a pass that would be empty. More classes would only add undefined behaviour."""
        outcome = judge.trial.source.outcome
        self.warnings = ()
        with suppress(Undecided):
            if judge.solve(judge.counts & outcome.returns, budget):
                self.source_defined = True
            elif not judge.solve(~judge.source_ub, budget):
                self.source_defined = False
                self.warnings = ("the source has undefined behaviour on every input",)
            elif outcome.stopped("unsupported", "limit") is FALSE:
                within = " within the bound" * (outcome.stopped("bound") is not FALSE)
                self.warnings = (f"the source never returns{within}",)


def _of_kind(stops: list[Stop], *kinds: str) -> list[Stop]:
    return [stop for stop in stops if stop.kind in kinds]
