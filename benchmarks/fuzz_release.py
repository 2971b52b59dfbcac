"""Fuzzes a release of LLVM for a given time, and sorts its findings by a newer one.

    python benchmarks/fuzz_release.py FOLDER --opt 'opt-19 -O2' --corpus TESTS --newer 'opt-22 -O2'
    python benchmarks/fuzz_release.py FOLDER --opt 'clang-23 -x ir -O2 -S -emit-llvm - -o -' \\
        --lli lli-22 --minutes 60 --seeds 1 -m llvm -m poison-on-uninit --inputs all

There is a campaign below FOLDER for each model and seed, and the same command goes on with the
time that each has left. A finding is mended if what the newer command makes of its source holds.
One cause may have several findings, so read them before counting causes.
"""

import json
import subprocess
import sys
from pathlib import Path

import click
from tabulate import tabulate

from interp import InputError, check_refinement
from interp.fuzz.folder import RECORD, read_campaign
from interp.ir import print_module, read_module
from interp.rewrites.pairing import isolate


def advance(path, seconds, options):
    left = seconds - (read_campaign(path).totals.seconds if (path / RECORD).exists() else 0)
    if left >= 1:
        command = [sys.executable, "-m", "interp.cli", "fuzz", *options, "--out", str(path)]
        done = subprocess.run(
            [*command, "--time", f"{left:.0f}s", "--json"], stdout=subprocess.PIPE
        )
        if (
            done.returncode not in (0, 1)
            or not json.loads(done.stdout.splitlines()[-1])["finished"]
        ):
            sys.exit(done.returncode)
    return read_campaign(path)


def is_mended(path, finding, newer):
    module = read_module(path / finding.file)
    source = print_module(isolate(module, module.functions["src"]))
    try:
        verdicts = check_refinement(source, opt=newer, model=finding.models[0])
    except InputError:
        return False
    return all(each.verdict == "holds" for each in verdicts)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--opt", required=True)
@click.option("--newer")
@click.option("--corpus")
@click.option("--lli")
@click.option("-m", "models", multiple=True, default=["llvm"])
@click.option("--inputs", default="values")
@click.option("--minutes", default=10.0)
@click.option("--seeds", default=3)
@click.option("--jobs", default="2")
def main(folder, newer, models, minutes, seeds, **given):
    options = [f"--{name}={value}" for name, value in given.items() if value is not None]
    rows = []
    for model, seed in ((model, seed) for model in models for seed in range(seeds)):
        path = folder / f"{model}-{seed}"
        campaign = advance(path, 60 * minutes, [*options, "-m", model, f"--seed={seed}"])
        totals, refuted = campaign.totals, [each for each in campaign.findings if each.models]
        mended = [each for each in refuted if newer and is_mended(path, each, newer)]
        for each in mended:
            print(f"mended: {path / each.file}  {each.culprit}  {each.edit}")
        rates = f"{totals.programs / totals.seconds:.0f}", f"{totals.decided / totals.changed:.1%}"
        counts = len(campaign.findings), sum(bool(each.shows) for each in refuted)
        rows.append((model, seed, totals.programs, *rates, *counts, len(mended) if newer else ""))
    headings = ("programs", "a second", "decided", "findings", "show", "mended")
    print(tabulate(rows, ("model", "seed", *headings), "github"))


if __name__ == "__main__":
    main()
