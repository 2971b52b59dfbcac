"""Answers for many moves. Whatever goes wrong with one stays with that one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from interp.check import CheckOptions
from interp.check.jobs.deciding import check_one
from interp.pool import Jobs, Lost, in_parallel
from interp.speculation.analysis import Speculation, decide, undecided_move
from interp.speculation.moves import Move
from semantics.models import Model


def speculate_all(
    moves: Sequence[Move], models: Sequence[Model], variants: Sequence[CheckOptions], jobs: Jobs = 0
) -> Iterator[list[Speculation]]:
    """For each move in turn, its answer under each model and each variant of the options."""
    ways = [(model, options) for model in models for options in variants]
    tasks = [partial(decide, move, *way, check_one) for move in moves for way in ways]
    answers = in_parallel(tasks, jobs)
    for move in moves:
        yield [
            replace(undecided_move(move, *way), reason=each.reason)
            if isinstance(each, Lost)
            else each
            for way, each in zip(ways, answers, strict=False)
        ]
