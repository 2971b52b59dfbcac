"""What `run` and `compare` share: their arguments, making the runs, and printing them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from interp.api.running import run
from interp.cli.options import (
    Callback,
    Decorator,
    TakesNumbers,
    function_option,
    json_option,
    load_module,
    memory_option,
    models_option,
    settings_options,
    write_page,
)
from interp.machine.settings import Settings
from interp.report.comparison import comparison_lines, note_lines
from interp.report.runs import run_lines, run_record
from interp.report.text import json_line
from interp.report.traces import trace_lines
from interp.run.results import RunResult
from semantics.models import Model

_NOTATION = """\b
Arguments:
  42  -1  0x2a  true  1.5  null  poison  undef    or any LLVM constant
  0x00uu  0b01pp       digits that are undef (u) or poison (p)
  '<1, poison>'        a vector; '{1, 2}' is a struct or an array
  '[01 ff pp uu __]'   a fresh buffer: two bytes, then poison, undef and never written
  'b=[00*16]:heap+4'   named, repeated, freeable, and 4 bytes in; also :readonly :freed
                       :exposed :space=3 :at=0x1004 :align=64
  '&b+8'  '&@g'        a pointer into another buffer or a global; also among bytes
  '1|2'                a value for each thread"""


def calling_command(*default_models: str) -> Decorator:
    decorators: list[Decorator] = [
        click.command(cls=TakesNumbers, epilog=_NOTATION),
        click.argument("file"),
        click.argument("arguments", nargs=-1, metavar="[ARG]..."),
        function_option,
        models_option(*default_models),
        memory_option,
        click.option("--trace", is_flag=True, help="Show each instruction's value."),
        json_option,
        settings_options(all_targets=True),
    ]

    def decorate(callback: Callback) -> Any:
        for decorator in reversed(decorators):
            callback = decorator(callback)
        return callback

    return decorate


def call_and_print(
    file: str,
    arguments: Sequence[str],
    function: str | None,
    models: Sequence[Model],
    memory: Sequence[str],
    trace: bool,
    as_json: bool,
    settings: Sequence[Settings],
    html: str | None = None,
) -> list[RunResult]:
    module = load_module(file, settings[0])
    results = [
        run(
            module,
            *arguments,
            function=function,
            model=model,
            memory=memory,
            settings=each,
            trace=trace,
        )
        for model in models
        for each in settings
    ]
    if as_json:
        lines = [json_line(run_record(result)) for result in results]
    else:
        lines = [*trace_lines(results), ""] if trace else []
        lines += run_lines(results[0]) if len(results) == 1 else comparison_lines(results)
    click.echo("\n".join(lines))
    for line in note_lines(results):
        click.echo(line, err=True)
    if html is not None:
        from interp.report.html import compare_page

        write_page(html, compare_page(module, arguments, memory, results))
    return results


def is_undecided(results: Sequence[RunResult]) -> bool:
    return any(result.kind in ("unsupported", "limit") for result in results)
