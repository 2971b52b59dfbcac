"""The pairs of a folder, for the benchmarks of `check`."""

from pathlib import Path

import click

from interp import InputError
from interp.check.jobs.gathering import files_of, pairs_of
from interp.check.opt import run_opt
from interp.check.pairs import as_read_for
from interp.ir import read_module

REPORTS = Path(__file__).parents[1] / "tests" / "cases" / "reports"


def corpus_options(command):
    for option in (
        click.option("--every", default=1, metavar="N", help="Take only each N-th file."),
        click.option("--timeout", default=10.0, show_default=True, help="Seconds for one check."),
        click.option("-m", "--model", default="llvm", show_default=True),
        click.option("--opt", metavar="COMMAND", help="Makes each file's target."),
        click.argument("folder", type=click.Path(exists=True), default=str(REPORTS)),
    ):
        command = option(command)
    return command


def pairs_below(folder, opt, every):
    for path, twin in files_of([folder], bool(opt))[::every]:
        try:
            source = read_module(path)
            target = run_opt(opt, source) if opt else twin and read_module(twin)
            pairs, _ = pairs_of(as_read_for(source, target) if opt else source, target)
        except InputError as error:
            click.echo(f"left out: {str(error).splitlines()[0]}", err=True)
        else:
            yield from pairs
