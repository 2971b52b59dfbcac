"""A function's text, with the numbers that its lines have in their file."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache

from interp.ir import Function, Module
from interp.report.text import WIDTH, hang, shorten

GAP = (0, "...")

_PREDECESSORS = re.compile(r"\s; preds = .*")
_MOST_LINES, _AROUND = 40, 4
_LONGEST_LINE, _DEEPEST_INDENT = 300, 8
_RUN_ON = "    "


def involved(module: Module, function: Function, marked: Collection[int]) -> list[Function]:
    """The function, and then each other that has a marked line."""
    others = (each for each in module.definitions().values() if each is not function)
    return [
        function,
        *(f for f in others if any(each.span.line in marked for each in f.instructions())),
    ]


def excerpt(
    module: Module, function: Function, marked: Collection[int], most: int = _MOST_LINES
) -> list[tuple[int, str]]:
    """Of more than `most` lines, only the first and those near a mark, with `GAP` between."""
    lines = _numbered_lines(module, function)
    if len(lines) <= most:
        return lines
    centres = [at for at, (number, _) in enumerate(lines) if number in marked]
    near = {at + step for at in centres for step in range(-_AROUND, _AROUND + 1)}
    near.update(range(_AROUND if centres else most))
    return [
        line if at in near else GAP
        for at, line in enumerate(lines)
        if not near.isdisjoint((at, at - 1))
    ]


def listing_lines(module: Module, function: Function, marked: Collection[int] = ()) -> list[str]:
    """`>` marks a line."""
    lines = excerpt(module, function, marked)
    digits = len(str(max((number for number, _ in lines), default=0)))
    listed = []
    for number, text in lines:
        indent = " " * min(len(text) - len(text.lstrip()), _DEEPEST_INDENT)
        head = f"  {' >'[number in marked]} {number or '':>{digits}}  {indent}"
        first, *rest = hang(head, shorten(text.lstrip(), _LONGEST_LINE), WIDTH - len(_RUN_ON))
        listed += [first, *(_RUN_ON + line for line in rest)]
    return listed


def _numbered_lines(module: Module, function: Function) -> list[tuple[int, str]]:
    if not function.blocks:
        return []
    lines, first = _lines(module), function.span.line
    last = max(each.span.line for each in function.instructions())
    while last < len(lines) and not lines[last - 1].partition(";")[0].rstrip().endswith("}"):
        last += 1
    texts = (_PREDECESSORS.sub("", line).expandtabs(2).rstrip() for line in lines[first - 1 : last])
    return [(number, text) for number, text in enumerate(texts, first) if text]


@lru_cache(maxsize=2)
def _lines(module: Module) -> list[str]:
    return module.text.split("\n")
