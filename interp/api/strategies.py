"""The generator as Hypothesis strategies, and an assertion to use with them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from warnings import warn

from hypothesis import strategies as st

from interp.api.sources import several
from interp.check.verdict import CLASSES
from interp.fuzz.corpus import read_corpus
from interp.fuzz.generator import EVERYTHING, Focus, focus_on, generate
from interp.fuzz.motifs import MOTIFS
from interp.fuzz.mutations import mutate
from interp.fuzz.oracle import Oracle, acts_on
from interp.fuzz.plan import CampaignPlan
from interp.fuzz.randomness import RandomSource
from interp.fuzz.transformers import from_function
from interp.ir import Module, parse_module, print_module
from interp.rewrites import Rewrite
from interp.rewrites.loading import find_rewrite
from interp.rewrites.pairing import isolate, rewritten
from semantics.errors import InputError
from semantics.models import ModelLike, parse_models


@dataclass(frozen=True, slots=True)
class GeneratedProgram:
    """A module that defines one function. It prints as IR."""

    module: Module

    def __repr__(self) -> str:
        return f'"""\n{print_module(self.module)}"""'

    def _repr_pretty_(self, printer: object, cycle: bool) -> None:
        printer.text(repr(self))  # type: ignore[attr-defined]


def programs(
    rewrite: Rewrite | str | None = None, *, motifs: Iterable[str] = (), proposals: bool = False
) -> st.SearchStrategy[GeneratedProgram]:
    """Random functions: mostly those that `rewrite` changes, or with one of the named motifs.

    `proposals` adds the byte type, `!freeze_bits` and `!uninit_is_poison`.
    """
    named = tuple((name, 1) for name in motifs)
    for name, _ in named:
        if name not in MOTIFS:
            raise InputError(f"unknown motif {name!r}: use {', '.join(MOTIFS)}")

    @cache
    def focus() -> Focus:
        if named or rewrite is None:
            return named or EVERYTHING
        changes = partial(acts_on, from_function(_function(rewrite)))
        # Hypothesis favours small numbers, so the likeliest motifs must have them.
        return tuple(sorted(focus_on(changes, proposals), key=lambda each: -each[1]))

    @st.composite
    def program(draw: st.DrawFn, chosen: Focus) -> GeneratedProgram:
        return GeneratedProgram(generate(_rng(draw), chosen, proposals))

    return st.deferred(lambda: program(focus()))


def mutants(folder: str | Path) -> st.SearchStrategy[GeneratedProgram]:
    """The functions of the `.ll` files in a folder, each with a few random changes."""
    parents = read_corpus(Path(folder), warn)

    @st.composite
    def mutant(draw: st.DrawFn) -> GeneratedProgram:
        rng = _rng(draw)
        return GeneratedProgram(mutate(rng, parse_module(rng.pick(parents).text)))

    return mutant()


def _rng(draw: st.DrawFn) -> RandomSource:
    return RandomSource(lambda limit: draw(_below(limit)))


@cache
def _below(limit: int) -> st.SearchStrategy[int]:
    return st.integers(0, limit - 1)


def _function(rewrite: Rewrite | str) -> Rewrite:
    return find_rewrite(rewrite) if isinstance(rewrite, str) else rewrite


def assert_refines(
    rewrite: Rewrite | str,
    program: GeneratedProgram | Module | str,
    model: ModelLike = "llvm",
    *,
    inputs: Iterable[str] = CLASSES,
) -> None:
    """Fails if some input shows that the rewrite breaks a function. It tries, and does not prove.

    `program` is drawn from a strategy, or is a module or its text. `model` may be `all`.
    """
    __tracebackhide__ = True
    module = program.module if isinstance(program, GeneratedProgram) else program
    module = parse_module(module) if isinstance(module, str) else module
    options = CampaignPlan(rewrite="", inputs=several(inputs)).check_options()
    function = _function(rewrite)
    oracle = Oracle(from_function(function), parse_models([model]), options)
    for source in [isolate(module, each) for each in module.functions.values() if each.blocks]:
        result = oracle.results([source], [options.inputs])[0]
        if result.unchecked:
            warn(f"a program could not be checked: {result.unchecked}", stacklevel=2)
        for failure in result.failures:
            if failure.kind == "crash":
                rewritten(source, function)  # The rewrite's own traceback says more.
            failure = oracle.explained(failure, source)
            under = "".join(f"refuted under {name}: " for name in failure.models)
            given = f"\narguments: {' '.join(failure.arguments)}" if failure.arguments else ""
            raise AssertionError(f"{under}{failure.summary}{given}\n\n{failure.reproducer}")
