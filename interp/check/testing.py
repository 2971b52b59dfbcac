"""Running both sides on random inputs. It proves nothing, but it does not mind a large function."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from interp.check.counterexample import fault_in, replay
from interp.check.judge import Judge
from interp.check.sides import Problem, Scope, Trial
from interp.check.unknowns import Dice, Unknowns
from interp.check.verdict import Counterexample
from semantics.errors import Undecided
from semantics.models import Model
from semantics.terms import FALSE, Assignment
from semantics.terms.ladder import Budget, lessen

_MOST_RUNS = 150
_SHARE = 0.05
_STEP_WORK = 50
_MILD = frozenset({"values", "pointers"})


def test_at_random(
    problem: Problem, models: tuple[Model, Model], scope: Scope, budget: Budget
) -> tuple[Trial, Counterexample] | None:
    random, share = Random(budget.seed), budget.part(_SHARE)
    with suppress(Undecided):
        for number in range(_MOST_RUNS):
            classes = scope.classes if number % 3 == 2 else scope.classes & _MILD
            narrow = replace(scope, classes=classes, exact_constants=True, approximates=True)
            dice = Dice(random)
            trial = Trial(problem, models, narrow, share, dice)
            with suppress(Undecided):
                if _fails(trial, share):
                    simple = _plainer(trial, dice.assignment, budget.part(0.2))
                    counterexample = replay(trial, simple, budget)
                    return None if counterexample is None else (trial, counterexample)
            share.check()
    return None


def _fails(trial: Trial, budget: Budget) -> bool:
    trial.source.run()
    budget.record("testing", _STEP_WORK * trial.source.machine.steps, 1)
    if trial.source.outcome.stopped("ub", "bound").value == 1:
        return False
    trial.target.run()
    judge = Judge(trial)
    return judge.failure() is not FALSE and fault_in(judge, budget.part(0.2)) is not None


def _plainer(trial: Trial, best: Assignment, budget: Budget) -> Assignment:
    """Puts each unknown back to its usual value, or makes it small, if the fault survives that."""
    if not trial.problem.options.explain:
        return best

    def keep(plainer: Assignment) -> bool:
        nonlocal best
        budget.check()
        again = Trial(trial.problem, trial.models, trial.scope, budget, Unknowns(plainer))
        if plainer != best and _fails(again, budget):
            best = plainer
        return best is plainer

    def keep_with(name: str, value: int) -> bool:
        return keep(Assignment(best.values | {name: value}, best.tables))

    entries = [(name, None) for name in best.values]
    tables = [(name, key) for name, table in best.tables.items() for key in (None, *table)]
    with suppress(Undecided):
        for name, key in (*entries, *tables):
            plainer = best.copy()
            if key is None:
                plainer.values.pop(name, None)
                plainer.tables.pop(name, None)
            else:
                plainer.tables.get(name, {}).pop(key, None)
            keep(plainer)
        for name, value in best.values.items():
            lessen(value, partial(keep_with, name))
    return best
