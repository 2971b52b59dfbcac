"""Times `exec` against LLVM's interpreters, and measures how it scales.

    python benchmarks/exec_speed.py peers [--plot docs/images/exec-speed.png]
    python benchmarks/exec_speed.py scaling

Times are the CPU seconds of whole processes. The exit status is 1 if a goal is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import geometric_mean

import click
from tabulate import tabulate

PROGRAMS = Path(__file__).parent / "programs"
OURS = [sys.executable, "-m", "interp.cli", "exec"]
LEVELS = ("-O0", "mem2reg", "-O2")
LEAST_SECONDS = 3
MOST_MEAN, MOST_RATIO = 1.0, 2.0
MOST_SLOWDOWN, MOST_GROWTH = 12, 1.1  # for ten times the work


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str
    failure: str


def tool(name):
    return shutil.which(f"{name}-22") or shutil.which(name)


def needed(name):
    return tool(name) or sys.exit(f"{name} is not on PATH")


def measure(*command):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0), errors.seek(0)
        failure = errors.readline().strip() or f"status {child.returncode}" if status else ""
        return Run(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output.read(), failure)


def ours(*arguments):
    run = measure(*OURS, *arguments)
    return sys.exit(run.failure) if run.failure else run


def emit(source, level, folder):
    path = Path(folder, f"{source.stem}{level}.ll")
    flags = ["-O0", "-Xclang", "-disable-O0-optnone"] if level == "mem2reg" else [level]
    subprocess.run([needed("clang"), *flags, "-S", "-emit-llvm", source, "-o", path], check=True)
    if level == "mem2reg":
        subprocess.run([needed("opt"), "-passes=mem2reg", "-S", path, "-o", path], check=True)
    return path


def long_run(command):
    """A number of rounds that takes the command long enough, and that run."""
    rounds = 10
    while (run := measure(*command, rounds)).seconds < LEAST_SECONDS and not run.failure:
        rounds = ceil(rounds * 1.15 * LEAST_SECONDS / run.seconds)
    return rounds, run


def race(source, level, folder, rounds_otherwise):
    """Rounds, our run, and each peer's. Every output must be that of the native program."""
    path, native = emit(source, level, folder), Path(folder, source.stem)
    rounds, lli = long_run([needed("lli"), "-force-interpreter", path])
    rounds = rounds_otherwise if lli.failure else rounds
    runs = {"llpoison": ours(path, rounds), "lli": lli}
    if llubi := tool("llubi"):
        runs["llubi"] = measure(llubi, path, rounds)
    subprocess.run([needed("clang"), source, "-o", native, "-lm"], check=True)
    right = measure(native, rounds).output
    if runs["llpoison"].output != right:
        sys.exit(f"{path.name} printed {runs['llpoison'].output!r}, not {right!r}")
    for run in runs.values():
        run.failure = run.failure or "its output is wrong" * (run.output != right)
    return rounds, runs


@click.group(help=__doc__.partition("\n")[0])
@click.pass_context
def main(context):
    # An installed package has its bytecode, so ours is kept whatever the environment says.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = folder = context.with_resource(
        tempfile.TemporaryDirectory()
    )
    ours(emit(PROGRAMS / "sieve.c", "-O2", folder), 1)


@main.command(help="The programs in benchmarks/programs, against lli and llubi.")
@click.option("--plot", type=Path, help="Draw the ratios in this file.")
@click.argument("names", nargs=-1)
def peers(plot, names):
    rows, remarks, ratios, rounds = [], [], {}, 10
    sources = [PROGRAMS / f"{name}.c" for name in names] or sorted(PROGRAMS.glob("*.c"))
    with tempfile.TemporaryDirectory() as folder:
        for source, level in ((source, level) for source in sources for level in LEVELS):
            rounds, runs = race(source, level, folder, rounds)
            seconds = runs.pop("llpoison").seconds
            row = {"program": source.stem, "as": level, "rounds": rounds, "llpoison, s": seconds}
            for peer, run in runs.items():
                if run.failure:
                    remarks.append(f"{peer} cannot run {source.stem} at {level}: {run.failure}")
                    continue
                ratio = ratios.setdefault(peer, {})[source.stem, level] = seconds / run.seconds
                row |= {f"{peer}, s": run.seconds, f"over {peer}": ratio}
            rows.append(row)
    print(tabulate(rows, "keys", "github", floatfmt=".2f"), "", *remarks, sep="\n")
    for peer, found in ratios.items():
        mean, worst = geometric_mean(found.values()), max(found.values())
        print(f"over {peer}: geometric mean {mean:.2f}, greatest {worst:.2f}")
    if not tool("llubi"):
        print("llubi is not on PATH")
    if plot:
        draw(ratios["lli"], plot)
    against = ratios["lli"].values()
    sys.exit(geometric_mean(against) > MOST_MEAN or max(against) > MOST_RATIO)


def draw(ratios, path):
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(name for name, _ in ratios))
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.subplots()
    for shift, level in enumerate(LEVELS, -1):
        places = [at + 0.27 * shift for at in range(len(names))]
        found = [ratios.get((name, level)) for name in names]
        bars = axes.bar(places, [each or 0 for each in found], 0.25, label=level)
        axes.bar_label(bars, [f"{each:.2f}" if each else "lli\nfails" for each in found], size=8)
    axes.axhline(1, color="black", linewidth=0.8, linestyle="--")
    axes.set_xticks(range(len(names)), names)
    axes.set_ylim(0, 1.25 * max(1, *ratios.values()))
    axes.set_ylabel("time over that of lli")
    axes.set_title("llpoison exec against lli -force-interpreter (lower is faster)")
    axes.legend(ncols=len(LEVELS), frameon=False, loc="upper left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def many_functions(count, folder):
    """A module in which every function is called once, and has a global of its own."""
    lines, calls = [], []
    for at in range(count):
        lines += [
            f"static unsigned table{at}[4] = {{{at}, 1, 2, 3}};",
            f"static unsigned step{at}(unsigned x) {{",
            f"  for (int i = 0; i < 2; i++) x = x * 31 + table{at}[x % 4];",
            "  return x;\n}",
        ]
        calls.append(f"  x = step{at}(x);")
    source = Path(folder, f"functions{count}.c")
    main = ["int main(void) {", "  unsigned x = 1;", *calls, "  return x == 0;\n}"]
    source.write_text("\n".join([*lines, *main]))
    return emit(source, "-O0", folder)


@main.command(help="Ten times the steps, the allocations or the size of the module.")
def scaling():
    rows, is_met = [], True
    with tempfile.TemporaryDirectory() as folder:
        steps = emit(PROGRAMS / "arithmetic.c", "-O0", folder)
        blocks = emit(PROGRAMS / "scaling" / "allocations.c", "-O0", folder)
        # What grows, how much of it there is at first, the arguments, and whether memory may grow.
        cases = [
            ("rounds of arithmetic.c", 200, lambda n: [steps, n], False),
            ("the same, with --no-compile", 1, lambda n: ["--no-compile", steps, n], False),
            ("allocations, each freed", 500_000, lambda n: [blocks, n, 100], False),
            ("allocations, all live", 100_000, lambda n: [blocks, n, n], True),
            ("functions in the module", 500, lambda n: [many_functions(n, folder)], True),
        ]
        for name, size, arguments, may_grow in cases:
            small, large = ours(*arguments(size)), ours(*arguments(10 * size))
            slowdown, growth = large.seconds / small.seconds, large.megabytes / small.megabytes
            is_met &= slowdown <= MOST_SLOWDOWN and (may_grow or growth <= MOST_GROWTH)
            memory = round(small.megabytes), round(large.megabytes)
            rows.append([name, size, small.seconds, large.seconds, slowdown, *memory])
    headers = ["what grows", "n", "s at n", "s at 10n", "ratio", "MB at n", "MB at 10n"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
