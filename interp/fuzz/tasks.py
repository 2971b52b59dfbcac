"""The two pieces of work that a campaign hands out. Each depends on its arguments alone."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from interp.fuzz.generator import generate
from interp.fuzz.mutation import mutate
from interp.fuzz.oracle import Oracle, ProgramFailure, ProgramResult
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.randomness import RandomSource
from interp.fuzz.shrinking import shrink
from interp.fuzz.transformers import transformer
from interp.ir import Module, parse_module

_CANDIDATES_PER_CALL = 16
_PROBES = 24


@lru_cache(maxsize=1)
def oracle_for(setup: Setup) -> Oracle:
    plan = setup.plan
    models, options = plan.parsed_models(), plan.check_options()
    return Oracle(transformer(setup), models, options, plan.compares_models, setup.fixed_inputs)


def program(setup: Setup, index: int, parent: str | None = None, is_first: bool = False) -> Module:
    """`is_first` says that the parent has not been tried as it is."""
    rng = RandomSource.seeded(setup.plan.seed, index)
    if parent is None:
        return generate(rng, setup.focus, proposals=setup.plan.opt is None)
    original = parse_module(parent)
    return original if is_first else mutate(rng, original)


def classes(plan: CampaignPlan, index: int) -> tuple[str, ...]:
    """Most generated programs get two of the special classes, since all four cost twice as much.

    Unwritten and undef bytes make the dearest pair, and under most models the first read as one
    of the other classes. So those two meet only in the programs that get all.
    """
    rng, special = RandomSource.seeded(plan.seed, index, "classes"), plan.inputs[1:]
    if plan.every_class or plan.corpus is not None or len(special) <= 2 or rng.chance(10):
        return plan.inputs
    pairs = [pair for pair in combinations(special, 2) if set(pair) != {"uninit", "undef"}]
    return (plan.inputs[0], *rng.pick(pairs))


def with_fixed_inputs(setup: Setup) -> Setup:
    """A search for an input costs ten times as much as running on one."""
    programs = [program(setup, index) for index in range(_PROBES)]
    oracle = oracle_for(replace(setup, fixed_inputs=setup.plan.inputs)).without_search()

    def refuted(name: str) -> int:
        results = oracle.results(programs, [(name,)] * _PROBES)
        return sum(any(each.models for each in result.failures) for result in results)

    counts = Counter({name: refuted(name) for name in setup.plan.inputs})
    return replace(
        setup, fixed_inputs=tuple(c for c, n in counts.most_common() if 6 * n >= _PROBES)
    )


def try_batch(setup: Setup, batch: list[tuple[int, str | None, bool]]) -> list[ProgramResult]:
    programs = [program(setup, *recipe) for recipe in batch]
    inputs = [classes(setup.plan, index) for index, _, _ in batch]
    return oracle_for(setup).results(programs, inputs)


def shrink_failure(setup: Setup, failure: ProgramFailure) -> ProgramFailure:
    return shrink(oracle_for(setup), failure, _CANDIDATES_PER_CALL if setup.plan.opt else 1)
