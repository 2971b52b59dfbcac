"""The rows of a matrix: built-in transformations or the user's pairs, and their cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from interp.check import Cell, CheckOptions, Pair
from interp.check.jobs.deciding import Checked, classify_all
from interp.check.jobs.replaying import Replays, replay_command
from interp.pool import Jobs
from semantics.errors import InputError
from semantics.models import Model


@dataclass(frozen=True, slots=True)
class MatrixEntry:
    """Only a built-in transformation has a group and a summary."""

    pair: Pair
    group: str = ""
    summary: str = ""


@dataclass(frozen=True, slots=True)
class MatrixRow:
    entry: MatrixEntry
    cells: list[Cell]


def built_in(name: str | None = None) -> list[MatrixEntry]:
    from interp.rewrites.catalogue import BUILT_IN

    if name is not None:
        require_among(name, [each.name for each in BUILT_IN])
    chosen = [each for each in BUILT_IN if name in (None, each.name)]
    return [MatrixEntry(each.pair(), each.group, each.summary) for each in chosen]


def require_among(name: str, names: Sequence[str]) -> None:
    if name not in names:
        similar = ", ".join(get_close_matches(name, names, 4, cutoff=0.4))
        raise InputError(f"no row is called {name!r}" + f"; similar are {similar}" * bool(similar))


def compute(
    entries: Sequence[MatrixEntry],
    models: Sequence[Model],
    options: CheckOptions,
    jobs: Jobs = 0,
    on_done: Callable[[], object] = lambda: None,
) -> Iterator[MatrixRow]:
    cells = classify_all([each.pair for each in entries], models, options, jobs, on_done)
    return map(MatrixRow, entries, cells)


def opened(
    entry: MatrixEntry, cell: Cell, options: CheckOptions, replays: Replays
) -> list[Checked]:
    """The verdicts behind a cell, each counterexample with its command."""
    found = []
    for verdict in cell.verdicts:
        checked = Checked(entry.pair, options, verdict)
        if entry.group and (example := verdict.counterexample):
            made_by = f"llpoison matrix --ir {entry.pair.name}"
            command = replay_command("", entry.pair.target.name, cell.model, example, made_by)
            found.append(replace(checked, replay=command))
        else:
            found.append(replays.attach(checked))
    return found
