"""What `check` and `check_refinement` share, above the packages that each part comes from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from interp.check.jobs.baseline import Baseline
from interp.check.jobs.deciding import Checked
from interp.check.jobs.gathering import Transform, by_opt
from semantics.errors import InputError
from semantics.models import Model

if TYPE_CHECKING:
    from interp.rewrites import Rewrite


def choose_transform(
    opt: str | None,
    rewrite: Rewrite | str | None,
    run_lines: bool,
    seconds: float,
    function: str | None = None,
) -> Transform | None:
    """What makes the targets, if they are not given."""
    if rewrite is not None:
        from interp.rewrites.loading import by_rewrite

        if opt is not None or run_lines:
            raise InputError("give --rewrite, or else --opt or --run-lines")
        return by_rewrite(rewrite, seconds, function)
    if run_lines:
        from interp.check.jobs.run_lines import by_run_lines

        return by_run_lines(opt, seconds)
    return None if opt is None else by_opt(opt, seconds)


def reviewed(
    row: Sequence[Checked], models: Sequence[Model], baseline: Baseline | None
) -> list[Checked]:
    """With known causes named, and held against the baseline.

    Whoever wrote both sides in one file knows the cause, so only a baseline asks for it there.
    """
    pair, by_name = row[0].pair, {model.name: model for model in models}
    wants_cause = baseline is not None or pair.source_module is not pair.target_module
    if wants_cause and any(each.verdict.counterexample for each in row):
        from interp.rewrites.causes import with_cause

        row = [with_cause(each, by_name[each.verdict.model]) for each in row]
    return list(row if baseline is None else map(baseline.compare, row))
