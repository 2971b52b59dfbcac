"""The pages. Whatever a template prints is escaped, and made printable first."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from textwrap import dedent
from urllib.parse import quote

import click
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from interp.check import Cell
from interp.check.jobs.deciding import WORST_FIRST, Checked, worst
from interp.check.jobs.gathering import Gathered
from interp.fuzz.folder import Campaign
from interp.fuzz.recording import headline
from interp.fuzz.review import Reviewed
from interp.ir import Module
from interp.report import comparison, matrix, runs, survey, verdicts
from interp.report.counterexamples import input_rows
from interp.report.html.bytemaps import KINDS, byte_map
from interp.report.html.code import both_listings, listing
from interp.report.text import count, harmless
from interp.rewrites.matrix import MatrixEntry, MatrixRow
from interp.run.results import RunResult
from interp.survey.results import Survey, SurveyCell

_HEAT_STEPS = (0.01, 0.05, 0.2, 0.5)
_HELPERS = (
    both_listings,
    byte_map,
    input_rows,
    matrix.signs,
    matrix.severity,
    runs.bytes_text,
    runs.label_of,
    runs.value_texts,
    count,
    verdicts.evidence,
    verdicts.gist,
    verdicts.grouped,
    verdicts.remarks,
    verdicts.standing,
    worst,
)


def matrix_page(
    models: Sequence[str],
    rows: Sequence[MatrixRow],
    inputs: Sequence[str],
    opened: Callable[[MatrixEntry, Cell], list[Checked]],
) -> str:
    return _render(
        "matrix",
        models=models,
        rows=rows,
        opened=opened,
        anchor=_anchor,
        title=matrix.TITLE,
        legend=matrix.legend(rows, inputs),
        totals=[sum(row.cells[at].breaks == () for row in rows) for at in range(len(models))],
        notes=matrix.footnotes(rows),
    )


def check_page(
    paths: Sequence[str], opt: str | None, rows: Sequence[Sequence[Checked]], found: Gathered
) -> str:
    return _render(
        "check",
        paths=paths,
        opt=opt,
        rows=sorted(rows, key=lambda row: WORST_FIRST.index(worst(row))),
        summary=verdicts.summary_text(rows, len(found.errors)),
        errors=[*found.errors, *found.faults],
        notes=found.notes,
    )


def compare_page(
    module: Module, arguments: Sequence[str], memory: Sequence[str], results: Sequence[RunResult]
) -> str:
    function = module.functions[results[0].function]
    places = [
        *(c.location for r in results for c in r.causes),
        *(p for r in results for p in r.stack),
    ]
    labels = comparison.labels_of(results)
    groups: dict[object, list[tuple[str, RunResult]]] = {}
    for label, result in zip(labels, results, strict=True):
        outcome = result.kind, result.values, result.memory, result.reason, result.causes
        groups.setdefault(outcome, []).append((label, result))
    return _render(
        "compare",
        function=function,
        module=module,
        inputs=[*zip((f"%{p.name}" for p in function.parameters), arguments, strict=False)],
        memory=memory,
        code=listing("function", module, function, {each.line for each in places}, None),
        groups=[([label for label, _ in each], each[0][1]) for each in groups.values()],
        access=_access,
        notes=dict.fromkeys(note for each in results for note in (*each.warnings, *each.notes)),
    )


def fuzz_page(campaign: Campaign, findings: Sequence[Reviewed]) -> str:
    plan, totals = campaign.plan, campaign.totals
    return _render("fuzz", plan=plan, totals=totals, findings=findings, headline=headline)


def survey_page(found: Survey) -> str:
    return _render("survey", survey=found, words=survey, anchor=_survey_anchor, heat=_heat)


def _survey_anchor(cell: SurveyCell) -> str:
    return quote(f"{cell.pass_name}/{cell.model}", errors="surrogateescape")


def _heat(cell: SurveyCell) -> str:
    """A class of the style sheet, by the share of the steps that are broken."""
    if not cell.broken:
        return "undecided" if 2 * cell.undecided > cell.changed else "holds"
    return f"heat{sum(cell.broken / cell.changed > share for share in _HEAT_STEPS)}"


def _access(result: RunResult) -> str:
    lines = runs.involved_lines(result.path, result.involved) if result.involved else []
    return click.unstyle(dedent("\n".join(lines)))


def _anchor(cell: Cell) -> str:
    return quote(f"{cell.name}/{cell.model}", errors="surrogateescape")


def _render(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.html").render(**values) + "\n"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update({each.__name__: each for each in _HELPERS}, byte_kinds=KINDS)
    return environment


def _printable(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return "\n".join(map(harmless, value.split("\n")))
