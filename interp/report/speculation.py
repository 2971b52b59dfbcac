"""The answers of `speculate`, for people and as JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from itertools import groupby

from interp.ir import spell
from interp.report.counterexamples import counterexample_lines
from interp.report.text import WIDTH, hang, harmless, paint, shorten, table
from interp.speculation.analysis import Speculation

Row = Sequence[Speculation]  # one instruction, under each model and target
Replay = Callable[[Speculation], str]

_COLOURS = {"safe": "green", "drop": "yellow", "unsafe": "red", "unknown": "magenta"}
_LEAST_TEXT = 30


def speculation_record(answer: Speculation, replay: Replay) -> dict[str, object]:
    return {**asdict(answer), "replay": replay(answer) or None}


def speculation_lines(rows: Sequence[Row], replay: Replay) -> Iterator[str]:
    """For each function a table, and then the story of each answer that is not plainly safe."""
    for index, (function, group) in enumerate(groupby(rows, lambda row: row[0].function)):
        own = list(group)
        question = "hoisted" if own[0][0].destination else "in place, with other operands"
        yield from [""] * bool(index)
        yield paint(harmless(f"@{spell(function)}: each instruction {question}"), bold=True)
        yield ""
        yield from (f"  {line}" for line in _table(own).split("\n"))
        for row in own:
            yield from _stories(row, replay)
        yield from _caveats([answer for row in own for answer in row])


def _columns(row: Row) -> list[str]:
    models, targets = {each.model for each in row}, {each.target for each in row}
    if len(targets) == 1:
        return [each.model for each in row]
    return [each.target if len(models) == 1 else f"{each.model} {each.target}" for each in row]


def _table(rows: Sequence[Row]) -> str:
    columns = [name.replace(" ", "\n") for name in _columns(rows[0])]
    if len(columns) > 3:
        columns = [name.replace("-", "-\n", 1) for name in columns]
    room = WIDTH - 22 - sum(max(7, *map(len, name.split())) + 3 for name in columns)
    moves = rows[0][0].destination is not None
    cells = [
        [
            str(row[0].line),
            shorten(harmless(row[0].text), max(room, _LEAST_TEXT)),
            *[shorten(harmless(row[0].destination or ""), 16)] * moves,
            *(paint(each.hoist + "*" * bool(each.bounds), _COLOURS[each.hoist]) for each in row),
        ]
        for row in rows
    ]
    return table(cells, ["line", "instruction", *["to"] * moves, *columns])


def _stories(row: Row, replay: Replay) -> Iterator[str]:
    """Columns that give the same answer share one story: that of the first."""
    alike: dict[Speculation, list[tuple[str, Speculation]]] = {}
    for column, answer in zip(_columns(row), row, strict=True):
        witness = answer.witness and replace(answer.witness, replay_options=())
        key = replace(answer, model="", target="", witness=witness)
        alike.setdefault(key, []).append((column, answer))
    for members in alike.values():
        answer = members[0][1]
        if answer.hoist == "safe":
            continue
        name = answer.instruction if answer.instruction != answer.text else f"line {answer.line}"
        under = f" under {', '.join(column for column, _ in members)}" * (len(alike) > 1)
        yield ""
        yield from hang("", f"{name} {_summary(answer, under)}")
        if answer.operands:
            yield from hang("  ", f"hoisted with it: {', '.join(answer.operands)}")
        if answer.remedy:
            yield from hang("  ", f"it would be safe without {', '.join(answer.remedy)}")
        if answer.witness:
            yield from counterexample_lines(answer.witness, replay(answer))


def _summary(answer: Speculation, under: str) -> str:
    if answer.hoist == "drop":
        caveat = f"; {answer.reason}" * bool(answer.reason)
        return f"is safe{under} only without {', '.join(answer.drop)}{caveat}"
    if answer.witness:
        return f"is unsafe{under}: {answer.witness.headline}"
    passes = "; the static predicate allows it" * (answer.table == "safe")
    return f"is {answer.hoist}{under}: {answer.reason}{passes}"


def _caveats(answers: Sequence[Speculation]) -> Iterator[str]:
    notes = [("* ", bound) for answer in answers for bound in answer.bounds]
    notes += [("warning: ", warning) for answer in answers for warning in answer.warnings]
    yield from [""] * bool(notes)
    for head, text in dict.fromkeys(notes):
        yield from hang(head, text)
