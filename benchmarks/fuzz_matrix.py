"""Holds the fuzzer to the matrix: it must find what is broken, and nothing where all holds.

    python benchmarks/fuzz_matrix.py broken FOLDER
    python benchmarks/fuzz_matrix.py holding FOLDER

Each campaign is kept below FOLDER, so the same command goes on after an interruption, and
--report prints what has been done so far. The exit status is 1 if a goal is missed.
"""

import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path
from statistics import median

import click
from tabulate import tabulate

from interp.check import CheckOptions, check_pair
from interp.fuzz.campaign import Listener, StopCondition, run_campaign
from interp.fuzz.folder import RECORD, open_folder, read_campaign
from interp.fuzz.plan import CampaignPlan
from interp.fuzz.preparing import open_campaign, prepare
from interp.rewrites import BUILT_IN
from semantics.models import MODELS

SEEDS = range(5)
TO_FIND, TO_TRUST, ROUND = 2000, 5000, 200  # programs
MOST_INSTRUCTIONS = 10
LEAST_SHARE = 0.8


def cells(folder, verdict):
    """For each rewrite, the models under which the matrix gives this verdict."""
    path = folder / "matrix.json"
    if not path.exists():
        options = CheckOptions(explain=False, timeout=120)
        matrix = {
            each.name: {n: check_pair(each.pair(), m, options).verdict for n, m in MODELS.items()}
            for each in BUILT_IN
        }
        found = {cell for row in matrix.values() for cell in row.values()}
        assert found == {"holds", "refuted"}, matrix
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(matrix))
    rows = json.loads(path.read_text()).items()
    models = {name: tuple(m for m, cell in row.items() if cell == verdict) for name, row in rows}
    return {name: each for name, each in models.items() if each}


@cache
def prepared_for(rewrite):
    return prepare(CampaignPlan(rewrite=rewrite), print)


def advance(path, plan, stop_at, jobs):
    shared = prepared_for(plan.rewrite)
    prepared = replace(shared, setup=replace(shared.setup, plan=plan))
    with open_folder(path) as folder:
        run_campaign(prepared, open_campaign(prepared, folder), folder, stop_at, Listener(), jobs)


def stored(paths):
    return [read_campaign(path) for path in paths if (path / RECORD).exists()]


def broken(folder, jobs, only_report):
    paths = {
        (name, model): [folder / "broken" / name / f"{model}-{seed}" for seed in SEEDS]
        for name, models in cells(folder, "refuted").items()
        for model in models
    }
    for seed in () if only_report else SEEDS:
        for (name, model), each in paths.items():
            plan = CampaignPlan(rewrite=name, models=(model,), seed=seed)
            advance(each[seed], plan, StopCondition(TO_FIND, findings=1), jobs)
    rows, findings = [], []
    for cell, each in paths.items():
        found = [c.findings[0] for c in stored(each) if c.findings and c.findings[0].models]
        latest = max((finding.program + 1 for finding in found), default=None)
        rows.append((*cell, len(found), latest, max((f.instructions for f in found), default=None)))
        findings += found
    print(tabulate(rows, ("rewrite", "model", "seeds", "most programs", "most instructions")))
    print(f"\n{len(findings)} of {len(rows) * len(SEEDS)} campaigns found a fault")
    if not findings:
        return False
    programs, sizes = [f.program + 1 for f in findings], [f.instructions for f in findings]
    print(f"programs tried: median {median(programs):g}, most {max(programs)}")
    print(f"instructions after shrinking: median {median(sizes):g}, most {max(sizes)}")
    return len(findings) == len(rows) * len(SEEDS) and max(sizes) <= MOST_INSTRUCTIONS


def holding(folder, jobs, only_report):
    """In rounds, so that an interrupted run has treated all rewrites alike."""
    models = cells(folder, "holds")
    for goal in () if only_report else range(ROUND, TO_TRUST + 1, ROUND):
        for name, each in models.items():
            advance(
                folder / "holding" / name,
                CampaignPlan(rewrite=name, models=each),
                StopCondition(goal),
                jobs,
            )
    campaigns = stored(folder / "holding" / name for name in models)
    rows, is_met = [], len(campaigns) == len(models)
    for campaign in campaigns:
        totals, plan = campaign.totals, campaign.plan
        changed = totals.changed / max(totals.programs, 1)
        defined, decided = (n / max(totals.changed, 1) for n in (totals.defined, totals.decided))
        counts = (sum(totals.unchecked.values()), len(campaign.findings))
        shares = (changed, defined, decided)
        rows.append((plan.rewrite, len(plan.models), totals.programs, *shares, *counts))
        is_met &= totals.programs >= TO_TRUST and not campaign.findings
        is_met &= min(changed, defined) >= LEAST_SHARE
    headings = ("rewrite", "models", "programs", "changed", "UB-free", "decided", "unchecked")
    print(tabulate(rows, (*headings, "findings"), floatfmt=".1%"))
    print(f"\n{sum(r[1] for r in rows)} cells, {sum(r[1] * r[2] for r in rows):,} programs in all")
    return is_met


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(["broken", "holding"]))
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--jobs", default=1)
@click.option("--report", "only_report", is_flag=True, help="Run nothing more.")
def main(part, folder, jobs, only_report):
    is_met = {"broken": broken, "holding": holding}[part](folder, jobs, only_report)
    print("the goal is met" if is_met else "the goal is not met")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
