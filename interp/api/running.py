"""`run` and `compare` for Python. They give data, and print nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from interp.api.sources import Argument, Source, load, several, spell_argument
from interp.machine.settings import Settings
from interp.machine.starting import choose_function
from interp.run.results import RunResult
from interp.run.running import run_function
from semantics.models import (
    DEFAULT_COLUMNS,
    DEFAULT_MODEL,
    ModelLike,
    parse_model,
    parse_models,
)


def run(
    source: Source,
    *arguments: Argument,
    function: str | None = None,
    model: ModelLike = DEFAULT_MODEL,
    memory: Sequence[str] = (),
    settings: Settings | None = None,
    trace: bool = False,
) -> RunResult:
    """Every execution of one call under one model. Bad IR or arguments raise `InputError`."""
    module = load(source, settings)
    chosen, texts = choose_function(module, function), [spell_argument(each) for each in arguments]
    result = run_function(
        module, chosen, texts, parse_model(model), settings, memory=several(memory), trace=trace
    )
    result.warnings = tuple(module.warnings)
    return result


def compare(
    source: Source,
    *arguments: Argument,
    function: str | None = None,
    models: Iterable[ModelLike] = DEFAULT_COLUMNS,
    memory: Sequence[str] = (),
    settings: Settings | None = None,
    trace: bool = False,
) -> dict[str, RunResult]:
    """The same call under each model, by the model's name."""
    module = load(source, settings)
    return {
        model.name: run(
            module,
            *arguments,
            function=function,
            model=model,
            memory=memory,
            settings=settings,
            trace=trace,
        )
        for model in parse_models(several(models))
    }
