"""Times `check` over a folder of pairs beside `alive-tv`, and over ever longer functions.

    python benchmarks/check_speed.py [FOLDER] [--opt COMMAND] [--recorded TABLE] [--plot FILE]

Our pairs are read and decided in this one process, by default under the model that Alive2
implements. `alive-tv` is started once a file, if it is on PATH. Without it, TABLE may give its
earlier answers, in tab-separated columns `file`, `alive2` (the verdict) and `alive2_seconds` or
`alive2_s`. Times are CPU seconds. The exit status is 1 if we take over half of Alive2's time on the
files that both decide, over 20 times as long for 10 times the instructions, or over 2 GiB.
"""

import csv
import os
import re
import resource
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import click
from tabulate import tabulate

from interp import InputError, check_refinement
from interp.check.jobs.deciding import WORST_FIRST
from interp.check.jobs.gathering import files_of
from interp.check.opt import command_words

REPORTS = Path(__file__).parents[1] / "tests" / "cases" / "reports"
DECIDED = ("holds", "refuted")
PEER_PATIENCE = 60  # seconds
SUMMARY = {
    "incorrect transformations": "refuted",
    "Alive2 errors": "unsupported",
    "failed-to-prove transformations": "unknown",
    "correct transformations": "holds",
}


def cpu_seconds():
    times = os.times()
    return process_time() + times.children_user + times.children_system


def timed(function, *arguments, clock=cpu_seconds, **options):
    start = clock()
    return function(*arguments, **options), clock() - start


def ours(source, target=None, **options):
    try:
        verdicts = check_refinement(source, target and Path(target), **options)
    except InputError:
        return "unsupported"
    return min((each.verdict for each in verdicts), key=WORST_FIRST.index)


def alive(source, target, opt):
    with TemporaryDirectory() as folder:
        if opt:
            target = Path(folder, "target.ll")
            made = subprocess.check_output(command_words(opt), input=Path(source).read_bytes())
            target.write_bytes(made)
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
            str(folder / row["file"]): (
                "holds" if row["alive2"] in ("proved", "bounded") else row["alive2"],
                float(row.get("alive2_seconds") or row["alive2_s"]),
            )
            for row in csv.DictReader(rows, delimiter="\t")
        }


def summary(name, answers, both):
    counts = Counter(verdict for verdict, _ in answers.values())
    seconds = [each for _, each in answers.values()]
    decided = [counts[verdict] for verdict in DECIDED]
    common = sum(answers[file][1] for file in both) if both else None
    return [name, *decided, len(answers) - sum(decided), median(seconds), sum(seconds), common]


def draw(tools, title, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    for name, answers in tools.items():
        seconds = sorted(each for verdict, each in answers.values() if verdict in DECIDED)
        axes.step(seconds, range(1, len(seconds) + 1), where="post", label=name)
    axes.set(xscale="log", xlabel="CPU seconds for one pair", ylabel="pairs decided", title=title)
    axes.set_ylim(0, max(map(len, tools.values())))
    axes.legend()
    figure.savefig(path, dpi=110)


def straight_line(length):
    """A pair of this many instructions a side, which differ in every fourth."""

    def function(name, doubling):
        lines = [f"define i32 @{name}(i32 %v0, i32 %y) {{"]
        for at in range(0, length, 4):
            lines += [
                f"%a{at} = xor i32 %v{at}, {at + 1}",
                f"%b{at} = {doubling.format(f'%a{at}')}",
                f"%c{at} = mul i32 %b{at}, %y",
                f"%v{at + 4} = add i32 %c{at}, 7",
            ]
        return "\n".join([*lines, f"ret i32 %v{length}", "}", ""])

    return function("src", "mul i32 {}, 2") + function("tgt", "shl i32 {}, 1")


def growth():
    runs = [timed(ours, straight_line(length), timeout=600) for length in (4, 200, 2000)][1:]
    (_, short), (_, long) = runs
    verdicts = " and ".join(verdict for verdict, _ in runs)
    click.echo(f"\n200 and 2,000 instructions ({verdicts}): {short:.2f} and {long:.2f} s")
    return long / short


def matrix_seconds(*options):
    command = [sys.executable, "-m", "interp.cli", "matrix", *options]
    return timed(subprocess.run, command, capture_output=True, check=True, clock=perf_counter)[1]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path), default=REPORTS)
@click.option("--opt", metavar="COMMAND", help="Makes each file's target.")
@click.option("-m", "--model", default="poison-on-uninit", show_default=True)
@click.option("--recorded", type=click.Path(exists=True, path_type=Path), metavar="TABLE")
@click.option("--every", default=1, metavar="N", help="Take only each N-th file.")
@click.option("--verdicts", type=click.Path(path_type=Path), help="Write ours, a line a file.")
@click.option("--plot", type=click.Path(), help="Draw the pairs decided against time.")
@click.option("--matrix", is_flag=True, help="Also time the built-in matrix, by the clock.")
def main(folder, opt, model, recorded, every, verdicts, plot, matrix):
    files, peer, peer_name = files_of([str(folder)], bool(opt))[::every], {}, "alive-tv"
    if shutil.which("alive-tv"):
        peer = {source: timed(alive, source, target, opt) for source, target in files}
    elif recorded:
        peer, peer_name = recorded_answers(recorded, folder), "alive-tv, as recorded"
        files = [each for each in files if each[0] in peer]
        peer = {source: peer[source] for source, _ in files}
    else:
        click.echo("alive-tv is not on PATH, so there is no ratio\n")
    own = {s: timed(ours, Path(s), target, opt=opt, model=model) for s, target in files}

    both = [f for f in own if f in peer and own[f][0] in DECIDED and peer[f][0] in DECIDED]
    tools = {"llpoison": own} | ({peer_name: peer} if peer else {})
    rows = [summary(name, answers, both) for name, answers in tools.items()]
    headers = ["", *DECIDED, "neither", "median s", "total s", f"s on the {len(both)} both decide"]
    click.echo(tabulate(rows, headers, floatfmt=".3f", missingval="-"))
    ratio = rows[0][-1] / rows[1][-1] if both else 0
    if both:
        click.echo(f"\nour time over Alive2's: {ratio:.2f}")
        for file in (each for each in both if own[each][0] != peer[each][0]):
            click.echo(f"differs: {Path(file).relative_to(folder)}, which we call {own[file][0]}")
    if verdicts:
        lines = (f"{Path(f).relative_to(folder)}\t{v}\t{s:.2f}\n" for f, (v, s) in own.items())
        verdicts.write_text("".join(lines))
    if plot:
        draw(tools, f"{len(own)} pairs" + f", through {opt}" * bool(opt), plot)
    grows_fast = growth() > 20
    gibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1 << 20)
    click.echo(f"peak memory: {gibibytes:.2f} GiB")
    if matrix:
        one, all_cores = matrix_seconds("--jobs", "1"), matrix_seconds()
        click.echo(f"\nllpoison matrix: {one:.1f} s on one core, {all_cores:.1f} s on all")
    sys.exit(ratio > 0.5 or grows_fast or gibibytes > 2)


if __name__ == "__main__":
    main()
