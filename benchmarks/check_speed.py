"""Times `check` over a folder of pairs, beside `alive-tv`, and times the built-in matrix.

    python benchmarks/check_speed.py [FOLDER] [--recorded TABLE]

Our pairs are read and decided in this one process, under the model that Alive2 implements.
`alive-tv` is started once a file, if it is on PATH. Without it, TABLE may give its earlier answers,
in tab-separated columns `file`, `alive2` (the verdict) and `alive2_seconds`.
The exit status is 1 if we take longer on the files that both decide.
"""

import csv
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

import click
from tabulate import tabulate

from interp import InputError, check_refinement
from interp.check.jobs.deciding import WORST_FIRST
from interp.check.jobs.gathering import files_of

REPORTS = Path(__file__).parents[1] / "tests" / "cases" / "reports"
DECIDED = ("holds", "refuted")
PEER_PATIENCE = 60  # seconds
SUMMARY = {
    "incorrect transformations": "refuted",
    "Alive2 errors": "unsupported",
    "failed-to-prove transformations": "unknown",
    "correct transformations": "holds",
}


def timed(function, *arguments, **options):
    start = perf_counter()
    return function(*arguments, **options), perf_counter() - start


def ours(source, target):
    try:
        verdicts = check_refinement(Path(source), target and Path(target), model="poison-on-uninit")
    except InputError:
        return "unsupported"
    return min((each.verdict for each in verdicts), key=WORST_FIRST.index)


def alive(source, target):
    command = ["alive-tv", source, *([target] if target else [])]
    try:
        output = subprocess.run(command, capture_output=True, timeout=PEER_PATIENCE).stdout
    except subprocess.TimeoutExpired:
        return "unknown"
    text = output.decode(errors="replace")
    counted = (v for words, v in SUMMARY.items() if re.search(rf"[1-9]\d* {words}", text))
    return next(counted, "unsupported")


def recorded_answers(table, folder):
    with table.open(newline="") as rows:
        return {
            str(folder / row["file"]): (row["alive2"], float(row["alive2_seconds"]))
            for row in csv.DictReader(rows, delimiter="\t")
        }


def summary(name, answers, both):
    counts = Counter(verdict for verdict, _ in answers.values())
    seconds = [each for _, each in answers.values()]
    decided = [counts[verdict] for verdict in DECIDED]
    common = sum(answers[file][1] for file in both) if both else None
    return [name, *decided, len(answers) - sum(decided), median(seconds), sum(seconds), common]


def matrix_seconds(*options):
    command = [sys.executable, "-m", "interp.cli", "matrix", *options]
    return timed(subprocess.run, command, capture_output=True, check=True)[1]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path), default=REPORTS)
@click.option("--recorded", type=click.Path(exists=True, path_type=Path), metavar="TABLE")
def main(folder, recorded):
    files, peer, peer_name = files_of([str(folder)]), {}, "alive-tv"
    if shutil.which("alive-tv"):
        peer = {source: timed(alive, source, target) for source, target in files}
    elif recorded:
        peer, peer_name = recorded_answers(recorded, folder), "alive-tv, as recorded"
        files = [each for each in files if each[0] in peer]
    else:
        click.echo("alive-tv is not on PATH, so there is no ratio\n")
    own = {source: timed(ours, source, target) for source, target in files}

    both = [f for f in own if f in peer and own[f][0] in DECIDED and peer[f][0] in DECIDED]
    rows = [summary("llpoison", own, both), *([summary(peer_name, peer, both)] if peer else [])]
    headers = ["", *DECIDED, "neither", "median s", "total s", f"s on the {len(both)} both decide"]
    click.echo(tabulate(rows, headers, floatfmt=".3f", missingval="-"))
    ratio = rows[0][-1] / rows[1][-1] if both else 0
    if both:
        click.echo(f"\nour time over Alive2's: {ratio:.2f}")
        for file in (each for each in both if own[each][0] != peer[each][0]):
            click.echo(f"differs: {Path(file).relative_to(folder)}, which we call {own[file][0]}")
    one, every = matrix_seconds("--jobs", "1"), matrix_seconds()
    click.echo(f"\nllpoison matrix, as a process: {one:.1f} s on one core, {every:.1f} s on all")
    sys.exit(ratio > 1)


if __name__ == "__main__":
    main()
