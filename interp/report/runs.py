"""The result of `run`, for people and as JSON."""

from __future__ import annotations

from dataclasses import asdict

from interp.report.causes import cause_lines
from interp.report.text import WIDTH, hang, harmless, paint, shorten
from interp.run.results import Cause, Involved, Location, MemoryDump, RunResult

COLOURS = {
    "unsupported": "magenta",
    "ub": "red",
    "limit": "magenta",
    "poison": "red",
    "partly-poison": "red",
    "undef": "yellow",
    "arbitrary": "cyan",
}
_HEADINGS = {"ub": "undefined behaviour", "unsupported": "unsupported", "limit": "limit"}
_GLOSSES = {
    "partly-poison": "partly poison",
    "undef": "undef: differs from use to use",
    "arbitrary": "arbitrary, but fixed",
}
_ALLOCATIONS = {
    "stack": "a stack slot",
    "byval": "a byval copy",
    "heap": "a heap block",
    "new": "a block from new",
    "mapping": "a mapping",
    "global": "a global",
    "function": "a function",
    "caller": "a buffer",
}
_MOST_CALLS = 8
_LONGEST_VALUE = 4000  # characters; --json has them all


def run_record(result: RunResult) -> dict[str, object]:
    record: dict[str, object] = {"model": result.model, "kind": result.kind}
    if result.value is not None:
        record["value"] = result.value
    record |= {"function": result.function, "target": result.target}
    if result.values:
        threads = zip(result.kinds, result.values, result.alternatives, strict=True)
        record["results"] = [
            {"kind": kind, "text": text, "alternatives": few or None} for kind, text, few in threads
        ]
        record["memory"] = {each.name: bytes_text(each) for each in result.memory}
    else:
        record |= {"reason": result.reason, "stack": [asdict(each) for each in result.stack]}
    if result.involved is not None:
        record["involved"] = asdict(result.involved)
    if result.causes:
        record["causes"] = [{**asdict(c.location), "reason": c.reason} for c in result.causes]
    if result.trace:
        record["trace"] = [
            {
                **asdict(step.location),
                "depth": step.depth,
                "thread": step.thread,
                "value": step.value,
            }
            for step in result.trace
        ]
    return record | {"notes": result.notes, "warnings": result.warnings}


def run_lines(result: RunResult) -> list[str]:
    if not result.values:
        return [*headline(result), *explanation(result)]
    rows = [
        (f"thread {thread}" if len(result.values) > 1 else "result", _glossed(kind, text), kind)
        for thread, (kind, text) in enumerate(zip(result.kinds, value_texts(result), strict=True))
    ]
    rows += [(label_of(each), bytes_text(each), "") for each in result.memory]
    margin = max(len(label) for label, _, _ in rows) + 2
    lines = []
    for label, text, kind in rows:
        for line in hang(f"{label:{margin}}", text):
            lines.append(line[:margin] + paint(line[margin:], COLOURS.get(kind)))
    return lines + explanation(result)


def value_texts(result: RunResult) -> list[str]:
    """For each thread. A list of the values says more than their bits do, where it is short."""
    return [
        f"{text.partition(' ')[0]} {', '.join(few[:-1])} or {few[-1]}"
        if len(few) > 1
        else shorten(text, _LONGEST_VALUE)
        for text, few in zip(result.values, result.alternatives, strict=True)
    ]


def headline(result: RunResult) -> list[str]:
    heading = paint(_HEADINGS[result.kind], COLOURS[result.kind], bold=True)
    return hang(f"{heading}: ", result.reason)


def explanation(result: RunResult) -> list[str]:
    """Where the result came from. Each paragraph starts with an empty line."""
    causes = list(result.causes)
    if result.stack and not (causes and causes[-1].location == result.stack[0]):
        causes.append(Cause(result.stack[0]))
    lines = ["", *cause_lines(result.path, causes)] if causes else []
    if result.involved is not None:
        lines += ["", *involved_lines(result.path, result.involved)]
    if len(result.stack) > 1:
        lines += ["", *_stack_lines(result)]
    return lines


def label_of(buffer: MemoryDump) -> str:
    return shorten(harmless("%" * (not buffer.name.startswith("@")) + buffer.name), 30)


def bytes_text(buffer: MemoryDump) -> str:
    rest = buffer.size - buffer.start - len(buffer.tokens)
    return buffer.freed or buffer.text + f" and {rest} more bytes" * (rest > 0)


def _glossed(kind: str, text: str) -> str:
    is_obvious = kind not in _GLOSSES or text.endswith(f" {kind}")
    return text if is_obvious else f"{text}  ({_GLOSSES[kind]})"


def involved_lines(path: str, involved: Involved) -> list[str]:
    first, last = involved.offset, involved.offset + involved.count - 1
    span = f"byte {first}" if first >= last else f"bytes {first} to {last}"
    size = f"{involved.size} byte{'s' * (involved.size != 1)}"
    what = f"{involved.name}, {_ALLOCATIONS[involved.kind]} of {size}"
    lines = hang("  ", f"The access is to {span} of {what}.")
    if involved.contents is not None and involved.contents.tokens:
        lines += _marked_bytes(involved.contents, range(first, last + 1))
    ended = "it ended here" if involved.kind in ("stack", "byval") else "it was freed here"
    events = (involved.made_at, "it was made here"), (involved.ended_at, ended)
    return lines + cause_lines(path, [Cause(place, why) for place, why in events if place])


def _marked_bytes(contents: MemoryDump, marked: range) -> list[str]:
    tokens = [token.partition("@")[0] for token in contents.tokens]
    first, last = 0, len(tokens)
    while sum(map(len, tokens[first:last])) + last - first > WIDTH - 14:
        before, after = marked.start - contents.start - first, contents.start + last - marked.stop
        first, last = (first + 1, last) if before > max(after, 2) else (first, last - 1)
    start, tokens = contents.start + first, tokens[first:last]
    opening = "  [" + "... " * (start > 0)
    closing = " ..." * (start + len(tokens) < contents.size) + "]"
    carets = [" ^"[at in marked] * len(token) for at, token in enumerate(tokens, start)]
    under = (" " * len(opening) + " ".join(carets)).rstrip()
    return [opening + " ".join(tokens) + closing, *[paint(under, "red")] * bool(under)]


def _stack_lines(result: RunResult) -> list[str]:
    calls: list[Location] = list(result.stack[1 : _MOST_CALLS + 1])
    lines = hang("  ", f"This is in @{result.stack[0].function}, called from:")
    lines += cause_lines(result.path, [Cause(call, f"in @{call.function}") for call in calls])
    rest = result.depth - 1 - len(calls)
    return lines + [f"  ... and {rest} more calls"] * (rest > 0)
