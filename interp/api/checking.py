"""`check` and `matrix` for Python. They give data, print nothing, and start no workers."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from interp.api.sources import Argument, Source, load, several, spell_argument
from interp.api.targets import choose_transform, reviewed
from interp.check import CLASSES, Cell, CheckOptions, Verdict
from interp.check.jobs.baseline import Baseline
from interp.check.jobs.deciding import check_all, classify_all
from interp.check.jobs.gathering import Gathered, pairs_of
from interp.check.opt import HANG_AFTER
from interp.machine.settings import Settings
from interp.rewrites import Rewrite
from interp.rewrites.matrix import built_in
from semantics.errors import InputError
from semantics.models import (
    DEFAULT_COLUMNS,
    DEFAULT_MODEL,
    ModelLike,
    parse_model,
    parse_models,
)


def check_refinement(
    source: Source,
    target: Source | None = None,
    *,
    opt: str | None = None,
    rewrite: Rewrite | str | None = None,
    run_lines: bool = False,
    baseline: str | os.PathLike[str] | None = None,
    hang_after: float = HANG_AFTER,
    function: str | None = None,
    model: ModelLike = DEFAULT_MODEL,
    source_model: ModelLike | None = None,
    inputs: Iterable[str] = CLASSES,
    arguments: Sequence[Argument] | None = None,
    memory: Sequence[str] = (),
    timeout: float | None = 10.0,
    loop_bound: int | None = None,
    settings: Settings | None = None,
) -> list[Verdict]:
    """A verdict for each `@srcX` and its `@tgtX`.

    With `target`, or with an `opt`, a `rewrite` or `run_lines` to make it, for each function and
    its namesake. With `arguments`, for that input alone. Bad IR or arguments raise `InputError`.
    """
    transform = choose_transform(opt, rewrite, run_lines, hang_after, function)
    if target is not None and transform is not None:
        raise InputError("give a target or opt, not both")
    found = Gathered(across_models=source_model is not None)
    found.add(
        load(source, settings), transform if target is None else load(target, settings), function
    )
    if found.errors:
        raise InputError(found.errors[0])
    is_concrete = arguments is not None or bool(memory)
    options = CheckOptions(
        several(inputs),
        timeout,
        loop_bound=loop_bound,
        arguments=tuple(map(spell_argument, arguments or ())) if is_concrete else None,
        memory=several(memory),
        settings=settings or Settings(),
        hang_after=hang_after,
        source_model=None if source_model is None else parse_model(source_model),
    )
    models, known = [parse_model(model)], None if baseline is None else Baseline(baseline)
    rows = [reviewed(row, models, known) for row in check_all(found.pairs, models, [options])]
    if known is not None:
        known.save()
    return [checked.verdict for (checked,) in rows]


def matrix(
    *sources: Source,
    models: Iterable[ModelLike] = DEFAULT_COLUMNS,
    inputs: Iterable[str] = CLASSES,
    timeout: float | None = 10.0,
    loop_bound: int | None = None,
    settings: Settings | None = None,
) -> list[Cell]:
    """A cell for each `@srcX` and model, row by row. With no source, the built-in rows."""
    pairs = [pair for source in sources for pair in pairs_of(load(source, settings))[0]]
    chosen = parse_models(several(models))
    options = CheckOptions(
        several(inputs), timeout, loop_bound=loop_bound, settings=settings or Settings()
    )
    rows = classify_all(pairs or [entry.pair for entry in built_in()], chosen, options)
    return [cell for row in rows for cell in row]
