"""The two pieces of work that a campaign hands out. Each depends on its arguments alone."""

from __future__ import annotations

import threading
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from interp.fuzz.dice import Dice
from interp.fuzz.generator import generate
from interp.fuzz.judging import Failure, Judge, Trial
from interp.fuzz.mutation import mutate
from interp.fuzz.plan import Plan, Setup
from interp.fuzz.shrinking import shrink
from interp.fuzz.transformers import transformer
from interp.ir import Module, parse_module

_CANDIDATES_PER_CALL = 16
_PROBES = 24
# The term graph is one per process, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


@lru_cache(maxsize=1)
def judge_for(setup: Setup) -> Judge:
    plan = setup.plan
    models, options = plan.parsed_models(), plan.check_options()
    return Judge(transformer(setup), models, options, plan.compares_models, setup.stripes)


def program(setup: Setup, index: int, parent: str | None = None, is_first: bool = False) -> Module:
    """`is_first` says that the parent has not been tried as it is."""
    dice = Dice.seeded(setup.plan.seed, index)
    if parent is None:
        return generate(dice, setup.focus, proposals=setup.plan.opt is None)
    original = parse_module(parent)
    return original if is_first else mutate(dice, original)


def classes(plan: Plan, index: int) -> tuple[str, ...]:
    """Most generated programs get two of the special classes, since all four cost twice as much.

    Unwritten and undef bytes make the dearest pair, and under most models the first read as one
    of the other classes. So those two meet only in the programs that get all.
    """
    dice, special = Dice.seeded(plan.seed, index, "classes"), plan.inputs[1:]
    if plan.every_class or plan.corpus is not None or len(special) <= 2 or dice.chance(10):
        return plan.inputs
    pairs = [pair for pair in combinations(special, 2) if set(pair) != {"uninit", "undef"}]
    return (plan.inputs[0], *dice.pick(pairs))


def with_stripes_that_pay(setup: Setup) -> Setup:
    """A search for an input costs ten times as much as running on one."""
    programs = [program(setup, index) for index in range(_PROBES)]
    judge = judge_for(replace(setup, stripes=setup.plan.inputs)).without_search()

    def refuted(name: str) -> int:
        trials = judge.trials(programs, [(name,)] * _PROBES)
        return sum(any(each.models for each in trial.failures) for trial in trials)

    counts = Counter({name: refuted(name) for name in setup.plan.inputs})
    return replace(setup, stripes=tuple(c for c, n in counts.most_common() if 6 * n >= _PROBES))


def try_batch(setup: Setup, batch: list[tuple[int, str | None, bool]]) -> list[Trial]:
    with _ONE_AT_A_TIME:
        programs = [program(setup, *recipe) for recipe in batch]
        inputs = [classes(setup.plan, index) for index, _, _ in batch]
        return judge_for(setup).trials(programs, inputs)


def shrink_failure(setup: Setup, failure: Failure) -> Failure:
    with _ONE_AT_A_TIME:
        return shrink(judge_for(setup), failure, _CANDIDATES_PER_CALL if setup.plan.opt else 1)
