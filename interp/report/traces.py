"""Each instruction with its value, and a column for each run where the runs differ."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from interp.report.comparison import labels_of
from interp.report.text import WIDTH, hang, harmless, paint, shorten
from interp.run.results import Location, RunResult, Traced

_VALUE_COLUMN = 62
_DEEPEST_INDENT = 8
_MOST_COLUMNS = 6

Key = tuple[Location, int, int, int]  # with the depth, the thread, and how often it ran before


def trace_lines(results: Sequence[RunResult]) -> list[str]:
    traces = [_keyed(result.trace) for result in results]
    has_threads = any(step.thread for result in results for step in result.trace)
    lines, any_parted = [], False
    for key in _merged(traces):
        location, depth, thread, _ = key
        indent = f"t{thread:<2} " * has_threads + "  " * min(depth - 1, _DEEPEST_INDENT)
        text = f"{location.line or '':>4}  {indent}{harmless(location.text)}"
        values = [trace.get(key, "-") for trace in traces]
        if len(set(values)) > 1:
            any_parted = True
            lines.append(shorten(text, WIDTH))
            lines += [paint(line, "yellow") for line in _columns(values)]
        elif not values[0]:
            lines.append(shorten(text, WIDTH))
        elif max(len(text) + 2, _VALUE_COLUMN) + len(values[0]) <= WIDTH:
            lines.append(f"{text + '  ':{_VALUE_COLUMN}}{harmless(values[0])}")
        else:
            start = min(_VALUE_COLUMN, max(WIDTH - len(values[0]), 8))
            lines += [shorten(text, WIDTH), *hang(" " * start, values[0])]
    if any_parted:
        lines[:0] = [
            *(paint(line, bold=True) for line in _columns(labels_of(results))),
            "-" * WIDTH,
        ]
    return lines


def _keyed(trace: Sequence[Traced]) -> dict[Key, str]:
    seen: Counter[tuple[Location, int, int]] = Counter()
    keyed = {}
    for step in trace:
        place = step.location, step.depth, step.thread
        keyed[(*place, seen[place])] = step.value
        seen[place] += 1
    return keyed


def _merged(traces: Sequence[dict[Key, str]]) -> list[Key]:
    """All steps, with those that a later trace adds placed after their predecessor in it."""
    following: dict[Key | None, Key | None] = {None: None}
    for trace in traces:
        previous = None
        for key in trace:
            if key not in following:
                following[key], following[previous] = following[previous], key
            previous = key
    order, current = [], following[None]
    while current is not None:
        order.append(current)
        current = following[current]
    return order


def _columns(texts: Sequence[str]) -> list[str]:
    width = (WIDTH - 4) // min(len(texts), _MOST_COLUMNS)
    lines = []
    for start in range(0, len(texts), _MOST_COLUMNS):
        cells = [
            textwrap.wrap(harmless(t), width - 2) for t in texts[start : start + _MOST_COLUMNS]
        ]
        for row in zip_longest(*cells, fillvalue=""):
            lines.append((" " * 6 + "".join(f"{cell:{width}}" for cell in row)).rstrip())
    return lines
