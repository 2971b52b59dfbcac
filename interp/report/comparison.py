"""Several runs of one call, side by side."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Sequence
from string import ascii_uppercase

from interp.report.runs import COLOURS, bytes_text, explanation, headline, label_of, value_texts
from interp.report.text import WIDTH, hang, harmless, paint, table
from interp.run.results import RunResult

_LEAST_COLUMN = 24
_GAP = 2  # what tabulate puts between columns, and adds to a heading


def labels_of(results: Sequence[RunResult]) -> list[str]:
    """What tells each run from the others: its model, its target or both."""
    targets = len({each.target for each in results}) > 1
    models = len({each.model for each in results}) > 1 or not targets
    return [" ".join([each.model] * models + [each.target] * targets) for each in results]


def comparison_lines(results: Sequence[RunResult]) -> list[str]:
    labels, cells = labels_of(results), [_cells(each) for each in results]
    columns = list(dict.fromkeys(name for row in cells for name in row))
    outcomes = list(dict.fromkeys(tuple(row.items()) for row in cells))
    parted = [name for name in columns if len({row.get(name, "") for row in cells}) > 1]
    groups = [ascii_uppercase[outcomes.index(tuple(row.items())) % 26] for row in cells]
    subject = "target" if labels[0] == results[0].target else "model"
    heads = [[group] * bool(parted) + [label] for group, label in zip(groups, labels, strict=True)]
    room = WIDTH - max(map(len, labels)) - _GAP - (1 + 2 * _GAP) * bool(parted)
    lines: list[str] = []
    for page in _pages(columns, cells, room):
        rows = [
            head + [_cell(row.get(name, ""), width, name, result) for name, width in page.items()]
            for head, row, result in zip(heads, cells, results, strict=True)
        ]
        headers = [""] * bool(parted) + [subject, *(n + " *" * (n in parted) for n in page)]
        lines += [table(rows, headers), ""]
    if parted:
        lines.append(f"The {subject}s differ at *, and form {len(outcomes)} groups.")
    else:
        lines.append(f"All {len(results)} {subject}s agree.")
    return lines + _explanations(results, labels)


def note_lines(results: Sequence[RunResult]) -> list[str]:
    notes = dict.fromkeys(note for result in results for note in result.notes)
    return [line for note in notes for line in hang("note: ", note)]


def _cells(result: RunResult) -> dict[str, str]:
    if not result.values:
        return {"result": result.kind}
    texts = [
        text if kind == "value" or text.endswith(f" {kind}") else f"{kind}: {text}"
        for kind, text in zip(result.kinds, value_texts(result), strict=True)
    ]
    if len(texts) > 1:
        texts = [f"thread {thread}: {text}" for thread, text in enumerate(texts)]
    return {"result": "\n".join(texts)} | {label_of(b): bytes_text(b) for b in result.memory}


def _pages(columns: list[str], cells: list[dict[str, str]], room: int) -> list[dict[str, int]]:
    """Each column's width, in as many tables as it takes for no cell to be needlessly wrapped."""
    pages: list[dict[str, int]] = [{}]
    for name in columns:
        widest = max(len(line) for row in cells for line in row.get(name, "").split("\n"))
        width = min(max(widest, len(name) + 2 + _GAP), max(room, _LEAST_COLUMN))
        if pages[-1] and sum(each + _GAP for each in pages[-1].values()) + width > room:
            pages.append({})
        pages[-1][name] = width
    return pages


def _cell(text: str, width: int, column: str, result: RunResult) -> str:
    wrapped = [
        line
        for part in text.split("\n")
        for line in textwrap.wrap(harmless(part), width, break_on_hyphens=False)
    ]
    return paint("\n".join(wrapped), COLOURS.get(result.kind) if column == "result" else None)


def _explanations(results: Sequence[RunResult], labels: Sequence[str]) -> list[str]:
    def story(result: RunResult) -> tuple[str, ...]:
        lines = [line for line in explanation(result) if line]
        return tuple(lines if result.values else [*headline(result), *lines])

    lines = []
    for told, names in _grouped(results, labels, story).items():
        if told:
            who = "all" if len(names) == len(labels) else ", ".join(names)
            lines += ["", *(paint(line, bold=True) for line in hang("", f"Under {who}:")), *told]
    return lines


def _grouped(
    results: Sequence[RunResult], labels: Sequence[str], key: Callable[[RunResult], tuple[str, ...]]
) -> dict[tuple[str, ...], list[str]]:
    groups: dict[tuple[str, ...], list[str]] = {}
    for result, label in zip(results, labels, strict=True):
        groups.setdefault(key(result), []).append(label)
    return groups
