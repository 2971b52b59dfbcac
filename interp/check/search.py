"""Deciding a pair: mild inputs before wild ones, and short loops before long ones."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from time import monotonic

from interp.check.attempt import Attempts, Conclusion
from interp.check.counterexamples.testing import test_at_random
from interp.check.inputs.spaces import thread_bounds
from interp.check.loops.induction import is_unrolled
from interp.check.modules.verdicts import InModules
from interp.check.refinement.attributes import mismatch
from interp.check.refinement.encoding import InputSpace, Lead, Problem
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.check.refinement.sameness import is_unchanged
from interp.check.verdict import CLASSES, CheckOptions, Pair, Verdict
from interp.check.vscale import for_each_vscale, is_scalable
from semantics.models import Model
from semantics.solver.pipeline import Budget

_UNROLL_BOUNDS = (4, 16, 64, 256, 1024)
_LOWEST_BOUND = 1  # for loops that are too much at the first of those
_ALWAYS_WORTH = 64  # iterations; a higher bound is tried only if it is expected to be quick
_GROWTH = 6  # how many times longer the next bound takes, at least
_VALUES = frozenset({"values"})
# Shares of the budget.
_GLANCE, _QUICK, _WORTHWHILE, _INDUCTION, _UNROLLED = 0.1, 0.08, 0.3, 0.6, 0.85


def check_pair(
    pair: Pair,
    model: Model,
    options: CheckOptions | None = None,
    target_model: Model | None = None,
    lead: Lead | None = None,
) -> Verdict:
    """Whether the target refines the source. `target_model` runs the target under another model."""
    options = options or CheckOptions()
    if is_scalable(pair):
        return for_each_vscale(
            pair, options, lambda fixed, share: check_pair(fixed, model, share, target_model, lead)
        )
    check = partial(_check_bodies, model=model, target_model=target_model, lead=lead)
    return InModules(check, options, model.name).verdict(pair)


def _check_bodies(
    pair: Pair, options: CheckOptions, model: Model, target_model: Model | None, lead: Lead | None
) -> Verdict:
    models = options.source_model or model, target_model or model
    if reason := mismatch(pair):
        return Verdict(pair.name, model.name, "unsupported", reason=reason)
    start = monotonic()
    search = Search(Problem(pair, options, lead), models)
    is_same = models[0] == models[1] and (is_unchanged(pair) or runs_in_lockstep(pair))
    found = search.run_briefly() if is_same else search.run()
    problem = search.attempts.problem
    if found.verdict == "holds" and not is_same and problem.given is None:
        found = replace(
            found, bounds=found.bounds + thread_bounds(pair, problem.instructions, problem.threads)
        )
    return Verdict(
        pair.name,
        model.name,
        found.verdict,
        complete=found.verdict == "holds" and not found.bounds,
        reason=found.reason,
        bounds=found.bounds,
        warnings=() if found.is_final else search.attempts.warnings,
        counterexample=found.counterexample,
        tried=tuple(search.budget.tried),
        sampled=search.budget.sampled,
        source_defined=search.attempts.source_defined,
        seconds=monotonic() - start,
        only_sampled=found.only_sampled,
        is_open=found.is_open,
    )


class Search:
    def __init__(self, problem: Problem, models: tuple[Model, Model]) -> None:
        self.options = options = problem.options
        self.budget = Budget(
            options.timeout,
            options.work,
            options.samples,
            solver=options.solver,
            meters_terms=options.meters_terms,
            counts_polls=options.counts_polls,
        )
        self.attempts = Attempts(problem, models, self.budget)
        self.classes = _VALUES.union(options.inputs)
        self.first_bound = _UNROLL_BOUNDS[0] if options.loop_bound is None else options.loop_bound
        self._found: dict[InputSpace, Conclusion] = {}
        self._costs: dict[InputSpace, float] = {}  # as shares of the whole budget
        self._whole = self._left()

    def run(self) -> Conclusion:
        iterations = self.first_bound
        if led := self.attempts.follow_lead(
            self._scope(self.classes, iterations), self.budget.part(0.5)
        ):
            return led
        options = self.options
        if options.only_proves and options.loop_bound is None and self.attempts.problem.has_loops:
            return self._by_induction(_INDUCTION) or self._at_least_bound()
        if options.only_proves or options.one_attempt or not (options.solver or options.explain):
            return self._by_induction(0.7) or self._try(self.classes, iterations, 1)
        found = self._glance(iterations)
        if found.is_open or found.goes_further or found.verdict == "unsupported":
            found = self._tested() or found
        mild = self._found[self._scope(_VALUES, iterations)]
        is_proved = found == Conclusion("holds")
        if not found.is_final and not is_proved and (mild.goes_further or found.goes_further):
            found = self._deepen(found) if self.options.loop_bound is None else found
        if found.is_open and self.attempts.problem.has_loops and self.options.loop_bound is None:
            short = self._try(self.classes, _LOWEST_BOUND, 0.7)
            if short.verdict in ("holds", "refuted"):
                found, iterations = short, _LOWEST_BOUND
        if found.is_open:
            found = self._persevere(iterations)
        if found.is_open and (held := self._held(iterations)):
            found = replace(found, reason=f"{found.reason}; {held}")
        if found.verdict == "holds" and self.options.explain:
            space = self._scope(self.classes if self._others() else _VALUES, iterations)
            self.attempts.warn_of_vacuity(space, self.budget.part(_GLANCE))
        return self._mildest(found, iterations)

    def run_briefly(self) -> Conclusion:
        """An unchanged function holds. It is run only to tell the user what could not be."""
        self.budget.record("same code")
        found = self._try(_VALUES, self.first_bound, _GLANCE / 2)
        return found if found.verdict == "unsupported" else Conclusion("holds")

    def _by_induction(self, share: float) -> Conclusion | None:
        """Whoever fixes the unroll bound asks for no more than that, unless it is too little."""
        is_vacuous = any(each.is_vacuous for each in self._found.values())
        if self.options.loop_bound is not None and not is_vacuous:
            return None
        space = self._scope(self.classes, self.first_bound)
        lead = self.attempts.problem.lead.input
        found = self.attempts.by_induction(space, self.budget.part(share))
        if found is None and self.attempts.problem.lead.input is not lead:  # it met a failing input
            return self.attempts.follow_lead(self._scope(self.classes, _ALWAYS_WORTH), self.budget)
        return found

    def _at_least_bound(self) -> Conclusion:
        """With loops unrolled just far enough to reach every instruction."""
        for iterations in (_LOWEST_BOUND, *_UNROLL_BOUNDS):
            if not (found := self._try(self.classes, iterations, 1)).is_vacuous:
                break
        return found

    def _glance(self, iterations: int) -> Conclusion:
        """Little time for each space, so that a hard proof hides no easy refutation."""
        mild = self._try(_VALUES, iterations, _GLANCE / 2)
        if proved := self._beyond(mild):
            return proved
        if mild.is_final or not self._others():
            return mild
        full = self._try(self.classes, iterations, 2 * _GLANCE)
        # A list is only as long as memory has pointers, so the mild inputs may not have looped.
        return not (mild.is_open or mild.goes_further) and self._beyond(full) or full

    def _beyond(self, found: Conclusion) -> Conclusion | None:
        """A proof by induction, if unrolling has left the pair open."""
        if (found.goes_further or found.is_open) and is_unrolled(self.attempts.problem):
            return self._by_induction(_UNROLLED)  # a low bound would not reach the target's loop
        if found.goes_further:
            return self._by_induction(_INDUCTION)
        return self._by_induction(_WORTHWHILE) if found.is_open else None

    def _persevere(self, iterations: int) -> Conclusion:
        """A solver cannot go on where it stopped, so the whole question gets most of the time."""
        if not self._others():
            return self._try(_VALUES, iterations, 1)
        full = self._try(self.classes, iterations, 0.9)
        if not full.is_open:
            return full
        mild = self._try(_VALUES, iterations, 0.6)
        return mild if mild.is_final else self._one_class(iterations, 0.5) or full

    def _held(self, iterations: int) -> str:
        """What was shown of a pair that stays undecided."""
        findings = {n: self._found.get(self._scope(_VALUES | {n}, iterations)) for n in CLASSES}
        held = {n: each for n, each in findings.items() if each and each.verdict == "holds"}
        within = " within bounds" * any(each.bounds for each in held.values())
        names = list(held)[len(held) > 1 :]
        return f"it holds{within} with --inputs {' or '.join(names)}" if held else ""

    def _one_class(self, iterations: int, share: float) -> Conclusion | None:
        others = self._others()
        singles = (
            self._try(_VALUES | {name}, iterations, share) for name in others if len(others) > 1
        )
        return next((each for each in singles if each.is_final), None)

    def _mildest(self, found: Conclusion, iterations: int) -> Conclusion:
        """The same fault, if a milder class alone shows it."""
        if found.counterexample and self.options.explain:
            classes = found.counterexample.classes
            milder = CLASSES[: CLASSES.index(classes[0])] if len(classes) == 1 else CLASSES
            for name in ("values", *self._others()):
                if name in milder:
                    single = self._try(_VALUES | {name}, iterations, _GLANCE, again=False)
                    if single.is_final:
                        return single
        return found

    def _deepen(self, best: Conclusion) -> Conclusion:
        """Defined inputs go as deep as the time allows, and the other classes follow them."""
        depths = [self.first_bound]
        for iterations in _UNROLL_BOUNDS[1:]:
            is_vacuous = self._found[self._scope(_VALUES, depths[-1])].is_vacuous
            if not is_vacuous and self._forecast(_VALUES, depths) > (
                _WORTHWHILE if iterations <= _ALWAYS_WORTH else _QUICK
            ):
                break
            mild = self._try(_VALUES, iterations, 0.8 if is_vacuous else 0.5)
            if mild.is_final:
                return mild
            if mild.is_open:
                break
            depths.append(iterations)
            if not mild.goes_further:
                break
        classes, covered = self.classes if self._others() else _VALUES, depths[:1]
        ends = not self._found[self._scope(_VALUES, depths[-1])].goes_further
        for iterations in depths[1:]:
            is_end = ends and iterations == depths[-1]
            is_dear = classes != _VALUES and self._forecast(classes, covered) > _QUICK
            if not is_end and (is_dear if best.verdict == "holds" else ends):
                continue
            full = self._try(classes, iterations, 0.7 if is_end else 0.2)
            if full.is_final:
                return full
            if full.verdict == "holds" or best.verdict != "holds" and not full.is_open:
                best = full
                covered.append(iterations)
            elif not ends:
                break
        held = [d for d in depths if self._found[self._scope(_VALUES, d)].verdict == "holds"]
        if best.bounds and held and held[-1] > covered[-1]:
            further = f"on defined inputs, loops were followed up to {held[-1]} times"
            return replace(best, bounds=(*best.bounds, further))
        return best

    def _forecast(self, classes: frozenset[str], depths: list[int]) -> float:
        """What the next bound will cost, if costs go on growing as they did."""
        costs = [self._costs.get(self._scope(classes, iterations), 0) for iterations in depths[-2:]]
        return costs[-1] * max(_GROWTH, costs[-1] / costs[0] if costs[0] else 0)

    def _tested(self) -> Conclusion | None:
        attempts = self.attempts
        space = self._scope(self.classes, _ALWAYS_WORTH)
        found = test_at_random(attempts.problem, attempts.models, space, self.budget)
        conclusion = found and attempts.refutation(*found)
        return conclusion if conclusion and conclusion.is_final else None

    def _try(
        self, classes: frozenset[str], iterations: int, share: float, again: bool = True
    ) -> Conclusion:
        space = self._scope(classes, iterations)
        if space not in self._found or again and self._found[space].is_open:
            before = self._left()
            self._found[space] = self.attempts.within(space, self.budget.part(share))
            self._costs[space] = (before - self._left()) / (self._whole or 1)
        return self._found[space]

    def _scope(self, classes: frozenset[str], iterations: int) -> InputSpace:
        return InputSpace(classes, iterations, 2 * iterations + 4)

    def _others(self) -> list[str]:
        return [name for name in CLASSES[1:] if name in self.classes & self.attempts.relevant]

    def _left(self) -> float:
        left = self.budget.remaining if self.options.work is None else self.budget.remaining_work
        return 1 if left is None else left
