"""A row of the matrix, opened: the two functions, and the counterexample behind each class."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.check.jobs.deciding import Checked
from interp.report.listings import listing_lines
from interp.report.matrix import cell_words
from interp.report.text import hang, paint, table
from interp.report.verdicts import grouped, verdict_lines
from interp.rewrites.matrix import MatrixRow


def opened_lines(row: MatrixRow, verdicts: Sequence[Sequence[Checked]]) -> Iterator[str]:
    """`verdicts` has those of each cell. Models that fail alike are shown once."""
    pair, summary = row.entry.pair, row.entry.summary
    yield from (paint(x, bold=True) for x in hang("", pair.name + f": {summary}" * bool(summary)))
    yield from ["", *listing_lines(pair.source_module, pair.source)]
    yield from ["", *listing_lines(pair.target_module, pair.target)]
    rows = [[cell.model, cell_words(cell)] for cell in row.cells]
    yield from ["", table(rows, ["model", "broken by"])]
    for under, checked in grouped([each for cell in verdicts for each in cell]):
        if example := checked.verdict.counterexample:
            under += f", by {'+'.join(example.classes)}"
        yield from ["", *verdict_lines(checked, under)]
