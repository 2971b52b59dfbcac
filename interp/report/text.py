"""What all reports share: width, colour, tables and JSON lines."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from collections.abc import Mapping, Sequence

import click

WIDTH = 100


def paint(text: str, colour: str | None = None, bold: bool = False) -> str:
    """Colour is for a terminal only, and never the only sign of anything."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    return "\n".join(click.style(line, fg=colour, bold=bold or None) for line in text.split("\n"))


def harmless(text: str) -> str:
    """Text from the user's file, with nothing left that a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def hang(head: str, text: str, width: int = WIDTH) -> list[str]:
    """`text` after `head`, with any further lines under its own start."""
    room = max(width - len(click.unstyle(head)), 20)
    first, *rest = textwrap.wrap(harmless(text), room, break_on_hyphens=False) or [""]
    return [(head + first).rstrip(), *(" " * len(click.unstyle(head)) + line for line in rest)]


def table(rows: Sequence[Sequence[str]], headers: Sequence[str] = ()) -> str:
    """Cells stay text as it is given, and may have several lines."""
    from tabulate import tabulate

    text = tabulate(rows, headers, "simple" if headers else "plain", disable_numparse=True)
    return "\n".join(line.rstrip() for line in text.split("\n"))


def json_line(record: Mapping[str, object]) -> str:
    return json.dumps(record)
