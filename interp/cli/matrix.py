"""`llpoison matrix`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import tee
from typing import Any

import click

from interp.check import CheckOptions
from interp.check.jobs.gathering import files_of
from interp.check.jobs.replaying import Replays, as_operand, shell_words
from interp.cli import BAD_INPUT, UNDECIDED
from interp.cli.options import (
    given_options,
    html_option,
    json_option,
    models_option,
    settings_options,
    write_page,
)
from interp.cli.pairs import gather_and_say, search_options
from interp.machine.settings import Settings
from interp.pool import Jobs
from interp.report import matrix as report
from interp.report.cells import opened_lines
from interp.report.progress import Progress
from interp.rewrites.matrix import MatrixEntry, MatrixRow, built_in, compute, opened, require_among
from semantics.models import DEFAULT_COLUMNS, Model


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@models_option(*DEFAULT_COLUMNS)
@click.option("--show", metavar="NAME", help="Open this row's cells. With -m, only that model's.")
@click.option("--ir", metavar="NAME", help="Print a built-in pair's IR, and do nothing else.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["terminal", "markdown", "csv", "json"]),
    default="terminal",
    show_default=True,
)
@json_option
@html_option
@search_options
@settings_options(without=["seconds"])
def command(
    files: tuple[str, ...],
    models: list[Model],
    show: str | None,
    ir: str | None,
    form: str,
    as_json: bool,
    html: str | None,
    jobs: Jobs,
    settings: Settings,
    **search: Any,
) -> None:
    """Show which classes of input break which transformation, under each model.

    Each FILE has a @src and a @tgt, or is a folder of such files. With none, the built-in
    transformations are shown. Every cell is decided on the spot.
    """
    if ir is not None:
        if files:
            raise click.UsageError("--ir is for the built-in pairs, so it takes no FILE")
        click.echo(built_in(ir)[0].pair.source_module.text, nl=False)
        return
    form = "json" if as_json else form
    opens = show is not None and form in ("terminal", "markdown")
    options = CheckOptions(settings=settings, explain=opens or html is not None, **search)
    entries, has_bad_input = _entries(files, show, settings)
    replays = Replays()
    with Progress(len(entries) * len(models), "cells") as progress:
        coming, kept = tee(compute(entries, models, options, jobs, progress.advance))
        names = [model.name for model in models]
        if opens and form == "terminal":
            lines = _opened(coming, options, replays)
        else:
            lines = _lines(form, entries, names, coming, options.inputs)
        for line in lines:
            progress.echo(line)
    rows = list(kept)
    if form == "terminal" and not opens:
        _suggest(files, rows)
    if form == "markdown" and opens:
        click.echo("\n".join(report.code_block(list(_opened(rows, options, replays)))))
    if html is not None:
        from interp.report.html import matrix_page

        open_cell = partial(opened, options=options, replays=replays)
        write_page(html, matrix_page(names, rows, options.inputs, open_cell))
    is_undecided = any(cell.breaks is None for row in rows for cell in row.cells)
    sys.exit(BAD_INPUT if has_bad_input else UNDECIDED if is_undecided else 0)


def _entries(
    files: Sequence[str], name: str | None, settings: Settings
) -> tuple[list[MatrixEntry], bool]:
    if not files:
        return built_in(name), False
    found = gather_and_say(files_of(files), files, settings)
    if name is not None:
        require_among(name, [pair.name for pair in found.pairs])
    return [
        MatrixEntry(pair) for pair in found.pairs if name in (None, pair.name)
    ], found.has_bad_input


def _lines(
    form: str,
    entries: Sequence[MatrixEntry],
    models: Sequence[str],
    rows: Iterable[MatrixRow],
    inputs: Sequence[str],
) -> Iterator[str]:
    if form == "terminal":
        return report.terminal_lines(entries, models, rows, inputs)
    if form == "markdown":
        return report.markdown_lines(models, rows, inputs)
    return report.json_lines(rows) if form == "json" else report.csv_lines(models, rows)


def _opened(rows: Iterable[MatrixRow], options: CheckOptions, replays: Replays) -> Iterator[str]:
    for row in rows:
        verdicts = [opened(row.entry, cell, options, replays) for cell in row.cells]
        yield from opened_lines(row, verdicts)


def _suggest(files: Sequence[str], rows: Sequence[MatrixRow]) -> None:
    """A whole command, which asks the same question. Standard input cannot be read again."""
    cell = next((cell for row in rows for cell in row.cells if cell.breaks), None)
    if cell is None or "-" in files:
        return
    words = ["llpoison", "matrix", *map(as_operand, files), "--show", cell.name, "-m", cell.model]
    words += given_options(without=("models", "show", "form", "html", "jobs", "cluster"))
    click.echo(f"\nTo see why, run: {shell_words(words)}")
