"""`llpoison survey`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from interp.cli import BAD_INPUT, UNDECIDED
from interp.cli.options import (
    Amount,
    Duration,
    html_option,
    jobs_options,
    json_option,
    models_option,
    settings_options,
    write_page,
)
from interp.cli.pairs import hang_after_option, inputs_option, say
from interp.machine.settings import Settings
from interp.pool import Jobs
from interp.report import survey as report
from interp.report.progress import Progress
from interp.survey.running import SurveyPlan, run_survey
from interp.survey.sources import HANG_AFTER, Toolchain, find_files
from interp.survey.verdicts import WORK, survey_options
from semantics.models import DEFAULT_COLUMNS, Model


def _words(ctx: click.Context, param: click.Parameter, text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise click.BadParameter(str(error).lower()) from None


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--opt", required=True, metavar="COMMAND", help="LLVM's opt, with its pipeline.")
@models_option(*DEFAULT_COLUMNS)
@click.option("--clang", metavar="COMMAND", help="For C and C++.  [default: the one beside opt]")
@click.option("--cflags", default="", metavar="FLAGS", callback=_words, help="More for clang.")
@click.option(
    "--out",
    default="llpoison-survey",
    metavar="DIR",
    show_default=True,
    help="Keeps the cache, from which a survey resumes, and the examples.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["terminal", "markdown", "json"]),
    default="terminal",
    show_default=True,
)
@json_option
@html_option
@click.option("--no-shrink", is_flag=True, help="Show each example as the pass met it.")
@inputs_option
@click.option(
    "--work",
    type=Amount(),
    default=WORK,
    show_default=True,
    help="The effort for one step under one model. It gives the same table on any machine.",
)
@click.option("--timeout", type=Duration(), help="A time for that, in place of --work.")
@hang_after_option(HANG_AFTER)
@jobs_options
@settings_options(without=["seconds"])
def command(
    paths: tuple[str, ...],
    opt: str,
    models: list[Model],
    clang: str | None,
    cflags: tuple[str, ...],
    out: str,
    form: str,
    as_json: bool,
    html: str | None,
    no_shrink: bool,
    inputs: tuple[str, ...],
    work: int,
    timeout: float | None,
    hang_after: float,
    jobs: Jobs,
    settings: Settings,
) -> None:
    """Put real code through a real pipeline, and count the steps that each model breaks.

    A PATH is IR, C or C++, a folder of those, or a compile_commands.json. The first row checks
    each function as it was emitted, from llvm to each model. Each other row is a pass.

    \b
      llpoison survey src --opt 'opt -O2' -m all --html survey.html

    Exit status: 2 if a file gave no IR, else 3 if a step is undecided or opt failed, else 0.
    """
    options = survey_options(inputs, work, timeout, settings)
    tools = Toolchain(opt, clang, cflags, hang_after)
    plan = SurveyPlan(tools, tuple(models), options, Path(out), not no_shrink)
    survey = run_survey(find_files(paths), plan, jobs, _phase)
    say("warning", survey.warnings)
    if as_json or form == "json":
        say("error", [*survey.unreadable, *survey.crashes])
        lines = report.json_lines(survey)
    else:
        lines = (report.markdown_lines if form == "markdown" else report.terminal_lines)(survey)
    click.echo("\n".join(lines))
    if html is not None:
        from interp.report.html import survey_page

        write_page(html, survey_page(survey))
    is_undecided = survey.undecided or survey.crashes
    sys.exit(BAD_INPUT if survey.unreadable else UNDECIDED if is_undecided else 0)


@contextmanager
def _phase(total: int, unit: str) -> Iterator[Callable[[], object]]:
    with Progress(total, unit, logs=True) as progress:
        yield progress.advance
