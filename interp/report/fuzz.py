"""What `fuzz` prints: progress, each finding, and the summary."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from time import monotonic

from tqdm import tqdm

from interp.fuzz.campaign import Listener, StopCondition
from interp.fuzz.folder import Campaign, Finding
from interp.fuzz.recording import headline, replay_command
from interp.report.text import count, hang, harmless, json_line, paint, table
from interp.rewrites import BUILT_IN
from interp.rewrites.causes import SUMMARIES

_SHOWN_REASONS = 3
_LINE_SECONDS, _MOST_LINE_SECONDS = 5.0, 60.0
_COUNTED = (
    "{percentage:3.0f}%|{bar}| {n}/{total} [{elapsed}<{remaining}, {rate_noinv_fmt}{postfix}]"
)
_OPEN_ENDED = "{n} [{elapsed}, {rate_noinv_fmt}{postfix}]"


def list_rewrites() -> str:
    return table([(each.name, each.summary) for each in BUILT_IN])


class CampaignPrinter(Listener):
    """Findings go to standard output as they come. A terminal gets a bar, and a log gets lines."""

    def __init__(
        self, campaign: Campaign, folder: Path, stop_at: StopCondition, as_json: bool
    ) -> None:
        self._folder, self._as_json = folder, as_json
        goal, self._is_known = stop_at.programs, stop_at.is_known
        self._first, self._began = campaign.totals.programs, monotonic()
        self._next_line = _LINE_SECONDS
        tqdm.monitor_interval = 0  # Its thread would be running when the workers are forked.
        self._bar = tqdm(
            total=goal,
            initial=campaign.totals.programs,
            unit=" programs",
            bar_format=_COUNTED if goal else _OPEN_ENDED,
            disable=None,
            leave=False,
            smoothing=0,
            miniters=1,
            dynamic_ncols=True,
        )

    def advanced(self, campaign: Campaign) -> None:
        totals = campaign.totals
        changed = "" if campaign.plan.compares_models else f"{totals.changed} changed, "
        counts = f"{changed}{totals.decided} decided, {count(len(campaign.findings), 'finding')}"
        self._bar.set_postfix_str(counts, refresh=False)
        self._bar.update()
        if self._bar.disable and (seconds := monotonic() - self._began) >= self._next_line:
            self._next_line = seconds + min(seconds, _MOST_LINE_SECONDS)
            rate = (totals.programs - self._first) / seconds
            print(f"{totals.programs} programs, {rate:.0f} a second, {counts}", file=sys.stderr)

    def found(self, campaign: Campaign, finding: Finding) -> None:
        if self._is_known(finding):
            return
        show = finding_json if self._as_json else finding_text
        self._bar.write(show(campaign, finding, self._folder), sys.stdout)
        sys.stdout.flush()

    def close(self) -> None:
        self._bar.close()


def finding_text(campaign: Campaign, finding: Finding, folder: Path) -> str:
    facts = [f"program {finding.program}, shrunk to {count(finding.instructions, 'instruction')}"]
    facts += [f"made from {finding.origin}"] * bool(finding.origin)
    facts += [f"pass: {finding.culprit}"] * bool(finding.culprit)
    label = "has" if campaign.plan.compares_models else "edit"
    facts += [f"{label}: {finding.edit}"] * bool(finding.edit)
    special = [name for name in finding.classes if name != "values"]
    facts += [f"inputs: {', '.join(special) or 'values'}"] * bool(finding.models)
    replay = replay_command(campaign.plan, finding, folder / finding.file)
    lines = hang(paint(f"finding {finding.number}", "red", bold=True) + ": ", headline(finding))
    lines += hang("  ", "; ".join(facts))
    if finding.cause:
        lines += hang("  known cause: ", f"{finding.cause}. {SUMMARIES.get(finding.cause, '')}")
    elif finding.report:
        lines += hang("  machine code: ", finding.native) if finding.native else []
        lines.append(f"  bug report: {harmless(str(folder / finding.report))}")
    return "\n".join([*lines, f"  {harmless(replay)}", ""])


def finding_json(campaign: Campaign, finding: Finding, folder: Path) -> str:
    path = folder / finding.file
    return json_line(
        {
            "finding": finding.number,
            "kind": finding.kind,
            "model": finding.models[0] if finding.models else None,
            "target_model": finding.models[1] if finding.models[1:] else None,
            "summary": finding.summary,
            "edit": finding.edit,
            "pass": finding.culprit or None,
            "cause": finding.cause or None,
            "shows": finding.shows,
            "native": finding.native or None,
            "report": str(folder / finding.report) if finding.report else None,
            "classes": finding.classes,
            "program": finding.program,
            "instructions": finding.instructions,
            "file": str(path),
            "replay": replay_command(campaign.plan, finding, path),
        }
    )


def summary_json(
    campaign: Campaign, folder: Path, is_finished: bool, is_known: Callable[[Finding], bool]
) -> str:
    totals = asdict(campaign.totals) | {"seconds": round(campaign.totals.seconds, 3)}
    known = sum(map(is_known, campaign.findings))
    totals |= {"findings": len(campaign.findings) - known, "in_baseline": known}
    rest = {"causes": _causes(campaign), "finished": is_finished, "folder": str(folder)}
    return json_line(totals | rest)


def _causes(campaign: Campaign) -> Counter[str]:
    """How many failures each known one has."""
    counts: Counter[str] = Counter()
    for finding in campaign.findings:
        counts.update({finding.cause: finding.count} if finding.cause else {})
    return counts


def summary_text(
    campaign: Campaign, folder: Path, is_finished: bool, is_known: Callable[[Finding], bool]
) -> str:
    totals, known = campaign.totals, sum(map(is_known, campaign.findings))
    findings = len(campaign.findings) - known
    rate = totals.programs / totals.seconds if totals.seconds else 0
    unchecked = sum(totals.unchecked.values())
    rows = [("programs", f"{totals.programs:,} in {totals.seconds:.1f} s, {rate:,.0f} a second")]
    if totals.repeated:
        rows.append(("repeated", f"{totals.repeated:,} were skipped"))
    if refused := sum(totals.refused.values()):
        commonest = harmless(max(totals.refused, key=totals.refused.__getitem__))
        rows.append(("refused", f"{refused:,} are not valid for the command, as in: {commonest}"))
    if not campaign.plan.compares_models:
        rows.append(("changed", f"{totals.changed:,}"))
    sampled = totals.changed - totals.decided - unchecked
    rows += [
        ("defined", f"{totals.defined:,} have an input on which the source is free of UB"),
        ("decided", f"{totals.decided:,}" + f", and {sampled:,} only sampled" * (sampled > 0)),
    ]
    reasons = sorted(totals.unchecked.items(), key=lambda item: -item[1])[:_SHOWN_REASONS]
    rows += [("unchecked", f"{count:,}: {harmless(reason)}") for reason, count in reasons]
    if rest := unchecked - sum(count for _, count in reasons):
        rows.append(("unchecked", f"{rest:,} for other reasons"))
    if totals.unconfirmed:
        rows.append(
            ("dropped", f"{count(totals.unconfirmed, 'failure')} that check did not confirm")
        )
    rows += [
        ("known", f"{name}: {count(n, 'failure')}") for name, n in _causes(campaign).most_common()
    ]
    if known:
        rows.append(("baseline", f"{count(known, 'finding')} recorded there, and not shown"))
    failing = f" distinct, from {count(totals.failing, 'failing program')}"
    rows.append(("findings", f"{findings:,}{failing}" if findings else "none"))
    rows.append(("folder", harmless(str(folder))))
    lines = [table(rows)]
    if not is_finished:
        if pending := len(list(folder.glob("pending/*.ll"))):
            lines.append(f"\nNot yet shrunk: {count(pending, 'file')} in the folder's pending/")
        command = shlex.join(["llpoison", "fuzz", "--resume", str(folder)])
        lines.append(f"\nInterrupted. To go on: {harmless(command)}")
    return "\n".join(lines)


def emptiness(campaign: Campaign) -> str | None:
    """Why finding nothing means nothing, if it does."""
    totals = campaign.totals
    if campaign.findings or not totals.programs:
        return None
    if not totals.changed:
        return "the transformation changed no program, so nothing was checked"
    if sum(totals.unchecked.values()) == totals.changed:
        return "no program could be checked"
    return None
