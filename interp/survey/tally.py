"""From the verdict on each step to the table and its causes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from interp.fuzz.oracle import general_reason
from interp.survey.results import NEW, TODAY, UNDECIDED_TODAY, Survey, SurveyCause, SurveyCell
from interp.survey.steps import FRONT_END, SurveyStep
from interp.survey.verdicts import StepVerdict, telling_inputs
from semantics.models import DEFAULT_MODEL

_STANDINGS = {"refuted": TODAY, "holds": NEW}


@dataclass(frozen=True, slots=True)
class BrokenStep:
    change: SurveyStep
    model: str
    verdict: StepVerdict


def tally(
    survey: Survey, steps: Iterable[tuple[SurveyStep, Mapping[str, StepVerdict]]]
) -> list[BrokenStep]:
    """Fills in the cells and causes. Gives the smallest step of each cause, in their order."""
    cells = {(FRONT_END, model): SurveyCell(FRONT_END, model) for model in survey.models}
    causes: dict[tuple[str, ...], tuple[SurveyCause, BrokenStep]] = {}
    reasons = Counter[str]()
    for change, verdicts in sorted(steps, key=lambda each: each[0].step.number):
        name, today = change.step.name, verdicts[DEFAULT_MODEL.name]
        standing = _STANDINGS.get(today.verdict, UNDECIDED_TODAY)
        for model in survey.models:
            cell = cells.setdefault((name, model), SurveyCell(name, model))
            verdict = verdicts[model]
            _count(cell, verdict, standing)
            if verdict.verdict not in _STANDINGS:
                reasons[general_reason(verdict.reason.partition(";")[0])] += 1
            elif verdict.verdict == "refuted" or standing == TODAY:
                found = (
                    (model, verdict)
                    if verdict.verdict == "refuted"
                    else (DEFAULT_MODEL.name, today)
                )
                step = BrokenStep(change, *found)
                key = name, step.verdict.edit, telling_inputs(step.verdict.inputs), standing
                cause, smallest = causes.get(key) or (SurveyCause(*key), step)
                causes[key] = cause, step if change.size < smallest.change.size else smallest
                counts = cause.broken if verdict.verdict == "refuted" else cause.mended
                counts[model] = counts.get(model, 0) + 1
    rows = list(dict.fromkeys(name for name, _ in cells))
    ordered = sorted(
        causes.values(),
        key=lambda each: (rows.index(each[0].pass_name), -max(each[0].broken.values(), default=0)),
    )
    survey.cells, survey.causes = list(cells.values()), [cause for cause, _ in ordered]
    survey.undecided = dict(reasons.most_common())
    return [step for _, step in ordered]


def _count(cell: SurveyCell, verdict: StepVerdict, standing: str) -> None:
    cell.changed += 1
    if verdict.verdict == "refuted":
        cell.broken += 1
        cell.broken_today += standing == TODAY
        cell.newly_broken += standing == NEW
    elif verdict.verdict == "holds":
        cell.bounded += not verdict.complete
        cell.mended += standing == TODAY
    else:
        cell.undecided += 1
