"""The first pass of an `opt` pipeline that breaks a function.

Each change is checked in turn. A binary search would miss a fault that a later pass hides.
"""

from __future__ import annotations

from contextlib import closing

from interp.analysis.code import reachable_functions
from interp.check.jobs.deciding import Checked, Culprit, check_all
from interp.check.pipeline.steps import changes, snapshots_of, stopping_after
from interp.check.verdict import Step
from interp.pool import Jobs
from semantics.models import parse_model


def first_bad_pass(whole: Checked, opt: str, jobs: Jobs = 0) -> Culprit:
    """`whole` is the verdict on all that `opt` does to the function."""
    module, function = whole.pair.source_module, whole.pair.source
    reached = [each.name for each in reachable_functions(module, function) if each.blocks]
    snapshots = snapshots_of(opt, module, whole.options.hang_after, reached)
    steps = list(changes(module, function.name, snapshots, whole.pair.name))
    model, held = parse_model(whole.verdict.model), 0
    undecided: list[Step] = []
    with closing(check_all([pair for _, pair in steps], [model], [whole.options], jobs)) as rows:
        for (step, _), (checked,) in zip(steps, rows, strict=True):
            if checked.verdict.verdict == "refuted":
                return Culprit(held, tuple(undecided), step, checked, stopping_after(opt, step))
            if checked.verdict.verdict == "holds":
                held += 1
            else:
                undecided.append(step)
    return Culprit(held, tuple(undecided))
