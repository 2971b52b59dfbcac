"""Answers for many moves. Whatever goes wrong with one stays with that one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from interp.api import Source, load, several
from interp.batch.deciding import check_all
from interp.batch.pool import Lost, in_parallel
from interp.check import CLASSES, CheckOptions, Pair, Verdict
from interp.machine.settings import Settings
from interp.rewrites.speculation.analysis import Speculation, judge, unjudged
from interp.rewrites.speculation.moves import Move, find_moves
from semantics.models import DEFAULT_MODEL, Model, parse_model


def speculate(
    source: Source,
    *,
    function: str | None = None,
    only: str | None = None,
    model: str | Model = DEFAULT_MODEL,
    other_operands: bool = False,
    inputs: Iterable[str] = CLASSES,
    timeout: float | None = 10.0,
    settings: Settings | None = None,
) -> list[Speculation]:
    """Whether each instruction under a branch may be hoisted, in one function or in all.

    `only` picks one instruction, by its `%name` or its line. With `other_operands`: whether each
    instruction is safe in place, whatever its registers hold.
    """
    moves = find_moves(load(source, settings), function, other_operands, only)
    options = CheckOptions(several(inputs), timeout, settings=settings or Settings())
    return [row[0] for row in speculate_all(moves, [parse_model(model)], [options])]


def speculate_all(
    moves: Sequence[Move], models: Sequence[Model], variants: Sequence[CheckOptions], jobs: int = 0
) -> Iterator[list[Speculation]]:
    """For each move in turn, its answer under each model and each variant of the options."""
    ways = [(model, options) for model in models for options in variants]
    tasks = [partial(judge, move, *way, _check) for move in moves for way in ways]
    answers = in_parallel(tasks, jobs)
    for move in moves:
        yield [
            replace(unjudged(move, *way), reason=each.reason) if isinstance(each, Lost) else each
            for way, each in zip(ways, answers, strict=False)
        ]


def _check(pair: Pair, model: Model, options: CheckOptions) -> Verdict:
    return next(check_all([pair], [model], [options]))[0].verdict
