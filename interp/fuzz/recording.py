"""Enters programs into a campaign's record, strictly in order, and writes its findings."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path

from interp.check.verdict import CLASSES
from interp.fuzz.folder import Campaign, Finding, Folder
from interp.fuzz.oracle import ProgramFailure, ProgramResult
from interp.fuzz.plan import CampaignPlan

_MOST_REASONS = 50


def deserves_shrinking(failure: ProgramFailure, times_seen: int) -> bool:
    """The 1st, 2nd, 4th, 16th, 64th... refutation of one look: a second fault may hide among them.

    Shrinking does not change how a crash or hang looks, so the first of those is enough.
    """
    is_power_of_four = times_seen.bit_count() == 1 and times_seen.bit_length() % 2 == 1
    return (is_power_of_four or times_seen == 2) if failure.models else times_seen == 1


def enter(
    campaign: Campaign,
    folder: Folder,
    result: ProgramResult,
    shrunk: Sequence[ProgramFailure | None],
    origin: str,
) -> list[Finding]:
    """Gives the findings that are new. `shrunk` has None for a failure taken as a duplicate."""
    known = len(campaign.findings)
    for failure, small in zip(result.failures, shrunk, strict=True):
        times, number = campaign.seen.get(failure.key, (0, 0))
        if small is not None:
            number = _finding_for(campaign, folder, small, origin).number
        campaign.findings[number - 1].count += 1
        campaign.seen[failure.key] = (times + 1, number)
    totals = campaign.totals
    totals.programs += 1
    totals.changed += result.changed
    totals.decided += result.decided
    totals.defined += result.defined
    totals.failing += bool(result.failures)
    if reason := result.unchecked:
        if reason not in totals.unchecked and len(totals.unchecked) >= _MOST_REASONS:
            reason = "other reasons"
        totals.unchecked[reason] = totals.unchecked.get(reason, 0) + 1
    return campaign.findings[known:]


def _finding_for(
    campaign: Campaign, folder: Folder, failure: ProgramFailure, origin: str
) -> Finding:
    for finding in campaign.findings:
        if finding.key == failure.key:
            return finding
    number = len(campaign.findings) + 1
    finding = Finding(
        number,
        f"findings/{number:03}-{failure.kind}.ll",
        failure.kind,
        failure.key,
        failure.summary,
        campaign.totals.programs,
        failure.instructions,
        failure.models,
        failure.edit,
        failure.classes,
        failure.arguments,
        origin,
        count=0,
    )
    folder.write(finding.file, _heading(campaign.plan, finding) + failure.reproducer)
    campaign.findings.append(finding)
    return finding


def _heading(plan: CampaignPlan, finding: Finding) -> str:
    source = f", made from {finding.origin}" if finding.origin else ""
    lines = [
        headline(finding),
        f"Shrunk from program {finding.program} of seed {plan.seed}{source}.",
        *([f"Transformation: {plan.rewrite or plan.opt}"] * (not plan.compares_models)),
        f"Replay: {replay_command(plan, finding, Path(Path(finding.file).name))}",
    ]
    safe = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return "".join(f"; {line}\n" for line in safe) + "\n"


def headline(finding: Finding) -> str:
    match finding.models:
        case (model,):
            return f"refuted under {model}: {finding.summary}"
        case (first, second):
            return f"{second} (the target) differs from {first} (the source): {finding.summary}"
    return finding.summary


def replay_command(plan: CampaignPlan, finding: Finding, path: Path) -> str:
    """For a shell. `path` is where the finding's file is."""
    file = f"./{path}" if str(path).startswith("-") else str(path)
    models = [word for model in finding.models for word in ("-m", model)]
    if plan.compares_models:
        words = ["compare", file, *models, *finding.arguments]
    elif finding.models:
        words = ["check", file, *models]
        words += ["--inputs", ",".join(plan.inputs)] * (plan.inputs != CLASSES)
        words += ["--provenance", plan.provenance] * (plan.provenance != "strict")
        words += ["--target", plan.target] if plan.target else []
        words += ["--threads", str(plan.threads)] if plan.threads else []
    elif plan.opt is not None:
        words = ["check", file, "--opt", plan.opt]
    else:
        words = ["fuzz", "--rewrite", str(plan.rewrite), "--corpus", file, "--programs", "1"]
    return shlex.join(["llpoison", *words])
