"""Places in a file, each with what happened there."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath

from interp.report.text import WIDTH, hang, harmless, shorten
from interp.run.results import Cause

_MOST_LINKS = 12
_LONGEST_NAME = 24  # of a file; a longer one is said once


def cause_lines(path: str, causes: Sequence[Cause], indent: str = "  ") -> list[str]:
    """A reason stands beside its instruction if all of them fit, and otherwise under it."""
    skipped = max(len(causes) - _MOST_LINKS, 0)
    half = _MOST_LINKS // 2
    shown = [*causes[:half], *causes[half + skipped :]]
    name = harmless(PurePath(path).name)
    lines = hang(indent, f"in {name}") if shown and len(name) > _LONGEST_NAME else []
    prefix = "line " if lines else f"{name}:"
    places = [
        f"{prefix}{c.location.line}" if c.location.line else name * (not lines) for c in shown
    ]
    margin = max(map(len, places), default=0) + 2
    heads = [
        shorten(f"{indent}{place:{margin}}{harmless(each.location.text)}", WIDTH)
        for place, each in zip(places, shown, strict=True)
    ]
    explained = [
        (head, each.reason) for head, each in zip(heads, shown, strict=True) if each.reason
    ]
    column = max((len(head) + 4 for head, _ in explained), default=0)
    fits = all(column + len(reason) <= WIDTH for _, reason in explained)
    for index, (head, cause) in enumerate(zip(heads, shown, strict=True)):
        if skipped and index == half:
            lines.append(f"{indent}... {skipped} more")
        if not cause.reason:
            lines.append(head)
        elif fits:
            lines += hang(f"{head:{column}}", cause.reason)
        else:
            lines += [head, *hang(" " * (len(indent) + margin + 2), cause.reason)]
    return lines
