"""Running both sides on random inputs. It proves nothing, but it does not mind a large function."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from interp.check.counterexamples.confirming import fault_in, replay
from interp.check.inputs.unknowns import DefinedUnknowns, RandomUnknowns, Unknowns
from interp.check.refinement.encoding import Encoding, InputSpace, Problem
from interp.check.refinement.query import RefinementQuery
from interp.check.verdict import Counterexample
from semantics.errors import Undecided
from semantics.models import Model
from semantics.solver.pipeline import Budget, lessen
from semantics.terms import FALSE, Assignment

_MOST_RUNS = 150
_SHARE = 0.05
_STEP_WORK = 50
_MILD = frozenset({"values", "pointers"})


def test_at_random(
    problem: Problem, models: tuple[Model, Model], space: InputSpace, budget: Budget
) -> tuple[Encoding, Counterexample] | None:
    random, share = Random(budget.seed), budget.part(_SHARE)
    furthest, most_steps = None, 0
    states = _telling_states(models)
    with suppress(Undecided):
        for number in range(_MOST_RUNS):
            # Most inputs with many special bytes are the source's UB, so the best gets just one.
            given = furthest.with_one_state(states) if furthest and number % 2 else None
            is_wild = number % 6 == 4
            dice = RandomUnknowns(random) if is_wild or number % 6 == 2 else DefinedUnknowns(random)
            classes = space.classes & _MILD if number % 6 == 2 else space.classes
            narrow = replace(space, classes=classes, exact_constants=True, approximates=True)
            encoding = Encoding(problem, models, narrow, share, Unknowns(given) if given else dice)
            with suppress(Undecided):
                if _fails(encoding, share):
                    simple = _plainer(encoding, given or dice.assignment, budget.part(0.2))
                    counterexample = replay(encoding, simple, budget)
                    return None if counterexample is None else (encoding, counterexample)
                steps = encoding.target.machine.steps
                if isinstance(dice, DefinedUnknowns) and not given and steps > most_steps:
                    furthest, most_steps = dice, steps
            share.check()
    return None


def _telling_states(models: tuple[Model, Model]) -> tuple[str, ...]:
    """Across two models that read them differently, never-written bytes are the likely fault."""
    return ("uninit",) if models[0].uninit != models[1].uninit else ("uninit", "undef", "poison")


def _fails(encoding: Encoding, budget: Budget) -> bool:
    encoding.source.run()
    budget.record("testing", _STEP_WORK * encoding.source.machine.steps, 1)
    if encoding.source.outcome.stopped("ub", "bound").value == 1:
        return False
    encoding.target.run()
    query = RefinementQuery(encoding)
    return query.failure() is not FALSE and fault_in(query, budget.part(0.2)) is not None


def _plainer(encoding: Encoding, best: Assignment, budget: Budget) -> Assignment:
    """Puts each unknown back to its usual value, or makes it small, if the fault survives that."""
    if not encoding.problem.options.explain:
        return best

    def keep(plainer: Assignment) -> bool:
        nonlocal best
        budget.check()
        again = Encoding(
            encoding.problem, encoding.models, encoding.space, budget, Unknowns(plainer)
        )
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
