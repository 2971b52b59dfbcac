"""How soon `fuzz` refutes each of a file's wrong rewrites.

    python benchmarks/fuzz_rewrites.py [FILE.py] [--seeds 3] [-k NAME]

The exit status is 1 if one takes more than 500 programs. The functions that are tried beforehand,
to learn what a rewrite acts on, are not checked and not counted, but their time is.
"""

import ast
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import click
from tabulate import tabulate

from interp.fuzz.campaign import Listener, StopCondition, run_campaign
from interp.fuzz.folder import open_folder
from interp.fuzz.plan import CampaignPlan
from interp.fuzz.preparing import open_campaign, prepare

OURS = Path(__file__).parents[1] / "tests" / "fuzz" / "wrong_rewrites.py"
MOST_PROGRAMS = 500


def first_finding(prepared, seed):
    """The number of programs that it took, or None."""
    plan = replace(prepared.setup.plan, seed=seed)
    prepared = replace(prepared, setup=replace(prepared.setup, plan=plan))
    with TemporaryDirectory() as path, open_folder(Path(path)) as folder:
        campaign, stop_at = open_campaign(prepared, folder), StopCondition(MOST_PROGRAMS, None, 1)
        run_campaign(prepared, campaign, folder, stop_at, Listener())
    return next((each.program + 1 for each in campaign.findings if each.models), None)


@click.command(help=__doc__)
@click.argument("file", type=click.Path(exists=True, path_type=Path), default=OURS)
@click.option("--seeds", default=3)
@click.option("-k", "only", multiple=True)
def main(file, seeds, only):
    definitions = [x for x in ast.parse(file.read_text()).body if isinstance(x, ast.FunctionDef)]
    rows = []
    for name in only or [each.name for each in definitions if each.name[0] != "_"]:
        began = process_time()
        prepared = prepare(CampaignPlan(rewrite=f"{file}:{name}", solver=True), print)
        aimed = process_time()
        found = [first_finding(prepared, seed) for seed in range(seeds)]
        rows.append((name, *found, aimed - began, (process_time() - aimed) / seeds))
        print(name, *found, f"{process_time() - began:.1f} s", file=sys.stderr)
    headings = ("rewrite", *(f"seed {n}" for n in range(seeds)), "CPU s to aim", "to refute")
    print(tabulate(rows, headings, floatfmt=".1f", missingval="never"))
    sys.exit(any(None in row for row in rows))


if __name__ == "__main__":
    main()
