"""A survey's table and causes: for a terminal, and as Markdown and JSON."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby

from interp.ir import print_function, spell
from interp.report.counterexamples import counterexample_lines
from interp.report.matrix import code_block, code_span, heading
from interp.report.text import count, hang, harmless, json_line, paint, table
from interp.report.verdicts import counterexample_record, gist
from interp.survey.results import (
    NEW,
    TODAY,
    UNDECIDED_TODAY,
    Survey,
    SurveyCause,
    SurveyCell,
    SurveyExample,
)
from interp.survey.steps import FRONT_END

STANDINGS = {
    NEW: "Newly broken",
    TODAY: "Broken today",
    UNDECIDED_TODAY: "Broken, and not decided under llvm",
}
LEGEND = (
    "A step is one function that one run of a pass changed. A cell counts the steps that are "
    "broken; + are those that hold under llvm, - those broken under llvm that hold here, and ? "
    "those not decided. The front end's row checks each function as it was emitted, from llvm to "
    "the model."
)
_MODELS_A_TABLE = 5
_MOST_REASONS = 5
_MOST_LINES = 40  # of a function that is shown


def title(survey: Survey) -> str:
    functions = count(survey.cells[0].changed, "function")
    return f"{functions} of {count(survey.files, 'file')} through {harmless(survey.opt)}"


def cell_text(cell: SurveyCell) -> str:
    parts = {"+": cell.newly_broken, "-": cell.mended, "?": cell.undecided}
    return " ".join([str(cell.broken), *(f"{sign}{n}" for sign, n in parts.items() if n)])


def totals(survey: Survey) -> list[SurveyCell]:
    """Over all passes, for each model."""
    sums = []
    for model in survey.models:
        own = [asdict(c) for c in survey.cells if c.model == model and c.pass_name != FRONT_END]
        counts = {key: sum(each[key] for each in own) for key in SurveyCell.__slots__[2:]}
        sums.append(SurveyCell("all passes", model, **counts))
    return sums


def remarks(survey: Survey) -> list[str]:
    """What was not surveyed, what was not decided, and what holds only within bounds."""
    found = [*survey.unreadable, *survey.crashes]
    checks = sum(cell.changed for cell in survey.cells)
    if undecided := sum(survey.undecided.values()):
        reasons = [f"{n:,}: {why}" for why, n in survey.undecided.items()][:_MOST_REASONS]
        found.append(f"{undecided:,} of {checks:,} checks are not decided. {'; '.join(reasons)}")
    if bounded := sum(cell.bounded for cell in survey.cells):
        found.append(f"{bounded:,} of {checks:,} checks hold only within bounds, as on loops")
    return found


def cause_title(cause: SurveyCause) -> str:
    return f"{cause.pass_name}: {cause.edit}, by {cause.inputs}"


def cause_counts(cause: SurveyCause) -> Iterator[str]:
    for word, counts in ("broken", cause.broken), ("mended", cause.mended):
        for number in sorted(set(counts.values()), reverse=True):
            models = ", ".join(model for model, n in counts.items() if n == number)
            yield f"{count(number, 'step')} {word} under {models}"


def origin(example: SurveyExample) -> str:
    made = "Shrunk from" if example.is_shrunk else "Not shrunk:"
    return f"{made} @{spell(example.function)}, at {example.location}"


def _rows(survey: Survey) -> list[list[SurveyCell]]:
    return [*survey.rows().values(), totals(survey)]


def _by_standing(survey: Survey) -> Iterator[tuple[str, list[SurveyCause]]]:
    ordered = sorted(survey.causes, key=lambda cause: list(STANDINGS).index(cause.standing))
    for standing, causes in groupby(ordered, lambda cause: cause.standing):
        yield STANDINGS[standing], list(causes)


def _cause_lines(cause: SurveyCause) -> list[str]:
    lines = [line for each in cause_counts(cause) for line in hang("  ", each)]
    if (example := cause.example) is None:
        return lines
    pair, verdict = example.checked.pair, example.verdict
    lines += [*hang("  ", origin(example)), ""]
    for function, module in {
        pair.source: pair.source_module,
        pair.target: pair.target_module,
    }.items():
        text = print_function(function, module).splitlines()
        if len(text) <= _MOST_LINES:
            lines += [*(f"  {harmless(line)}" for line in text if line), ""]
    lines += hang("  ", f"{verdict.verdict} under {verdict.model}: {gist(example.checked)}")
    if verdict.counterexample is not None:
        lines += counterexample_lines(verdict.counterexample, example.replay)
    return lines


def terminal_lines(survey: Survey) -> Iterator[str]:
    yield from hang("", title(survey))
    for start in range(0, len(survey.models), _MODELS_A_TABLE):
        page = slice(start, start + _MODELS_A_TABLE)
        heads = ["pass", "steps", *("\n".join(heading(model)) for model in survey.models[page])]
        rows = [
            [harmless(row[0].pass_name), str(row[0].changed), *map(cell_text, row[page])]
            for row in _rows(survey)
        ]
        yield from ("", table(rows, heads))
    yield from ("", *hang("", LEGEND))
    if notes := remarks(survey):
        yield from ("", *(line for note in notes for line in hang("- ", note)))
    for standing, causes in _by_standing(survey):
        yield from ("", paint(standing, bold=True), "=" * len(standing))
        for cause in causes:
            yield from ("", *(paint(line, bold=True) for line in hang("", cause_title(cause))))
            yield from _cause_lines(cause)


def markdown_lines(survey: Survey) -> Iterator[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield from (
        code_span(title(survey)),
        "",
        line(["pass", "steps", *map(code_span, survey.models)]),
    )
    yield line(["---", *["---:"] * (len(survey.models) + 1)])
    for row in _rows(survey):
        yield line([code_span(row[0].pass_name), str(row[0].changed), *map(cell_text, row)])
    yield from ("", LEGEND)
    if notes := remarks(survey):
        yield from code_block([line for note in notes for line in hang("- ", note)])
    for standing, causes in _by_standing(survey):
        yield from ("", f"## {standing}")
        for cause in causes:
            yield from ("", f"### {code_span(cause_title(cause))}")
            yield from code_block(_cause_lines(cause))


def json_lines(survey: Survey) -> Iterator[str]:
    for cell in survey.cells:
        record = asdict(cell)
        record = {"pass": record.pop("pass_name"), **record}
        record["causes"] = [_cause_record(each, cell.model) for each in survey.causes_of(cell)]
        if cell.pass_name == FRONT_END:
            record |= {"errors": [*survey.unreadable, *survey.crashes], "warnings": survey.warnings}
        yield json_line(record)


def _cause_record(cause: SurveyCause, model: str) -> dict[str, object]:
    example = cause.example
    return {
        "edit": cause.edit,
        "inputs": cause.inputs,
        "standing": cause.standing,
        "broken": cause.broken.get(model, 0),
        "mended": cause.mended.get(model, 0),
        "example": example
        and {
            "function": example.function,
            "location": example.location,
            "model": example.verdict.model,
            "shrunk": example.is_shrunk,
            "files": example.files,
            "counterexample": counterexample_record(example.checked),
        },
    }
