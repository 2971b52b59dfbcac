"""`llpoison check`."""

from __future__ import annotations

import sys

import click

from interp.batch.deciding import check_all
from interp.batch.gathering import files_of, gather
from interp.batch.pool import cores
from interp.batch.replaying import replay_command
from interp.check import CLASSES, CheckOptions
from interp.cli import BAD_INPUT, FOUND, UNDECIDED
from interp.cli.options import function_option, json_option, models_option, settings_options
from interp.machine.settings import Settings
from interp.report.counterexamples import counterexample_lines
from interp.report.text import json_line
from interp.report.verdicts import verdict_record
from semantics.models import Model


@click.command()
@click.argument("file")
@click.argument("target_file", required=False)
@function_option
@models_option()
@click.option("--inputs", default=",".join(CLASSES))
@click.option("--timeout", default=10.0)
@click.option("-j", "--jobs", type=int)
@json_option
@settings_options(all_targets=True, without=["seconds"])
def command(
    file: str,
    target_file: str | None,
    function: str | None,
    models: list[Model],
    inputs: str,
    timeout: float,
    jobs: int | None,
    as_json: bool,
    settings: list[Settings],
) -> None:
    """Does @tgt refine @src?"""
    found = gather([(file, target_file)] if target_file else files_of([file]), function=function)
    for error in found.errors:
        click.echo(f"error: {error}", err=True)
    variants = [CheckOptions(tuple(inputs.split(",")), timeout, settings=s) for s in settings]
    seen = set()
    for row in check_all(found.pairs, models, variants, jobs or cores()):
        for each in row:
            verdict = each.verdict
            seen.add(verdict.verdict)
            if as_json:
                click.echo(json_line(verdict_record(each)))
                continue
            click.echo(f"{verdict.name}: {verdict.verdict} under {verdict.model} {verdict.reason}")
            if example := verdict.counterexample:
                path, name = each.pair.target_module.path, each.pair.target.name
                replay = replay_command(path, name, verdict.model, example)
                click.echo("\n".join([example.headline, *counterexample_lines(example, replay)]))
    undecided = UNDECIDED if seen - {"holds"} else 0
    sys.exit(FOUND if "refuted" in seen else BAD_INPUT if found.errors else undecided)
