"""The `llpoison` command. A subcommand's module is imported only when that subcommand runs."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from typing import Any, NoReturn, TextIO

import click

from semantics.errors import InputError, LimitReached, Undecided, Unsupported, exhausted

FOUND, BAD_INPUT, UNDECIDED = 1, 2, 3  # exit statuses
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
_OBJECTS_PER_COLLECTION = 50_000

# Name -> the module of this package that has its `command`, and its line in --help.
COMMANDS = {
    "run": ("run", "Run one function on concrete arguments, under one model."),
    "compare": ("compare", "Run one function under every model, side by side."),
    "check": ("check", "Decide whether a target refines its source, or show why not."),
    "matrix": ("matrix", "Show which inputs break which transformation, under each model."),
    "survey": ("survey", "Count what each model would break in real code, pass by pass."),
    "speculate": ("speculate", "Say which guarded instructions may be hoisted, and why not."),
    "fuzz": ("fuzz", "Search random programs for one that a transformation breaks."),
    "exec": ("execute", "Run a whole program from main, with libc."),
    "models": ("models", "List the load models and their switches."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing or cmd_name.startswith("-"):
                return None
            hint = "".join(f" Did you mean {n}?" for n in get_close_matches(cmd_name, COMMANDS, 1))
            ctx.fail(f"No such command {cmd_name!r}.{hint}")
        command: click.Command = import_module(f"{__name__}.{COMMANDS[cmd_name][0]}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def main(self, *args: Any, **named: Any) -> Any:
        """Around click's own handling, since --help prints too."""
        _prepare_streams()
        _collect_seldom()
        try:
            return super().main(*args, **named)
        except OSError as cause:
            _fail_to_write(cause)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except InputError as cause:
            _fail(f"error: {cause}", BAD_INPUT)
        except Unsupported as cause:
            _fail(f"unsupported: {cause}", UNDECIDED)
        except (LimitReached, Undecided) as cause:
            _fail(f"limit: {cause}", UNDECIDED)
        except (RecursionError, MemoryError) as cause:
            _fail(f"limit: {exhausted(cause)}", UNDECIDED)
        except KeyboardInterrupt:
            _fail("interrupted", _INTERRUPTED)
        except BrokenPipeError:
            _discard(sys.stdout)
            sys.exit(_PIPE_CLOSED)


def _collect_seldom() -> None:
    """Modules and terms are many and long-lived, and there is no need to go over them at exit."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def _prepare_streams() -> None:
    """A closed descriptor is filled, or the next file to be opened would be taken for it."""
    for descriptor in range(3):
        try:
            os.fstat(descriptor)
        except OSError:
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        _fail("error: standard output is closed", BAD_INPUT)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # names in IR may be any bytes
            stream.reconfigure(errors="backslashreplace")


def _fail_to_write(cause: OSError) -> NoReturn:
    """Status 1 would read as refuted."""
    try:
        sys.stdout.flush()
    except OSError:
        _discard(sys.stdout)
    where = cause.filename or "cannot write the output"
    _fail(f"error: {where}: {cause.strerror or cause}", BAD_INPUT)


def _discard(stream: TextIO) -> None:
    """Python flushes once more as it exits, and would complain again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str, status: int) -> NoReturn:
    try:
        click.echo(message, err=True)
    except OSError:
        _discard(sys.stderr)
    sys.exit(status)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="llpoison", message="llpoison %(version)s")
def main() -> None:
    """Run and check LLVM IR under switchable semantics for loads of poison and unwritten memory.

    Exit status: 0 ran, or holds; 1 undefined behaviour, refuted, or a finding; 2 bad usage or
    input; 3 unknown, unsupported, or a limit.
    """
