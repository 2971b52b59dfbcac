"""A progress bar that keeps out of the way of the results."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from math import inf
from multiprocessing import parent_process
from time import monotonic
from typing import TYPE_CHECKING, NoReturn, Self, TypeVar

import click

if TYPE_CHECKING:
    from tqdm import tqdm

_LINE_SECONDS = 60
_Item = TypeVar("_Item")


class Progress:
    """It is drawn only on a terminal, and only for more than one piece of work."""

    def __init__(self, total: int, unit: str, logs: bool = False) -> None:
        """With `logs`, standard error gets a line now and then where it is no terminal."""
        self._done, self._of = 0, f"of {total:,} {unit}"
        self._next_line = monotonic() + _LINE_SECONDS if logs else inf
        self._has_told = False
        self._bar: tqdm[NoReturn] | None = None
        if total > 1 and sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # Its thread would be running when the workers are forked.
            layout = "{percentage:3.0f}%|{bar:40}| {n}/{total} {unit} [{elapsed}<{remaining}]"
            self._bar = tqdm(total=total, unit=unit, leave=False, miniters=1, bar_format=layout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()
            return
        self._done += 1
        if monotonic() >= self._next_line:
            self._next_line = monotonic() + _LINE_SECONDS
            click.echo(f"{self._done:,} {self._of}", err=True)

    def tell(self, text: str) -> None:
        """Says on a terminal what the one piece of work has come to."""
        if self._bar is None and sys.stderr.isatty() and parent_process() is None:
            click.echo(f"\r{text}\x1b[K", err=True, nl=False)
            self._has_told = True

    def over(self, items: Iterable[_Item]) -> Iterator[_Item]:
        for item in items:
            yield item
            self.advance()

    def echo(self, line: str) -> None:
        if self._has_told:
            click.echo("\r\x1b[K", err=True, nl=False)
            self._has_told = False
        if self._bar is not None:
            self._bar.clear()
        click.echo(line)
        if self._bar is not None:
            self._bar.refresh()
