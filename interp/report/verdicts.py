"""The verdicts of `check`, for people and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import chain

from interp.check.jobs.baseline import Baseline
from interp.check.jobs.deciding import WORST_FIRST, Checked, Culprit, reading_warnings, worst
from interp.check.verdict import CLASSES, Counterexample, Step
from interp.ir import Function, Module
from interp.report.counterexamples import counterexample_lines
from interp.report.listings import involved, listing_lines
from interp.report.text import WIDTH, count, hang, harmless, paint, shorten, table

COLOURS = {"holds": "green", "refuted": "red", "unknown": "yellow", "unsupported": "magenta"}

_LONGEST_NAME = 48
_MOST_NAMED = 20
_WARNED = "holds with a warning"


def verdict_record(checked: Checked) -> dict[str, object]:
    verdict, pair = checked.verdict, checked.pair
    record: dict[str, object] = {
        "name": verdict.name,
        "model": verdict.model,
        "source_model": checked.options.source_model.name
        if checked.options.source_model
        else verdict.model,
        "verdict": verdict.verdict,
        "complete": verdict.complete,
        "function": pair.source.name,
        "file": pair.source_module.path,
        "target": checked.target,
        "inputs": _classes(checked.options.inputs) if checked.options.arguments is None else None,
        "reason": verdict.reason,
        "bounds": verdict.bounds,
        "warnings": verdict.warnings,
        "tried": verdict.tried,
        "sampled": verdict.sampled,
        "source_defined": verdict.source_defined,
        "seconds": round(verdict.seconds, 4),
        "counterexample": counterexample_record(checked),
        "cause": verdict.cause or None,
        "in_baseline": verdict.in_baseline,
        "opt": pair.opt,
    }
    if (culprit := checked.culprit) is not None:
        record["first_bad_pass"] = culprit.step and {
            **asdict(culprit.step),
            "counterexample": culprit.checked and counterexample_record(culprit.checked),
        }
        record["undecided_passes"] = [asdict(each) for each in culprit.undecided]
    return record


def counterexample_record(checked: Checked) -> dict[str, object] | None:
    if (example := checked.verdict.counterexample) is None:
        return None
    record = asdict(example)
    del record["replay_options"]
    return record | {"replay": checked.replay}


def _classes(inputs: Sequence[str]) -> list[str]:
    return [name for name in CLASSES if name == CLASSES[0] or name in inputs]


def every_input(inputs: Sequence[str]) -> str:
    classes = _classes(inputs)
    return "every input" + f" made of {', '.join(classes)}" * (len(classes) < len(CLASSES))


def gist(checked: Checked) -> str:
    """What follows the verdict's word. Only a complete one is called proved."""
    verdict = checked.verdict
    if verdict.counterexample is not None:
        return verdict.counterexample.headline
    if verdict.verdict != "holds":
        return verdict.reason
    inputs = every_input(checked.options.inputs)
    if checked.options.arguments is not None:
        inputs = "the given arguments"
    return f"proved for {inputs}" if verdict.complete else f"for {inputs}, within bounds"


def remarks(checked: Checked) -> list[tuple[str, str]]:
    """What qualifies a verdict, each with its label."""
    verdict = checked.verdict
    found = [("bound", each) for each in verdict.bounds]
    if verdict.verdict == "unknown" and verdict.tried:
        sampled = f"; {verdict.sampled:,} sampled inputs showed no fault" * (verdict.sampled > 1)
        found.append(("tried", ", ".join(verdict.tried) + sampled))
    if verdict.cause:
        from interp.rewrites.causes import SUMMARIES

        found.append(("known cause", f"{verdict.cause}. {SUMMARIES[verdict.cause]}"))
    found += [("baseline", "this is recorded there, so it does not count")] * verdict.in_baseline
    found += [("warning", each) for each in verdict.warnings]
    return found + (_culprit_remarks(checked.culprit) if checked.culprit else [])


def _culprit_remarks(culprit: Culprit) -> list[tuple[str, str]]:
    held = f"{count(culprit.held, 'change')} that {'holds' if culprit.held == 1 else 'hold'}"
    text = f"none found, among {held}"
    if culprit.step is not None:
        text = _step(culprit.step) + f", after {held}" * bool(culprit.held)
    undecided = ", ".join(map(_step, culprit.undecided))
    return [("first bad pass", text), *[("passes not decided", undecided)] * bool(undecided)]


def _step(step: Step) -> str:
    return step.name + f" (number {step.number})" * bool(step.number)


def evidence(checked: Checked) -> Checked:
    """The first bad pass makes a smaller case than the whole pipeline does."""
    return checked.culprit and checked.culprit.checked or checked


def grouped(row: Sequence[Checked]) -> list[tuple[str, Checked]]:
    """One of each set of verdicts that would read the same, and what the set is true under."""
    groups: dict[object, list[Checked]] = {}
    for each in row:
        verdict, example = each.verdict, each.verdict.counterexample
        story = example and replace(example, replay_options=())
        key = verdict.verdict, gist(each), story, *remarks(each)
        groups.setdefault(key, []).append(each)
    return [(_conditions(group, row), group[0]) for group in groups.values()]


def _conditions(group: Sequence[Checked], row: Sequence[Checked]) -> str:
    models, targets = _models(row), _targets(row)
    by_targets: dict[str, list[str]] = {}
    for model in _models(group):
        own = _targets([each for each in group if each.verdict.model == model])
        by_targets.setdefault(f" on {', '.join(own)}" * (len(targets) > 1), []).append(model)
    return "; ".join(
        (f"all {len(models)} models" if len(names) == len(models) > 2 else ", ".join(names)) + where
        for where, names in by_targets.items()
    )


def _models(row: Sequence[Checked]) -> list[str]:
    return list(dict.fromkeys(each.verdict.model for each in row))


def _targets(row: Sequence[Checked]) -> list[str]:
    return list(dict.fromkeys(each.target for each in row))


def verdict_lines(checked: Checked, under: str = "", is_named: bool = False) -> list[str]:
    verdict = checked.verdict
    name = f"{shorten(harmless(verdict.name), _LONGEST_NAME)}: " * is_named
    source_model = checked.options.source_model
    across = f", with the source under {source_model.name}" if source_model else ""
    head = f"{name}{verdict.verdict} under {under or verdict.model}{across}:"
    lines = [f"{head} {harmless(gist(checked))}"]
    if len(lines[0]) > WIDTH:
        lines = [*hang("", head), *hang("  ", gist(checked))]
    word = paint(verdict.verdict, COLOURS[verdict.verdict], bold=True)
    lines[0] = lines[0].replace(f"{name}{verdict.verdict}", f"{name}{word}", 1)
    said_on_reading = reading_warnings(checked.pair)
    for label, said in remarks(checked):
        lines += hang(f"  {label}: ", said) * (said not in said_on_reading)
    shown = evidence(checked)
    if (example := shown.verdict.counterexample) is None or verdict.in_baseline:
        return lines
    if example.headline != gist(checked):
        lines += hang("  after that pass: ", example.headline)
    pair, listings = shown.pair, []
    if pair.source_module is not pair.target_module:
        listings += _unseen(pair.source_module, pair.source, example)
        listings += _unseen(pair.target_module, pair.target, example)
    return lines + listings + counterexample_lines(example, shown.replay)


def _unseen(module: Module, function: Function, example: Counterexample) -> list[str]:
    """The text of a function that is in no file which the reader could open."""
    if not module.path.startswith("<") or module.path == "<stdin>":
        return []
    marked = {each.line for each in example.blame if each.path == module.path}
    listings = (listing_lines(module, each, marked) for each in involved(module, function, marked))
    return ["", f"  {harmless(module.path)}", *chain.from_iterable(listings)]


def side_by_side(row: Sequence[Checked]) -> str:
    """Models down, and targets across."""
    targets = _targets(row)
    rows = [
        [model, *(_brief(each) for each in row if each.verdict.model == model)]
        for model in _models(row)
    ]
    return table(rows, ["model", *(targets if len(targets) > 1 else ["verdict"])])


def _brief(checked: Checked) -> str:
    verdict = checked.verdict
    word = paint(verdict.verdict, COLOURS[verdict.verdict])
    if verdict.counterexample is not None and checked.options.arguments is None:
        return f"{word} by {'+'.join(verdict.counterexample.classes)}"
    return word + " within bounds" * bool(verdict.bounds)


def summary_text(rows: Sequence[Sequence[Checked]], failed_files: int = 0) -> str:
    """A pair counts as the worst of its verdicts."""
    counts = Counter(map(worst, rows))
    proved = sum(all(each.verdict.complete for each in row) for row in rows)
    held = f"{counts['holds']:,} hold{'s' * (counts['holds'] == 1)}"
    held += f" ({counts['holds'] - proved:,} within bounds)" * (proved < counts["holds"])
    parts = [held] * bool(counts["holds"])
    parts += [f"{counts[name]:,} {name}" for name in WORST_FIRST[:-1] if counts[name]]
    unread = f"; {count(failed_files, 'file')} could not be checked" * bool(failed_files)
    return f"{count(len(rows), 'pair')}: {', '.join(parts)}{unread}"


def standing(row: Sequence[Checked]) -> str:
    is_warned = worst(row) == "holds" and any(each.verdict.warnings for each in row)
    return _WARNED if is_warned else worst(row)


def summary_lines(rows: Sequence[Sequence[Checked]], failed_files: int = 0) -> list[str]:
    lines = [paint(summary_text(rows, failed_files), bold=True)]
    for label in (*WORST_FIRST[:-1], _WARNED):
        if names := [row[0].pair.name for row in rows if standing(row) == label]:
            more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
            lines += hang(f"  {label}: ", ", ".join(names[:_MOST_NAMED]) + more)
    return lines


def baseline_notes(baseline: Baseline, rows: Sequence[Sequence[Checked]]) -> list[str]:
    if baseline.is_new:
        return [f"recorded {count(len(baseline), 'failure')} in {baseline.path}"]
    failures = [each.verdict for row in rows for each in row if each.verdict.verdict != "holds"]
    new = [f"{each.name} under {each.model}" for each in failures if not each.in_baseline]
    notes = [
        f"{baseline.path} records {len(failures) - len(new)} of {count(len(failures), 'failure')}"
    ]
    notes += [f"new: {each}" for each in new[:_MOST_NAMED]]
    if mended := baseline.mended:
        listed = ", ".join(mended[:_MOST_NAMED])
        notes.append(f"no longer refuted: {listed}; delete {baseline.path} to record it afresh")
    return notes
