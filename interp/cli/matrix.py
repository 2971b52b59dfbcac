"""`llpoison matrix`."""

from __future__ import annotations

import sys

import click

from interp.batch.deciding import classify_all
from interp.batch.gathering import files_of, gather
from interp.batch.pool import cores
from interp.check import CheckOptions
from interp.cli import BAD_INPUT, UNDECIDED
from interp.cli.options import json_option, models_option
from interp.report.text import json_line
from interp.rewrites import BUILT_IN
from semantics.models import Model


@click.command()
@click.argument("files", nargs=-1)
@models_option("all")
@json_option
def command(files: tuple[str, ...], models: list[Model], as_json: bool) -> None:
    """Transformations by models, and what breaks each."""
    found = gather(files_of(files))
    for error in found.errors:
        click.echo(f"error: {error}", err=True)
    pairs = found.pairs if files else [each.pair() for each in BUILT_IN]
    undecided = 0
    for row in classify_all(pairs, models, CheckOptions(explain=False), cores()):
        for cell in row:
            click.echo(json_line({"name": cell.name, "model": cell.model, "breaks": cell.breaks}))
            undecided = UNDECIDED if cell.breaks is None else undecided
    sys.exit(BAD_INPUT if found.errors else undecided)
