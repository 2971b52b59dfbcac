"""Verdicts and matrix cells for many pairs. Whatever goes wrong with one stays with that one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from interp.batch.pool import Lost, in_parallel
from interp.check import Cell, CheckOptions, Pair, Verdict, check_pair, classify
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.models import Model

_OVERRUN, _GRACE = 3, 20  # a worker is killed at this multiple of its time, plus these seconds
_CHECKS_A_CELL = 17  # all classes at once, then each subset of four


@dataclass(frozen=True, slots=True)
class Checked:
    pair: Pair
    options: CheckOptions
    verdict: Verdict

    @property
    def target(self) -> str:
        return self.options.settings.target_for(self.pair.source_module)


def check_all(
    pairs: Sequence[Pair],
    models: Sequence[Model],
    variants: Sequence[CheckOptions],
    jobs: int = 0,
    on_done: Callable[[], object] = lambda: None,
) -> Iterator[list[Checked]]:
    """For each pair in turn, its verdict under each model and each variant of the options."""
    ways = [(model, options) for model in models for options in variants]
    tasks = [partial(_check, pair, *way) for pair in pairs for way in ways]
    answers = in_parallel(tasks, jobs, _patience(variants[0]), on_done)
    for pair in pairs:
        row = []
        for model, options in ways:
            answer = next(answers)
            if isinstance(answer, InputError) and len(pairs) == 1:
                raise answer
            verdict = answer if isinstance(answer, Verdict) else _failed(pair, model, answer)
            row.append(Checked(pair, options, verdict))
        yield row


def classify_all(
    pairs: Sequence[Pair],
    models: Sequence[Model],
    options: CheckOptions,
    jobs: int = 0,
    on_done: Callable[[], object] = lambda: None,
) -> Iterator[list[Cell]]:
    """For each pair in turn, its row of the matrix."""
    tasks = [partial(_classify, pair, model, options) for pair in pairs for model in models]
    answers = in_parallel(tasks, jobs, _patience(options, _CHECKS_A_CELL), on_done)
    for pair in pairs:
        yield [
            answer if isinstance(answer, Cell) else _undecided_cell(pair, model, answer)
            for model, answer in zip(models, answers, strict=False)
        ]


def _patience(options: CheckOptions, checks: int = 1) -> float | None:
    return None if options.timeout is None else options.timeout * (checks + _OVERRUN - 1) + _GRACE


def _check(pair: Pair, model: Model, options: CheckOptions) -> Verdict | InputError:
    try:
        return check_pair(pair, model, options)
    except InputError as error:  # the given arguments do not fit this function
        return InputError(str(error))
    except Exception as error:
        return _failed(pair, model, error)


def _classify(pair: Pair, model: Model, options: CheckOptions) -> Cell:
    try:
        return classify(pair, model, options)
    except Exception as error:
        return _undecided_cell(pair, model, error)


def _undecided_cell(pair: Pair, model: Model, cause: Exception | Lost) -> Cell:
    return Cell(pair.name, model.name, None, (_failed(pair, model, cause),))


def _failed(pair: Pair, model: Model, cause: Exception | Lost) -> Verdict:
    match cause:
        case Lost(reason=reason):
            pass
        case InputError() | LimitReached() | Undecided() | Unsupported():
            reason = str(cause)
        case MemoryError():
            reason = "this machine's memory ran out"
        case RecursionError():
            reason = "it is nested too deeply for Python's stack"
        case _:
            reason = f"llpoison failed here, which is a bug to report: {cause!r}"
    verdict = "unsupported" if isinstance(cause, Unsupported) else "unknown"
    return Verdict(pair.name, model.name, verdict, reason=reason)
