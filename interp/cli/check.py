"""`llpoison check`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import click

from interp.api.targets import choose_transform, reviewed
from interp.check import CheckOptions
from interp.check.jobs.baseline import Baseline
from interp.check.jobs.checking import check_and_trace
from interp.check.jobs.deciding import Checked, worst
from interp.check.jobs.gathering import Gathered, Transform, files_against, files_of
from interp.check.opt import HANG_AFTER
from interp.check.pipeline.chain import on_pass
from interp.cli import BAD_INPUT, FOUND, UNDECIDED
from interp.cli.options import (
    function_option,
    html_option,
    json_option,
    memory_option,
    models_option,
    settings_options,
    write_page,
)
from interp.cli.pairs import gather_and_say, hang_after_option, say, search_options
from interp.machine.settings import Settings
from interp.pool import Jobs
from interp.report import verdicts as report
from interp.report.progress import Progress
from interp.report.text import json_line
from semantics.models import Model, parse_model


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="FILE [TGT_FILE]")
@click.option("--opt", metavar="COMMAND", help="Makes the target: IR in, IR out, and no shell.")
@click.option("--rewrite", metavar="NAME", help="Makes the target: built in, or FILE.py:FUNCTION.")
@click.option("--run-lines", is_flag=True, help="Make the targets as the file's RUN lines do.")
@hang_after_option(HANG_AFTER)
@click.option(
    "--baseline", metavar="FILE", help="Fail only on what is not recorded here, or record it."
)
@click.option("--first-bad-pass", is_flag=True, help="Name the pass of --opt that is at fault.")
@function_option
@models_option()
@click.option(
    "--source-model",
    metavar="NAME",
    callback=lambda ctx, param, name: None if name is None else parse_model(name),
    help="Run the source under this model, and only the target under that of -m.",
)
@search_options
@click.option(
    "-a",
    "--arg",
    "arguments",
    multiple=True,
    metavar="ARG",
    help="Check one input only. Give this once for each argument, as run takes it.",
)
@memory_option
@click.option("--out", metavar="DIR", help="Save the IR of each refuted pair here.")
@json_option
@html_option
@settings_options(all_targets=True, without=["seconds"])
def command(
    paths: tuple[str, ...],
    opt: str | None,
    rewrite: str | None,
    run_lines: bool,
    baseline: str | None,
    first_bad_pass: bool,
    function: str | None,
    models: list[Model],
    jobs: Jobs,
    out: str | None,
    as_json: bool,
    html: str | None,
    settings: list[Settings],
    **search: Any,
) -> None:
    """Decide whether a target refines its source, or show the simplest input on which it does not.

    \b
      llpoison check fold.ll               each @tgtX against its @srcX
      llpoison check old.ll new.ll         each function against its namesake
      llpoison check folder                every .ll file in it; X.src.ll goes with X.tgt.ll
      llpoison check f.ll --opt 'opt -O2'  each function against what the command makes of it
      llpoison check test.ll --run-lines   the same for the opt of each RUN line
      llpoison check dumps.ll              each dump of -print-after-all against the one before

    Exit status: 1 if anything is refuted, else 2 if some input could not be read, else 3 if
    anything is unknown or unsupported, else 0.
    """
    if first_bad_pass and opt is None and not run_lines:
        raise click.UsageError("--first-bad-pass needs --opt")
    if not search["arguments"] and not search["memory"]:
        search["arguments"] = None
    variants = [CheckOptions(settings=each, **search) for each in settings]
    known = None if baseline is None else Baseline(baseline)
    transform = choose_transform(opt, rewrite, run_lines, search["hang_after"], function)
    found = _gather(paths, settings[0], transform, function, search["source_model"] is not None)
    rows = []
    with Progress(len(found.pairs) * len(models) * len(variants), "checks") as progress:
        on_pass.set(progress.tell)
        printer = _VerdictPrinter(
            progress,
            as_json,
            len(found.pairs) > 1 or bool(transform or found.errors or found.pairs[0].step),
        )
        for row in check_and_trace(
            found.pairs, models, variants, first_bad_pass, out, jobs, progress.advance
        ):
            rows.append(reviewed(row, models, known))
            printer.print(rows[-1])
    if not as_json and len(rows) + len(found.errors) > 1:
        click.echo("\n".join(["", *report.summary_lines(rows, len(found.errors))]))
    if html is not None:
        from interp.report.html import check_page

        write_page(html, check_page(paths, opt or rewrite, rows, found))
    if known is not None:
        known.save()
        say("note", report.baseline_notes(known, rows))
    new = ([each for each in row if not each.verdict.in_baseline] for row in rows)
    verdicts = set(map(worst, filter(None, new)))
    undecided = UNDECIDED if verdicts - {"holds"} else 0
    sys.exit(FOUND if "refuted" in verdicts else BAD_INPUT if found.has_bad_input else undecided)


def _gather(
    paths: Sequence[str],
    settings: Settings,
    transform: Transform | None,
    function: str | None,
    across_models: bool,
) -> Gathered:
    if transform is not None or len(paths) == 1:
        files = files_of(paths, alone=transform is not None)
        return gather_and_say(files, paths, settings, transform, function, across_models)
    if len(paths) > 2:
        raise click.UsageError("give a file, a source and a target, or a folder of many")
    files, notes = files_against(*paths)
    say("note", notes)
    return gather_and_say(files, paths[:1], settings, None, function)


class _VerdictPrinter:
    """Verdicts of one line stand together, and longer ones apart."""

    def __init__(self, progress: Progress, as_json: bool, is_named: bool) -> None:
        self._progress, self._as_json, self._is_named = progress, as_json, is_named
        self._last_was_long: bool | None = None

    def print(self, row: Sequence[Checked]) -> None:
        if self._as_json:
            for each in row:
                self._progress.echo(json_line(report.verdict_record(each)))
            return
        if len(row) > 1 and not self._is_named:
            self._paragraph([report.side_by_side(row), ""])
            self._last_was_long = None
        for under, each in report.grouped(row):
            self._paragraph(report.verdict_lines(each, under, self._is_named))

    def _paragraph(self, lines: list[str]) -> None:
        is_long = "" in lines
        is_apart = self._last_was_long is not None and (is_long or self._last_was_long)
        self._progress.echo("\n".join([""] * is_apart + lines))
        self._last_was_long = is_long
