"""A campaign's findings, read from its folder and explained."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from interp.check import CheckOptions, Pair, check_pair
from interp.check.jobs.deciding import Checked
from interp.fuzz.folder import Campaign, Finding
from interp.fuzz.plan import CampaignPlan
from interp.fuzz.recording import replay_command
from interp.ir import read_module
from interp.rewrites.pairing import subject
from semantics.errors import InputError
from semantics.models import parse_model


@dataclass(frozen=True, slots=True)
class Reviewed:
    """`checked` is None if the transformation itself broke down, or if there is an `error`."""

    finding: Finding
    replay: str
    text: str = ""
    checked: Checked | None = None
    error: str = ""  # why its file cannot be used


def review(campaign: Campaign, folder: Path) -> list[Reviewed]:
    return [_reviewed(campaign.plan, each, folder / each.file) for each in campaign.findings]


def _reviewed(plan: CampaignPlan, finding: Finding, path: Path) -> Reviewed:
    bare = Reviewed(finding, replay_command(plan, finding, path))
    try:
        module = read_module(path)
        models = [parse_model(name) for name in finding.models]
    except InputError as error:
        return replace(bare, error=str(error))
    if not models:
        return replace(bare, text=module.text)
    defined = module.definitions()
    if not defined or not plan.compares_models and not defined.keys() >= {"src", "tgt"}:
        return replace(bare, error=f"{path} no longer has the functions that were saved in it")
    source = subject(module) if plan.compares_models else defined["src"]
    pair = Pair(
        path.stem, module, source, module, source if plan.compares_models else defined["tgt"]
    )
    options = CheckOptions(plan.inputs, settings=plan.check_options().settings)
    verdict = check_pair(pair, models[0], options, target_model=models[-1])
    return replace(bare, checked=Checked(pair, options, verdict, bare.replay))
