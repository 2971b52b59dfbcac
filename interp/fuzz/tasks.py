"""The two pieces of work that a campaign hands out. Each depends on its arguments alone."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b
from itertools import combinations

from interp.fuzz.comparable import TransformFailure
from interp.fuzz.corpus import Parent, target_of
from interp.fuzz.dialect import conform
from interp.fuzz.edits import cheapness, edit_between
from interp.fuzz.feedback import Lesson, Recipe
from interp.fuzz.generator import around, expression, generate
from interp.fuzz.mutations import is_valid, mutate, vary
from interp.fuzz.mutations.mutator import SMALL
from interp.fuzz.oracle import Oracle, ProgramFailure, ProgramResult, acts_on, reaches_memory
from interp.fuzz.plan import CampaignPlan, Setup
from interp.fuzz.randomness import RandomSource
from interp.fuzz.shrinking import smallest
from interp.fuzz.transformers import transformer
from interp.fuzz.triage import triaged
from interp.ir import Keyword, Module, parse_module, print_module
from interp.rewrites.pairing import isolate, join, size, subject

_CANDIDATES_PER_CALL = 24
_SHRINKING_TRIES = 600  # for a command, where each costs several times as much
_PROBES = 24
_DRAWS = 8  # for a mutant that a Python rewrite still acts on
_MOST_REMEMBERED = 4096
_LARGEST_KEPT, _LARGEST_MADE, _LARGEST_FOLDED = 30, 10, 7  # instructions


@dataclass(frozen=True, slots=True)
class Trial:
    """A campaign that does not learn has neither digests nor lessons."""

    result: ProgramResult
    digest: str = ""
    lesson: Lesson | None = None


@lru_cache(maxsize=1)
def oracle_for(setup: Setup) -> Oracle:
    plan = setup.plan
    models, options = plan.parsed_models(), plan.check_options()
    oracle = Oracle(transformer(setup), models, options, plan.compares_models, setup.fixed_inputs)
    oracle.names_causes = plan.opt is not None
    return oracle


def program(setup: Setup, recipe: Recipe) -> Module:
    rng = RandomSource.seeded(setup.plan.seed, recipe.index)
    if recipe.parent and recipe.is_first:
        return conform(parse_module(recipe.parent.text), setup.dialect)
    if recipe.words:
        return conform(expression(rng, around(rng, recipe.words)), setup.dialect)
    made = _drawn(setup, rng, recipe.parent)
    for _ in range(_DRAWS if setup.plan.learns and setup.plan.rewrite else 0):
        if acts_on(oracle_for(setup).transform, made):
            break
        made = _drawn(setup, rng, recipe.parent)
    return conform(made, setup.dialect)


def _drawn(setup: Setup, rng: RandomSource, parent: Parent | None) -> Module:
    if parent is not None:
        return mutate(rng, parse_module(parent.text), frozenset(parent.near), setup.vocabulary)
    if not setup.plan.learns or setup.plan.corpus is None and rng.chance(setup.motif_share):
        return generate(rng, setup.focus, proposals=setup.plan.opt is None)
    if setup.triggers and rng.chance(85):
        trigger = parse_module(rng.pick(rng.pick(setup.triggers)))
        trigger = vary(rng, trigger, setup.vocabulary) if rng.chance(50) else trigger
        count = rng.pick((0, 0, 0, 1, 1, 1, 2, 3))
        return mutate(rng, trigger, vocabulary=setup.vocabulary, count=count) if count else trigger
    return expression(rng, setup.vocabulary)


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
    programs = [program(setup, Recipe(index)) for index in range(_PROBES)]
    oracle = oracle_for(replace(setup, fixed_inputs=setup.plan.inputs)).without_search()

    def refuted(name: str) -> int:
        results = oracle.results(programs, [(name,)] * _PROBES)
        return sum(any(each.models for each in result.failures) for result in results)

    counts = Counter({name: refuted(name) for name in setup.plan.inputs})
    return replace(
        setup, fixed_inputs=tuple(c for c, n in counts.most_common() if 6 * n >= _PROBES)
    )


@contextmanager
def _collecting_often() -> Iterator[None]:
    """What a check leaves is freed twice as fast while it is still in the processor's cache."""
    usual = gc.get_threshold()
    gc.set_threshold(1000, 100, 100)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_often()
def try_batch(setup: Setup, batch: Sequence[Recipe]) -> list[Trial]:
    oracle, plan = oracle_for(setup), setup.plan
    programs = [program(setup, recipe) for recipe in batch]
    inputs = [classes(plan, recipe.index) for recipe in batch]
    if not plan.learns:
        return list(map(Trial, oracle.results(programs, inputs)))
    known, digests, fresh = _remembered(setup), [], {}
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    for each, asked in zip(programs, inputs, strict=True):
        text, asked = print_module(each), asked if reaches_memory(each) else plan.inputs
        digests.append(blake2b(ascii((text, asked)).encode(), digest_size=6).hexdigest())
        if digests[-1] not in known:
            fresh[digests[-1]] = each, text, asked
    targets = oracle.transform([each for each, _, _ in fresh.values()])
    for (digest, (each, text, asked)), target in zip(fresh.items(), targets, strict=True):
        result = oracle.result(each, target, asked)
        known[digest] = Trial(result, digest, _lesson(each, text, target, result))
    return [known[digest] for digest in digests]


@lru_cache(maxsize=1)
def _remembered(setup: Setup) -> dict[str, Trial]:
    """What this process has lately found, by digest, so that a repeated program costs nothing."""
    return {}


def _lesson(
    source: Module, text: str, target: Module | TransformFailure, result: ProgramResult
) -> Lesson:
    parent = Parent("", text, target_of(source), weight=0, is_small=size(source) <= SMALL)
    if isinstance(target, TransformFailure) or result.unchecked:
        return Lesson(parent, fails=bool(result.failures))
    edit = edit_between(subject(source), subject(target))
    is_vacuous = _gives_nothing(target) or result.changed and not result.defined
    weight = cheapness(subject(source), subject(target))
    weight = weight * SMALL**2 // max(size(source), SMALL) ** 2
    weight //= 1 if edit.topics else 2
    weight //= 6 if is_vacuous or result.changed and not result.decided else 1
    folds = edit.folds if size(source) <= _LARGEST_FOLDED and not is_vacuous else ()
    parent = replace(parent, near=edit.near, weight=max(weight, 1), topics=edit.topics, folds=folds)
    if is_vacuous or size(source) > _LARGEST_KEPT:
        return Lesson(parent, fails=bool(result.failures))
    made = _as_parent(source, target) if edit.features and 2 < size(target) <= _LARGEST_MADE else ""
    return Lesson(parent, edit.features, made, bool(result.failures))


def _gives_nothing(target: Module) -> bool:
    first = subject(target).blocks[0].instructions[0]
    words = {each.word for each in first.operands if isinstance(each, Keyword)}
    return (
        first.opcode == "unreachable" or first.opcode == "ret" and bool(words & {"poison", "undef"})
    )


def _as_parent(source: Module, target: Module) -> str:
    """Without the attributes that were inferred, which most mutants would violate."""
    both, old = join(source, target), subject(source)
    new = both.functions["tgt"]
    described = zip(new.parameters, old.parameters, strict=True)
    parameters = [replace(ours, attributes=theirs.attributes) for ours, theirs in described]
    new = replace(new, attributes=old.attributes, result_attributes={}, parameters=parameters)
    made = replace(isolate(both, new), layout=source.layout, triple=source.triple)
    return print_module(made) if is_valid(made) else ""


@_collecting_often()
def shrink_failure(setup: Setup, failure: ProgramFailure) -> ProgramFailure | None:
    """None if it is not confirmed."""
    oracle = oracle_for(setup)
    limits = (_CANDIDATES_PER_CALL, _SHRINKING_TRIES) if setup.plan.opt else ()
    return triaged(oracle, setup.plan, *smallest(oracle, failure, *limits))
