"""Verdicts and matrix cells for many pairs. Whatever goes wrong with one stays with that one."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from interp.analysis.code import reachable_functions
from interp.check import Cell, CheckOptions, Pair, Verdict, classify
from interp.check.pipeline.chain import check_pipeline
from interp.check.verdict import Step
from interp.ir import ParseError
from interp.pool import Jobs, Lost, in_parallel
from semantics.custom_model import ModelError
from semantics.errors import InputError, LimitReached, Undecided, Unsupported
from semantics.models import Model

WORST_FIRST = ("refuted", "unsupported", "unknown", "holds")

_OVERRUN, _GRACE = 3, 20  # a worker is killed at this multiple of its time, plus these seconds
_CHECKS_A_CELL = 17  # all classes at once, then each subset of four


@dataclass(frozen=True, slots=True)
class Culprit:
    """What came of checking a pipeline pass by pass, up to the first that is refuted, if any."""

    held: int
    undecided: tuple[Step, ...]
    step: Step | None = None
    checked: Checked | None = None  # the function after that step, against the one before
    opt: str = ""  # the command that stops after it


@dataclass(frozen=True, slots=True)
class Checked:
    """A verdict, with what was asked."""

    pair: Pair
    options: CheckOptions
    verdict: Verdict
    replay: str = ""  # the command that runs the target on the counterexample
    culprit: Culprit | None = None

    @property
    def target(self) -> str:
        return self.options.settings.target_for(self.pair.source_module)


def worst(row: Sequence[Checked]) -> str:
    """A pair is refuted too if one pass is, though the whole pipeline was not decided."""
    steps = [each.culprit.checked for each in row if each.culprit and each.culprit.checked]
    return min((each.verdict.verdict for each in (*row, *steps)), key=WORST_FIRST.index)


def check_all(
    pairs: Sequence[Pair],
    models: Sequence[Model],
    variants: Sequence[CheckOptions],
    jobs: Jobs = 0,
    on_done: Callable[[], object] = lambda: None,
) -> Generator[list[Checked]]:
    """For each pair in turn, its verdict under each model and each variant of the options."""
    ways = [(model, options) for model in models for options in variants]
    tasks = [partial(_check, pair, *way) for pair in pairs for way in ways]
    answers = in_parallel(tasks, jobs, _patience(variants[0]), on_done)
    for pair in pairs:
        row = []
        for model, options in ways:
            answer = next(answers)
            if isinstance(answer, ModelError) or isinstance(answer, InputError) and len(pairs) == 1:
                raise answer
            verdict = answer if isinstance(answer, Verdict) else failed(pair, model, answer)
            row.append(Checked(pair, options, _as_read(pair, verdict)))
        yield row


def check_one(pair: Pair, model: Model, options: CheckOptions) -> Verdict:
    return next(check_all([pair], [model], [options]))[0].verdict


def classify_all(
    pairs: Sequence[Pair],
    models: Sequence[Model],
    options: CheckOptions,
    jobs: Jobs = 0,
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


def reading_fault(pair: Pair) -> InputError | None:
    """What keeps either function, or one that it uses, from being read."""
    for module, root in (pair.source_module, pair.source), (pair.target_module, pair.target):
        for function in reachable_functions(module, root) if module.unreadable else ():
            if function.name in module.unreadable:
                return module.unreadable[function.name]
    return None


def reading_warnings(pair: Pair) -> tuple[str, ...]:
    """What the parser had to guess or to drop."""
    return tuple(dict.fromkeys((*pair.source_module.warnings, *pair.target_module.warnings)))


def _warned(pair: Pair, verdict: Verdict) -> Verdict:
    return replace(verdict, warnings=(*verdict.warnings, *reading_warnings(pair)))


def _as_read(pair: Pair, verdict: Verdict) -> Verdict:
    """What a dump of one function leaves out may be what a pass relied on, or got wrong."""
    verdict = _warned(pair, verdict)
    omitted = [
        module.dump.omitted[each.name]
        for module, root in ((pair.source_module, pair.source), (pair.target_module, pair.target))
        if module.dump
        for each in reachable_functions(module, root)
        if each.name in module.dump.omitted
    ]
    if not omitted or verdict.verdict not in ("holds", "refuted"):
        return verdict
    lack = f"the dump leaves out {omitted[0]}: give opt -print-module-scope"
    if verdict.verdict == "holds":
        return replace(verdict, complete=False, bounds=(*verdict.bounds, lack))
    reason = f"there is a counterexample, but {lack}"
    return replace(verdict, verdict="unknown", counterexample=None, reason=reason)


def _patience(options: CheckOptions, checks: int = 1) -> float | None:
    return None if options.timeout is None else options.timeout * (checks + _OVERRUN - 1) + _GRACE


def _check(pair: Pair, model: Model, options: CheckOptions) -> Verdict | InputError:
    if fault := reading_fault(pair):
        return fault
    try:
        return check_pipeline(pair, model, options)
    except ModelError as error:
        return error
    except InputError as error:  # the given arguments do not fit this function
        return InputError(f"the arguments do not fit: {error}")
    except Exception as error:
        return failed(pair, model, error)


def _classify(pair: Pair, model: Model, options: CheckOptions) -> Cell:
    if fault := reading_fault(pair):
        return _undecided_cell(pair, model, fault)
    try:
        cell = classify(pair, model, options)
        return replace(cell, verdicts=tuple(_warned(pair, each) for each in cell.verdicts))
    except Exception as error:
        return _undecided_cell(pair, model, error)


def _undecided_cell(pair: Pair, model: Model, cause: Exception | Lost) -> Cell:
    return Cell(pair.name, model.name, None, (failed(pair, model, cause),))


def failed(pair: Pair, model: Model, cause: Exception | Lost) -> Verdict:
    match cause:
        case Lost(reason=reason):
            pass
        case ParseError():
            reason = f"it cannot be read: {str(cause).splitlines()[0]}"
        case InputError() | LimitReached() | Undecided() | Unsupported():
            reason = str(cause)
        case MemoryError():
            reason = "this machine's memory ran out"
        case RecursionError():
            reason = "it is nested too deeply for Python's stack"
        case _:
            reason = f"llpoison failed here, which is a bug to report: {cause!r}"
    verdict = "unsupported" if isinstance(cause, Unsupported | InputError) else "unknown"
    return Verdict(pair.name, model.name, verdict, reason=reason)
