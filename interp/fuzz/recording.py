"""Enters programs into a campaign's record, strictly in order, and writes its findings."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from interp.check.jobs.baseline import Baseline
from interp.check.verdict import CLASSES
from interp.fuzz.edits import OPERAND_TRAITS
from interp.fuzz.folder import Campaign, Finding, Folder
from interp.fuzz.mutations.operations import FORMS
from interp.fuzz.oracle import ProgramFailure, ProgramResult
from interp.fuzz.plan import CampaignPlan

_MOST_REASONS = 50
_SMALL = 5  # instructions
_LIKE = "like finding "


def look_of(failure: ProgramFailure, findings: Iterable[Finding]) -> str:
    """What failures that are likely to be one fault have in common before they are shrunk."""
    traits = set(failure.traits)
    # In a small function, another edit is another fold.
    for each in findings if not failure.cause and failure.instructions > _SMALL else ():
        is_alike = (each.models, each.kind) == (failure.models, failure.kind) and not each.cause
        if is_alike and each.traits and traits.issuperset(each.traits):
            return f"{_LIKE}{each.number}"
    return failure.key


def suspects(findings: Iterable[Finding]) -> list[list[str]]:
    """The operations that each finding needs or made, and its kinds of operand, but no flags."""
    found = ({trait.split()[0].lstrip("+-") for trait in each.traits} for each in findings)
    words = (each & {*FORMS, *OPERAND_TRAITS} for each in found if each & FORMS.keys())
    return list(map(list, dict.fromkeys(tuple(sorted(each)) for each in words)))


def deserves_shrinking(failure: ProgramFailure, times_seen: int, resembles: bool = False) -> bool:
    """The 1st, 2nd, 4th, 16th, 64th... refutation of one look: a second fault may hide among them.

    Of those that resemble a finding it starts at the 4th. Shrinking does not change how a crash or
    hang looks, so the first of those is enough.
    """
    if not failure.models:
        return times_seen == 1
    is_power_of_four = times_seen.bit_count() == 1 and times_seen.bit_length() % 2 == 1
    return is_power_of_four and times_seen > 1 or times_seen <= 2 and not resembles


@dataclass(frozen=True, slots=True)
class Sifted:
    """One failure of a program. `small` is None if it was not shrunk, or not confirmed."""

    look: str
    was_shrunk: bool = False
    small: ProgramFailure | None = None


def enter(
    campaign: Campaign, folder: Folder, result: ProgramResult, sifted: Sequence[Sifted], origin: str
) -> list[Finding]:
    """Gives the findings that are new."""
    known, totals = len(campaign.findings), campaign.totals
    for each in sifted:
        first = int(each.look.removeprefix(_LIKE)) if each.look.startswith(_LIKE) else 0
        times, number = campaign.seen.get(each.look, (0, first))
        counted = 0 if each.was_shrunk else number
        if each.small is not None:
            counted = _finding_for(campaign, folder, each.small, origin).number
        if counted:
            campaign.findings[counted - 1].count += 1
        totals.unconfirmed += not counted
        campaign.seen[each.look] = (times + 1, first or counted or number)
    totals.programs += 1
    totals.changed += result.changed
    totals.decided += result.decided
    totals.defined += result.defined
    totals.failing += bool(result.failures)
    for counts, reason in (totals.unchecked, result.unchecked), (totals.refused, result.refused):
        if reason:
            reason = reason if reason in counts or len(counts) < _MOST_REASONS else "other reasons"
            counts[reason] = counts.get(reason, 0) + 1
    return campaign.findings[known:]


def _finding_for(
    campaign: Campaign, folder: Folder, failure: ProgramFailure, origin: str
) -> Finding:
    for finding in campaign.findings:
        if (finding.key, finding.culprit) == (failure.key, failure.culprit):
            return finding
        # Format 1 named no pass, and went by the edit of the whole pipeline.
        looks = {(x.models, x.kind, x.edit, x.classes) for x in (finding, failure)}
        if failure.culprit and not finding.culprit and len(looks) == 1:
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
        culprit=failure.culprit,
        cause=failure.cause,
        traits=failure.traits if campaign.plan.opt else (),
        native=failure.native,
        shows=failure.shows,
    )
    if failure.report:
        finding.report = f"{finding.file.removesuffix('.ll')}.md"
        folder.write(finding.report, failure.report)
    folder.write(finding.file, _heading(campaign.plan, finding) + failure.reproducer)
    campaign.findings.append(finding)
    return finding


def _heading(plan: CampaignPlan, finding: Finding) -> str:
    source = f", made from {finding.origin}" if finding.origin else ""
    lines = [
        headline(finding),
        f"Shrunk from program {finding.program} of seed {plan.seed}{source}.",
        *([f"Transformation: {plan.rewrite or plan.opt}"] * (not plan.compares_models)),
        *([f"Pass: {finding.culprit}"] * bool(finding.culprit)),
        *([f"Known cause: {finding.cause}"] * bool(finding.cause)),
        *([f"Machine code: {finding.native}"] * bool(finding.native)),
        f"Replay: {replay_command(plan, finding, Path(Path(finding.file).name))}",
    ]
    safe = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return "".join(f"; {line}\n" for line in safe) + "\n"


def is_in_baseline(baseline: Baseline, finding: Finding) -> bool:
    """A new baseline records it."""
    model, inputs = " ".join(finding.models), "+".join(finding.classes)
    look = finding.key.removeprefix(f"{model}: ").removesuffix(f": {inputs}")
    return baseline.knows_finding(finding.culprit, model, look, inputs, finding.cause)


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
