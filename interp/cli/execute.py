"""`llpoison exec`."""

from __future__ import annotations

import gc
import os
import shlex
import sys
from dataclasses import replace
from io import BytesIO

import click

from interp.cli.options import Amount, json_option, load_module, models_option, settings_options
from interp.exec.compilers import compiled, compiler_command
from interp.exec.settings import ENDLESS, PROGRAM_SETTINGS
from interp.ir import Module, parse_module
from interp.machine.settings import Settings
from semantics.models import Model


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("file")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[ARG]...")
@models_option()
@click.option(
    "--link",
    "--extra-module",
    "others",
    multiple=True,
    metavar="FILE",
    help="Another module, linked with the first by name. Repeatable.",
)
@click.option(
    "--copy-in",
    "copied",
    multiple=True,
    metavar="PATH",
    help="A file or folder that the program gets a copy of, at the same path. Repeatable.",
)
@click.option(
    "--compiler",
    metavar="COMMAND",
    help="Compiles a .c, .cpp or .rs file, with its flags.  [default: clang, or rustc -O]",
)
@click.option(
    "--missing", is_flag=True, help="List what is neither defined nor built in, and run nothing."
)
@click.option("--seed", type=int, default=0, show_default=True, help="Picks the frozen values.")
@click.option(
    "--no-compile", is_flag=True, help="Step through everything. The reference, and slow."
)
@click.option(
    "--no-origins", is_flag=True, help="Do not run again to find where a bad value came from."
)
@json_option
@click.option("--max-steps", type=Amount(), help="Instructions run.  [default: no limit]")
@settings_options(PROGRAM_SETTINGS, without=("threads", "steps", "seconds"))
def command(
    file: str,
    arguments: tuple[str, ...],
    models: list[Model],
    others: tuple[str, ...],
    copied: tuple[str, ...],
    compiler: str | None,
    missing: bool,
    seed: int,
    no_compile: bool,
    no_origins: bool,
    as_json: bool,
    max_steps: int | None,
    settings: Settings,
) -> None:
    """Run the program in FILE from main, with ARGs as its arguments. FILE is IR, C, C++ or Rust.

    Its input, output and exit status are its own, but that 125 means undefined behaviour and 126
    any other stop, with a report on standard error. With several models it runs under each, and
    the output is that of the first. Put -- before arguments that look like these options.
    """
    from interp.exec.results import STOP_STATUS
    from interp.exec.running import Options, load_program, run_under_each
    from interp.exec.runtimes import missing_symbols
    from interp.report.program import execution_record, stop_lines, survival_lines
    from interp.report.text import harmless, json_line
    from interp.shims.files import copy_in

    modules = [_load(path, compiler, settings) for path in (file, *others)]
    program = load_program(modules)
    if missing:
        names = missing_symbols(program)
        for line in [json_line({"missing": names})] if as_json else map(harmless, names):
            click.echo(line)
        sys.exit(STOP_STATUS if names else 0)
    settings = replace(settings, limits=replace(settings.limits, steps=max_steps or ENDLESS))
    options = Options(settings, seed, warmth=None) if no_compile else Options(settings, seed)
    options = replace(
        options, files=copy_in(copied, settings.limits.memory), finds_origins=not no_origins
    )
    gc.freeze()
    words = [os.fsencode(word) for word in (file, *arguments)]
    streams = None if as_json else (sys.stdout.buffer, sys.stderr.buffer)
    stdin = sys.stdin.buffer if sys.stdin else BytesIO()
    executions = run_under_each(program, words, models, options, stdin, streams)
    if as_json:
        for execution in executions:
            execution.warnings = tuple(each for module in modules for each in module.warnings)
            click.echo(json_line(execution_record(execution)))
    else:
        lines = survival_lines(executions) if len(models) > 1 else stop_lines(executions[0])
        notes = dict.fromkeys(note for each in executions for note in each.notes)
        for line in (*lines, *(f"note: {harmless(note)}" for note in notes)):
            click.echo(line, err=True)
    stops = [each.status for each in executions if each.kind != "exit"]
    sys.exit(min(stops, default=executions[0].status))


def _load(path: str, compiler: str | None, settings: Settings) -> Module:
    if (words := compiler_command(path, compiler)) is None:
        return load_module(path, settings, lazy=True)
    click.echo(f"note: compiling with {shlex.join(words)}", err=True)
    nesting = settings.limits.nesting
    return parse_module(compiled(words), f"{path}.ll", max_nesting=nesting, lazy=True)
