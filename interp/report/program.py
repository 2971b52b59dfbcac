"""How a whole program ended, for people and as JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import PurePath

from interp.exec.results import Execution, ProgramLocation
from interp.report.causes import cause_lines
from interp.report.runs import involved_lines
from interp.report.text import WIDTH, hang, harmless, shorten, table
from interp.run.results import Cause, Involved, Location

_HEADINGS = {"ub": "undefined behaviour", "exit": "stopped"}
_MOST_CALLS, _MOST_LINKS = 8, 16


def execution_record(execution: Execution) -> dict[str, object]:
    record: dict[str, object] = {
        "model": execution.model,
        "kind": execution.kind,
        "status": execution.status,
        "stdout": execution.stdout.decode(errors="backslashreplace"),
        "stderr": execution.stderr.decode(errors="backslashreplace"),
    }
    if execution.reason:
        record |= {"reason": execution.reason, "stack": [asdict(each) for each in execution.stack]}
    if execution.involved is not None:
        record["involved"] = asdict(execution.involved)
    if execution.origin:
        record["origin"] = [asdict(each) for each in execution.origin]
    if execution.difference is not None:
        record["difference"] = asdict(execution.difference)
    return record | {"notes": execution.notes, "warnings": execution.warnings}


def stop_lines(execution: Execution, models: str = "") -> list[str]:
    """Nothing for a program that ended in the ordinary way."""
    if not execution.reason:
        return []
    heading = _HEADINGS.get(execution.kind, execution.kind) + f" under {models}" * bool(models)
    if len(heading) > WIDTH // 2:
        lines = [*hang("", f"{heading}:"), *hang("  ", execution.reason)]
    else:
        lines = hang(f"{heading}: ", execution.reason)
    if execution.stack:
        lines += ["", *_place_lines(execution.stack[0])]
    if execution.involved is not None:
        lines += ["", *_involved_lines(execution.involved)]
    if execution.origin:
        lines += ["", "  The value comes from:", *_origin_lines(execution.origin)]
    if len(execution.stack) > 1:
        calls = execution.stack[1 : _MOST_CALLS + 1]
        lines += ["", *hang("  ", f"This is in @{execution.stack[0].function}, called from:")]
        lines += [line for call in calls for line in _place_lines(call, f"in @{call.function}")]
        rest = execution.depth - 1 - len(calls)
        lines += [f"  ... and {rest} more calls"] * (rest > 0)
    return lines


def survival_lines(executions: Sequence[Execution]) -> list[str]:
    """Which models the program survives, and then each different way in which it stops."""
    survivors = [each for each in executions if each.kind == "exit"]
    rows = [[harmless(each.model), _fate(each, survivors), _where(each)] for each in executions]
    lines = table(rows, ["model", "result", "where"]).split("\n")
    lines += _difference_lines(executions)
    stops: dict[tuple[str, ...], list[Execution]] = {}
    for each in executions:
        stops.setdefault(tuple(stop_lines(each)), []).append(each)
    for text, alike in stops.items():
        if text:
            lines += ["", *stop_lines(alike[0], ", ".join(each.model for each in alike))]
    return lines


def _difference_lines(executions: Sequence[Execution]) -> list[str]:
    if (first := executions[0].difference) is None:
        return []
    alike: dict[str, list[str]] = {}
    for each in executions:
        reason = each.difference and each.difference.reason
        alike.setdefault(reason or "that is not so", []).append(harmless(each.model))
    lines = ["", "The models first differ here:", *_place_lines(first.location)]
    for reason, models in sorted(alike.items(), key=lambda each: each[0] == "that is not so"):
        lines += hang("  ", f"Under {', '.join(models)}, {reason}.")
    return lines


def _origin_lines(origin: Sequence[Cause]) -> list[str]:
    skipped, lines = len(origin) - _MOST_LINKS, []
    for index, cause in enumerate(origin):
        if not _MOST_LINKS // 2 <= index < _MOST_LINKS // 2 + skipped:
            lines += [*_place_lines(cause.location), *hang("    ", cause.reason)]
        elif index == _MOST_LINKS // 2:
            lines.append(f"  ... and {skipped} more, which --json lists")
    return lines


def _fate(execution: Execution, survivors: Sequence[Execution]) -> str:
    if execution.kind != "exit":
        return _HEADINGS.get(execution.kind, execution.kind)
    fate = f"{'stops itself' if execution.reason else 'survives'}, status {execution.status}"
    differs = execution.digest != survivors[0].digest
    return fate + f", other output than under {survivors[0].model}" * differs


def _where(execution: Execution) -> str:
    if not execution.stack:
        return ""
    place = execution.stack[0]
    file, line = (
        (place.source[0].file, place.source[0].line) if place.source else (place.path, place.line)
    )
    return shorten(harmless(f"{PurePath(file).name}:{line} in @{place.function}"), 40)


def _place_lines(place: Location, remark: str = "") -> list[str]:
    assert isinstance(place, ProgramLocation)
    lines = cause_lines(place.path, [Cause(place, "" if place.source else remark)])
    for index, source in enumerate(place.source):
        position = f"{source.file}:{source.line}" + f":{source.column}" * bool(source.column)
        lines += hang("    ", f"{'inlined at' if index else 'at'} {position} in {source.function}")
    return lines


def _involved_lines(involved: Involved) -> list[str]:
    if involved.contents is None and not involved.count:  # it had been forgotten
        lines = hang("  ", f"The pointer is to {involved.name}, of {involved.size} bytes.")
    else:
        lines = involved_lines("", replace(involved, made_at=None, ended_at=None))
    ended = "ended" if involved.kind in ("stack", "byval") else "was freed"
    for place, event in ((involved.made_at, "was made"), (involved.ended_at, ended)):
        if place is not None:
            lines += [f"  It {event} here:", *_place_lines(place)]
    return lines
