"""Checking one step under each model. This is the work that is spread over the pool."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from interp.check import CheckOptions, Counterexample, Pair, Verdict, check_pair
from interp.check.jobs.deciding import check_one, failed
from interp.check.jobs.gathering import instruction_texts
from interp.check.refinement.encoding import Lead
from interp.check.refinement.lockstep import runs_in_lockstep
from interp.check.refinement.sameness import is_only_more_defined, is_unchanged
from interp.check.simulation.proving import Simulator
from interp.fuzz.oracle import describe_edit, opcode_or_intrinsic
from interp.ir import Instruction, ParseError
from interp.machine.settings import Settings
from interp.rewrites.causes import known_cause
from interp.survey.steps import AFTER, SurveyStep
from semantics.custom_model import ModelError
from semantics.models import DEFAULT_MODEL, MODELS, Model
from semantics.terms import Assignment

WORK = 2_000_000  # for one step under one model
_HARD_STEP_DIVISOR = 8
_LINES_A_SHARE = 400
_LEAST_WORK_A_LINE = 3_000  # With less, a search ends before it has asked anything.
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
    input: str = ""  # the counterexample in JSON, to be tried first under a like model

    def assignment(self) -> Assignment | None:
        if not self.input:
            return None
        values, tables = json.loads(self.input)
        return Assignment(values, {n: {tuple(k): v for k, v in t} for n, t in tables.items()})


def survey_options(
    inputs: tuple[str, ...], work: int, timeout: float | None, settings: Settings
) -> CheckOptions:
    if timeout is not None:
        return CheckOptions(inputs, timeout, settings=settings)
    return CheckOptions(
        inputs, work / _LEAST_WORK_A_SECOND, work, settings=settings, meters_terms=True
    )


def check_change(
    change: SurveyStep,
    models: Sequence[Model],
    options: CheckOptions,
    known: Mapping[str, StepVerdict],
) -> list[StepVerdict]:
    """`known` has the verdicts that the cache held. None depends on which others are asked for."""
    try:
        checker = _StepChecker(change, options_for(change, options), dict(known))
    except ParseError as error:
        unread = StepVerdict("unsupported", reason=f"it cannot be read: {error.cause}")
        return [unread] * len(models)
    return list(map(checker.verdict, models))


class _StepChecker:
    def __init__(
        self, change: SurveyStep, options: CheckOptions, known: dict[str, StepVerdict]
    ) -> None:
        self._change, self._options, self._known = change, options, known
        self._pair = pair = change.pair()
        self._is_same = not change.is_front_end and (is_unchanged(pair) or runs_in_lockstep(pair))
        # A simulation takes time in proportion to the function, so it is given that.
        scale = 1 + change.size // _LINES_A_SHARE
        seconds, work = options.timeout, options.work
        limits = seconds and seconds * scale, work and work * scale
        self._simulator = Simulator(pair, options.settings, *limits)

    def verdict(self, model: Model) -> StepVerdict:
        if model.name not in self._known:
            is_proved = self._is_proved(model)
            self._known[model.name] = (
                StepVerdict("holds", True) if is_proved else self._search(model)
            )
        return self._known[model.name]

    def _is_proved(self, model: Model) -> bool:
        if self._change.is_front_end:
            return is_only_more_defined(self._pair, model)
        return self._is_same or self._simulator.proves(model)

    def _search(self, model: Model) -> StepVerdict:
        """A step that is too hard under a simpler model gets only a short search."""
        change, options = self._change, self._options
        simpler = [] if model == DEFAULT_MODEL else [self.verdict(DEFAULT_MODEL)]
        lead = Lead()
        if model.has_partial_poison and model.hooks is None:
            spread = replace(model, name="", load="spread", logic="value")
            if named := [each for each in MODELS.values() if each == spread]:
                simpler.append(twin := self.verdict(named[0]))
                if change.is_front_end and twin.verdict == "holds":
                    return twin  # Keeping a mask only makes the target more defined.
                lead.input = twin.assignment()
        if any(each.verdict == "unknown" for each in simpler):
            options = _with_less_effort(options)
        if options.work is not None and options.work < _LEAST_WORK_A_LINE * change.size:
            return StepVerdict("unknown", reason="the function is too long for the work budget")
        if change.unseen:
            verdict = check_one(
                self._pair, model, replace(options, only_proves=True, explain=False)
            )
            if verdict.verdict == "refuted":
                return StepVerdict("unknown", reason=f"the pass may rely on {change.unseen}")
            return StepVerdict(verdict.verdict, verdict.complete, verdict.reason)
        return _check(self._pair, model, options, lead)


def _with_less_effort(options: CheckOptions) -> CheckOptions:
    if options.work is not None:
        return replace(options, work=max(options.work // _HARD_STEP_DIVISOR, 1))
    return replace(options, timeout=options.timeout and options.timeout / _HARD_STEP_DIVISOR)


def options_for(change: SurveyStep, options: CheckOptions) -> CheckOptions:
    """The front end wrote its code for today's model."""
    return replace(options, source_model=DEFAULT_MODEL) if change.is_front_end else options


def _check(pair: Pair, model: Model, options: CheckOptions, lead: Lead) -> StepVerdict:
    try:
        verdict = check_pair(pair, model, options, lead=lead)
    except ModelError:
        raise
    except Exception as error:
        verdict = failed(pair, model, error)
    if (example := verdict.counterexample) is None:
        return StepVerdict(verdict.verdict, verdict.complete, verdict.reason)
    blames_target, position = _blamed(pair, example)
    edit = edit_of(pair, model, options, verdict)
    inputs = "+".join(example.classes)
    found = lead.input or Assignment()
    tables = {name: list(table.items()) for name, table in found.tables.items()}
    kept = json.dumps([found.values, tables]) if lead.input else ""
    return StepVerdict("refuted", False, "", inputs, edit, blames_target, position, kept)


def edit_of(pair: Pair, model: Model, options: CheckOptions, verdict: Verdict) -> str:
    """A known cause, or what went and came. The front end has none, so there it is what changes."""
    assert verdict.counterexample is not None
    if options.source_model is not None:
        return what_changes(verdict.counterexample.kind)
    if instruction_texts(pair.source) == instruction_texts(pair.target):
        return "~attributes"
    edit = known_cause(pair, model, options, verdict)
    edit = edit or describe_edit(pair.source, pair.target, _telling)
    return describe_edit(pair.source, pair.target) if edit.startswith("~") else edit


def what_changes(kind: str) -> str:
    return _CHANGES.get(kind, "the result changes")


def telling_inputs(inputs: str) -> str:
    """Beside another class, a stored pointer is only what it takes to get that far."""
    return inputs.removesuffix("+pointers")


def _telling(instruction: Instruction) -> str:
    return word if (word := opcode_or_intrinsic(instruction)) in _TELLING else ""


def _blamed(pair: Pair, example: Counterexample) -> tuple[bool, int | None]:
    for remark in example.blame:
        function = pair.target if remark.path == AFTER else pair.source
        for position, instruction in enumerate(function.instructions()):
            if instruction.span.line == remark.line:
                return remark.path == AFTER, position
    return False, None
