"""The options that commands share, and reading the files that they are given."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import wraps
from typing import Any

import click

from interp.ir import Module, read_module
from interp.machine.settings import MOST_THREADS, PROVENANCE_MODES, TARGETS, Settings
from semantics.errors import InputError
from semantics.models import DEFAULT_COLUMNS, DEFAULT_MODEL, parse_models

Callback = Callable[..., Any]
Decorator = Callable[[Callback], Callback]

_NEGATIVE = re.compile(r"-(?:[0-9.]|inf|[qs]?nan)")
_AMOUNT = re.compile(r"([0-9][0-9_]{0,24})(?:([kmgt])(i?b)?)?", re.IGNORECASE)
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_FRAMES_PER_LEVEL = 12  # Python frames that one level of a nested type or constant may take
_MOST_NESTING = 1000  # what an 8 MiB stack holds with room to spare


class TakesNumbers(click.Command):
    """A command whose arguments may be negative numbers, which look like options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, [f" {a}" if _NEGATIVE.match(a) else a for a in args])
        ctx.params["arguments"] = tuple(each.strip() for each in ctx.params.get("arguments", ()))
        return rest


class Amount(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A positive whole number, which may end in K, M, G or T: powers of `unit`."""

    name = "N"

    def __init__(self, unit: int = 1000, most: int = 1 << 62) -> None:
        self.unit, self.most = unit, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not (found := _AMOUNT.fullmatch(str(value).strip())):
            self.fail(f"{value!r} is not a number such as 5000 or 20M", param, ctx)
        scale: int = self.unit ** " kmgt".index((found[2] or " ").lower())
        amount = int(found[1].replace("_", "")) * scale
        if not 0 < amount <= self.most:
            self.fail(f"{value} is not from 1 to {self.most}", param, ctx)
        return amount


class Duration(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    name = "TIME"

    def convert(self, value: Any, param: click.Parameter | None, ctx: Any) -> float:
        found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)([smh]?)", str(value).strip())
        if not found or not float(found[1]):
            self.fail(f"{value!r} is not a time such as 30, 90s, 10m or 8h", param, ctx)
        return float(found[1]) * _UNITS[found[2]]


# Field of Limits -> its option, its type and its help.
_LIMITS: dict[str, tuple[str, Any, str]] = {
    "steps": ("--max-steps", Amount(), "Instructions run, over all paths."),
    "depth": ("--max-depth", Amount(), "Calls in progress at once."),
    "memory": ("--max-memory", Amount(1024), "Bytes of live allocations."),
    "width": ("--max-width", Amount(1024), "Bits of one integer."),
    "nesting": ("--max-nesting", Amount(most=_MOST_NESTING), "Levels of a type or constant."),
    "term_size": ("--max-term-size", Amount(), "Nodes of one undecided value."),
    "seconds": ("--max-seconds", click.FloatRange(0, 1e6, min_open=True), "Time for one answer."),
}


def _in_a_folder(ctx: click.Context, param: click.Parameter, path: str | None) -> str | None:
    """Said now, and not after all the work."""
    if path is not None and not os.path.isdir(os.path.dirname(path) or "."):
        raise click.BadParameter(f"there is no folder {os.path.dirname(path)!r}")
    if path is not None and path.endswith((".ll", ".bc")):
        raise click.BadParameter(f"the page would overwrite IR: {path!r}")
    return path


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
html_option = click.option(
    "--html",
    metavar="FILE",
    type=click.Path(dir_okay=False, writable=True),
    callback=_in_a_folder,
    help="Also write one self-contained page.",
)
function_option = click.option(
    "-f",
    "--function",
    metavar="NAME",
    help="The function, with or without its @. Without it: the obvious one, or every pair.",
)
memory_option = click.option(
    "--memory",
    multiple=True,
    metavar="NAME=[BYTES]",
    help="A buffer that is no argument, or with @NAME a global's first bytes. Repeatable.",
)


def models_option(*defaults: str) -> Decorator:
    """Passes `models`, a list."""
    defaults = defaults or (DEFAULT_MODEL.name,)
    shown = "the first six" if defaults == DEFAULT_COLUMNS else ", ".join(defaults)
    return click.option(
        "-m",
        "--model",
        "models",
        multiple=True,
        default=defaults,
        metavar="NAME",
        callback=lambda ctx, param, names: parse_models(names),
        help="A model, all, switches as in uninit=undef,load=keep, or FILE.py:NAME.  "
        f"[default: {shown}]",
    )


def jobs_options(callback: Callback) -> Callback:
    """--jobs and --cluster. Passes `jobs`, as the pool takes it."""

    @click.option("-j", "--jobs", type=Amount(most=1024), help="Processes.  [default: one a core]")
    @click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
    @wraps(callback)
    def with_jobs(*args: Any, jobs: int | None, cluster: str | None, **params: Any) -> Any:
        from interp.pool import cores

        if jobs and cluster:
            raise click.UsageError("--jobs is for local cores: a cluster has its own workers")
        return callback(*args, jobs=cluster or jobs or cores(), **params)

    return with_jobs


def settings_options(
    defaults: Settings | None = None, *, all_targets: bool = False, without: Collection[str] = ()
) -> Decorator:
    """--target, --threads, --provenance and the limits, less the fields named in `without`.

    Passes `settings`: one `Settings` or, with `all_targets`, a list with one for each target.
    """
    base = defaults or Settings()
    options = _settings_options(base, all_targets)
    names = [name for name in options if name not in without]

    def decorate(callback: Callback) -> Callback:
        @wraps(callback)
        def with_settings(*args: Any, **params: Any) -> Any:
            given = {name: params.pop(f"max_{name}" if name in _LIMITS else name) for name in names}
            limits = replace(base.limits, **{n: given.pop(n) for n in _LIMITS if n in given})
            target = given.pop("target", base.target)
            each = [
                replace(base, target=name, limits=limits, **given)
                for name in (TARGETS if target == "all" else [target])
            ]
            return callback(*args, settings=each if all_targets else each[0], **params)

        for name in reversed(names):
            options[name](with_settings)
        return with_settings

    return decorate


def _settings_options(base: Settings, all_targets: bool) -> dict[str, Decorator]:
    options: dict[str, Decorator] = {
        "target": click.option(
            "--target",
            type=click.Choice([*TARGETS, *["all"] * all_targets]),
            default=base.target,
            help="What address spaces mean.  [default: from the triple]",
        ),
        "threads": click.option(
            "--threads",
            type=Amount(most=MOST_THREADS),
            default=base.threads,
            help="Threads in lockstep.  [default: 2 with convergent calls, else 1]",
        ),
        "vscale": click.option(
            "--vscale",
            type=Amount(most=1 << 10),
            help="Of scalable vectors.  [default: check tries each, and run takes the least]",
        ),
        "provenance": click.option(
            "--provenance",
            type=click.Choice(PROVENANCE_MODES),
            default=base.provenance,
            show_default=True,
            help="With wildcard, integer bytes loaded as a pointer reach any live allocation.",
        ),
    }
    for name, (flag, type, text) in _LIMITS.items():
        default = getattr(base.limits, name)
        options[name] = click.option(
            flag,
            f"max_{name}",
            type=type,
            metavar="N",
            default=default,
            show_default=True,
            help=text,
        )
    return options


def given_options(without: Collection[str]) -> list[str]:
    """The options with values that the user gave to this command, to be given again."""
    context, words = click.get_current_context(), []
    for option in context.command.params:
        name = option.name or ""
        is_given = context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        if is_given and isinstance(option, click.Option) and name not in without:
            value = context.params[name]
            words += [option.opts[-1], ",".join(value) if isinstance(value, tuple) else str(value)]
    return words


def write_page(path: str, page: str) -> None:
    try:
        with open(path, "w", encoding="utf-8") as file:
            file.write(page)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def load_module(
    path: str, settings: Settings | None = None, salvage: bool = False, lazy: bool = False
) -> Module:
    """Reads text or bitcode, from standard input for `-`, and prints its warnings."""
    nesting = (settings or Settings()).limits.nesting
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _FRAMES_PER_LEVEL * nesting))
    module = read_module(path, max_nesting=nesting, salvage=salvage, lazy=lazy)
    for warning in module.warnings:
        click.echo(f"warning: {warning}", err=True)
    return module
