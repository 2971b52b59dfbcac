"""How fast a campaign is, how it scales, and what memory it needs.

    python benchmarks/fuzz_speed.py rate     each built-in rewrite, against starting opt
    python benchmarks/fuzz_speed.py jobs     two jobs against one; needs two idle cores
    python benchmarks/fuzz_speed.py memory   a campaign against one ten times as long

The exit status is 1 if the goal is missed.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean, median

import click
from tabulate import tabulate

from interp.fuzz import tasks
from interp.fuzz.campaign import Listener, StopCondition, run_campaign
from interp.fuzz.feedback import Recipe
from interp.fuzz.folder import open_folder
from interp.fuzz.plan import CampaignPlan
from interp.fuzz.preparing import open_campaign, prepare
from interp.ir import print_module
from interp.rewrites import BUILT_IN

OPT_STARTS = 500  # with fewer, their rate varies by more than ours does
LEAST_SPEEDUP, MOST_GROWTH = 1.7, 1.1
SOUND = "memcpy-to-byte-type"


def cpu_seconds(action):
    """Of this process and its children. Unlike the wall clock, it bears a busy machine."""

    def used():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    before = used()
    action()
    return used() - before


def rate_of(name, programs, opt):
    """A whole campaign is timed, with its shrinking and its writes, but not its start."""
    prepared = prepare(CampaignPlan(rewrite=name), print)
    texts = [
        print_module(tasks.program(prepared.setup, Recipe(index))) for index in range(OPT_STARTS)
    ]
    command = [opt, "-passes=verify", "-disable-output"]
    # This opt may not know the byte type, and then it only ends sooner.
    peer = cpu_seconds(
        lambda: [subprocess.run(command, input=t.encode(), capture_output=True) for t in texts]
    )
    with tempfile.TemporaryDirectory() as path, open_folder(Path(path)) as folder:
        campaign = open_campaign(prepared, folder)
        ours = cpu_seconds(
            lambda: run_campaign(prepared, campaign, folder, StopCondition(programs), Listener())
        )
    totals, rates = campaign.totals, (programs / ours, OPT_STARTS / peer)
    shares = (totals.changed / programs, totals.defined / totals.changed)
    unchecked = sum(totals.unchecked.values()) / totals.changed
    return name, *rates, rates[0] / rates[1], *shares, unchecked


def campaign_cost(programs, jobs):
    """The wall seconds and the peak MiB of the whole command."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "interp.cli", "fuzz", "--rewrite", SOUND, "--json"]
        command += ["--programs", str(programs), "--jobs", str(jobs), "--out", folder]
        began = time.monotonic()
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        summary = json.loads(process.stdout.read().splitlines()[-1])
        usage = os.wait4(process.pid, 0)[2]
    assert summary["programs"] == programs
    return time.monotonic() - began, usage.ru_maxrss / 1024


@click.group(help=__doc__)
def main():
    pass


@main.command()
@click.argument("names", nargs=-1)
@click.option("--programs", default=2000)
@click.option("--opt", default="opt-22")
def rate(names, programs, opt):
    rows = [rate_of(name, programs, opt) for name in names or (each.name for each in BUILT_IN)]
    headings = ("rewrite", "programs/s", "opt starts/s", "ratio", "changed", "UB-free", "unchecked")
    print(tabulate(rows, headings, "github", ("", ".0f", ".0f", ".2f", ".0%", ".0%", ".1%")))
    ratios = [row[3] for row in rows]
    print(f"\nratio: least {min(ratios):.2f}, median {median(ratios):.2f}, most {max(ratios):.2f}")
    sys.exit(min(ratios) < 1)


@main.command()
@click.option("--programs", default=5000)
@click.option("--rounds", default=3)
def jobs(programs, rounds):
    """Two unrelated campaigns at once show how much the machine's second core can give."""
    rows = []
    for _ in range(rounds):
        one, two = (campaign_cost(programs, count)[0] for count in (1, 2))
        with ThreadPoolExecutor(2) as pool:
            apart = mean(seconds for seconds, _ in pool.map(campaign_cost, [programs] * 2, [1, 1]))
        rows.append((one, two, one / two, 2 * one / apart))
    headings = ("one job, s", "two jobs, s", "speed-up", "of two unrelated campaigns")
    print(tabulate(rows, headings, "github", ".2f"))
    ours, machines = (median(row[column] for row in rows) for column in (2, 3))
    print(f"\nmedian speed-up: {ours:.2f}, where two unrelated campaigns have {machines:.2f}")
    sys.exit(ours < LEAST_SPEEDUP)


@main.command()
@click.option("--programs", default=10_000)
def memory(programs):
    """The short campaign must be long enough to meet a program that uses up its work budget."""
    short, long = (campaign_cost(count, 1)[1] for count in (programs, 10 * programs))
    print(f"peak: {short:.1f} MiB for {programs} programs, {long:.1f} MiB for {10 * programs}")
    sys.exit(long / short > MOST_GROWTH)


if __name__ == "__main__":
    main()
