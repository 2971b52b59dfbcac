"""`llpoison speculate`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial

import click

from interp.check import CheckOptions
from interp.check.jobs.replaying import as_operand, replay_command, shell_words
from interp.cli import UNDECIDED
from interp.cli.options import json_option, load_module, models_option, settings_options
from interp.cli.pairs import search_options
from interp.ir import Module, print_module
from interp.machine.settings import Settings
from interp.pool import Jobs
from interp.report.progress import Progress
from interp.report.speculation import speculation_lines, speculation_record
from interp.report.text import json_line
from interp.speculation.analysis import Speculation
from interp.speculation.jobs import speculate_all
from interp.speculation.moves import Move, find_moves, name_with_other_operands
from semantics.errors import InputError
from semantics.models import Model


@click.command()
@click.argument("file")
@click.option("-f", "--function", metavar="NAME", help="The function.  [default: all]")
@click.option("--only", metavar="%NAME|LINE", help="Ask about this instruction alone.")
@click.option(
    "--other-operands",
    is_flag=True,
    help="Ask instead if each instruction is safe in place, whatever its registers hold.",
)
@click.option(
    "--emit",
    is_flag=True,
    help="Print the module after the one move, less what implies UB, and check nothing.",
)
@models_option()
@search_options
@json_option
@settings_options(all_targets=True, without=["seconds"])
def command(
    file: str,
    function: str | None,
    only: str | None,
    other_operands: bool,
    emit: bool,
    models: list[Model],
    inputs: tuple[str, ...],
    timeout: float,
    loop_bound: int | None,
    jobs: Jobs,
    as_json: bool,
    settings: list[Settings],
) -> None:
    """Hoist each instruction of FILE over its branch, with the operands it needs, and check that.

    \b
    safe     the function still refines itself
    drop     it does once the annotations that are named, such as noundef, are gone
    unsafe   it does not, and an input shows why; or an operand is a phi, which cannot move
    unknown  it was not decided, and the exit status is 3

    FILE may be - for standard input.
    """
    module = load_module(file, settings[0])
    found = find_moves(module, function, other_operands, only)
    if emit:
        _emit(module, found)
        return
    if not found:
        where = "uses a register" if other_operands else "is under a branch"
        click.echo(f"{module.path}: no instruction {where}", err=True)
        return
    variants = [CheckOptions(inputs, timeout, loop_bound=loop_bound, settings=s) for s in settings]
    replay, rows = partial(_replay, file, module), []
    answers = speculate_all(found, models, variants, jobs)
    with Progress(len(found), "instructions") as progress:
        for row in progress.over(answers):
            rows.append(row)
            for answer in row * as_json:
                progress.echo(json_line(speculation_record(answer, replay)))
    if not as_json:
        click.echo("\n".join(speculation_lines(rows, replay)))
    if any(answer.hoist == "unknown" for row in rows for answer in row):
        sys.exit(UNDECIDED)


def _emit(module: Module, found: Sequence[Move]) -> None:
    if len(found) != 1:
        raise InputError(f"--emit needs one instruction, not {len(found)}: use -f and --only")
    if obstacle := found[0].obstacle:
        raise InputError(f"{module.path}:{found[0].instruction.span.line}: {obstacle}")
    text = print_module(found[0].pair(found[0].annotations).target_module)
    click.echo(text.encode("utf-8", "surrogateescape"), nl=False)


def _replay(file: str, module: Module, answer: Speculation) -> str:
    if answer.witness is None:
        return ""
    only = answer.instruction if answer.instruction != answer.text else str(answer.line)
    name = answer.function
    words = [as_operand(file), "-f", name, "--only", only, "--emit"]
    if answer.destination is None:
        words.append("--other-operands")
        name = name_with_other_operands(module, name)
    made_by = shell_words(["llpoison", "speculate", *words])
    return replay_command(file, name, answer.model, answer.witness, made_by)
