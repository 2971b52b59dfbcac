"""All that `check` does with its pairs: the verdicts, their replays, and the passes at fault."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from interp.check import CheckOptions, Pair
from interp.check.jobs.deciding import Checked, check_all
from interp.check.jobs.replaying import Replays
from interp.pool import Jobs
from semantics.models import Model


def check_and_trace(
    pairs: Sequence[Pair],
    models: Sequence[Model],
    variants: Sequence[CheckOptions],
    finds_pass: bool,
    out: str | None,
    jobs: Jobs,
    on_done: Callable[[], object],
) -> Iterator[list[Checked]]:
    """Refuted pairs are saved in `out`."""
    replays = Replays(out)
    for bare in check_all(pairs, models, variants, jobs, on_done):
        row = [replays.attach(each, each.pair.opt) for each in bare]
        if (opt := row[0].pair.opt) is not None and finds_pass:
            row = [_with_culprit(each, opt, replays, jobs) for each in row]
        yield row


def _with_culprit(whole: Checked, opt: str, replays: Replays, jobs: Jobs) -> Checked:
    from interp.check.jobs.passes import first_bad_pass

    if whole.verdict.verdict not in ("refuted", "unknown"):
        return whole
    culprit = first_bad_pass(whole, opt, jobs)
    if culprit.checked is not None:
        given = whole.pair.source_module.path
        culprit = replace(culprit, checked=replays.attach(culprit.checked, culprit.opt, given))
    return replace(whole, culprit=culprit)
