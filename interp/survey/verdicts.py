"""Checking one step under each model. This is the work that is spread over the pool."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from interp.check import CheckOptions, Counterexample, Pair, Verdict
from interp.check.jobs.deciding import check_one
from interp.check.jobs.gathering import instruction_texts
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.check.refinement.sameness import is_only_more_defined, is_unchanged
from interp.check.simulation.proving import Simulator
from interp.fuzz.oracle import describe_edit, opcode_or_intrinsic
from interp.ir import Instruction, ParseError
from interp.machine.settings import Settings
from interp.rewrites.causes import known_cause
from interp.survey.steps import AFTER, SurveyStep
from semantics.models import DEFAULT_MODEL, Model
from semantics.solver.pipeline import Budget

WORK = 2_000_000  # for one step under one model
_HARD_STEP_DIVISOR = 8
_LINES_A_SHARE = 150  # A simulation takes time in proportion to the function, so it gets that.
# A clock stops only a check whose work is far dearer than it is counted.
_LEAST_WORK_A_SECOND = 20_000

# What tells one cause from another. Arithmetic comes and goes beside these in nearly every step.
_TELLING = ("load", "store", "memcpy", "memset", "freeze", "select", "phi", "br", "switch")
_CHANGES = {
    "ub": "it becomes UB",
    "memory": "the memory that it leaves changes",
    "call": "a call changes",
    "termination": "whether it returns changes",
}


@dataclass(frozen=True, slots=True)
class StepVerdict:
    """As much of a verdict as the cache keeps."""

    verdict: str
    complete: bool = False
    reason: str = ""
    inputs: str = ""  # the classes that the counterexample takes, joined by +
    edit: str = ""
    # The instruction to blame, by its place in its function.
    blames_target: bool = False
    position: int | None = None


def survey_options(
    inputs: tuple[str, ...], work: int, timeout: float | None, settings: Settings
) -> CheckOptions:
    if timeout is not None:
        return CheckOptions(inputs, timeout, settings=settings)
    return CheckOptions(
        inputs, work / _LEAST_WORK_A_SECOND, work, settings=settings, meters_terms=True
    )


def check_change(
    change: SurveyStep, models: Sequence[Model], options: CheckOptions, today: StepVerdict | None
) -> list[StepVerdict]:
    """`today` is the verdict under `llvm`, which otherwise is the first of the models.

    A step that is too hard there is so under nearly every model, and gets only a short search.
    """
    try:
        pair = change.pair()
    except ParseError as error:
        return [StepVerdict("unsupported", reason=f"it cannot be read: {error.cause}")] * len(
            models
        )
    proves = _proof_for(change, pair, options)
    verdicts: list[StepVerdict] = []
    for model in models:
        is_hard = today is not None and today.verdict == "unknown"
        own = options_for(change, _with_less_effort(options) if is_hard else options)
        is_proved = proves(model)
        verdicts.append(StepVerdict("holds", True) if is_proved else _check(pair, model, own))
        today = today or verdicts[0]
    return verdicts


def _proof_for(change: SurveyStep, pair: Pair, options: CheckOptions) -> Callable[[Model], bool]:
    """Whether the step holds under a model, as far as that is seen without a search."""
    if change.is_front_end:
        return partial(is_only_more_defined, pair)
    if is_unchanged(pair) or runs_in_lockstep(pair):
        return lambda _: True
    scale = 1 + change.size // _LINES_A_SHARE
    seconds, work = (
        options.timeout and options.timeout * scale,
        options.work and options.work * scale,
    )
    budget = Budget(seconds, work, meters_terms=True)
    return Simulator(pair, options.settings, budget).proves


def _with_less_effort(options: CheckOptions) -> CheckOptions:
    if options.work is not None:
        return replace(options, work=max(options.work // _HARD_STEP_DIVISOR, 1))
    return replace(options, timeout=options.timeout and options.timeout / _HARD_STEP_DIVISOR)


def options_for(change: SurveyStep, options: CheckOptions) -> CheckOptions:
    """The front end wrote its code for today's model."""
    return replace(options, source_model=DEFAULT_MODEL) if change.is_front_end else options


def _check(pair: Pair, model: Model, options: CheckOptions) -> StepVerdict:
    verdict = check_one(pair, model, options)
    if (example := verdict.counterexample) is None:
        return StepVerdict(verdict.verdict, verdict.complete, verdict.reason)
    blames_target, position = _blamed(pair, example)
    edit = edit_of(pair, model, options, verdict)
    inputs = "+".join(example.classes)
    return StepVerdict("refuted", False, "", inputs, edit, blames_target, position)


def edit_of(pair: Pair, model: Model, options: CheckOptions, verdict: Verdict) -> str:
    """A known cause, or what went and came. The front end has none, so there it is what changes."""
    assert verdict.counterexample is not None
    if options.source_model is not None:
        return _CHANGES.get(verdict.counterexample.kind, "the result changes")
    if instruction_texts(pair.source) == instruction_texts(pair.target):
        return "~attributes"
    edit = known_cause(pair, model, options, verdict)
    edit = edit or describe_edit(pair.source, pair.target, _telling)
    return describe_edit(pair.source, pair.target) if edit.startswith("~") else edit


def _telling(instruction: Instruction) -> str:
    return word if (word := opcode_or_intrinsic(instruction)) in _TELLING else ""


def _blamed(pair: Pair, example: Counterexample) -> tuple[bool, int | None]:
    for remark in example.blame:
        function = pair.target if remark.path == AFTER else pair.source
        for position, instruction in enumerate(function.instructions()):
            if instruction.span.line == remark.line:
                return remark.path == AFTER, position
    return False, None
