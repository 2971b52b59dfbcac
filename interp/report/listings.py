"""A function's text, with the numbers that its lines have in their file."""

from __future__ import annotations

import re
from collections.abc import Collection

from interp.ir import Function, Module
from interp.report.text import WIDTH, harmless, shorten

_PREDECESSORS = re.compile(r"\s+; preds = .*")
_MOST_LINES, _AROUND = 40, 4


def numbered_lines(module: Module, function: Function) -> list[tuple[int, str]]:
    lines = module.text.split("\n")
    first = function.span.line
    last = max(each.span.line for each in function.instructions())
    while last < len(lines) and not lines[last - 1].partition(";")[0].rstrip().endswith("}"):
        last += 1
    texts = (_PREDECESSORS.sub("", line).expandtabs(2).rstrip() for line in lines[first - 1 : last])
    return [(number, text) for number, text in enumerate(texts, first) if text]


def listing_lines(module: Module, function: Function, marked: Collection[int] = ()) -> list[str]:
    """`>` marks a line. Of a long function, only what is near such lines is shown."""
    lines = numbered_lines(module, function)
    centres = [0, *(at for at, (number, _) in enumerate(lines) if number in marked)]
    digits, shown = len(str(lines[-1][0])), []
    for at, (number, text) in enumerate(lines):
        if len(lines) <= _MOST_LINES or any(abs(at - each) <= _AROUND for each in centres):
            sign = " >"[number in marked]
            shown.append(shorten(f"  {sign} {number:{digits}}  {harmless(text)}", WIDTH))
        elif shown[-1] != "    ...":
            shown.append("    ...")
    return shown
