"""`run` and `compare` for Python. They give data, and print nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import TypeAlias, TypeVar

from interp.ir import Module, parse_module, read_module
from interp.machine.settings import Settings
from interp.machine.starting import choose_function
from interp.run.results import RunResult
from interp.run.running import run_function
from semantics.models import DEFAULT_MODEL, Model, parse_model, parse_models

Source: TypeAlias = Module | str | os.PathLike[str]
# A string is in the notation of the command line. bytes is a fresh buffer, and None is null.
Argument: TypeAlias = str | int | float | bool | bytes | None

_Item = TypeVar("_Item")


def load(source: Source, settings: Settings | None = None) -> Module:
    """A module from a path or from IR. A string is IR if it has a line break or a `{`."""
    if isinstance(source, Module):
        return source
    nesting = (settings or Settings()).limits.nesting
    if isinstance(source, str) and ("\n" in source or "{" in source and not os.path.exists(source)):
        return parse_module(source, max_nesting=nesting)
    return read_module(source, max_nesting=nesting)


def run(
    source: Source,
    *arguments: Argument,
    function: str | None = None,
    model: str | Model = DEFAULT_MODEL,
    memory: Sequence[str] = (),
    settings: Settings | None = None,
    trace: bool = False,
) -> RunResult:
    """Every execution of one call under one model. Bad IR or arguments raise `InputError`."""
    module = load(source, settings)
    chosen, texts = choose_function(module, function), [spell_argument(each) for each in arguments]
    return run_function(
        module, chosen, texts, parse_model(model), settings, memory=several(memory), trace=trace
    )


def compare(
    source: Source,
    *arguments: Argument,
    function: str | None = None,
    models: Iterable[str | Model] = ("all",),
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


def several(given: str | Iterable[_Item]) -> tuple[str | _Item, ...]:
    """One string counts as a list of one, not as its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def spell_argument(argument: Argument) -> str:
    if isinstance(argument, bool):
        return str(argument).lower()
    if isinstance(argument, bytes):
        return f"[{argument.hex(' ')}]"
    if isinstance(argument, int) and argument.bit_length() > 1024:  # Python refuses long decimals
        return hex(argument)
    return "null" if argument is None else str(argument)
