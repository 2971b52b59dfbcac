"""What `check` and `matrix` share: the options of the search, and gathering the pairs."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import click

from interp.check.jobs.deciding import reading_fault
from interp.check.jobs.gathering import Files, Gathered, Transform, gather, named_by_file
from interp.check.verdict import CLASSES, CheckOptions
from interp.cli import BAD_INPUT
from interp.cli.options import Amount, Callback, Decorator, Duration, jobs_options, load_module
from interp.machine.settings import Settings
from interp.report.progress import Progress
from interp.report.text import harmless

_MOST_SECONDS = 1e6


def _classes(ctx: click.Context, param: click.Parameter, text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.split(","))
    return CLASSES if "all" in names else names


def _seconds(ctx: click.Context, param: click.Parameter, seconds: float) -> float:
    if not 0 < seconds <= _MOST_SECONDS:
        raise click.BadParameter(f"{seconds:g} is not above 0 and at most {_MOST_SECONDS:.0f}")
    return seconds


inputs_option = click.option(
    "--inputs",
    default="all",
    metavar="CLASS,...",
    callback=_classes,
    help=f"Of {', '.join(CLASSES)}. values is always on.  [default: all]",
)


def search_options(callback: Callback) -> Any:
    """Passes `inputs`, `timeout`, `loop_bound` and `jobs`."""
    options: list[Decorator] = [
        inputs_option,
        click.option(
            "--timeout",
            default=CheckOptions().timeout,
            metavar="SECONDS",
            callback=_seconds,
            show_default=True,
            help="For one pair under one model.",
        ),
        click.option(
            "--loop-bound",
            type=Amount(most=1 << 20),
            help="Unroll bound: iterations of each loop.  [default: raised while there is time]",
        ),
        jobs_options,
    ]
    for option in reversed(options):
        callback = option(callback)
    return callback


def hang_after_option(seconds: float) -> Decorator:
    return click.option(
        "--hang-after",
        type=Duration(),
        default=f"{seconds:g}s",
        show_default=True,
        help="One run of the transformation may take this long, as in 90s or 10m.",
    )


def gather_and_say(
    files: Sequence[Files],
    paths: Sequence[str],
    settings: Settings,
    transform: Transform | None = None,
    function: str | None = None,
    across_models: bool = False,
) -> Gathered:
    """Prints what was left out. `paths` are those that the user gave."""
    with Progress(len(files), "files read") as progress:
        read = partial(load_module, settings=settings, salvage=True)
        found = gather(progress.over(files), read, transform, function, across_models)
    say("error", [*found.errors, *found.faults])
    if not found.pairs or len(files) == 1 and all(map(reading_fault, found.pairs)):
        say("note", found.notes * (not found.pairs))
        sys.exit(BAD_INPUT)
    say("note", found.notes)
    if len(files) > 1:
        root = paths[0] if len(paths) == 1 and os.path.isdir(paths[0]) else ""
        found.pairs = named_by_file(found.pairs, root)
    return found


def say(label: str, messages: Sequence[str]) -> None:
    for message in messages:
        click.echo("\n".join(map(harmless, f"{label}: {message}".split("\n"))), err=True)
