"""The matrix of transformations by models: for a terminal, and as Markdown, CSV and JSON."""

from __future__ import annotations

import csv
import io
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import click

from interp.check import Cell
from interp.report.text import WIDTH, hang, harmless, json_line, paint
from interp.report.verdicts import every_input
from interp.rewrites.matrix import MatrixEntry, MatrixRow

TITLE = "The inputs that break each transformation, under each model of a load"

_MEANINGS = {
    "ok": "holds",
    "ok*": "holds within the bounds given below",
    "?": "not decided, for the reason given below",
    "values": "broken by plain, defined inputs",
    "uninit": "broken by never-written bytes, such as a struct's padding",
    "undef": "broken by an undef argument or byte",
    "poison": "broken by a poison argument or byte",
    "pointers": "broken by a pointer that is stored in memory",
    "a+b": "broken only by both at once",
}
_COLOURS = {"holds": "green", "common": "red", "rare": "yellow", "undecided": "magenta"}
_CELL = max(map(len, _MEANINGS))
_LONGEST_NAME = 44
_GAP = "  "


def cell_words(cell: Cell) -> str:
    if cell.breaks is None:
        return cell.verdicts[0].verdict
    return ", ".join(cell.breaks) or "holds" + " within bounds" * _is_bounded(cell)


def signs(cell: Cell) -> tuple[str, ...]:
    """What stands in the cell: the classes that break it, mildest first, or else one sign."""
    return cell.breaks or ("?" if cell.breaks is None else "ok" + "*" * _is_bounded(cell),)


def severity(sign: str) -> str:
    """Plain values and never-written bytes are in every program. The other classes are rarer."""
    if sign in ("values", "uninit"):
        return "common"
    return "undecided" if sign == "?" else "holds" if sign.startswith("ok") else "rare"


def legend(rows: Sequence[MatrixRow], inputs: Sequence[str]) -> dict[str, str]:
    """The meaning of each sign that is used. `inputs` are the classes that were tried."""
    used = {sign for row in rows for cell in row.cells for sign in signs(cell)}
    used |= {part for sign in used if "+" in sign for part in (*sign.split("+"), "a+b")}
    meanings = _MEANINGS | {"ok": f"holds for {every_input(inputs)}"}
    return {sign: text for sign, text in meanings.items() if sign in used}


def _is_bounded(cell: Cell) -> bool:
    return cell.breaks == () and not cell.verdicts[0].complete


def footnotes(rows: Sequence[MatrixRow]) -> list[str]:
    """Why each undecided cell is so, the bounds that were hit, and the warnings."""
    said: dict[tuple[str, str], dict[str, None]] = {}
    for row in rows:
        for cell in row.cells:
            verdict = cell.verdicts[0]
            reasons = [f"{verdict.verdict}: {verdict.reason}"] * (cell.breaks is None)
            for text in (*reasons, *verdict.bounds, *verdict.warnings):
                said.setdefault((cell.name, text), {})[cell.model] = None
    everywhere = len(rows[0].cells) if rows else 0
    return [
        f"{name}{' under ' + ', '.join(models) if len(models) < everywhere else ''}: {text}"
        for (name, text), models in said.items()
    ]


def terminal_lines(
    entries: Sequence[MatrixEntry],
    models: Sequence[str],
    rows: Iterable[MatrixRow],
    inputs: Sequence[str],
) -> Iterator[str]:
    """Each row as soon as it is there. Models that do not fit go into further tables."""
    indent = "  " * any(each.group for each in entries)
    margin = min(max(len(indent + each.pair.name) for each in entries), _LONGEST_NAME)
    margin = max(margin, len("holds, of 100"))
    done: list[MatrixRow] = []
    yield TITLE
    for number, page in enumerate(_pages(models, WIDTH - margin)):
        widths = [_width(models[at]) for at in page]
        yield ""
        yield from _head(margin, [models[at] for at in page], widths)
        group = ""
        for row in done if number else rows:
            done += [row] * (not number)
            if row.entry.group != group:
                yield paint(group := row.entry.group, bold=True)
            names = textwrap.wrap(indent + harmless(row.entry.pair.name), margin)
            cells = [_cell(row.cells[at], w) for at, w in zip(page, widths, strict=True)]
            yield from _across([names, *cells], [margin, *widths])
        if len(done) > 1:
            totals = [[str(sum(row.cells[at].breaks == () for row in done))] for at in page]
            yield _GAP.join("-" * width for width in (margin, *widths))
            yield from _across([[f"holds, of {len(done)}"], *totals], [margin, *widths])
    yield ""
    for sign, meaning in legend(done, inputs).items():
        yield f"  {_painted(sign, sign, _CELL)}{_GAP}{meaning}"
    if notes := footnotes(done):
        yield from ["", *(line for note in notes for line in hang("- ", note))]


def heading(model: str) -> list[str]:
    """In two lines if it has a hyphen, and one switch a line if it is made of switches."""
    return re.split(r"(?<=,)", model) if "=" in model else re.split(r"(?<=-)", model, maxsplit=1)


def _width(model: str) -> int:
    return max(_CELL, *map(len, heading(model)))


def _pages(models: Sequence[str], room: int) -> list[list[int]]:
    pages: list[list[int]] = [[]]
    for at in range(len(models)):
        if pages[-1] and sum(_width(models[n]) + len(_GAP) for n in (*pages[-1], at)) > room:
            pages.append([])
        pages[-1].append(at)
    return pages


def _head(margin: int, models: Sequence[str], widths: Sequence[int]) -> Iterator[str]:
    headings = list(map(heading, models))
    height = max(map(len, headings))
    columns = [[""] * (height - len(lines)) + lines for lines in ([""], *headings)]
    yield from (paint(line, bold=True) for line in _across(columns, [margin, *widths]))
    yield _GAP.join("-" * width for width in (margin, *widths))


def _across(columns: Sequence[Sequence[str]], widths: Sequence[int]) -> Iterator[str]:
    for texts in zip_longest(*columns, fillvalue=""):
        yield _GAP.join(text.ljust(w) for text, w in zip(texts, widths, strict=True)).rstrip()


def _cell(cell: Cell, width: int) -> list[str]:
    """One class a line."""
    parts = ((part, sign) for sign in signs(cell) for part in re.split(r"(?<=\+)", sign))
    return [_painted(part, sign, width) for part, sign in parts]


def _painted(text: str, sign: str, width: int) -> str:
    return paint(text, _COLOURS[severity(sign)]) + " " * (width - len(text))


def markdown_lines(
    models: Sequence[str], rows: Iterable[MatrixRow], inputs: Sequence[str]
) -> Iterator[str]:
    def line(*cells: str) -> str:
        return f"| {' | '.join(cells)} |"

    yield line("transformation", *models)
    yield line(*["---"] * (len(models) + 1))
    group, done = "", []
    for row in rows:
        done.append(row)
        if row.entry.group != group:
            yield line(f"**{(group := row.entry.group)}**", *[""] * len(models))
        yield line(code_span(row.entry.pair.name), *map(cell_words, row.cells))
    yield ""
    yield "A cell names the classes of input that break the transformation."
    yield f"One that holds does so for {every_input(inputs)}."
    if notes := footnotes(done):
        yield from code_block([line for note in notes for line in hang("- ", note)])


def code_span(text: str) -> str:
    """Only as code is a name no markup, link or mention. A table splits at a bare `|` even so."""
    ticks = _longer_ticks(text, 1)
    pad = " " * (len(ticks) > 1)
    return ticks + pad + harmless(text).replace("|", r"\|") + pad + ticks


def code_block(lines: Sequence[str]) -> list[str]:
    fence = _longer_ticks("\n".join(lines), 3)
    return ["", fence, *map(click.unstyle, lines), fence]


def _longer_ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def csv_lines(models: Sequence[str], rows: Iterable[MatrixRow]) -> Iterator[str]:
    yield _csv(["group", "transformation", *models])
    for row in rows:
        yield _csv([row.entry.group, row.entry.pair.name, *map(cell_words, row.cells)])


def _csv(fields: Sequence[str]) -> str:
    """A spreadsheet would take a field that starts with one of `=+-@` for a formula.

    Some part fields at a semicolon, so what follows one is guarded too.
    """
    line = io.StringIO()
    safe = (re.sub(r"(^|;)(?=[\s\"]*[-=+@])", r"\1'", harmless(each)) for each in fields)
    csv.writer(line, lineterminator="").writerow(safe)
    return line.getvalue()


def json_lines(rows: Iterable[MatrixRow]) -> Iterator[str]:
    for row in rows:
        for cell in row.cells:
            verdict = cell.verdicts[0]
            yield json_line(
                {
                    "name": cell.name,
                    "model": cell.model,
                    "breaks": cell.breaks,
                    "group": row.entry.group or None,
                    "complete": verdict.complete,
                    "reason": verdict.reason,
                    "bounds": verdict.bounds,
                    "warnings": verdict.warnings,
                }
            )
