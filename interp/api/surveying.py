"""`survey` for Python."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from interp.api.sources import several
from interp.check import CLASSES
from interp.machine.settings import Settings
from interp.pool import Jobs
from interp.survey.results import Survey
from interp.survey.running import SurveyPlan, run_survey
from interp.survey.sources import HANG_AFTER, Toolchain, find_files
from interp.survey.verdicts import WORK, survey_options
from semantics.models import DEFAULT_COLUMNS, ModelLike, parse_models


def survey(
    *paths: str | os.PathLike[str],
    opt: str,
    models: Iterable[ModelLike] = DEFAULT_COLUMNS,
    inputs: Iterable[str] = CLASSES,
    work: int = WORK,
    timeout: float | None = None,
    out: str | os.PathLike[str] | None = None,
    clang: str | None = None,
    cflags: Sequence[str] = (),
    shrink: bool = True,
    hang_after: float = HANG_AFTER,
    jobs: Jobs = 0,
    settings: Settings | None = None,
) -> Survey:
    """Each pass of `opt` on each function of these files, under each model.

    `out` keeps the cache and the examples; without it they go to a new temporary folder. `jobs` is
    a number of worker processes, or the address of a Dask scheduler.
    """
    options = survey_options(several(inputs), work, timeout, settings or Settings())
    tools = Toolchain(opt, clang, several(cflags), hang_after)
    files, chosen = (
        find_files([os.fspath(each) for each in paths]),
        tuple(parse_models(several(models))),
    )
    folder = Path(out or tempfile.mkdtemp(prefix="llpoison-"))
    return run_survey(files, SurveyPlan(tools, chosen, options, folder, shrink), jobs)
