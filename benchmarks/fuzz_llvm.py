"""Fuzzes seven of LLVM's own passes, and checks that the memcpy fold is found again.

    python benchmarks/fuzz_llvm.py FOLDER

Each campaign is kept below FOLDER, so the same command goes on after an interruption. To read
the findings of one, run `llpoison fuzz --report FOLDER/PASS/MODEL`.
"""

import json
import subprocess
import sys
from pathlib import Path

import click
from tabulate import tabulate

PASSES = ("instcombine", "sroa", "gvn", "licm", "memcpyopt", "dse", "simplifycfg")
MODELS = ("llvm", "poison-on-uninit")
MEMCPY_FOLD = "-memcpy +load +store"


def campaign(folder, opt, name, model, programs, jobs):
    """Its findings and its summary."""
    command = [sys.executable, "-m", "interp.cli", "fuzz", "--opt", f"{opt} -passes={name}"]
    command += ["-m", model, "--programs", str(programs), "--jobs", str(jobs)]
    command += ["--out", str(folder / name / model), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        sys.exit(done.stderr)
    *findings, summary = map(json.loads, done.stdout.splitlines())
    return findings, summary


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--opt", default="opt-22")
@click.option("--programs", default=2000)
@click.option("--jobs", default=1)
def main(folder, opt, programs, jobs):
    rows, folds = [], []
    for name in PASSES:
        for model in MODELS:
            findings, summary = campaign(folder, opt, name, model, programs, jobs)
            counts = (summary[key] for key in ("programs", "changed", "decided", "failing"))
            rows.append((name, model, *counts, len(findings), sum(summary["unchecked"].values())))
            if (name, model) == ("instcombine", "llvm"):
                folds = [each for each in findings if each["edit"] == MEMCPY_FOLD]
    headings = ("programs", "changed", "decided", "failing", "findings", "unchecked")
    print(tabulate(rows, ("pass", "model", *headings), "github"))
    if not folds:
        sys.exit("\nthe memcpy fold was not found")
    print(f"\nthe memcpy fold was found at program {folds[0]['program']}: {folds[0]['file']}")


if __name__ == "__main__":
    main()
