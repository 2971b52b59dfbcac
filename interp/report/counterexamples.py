"""A counterexample for people: the input, what each side makes of it, and who is to blame."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from interp.check.verdict import Counterexample, Difference
from interp.report.causes import cause_lines
from interp.report.text import WIDTH, hang, harmless, paint, shorten
from interp.run.notation.syntax import split_tokens
from interp.run.results import Cause, Location

_INDENT = "  "
_ROLE = 9  # columns for `input`, `source` and `target`
_LONGEST_LABEL = 30
_SHELL_WORD = re.compile(r"""(?:(?:-[afm]|--[a-z]+) )?(?:"'"|'[^']*'|\S)+""")


def counterexample_lines(example: Counterexample, replay: str = "") -> list[str]:
    """What follows the headline. Each paragraph starts with an empty line."""
    inputs = input_rows(example)
    labels = [label for label, _ in inputs] + [each.label for each in example.differences]
    margin = min(max(map(len, labels), default=0), _LONGEST_LABEL) + 2
    values: list[str] = []
    for index, (label, text) in enumerate(inputs):
        values += hang(_head("" if index else "input", label, margin), text)
    for index, answer in enumerate(example.answers):
        values += hang(f"{_INDENT}{'' if index else 'calls':{_ROLE}}", answer)
    for difference in example.differences:
        values += _difference_lines(difference, margin)
    paragraphs = values, _blame_lines(example), _replay_lines(replay)
    return [line for paragraph in paragraphs if paragraph for line in ("", *paragraph)]


def input_rows(example: Counterexample) -> list[tuple[str, str]]:
    """Each argument and buffer under its name, which its text then need not repeat."""
    rows = [(name, text.removeprefix(f"{name[1:]}=")) for name, text in example.arguments]
    for entry in example.memory:
        name, equals, text = entry.partition("=[")
        rows.append((name, "[" + text) if equals else ("", entry))
    return rows


def tokens_of(difference: Difference) -> list[tuple[str, str]]:
    """The source's and the target's bytes, place by place. Empty unless it is about a buffer."""
    if not difference.faulty:
        return []
    source, target = (split_tokens(text[1:-1]) for text in (difference.source, difference.target))
    return list(zip(source, target, strict=True)) if len(source) == len(target) else []


def _replay_lines(command: str) -> list[str]:
    """A shell takes them as they stand. An option stays with its value."""
    head = f"{_INDENT}replay:"
    if len(head) + len(command) < WIDTH:
        return [f"{head} {command}"] * bool(command)
    lines = [head]
    for word in _SHELL_WORD.findall(command):
        if lines[-1] != head and (word == "|" or len(f"{lines[-1]} {word} \\") > WIDTH):
            lines[-1:] = [f"{lines[-1]} \\", " " * len(head)]
        lines[-1] += f" {word}"
    return lines


def _head(role: str, label: str, margin: int) -> str:
    return f"{_INDENT}{role:{_ROLE}}{shorten(harmless(label), _LONGEST_LABEL):{margin}}"


def _difference_lines(difference: Difference, margin: int) -> Iterator[str]:
    heads = [_head(role, difference.label, margin) for role in ("source", "target")]
    if not (tokens := tokens_of(difference)):
        yield from hang(heads[0], difference.source)
        yield from hang(heads[1], difference.target)
        return
    widths = [max(map(len, both)) for both in tokens]
    for places in _stretches(widths, WIDTH - len(heads[0]) - 2):
        opening, closing = "[ "[places[0] > 0], "]" * (places[-1] == len(tokens) - 1)
        for side, head in enumerate(heads):
            text = " ".join(harmless(tokens[at][side]).ljust(widths[at]) for at in places)
            yield f"{head}{opening}{text}{closing}".rstrip()
        carets = " ".join(" ^"[at in difference.faulty] * widths[at] for at in places).rstrip()
        if carets:
            yield " " * (len(heads[0]) + 1) + paint(carets, "red")


def _stretches(widths: Sequence[int], room: int) -> list[list[int]]:
    stretches: list[list[int]] = [[]]
    for at, width in enumerate(widths):
        if stretches[-1] and sum(widths[each] + 1 for each in stretches[-1]) + width > room:
            stretches.append([])
        stretches[-1].append(at)
    return stretches


def _blame_lines(example: Counterexample) -> list[str]:
    return [
        line
        for path, remarks in groupby(example.blame, lambda remark: remark.path)
        for line in cause_lines(
            path,
            [
                Cause(Location(function="", line=r.line, text=r.instruction), r.text)
                for r in remarks
            ],
        )
    ]
