"""Deciding a pair: mild inputs before wild ones, and short loops before long ones."""

from __future__ import annotations

from dataclasses import replace
from time import monotonic

from interp.check.attempt import Attempts, Finding
from interp.check.claims import mismatch
from interp.check.sides import Problem, Scope
from interp.check.testing import test_at_random
from interp.check.verdict import CLASSES, CheckOptions, Pair, Verdict
from semantics.models import Model
from semantics.terms.ladder import Budget

_LAPS = (4, 16, 64, 256, 1024)
_ALWAYS_WORTH = 64  # laps; a higher bound is tried only if it is expected to be quick
_GROWTH = 6  # how many times longer the next bound is expected to take
_QUICK = 0.08  # of the whole budget
_VALUES = frozenset({"values"})


def check_pair(
    pair: Pair, model: Model, options: CheckOptions | None = None, target_model: Model | None = None
) -> Verdict:
    """Whether the target refines the source. `target_model` runs the target under another model."""
    options = options or CheckOptions()
    if reason := mismatch(pair):
        return Verdict(pair.name, model.name, "unsupported", reason=reason)
    start = monotonic()
    search = Search(Problem(pair, options), (model, target_model or model))
    found = search.run()
    return Verdict(
        pair.name,
        model.name,
        found.verdict,
        complete=found.verdict == "holds" and not found.bounds,
        reason=found.reason,
        bounds=found.bounds,
        warnings=search.attempts.warnings,
        counterexample=found.counterexample,
        tried=tuple(search.budget.tried),
        sampled=search.budget.sampled,
        source_defined=search.attempts.source_defined,
        seconds=monotonic() - start,
    )


class Search:
    def __init__(self, problem: Problem, models: tuple[Model, Model]) -> None:
        self.options = options = problem.options
        self.budget = Budget(options.timeout, options.work, options.samples, solver=options.solver)
        self.attempts = Attempts(problem, models, self.budget)
        self.classes = _VALUES.union(options.inputs)
        self.first_laps = _LAPS[0] if options.loop_bound is None else options.loop_bound
        self._found: dict[Scope, Finding] = {}
        self._whole = self._left()

    def run(self) -> Finding:
        laps = self.first_laps
        if not self.options.solver and not self.options.explain:
            return self._try(self.classes, laps, 1)
        # A first round with little time for each, so that a hard proof hides no easy refutation.
        found = self._all_classes(laps, 0.1)
        if found.is_open or found.goes_further or found.verdict == "unsupported":
            found = self._tested() or found
        mild = self._found[self._scope(_VALUES, laps)]
        if not found.is_final and (mild.goes_further or found.goes_further):
            found = self._deepen(found) if self.options.loop_bound is None else found
        if found.is_open:
            found = self._all_classes(laps, 0.6)
        return self._mildest(found, laps)

    def _all_classes(self, laps: int, share: float) -> Finding:
        is_last = share > 0.5
        mild = self._try(_VALUES, laps, 1 if is_last and self.classes == _VALUES else share)
        if mild.is_final or not self._others():
            return mild
        others = self._others()
        full = self._try(self.classes, laps, 1 if is_last and len(others) == 1 else share)
        if full.is_open and len(others) > 1:
            for number, name in enumerate(others):
                each = 1 / (len(others) - number) if is_last else share / 3
                if (single := self._try(_VALUES | {name}, laps, each)).is_final:
                    return single
        return full

    def _mildest(self, found: Finding, laps: int) -> Finding:
        """The same fault, if one class alone shows it."""
        if found.counterexample and self.options.explain and len(found.counterexample.classes) > 0:
            worst = CLASSES.index(found.counterexample.classes[-1])
            is_single = len(found.counterexample.classes) == 1
            for name in ("values", *self._others()) if worst else ():
                if is_single and CLASSES.index(name) >= worst:
                    break
                if (single := self._try(_VALUES | {name}, laps, 0.1, again=False)).is_final:
                    return single
        return found

    def _deepen(self, best: Finding) -> Finding:
        """Defined inputs go as deep as the time allows, and the other classes follow them."""
        deepest, reached, cost = self.first_laps, [], 0.0
        for laps in _LAPS[1:]:
            if cost * _GROWTH > (self._left() / 2 if laps <= _ALWAYS_WORTH else self._quick):
                break
            before = self._left()
            mild = self._try(_VALUES, laps, 0.5)
            cost = before - self._left()
            if mild.is_final:
                return mild
            if mild.is_open:
                break
            reached.append(laps)
            deepest = laps if mild.verdict == "holds" else deepest
            if not mild.goes_further:
                reached = [laps] if best.verdict != "holds" else [*reached[:1], laps]
                break
        covered, cost = self.first_laps, 0.0
        for laps in reached:
            is_end = not self._found[self._scope(_VALUES, laps)].goes_further
            if cost * _GROWTH > self._quick and not is_end and best.verdict == "holds":
                break
            before = self._left()
            full = self._try(
                self.classes if self._others() else _VALUES, laps, 0.7 if is_end else 0.2
            )
            cost = before - self._left()
            if full.is_final:
                return full
            if full.verdict == "holds" or best.verdict != "holds" and not full.is_open:
                best, covered = full, laps
        if best.bounds and deepest > covered:
            further = f"on defined inputs, loops were followed up to {deepest} times"
            return replace(best, bounds=(*best.bounds, further))
        return best

    def _tested(self) -> Finding | None:
        attempts = self.attempts
        scope = self._scope(self.classes, _ALWAYS_WORTH)
        found = test_at_random(attempts.problem, attempts.models, scope, self.budget)
        finding = found and attempts.refutation(*found)
        return finding if finding and finding.is_final else None

    def _try(self, classes: frozenset[str], laps: int, share: float, again: bool = True) -> Finding:
        scope = self._scope(classes, laps)
        if scope not in self._found or again and self._found[scope].is_open:
            self._found[scope] = self.attempts.within(scope, self.budget.part(share))
        return self._found[scope]

    def _scope(self, classes: frozenset[str], laps: int) -> Scope:
        return Scope(classes, laps, 2 * laps + 4)

    def _others(self) -> list[str]:
        return [name for name in CLASSES[1:] if name in self.classes & self.attempts.relevant]

    @property
    def _quick(self) -> float:
        return _QUICK * self._whole

    def _left(self) -> float:
        left = self.budget.remaining if self.options.work is None else self.budget.remaining_work
        return 1 if left is None else left
