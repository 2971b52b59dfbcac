"""Times `exec` beside native code, memcheck and LLVM's interpreters, and measures how it scales.

    python benchmarks/exec_speed.py peers [--plot docs/images/exec-speed.png] [NAME...]
    python benchmarks/exec_speed.py twins
    python benchmarks/exec_speed.py scaling

Times are the CPU seconds of whole processes. The exit status is 1 if a goal is missed.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import product
from math import ceil
from pathlib import Path
from statistics import geometric_mean

import click
from tabulate import tabulate

PROGRAMS = Path(__file__).parent / "programs"
OURS = [sys.executable, "-m", "interp.cli", "exec"]
LEVELS = ("-O0", "-O2")
NATIVE_SECONDS, INTERPRETER_SECONDS, TWIN_SECONDS = 0.15, 1, 1.5
MOST_OF_INTERPRETER, MOST_OF_TWIN = 0.1, 3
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


def emit(source, level, folder, *flags):
    path = Path(folder, "".join((source.stem, level, *flags, ".ll")))
    command = [needed("clang"), level, *flags, "-S", "-emit-llvm", source, "-o", path]
    subprocess.run(command, check=True)
    return path


def build(source, level, folder):
    path = Path(folder, source.stem + level)
    subprocess.run([needed("clang"), level, source, "-o", path, "-lm"], check=True)
    return path


def long_run(command, seconds, rounds=10):
    """A number of rounds that takes the command that long, and that run."""
    while (run := measure(*command, rounds)).seconds < seconds and not run.failure:
        rounds = ceil(rounds * min(1.15 * seconds / max(run.seconds, 1e-3), 30))
    return rounds, run


def checked(run, native, rounds):
    right = measure(native, rounds).output
    run.failure = run.failure or "its output is wrong" * (run.output != right)
    return run


def race(source, level, folder):
    """The runs by name. An interpreter does fewer rounds, and its time is scaled up."""
    path, native = emit(source, level, folder), build(source, level, folder)
    rounds, run = long_run([native], NATIVE_SECONDS)
    runs = {"native": run, "llpoison": checked(ours(path, rounds), native, rounds)}
    if runs["llpoison"].failure:
        sys.exit(f"{path.name}: {runs['llpoison'].failure}")
    if valgrind := tool("valgrind"):
        runs["memcheck"] = checked(measure(valgrind, "-q", native, rounds), native, rounds)
    interpreters = {"lli": [needed("lli"), "-force-interpreter", path]}
    if llubi := tool("llubi"):
        interpreters["llubi"] = [llubi, path]
    for name, command in interpreters.items():
        fewer, run = long_run(command, INTERPRETER_SECONDS, 1)
        runs[name] = checked(run, native, fewer)
        run.seconds = (run.seconds - measure(*command, 0).seconds) * rounds / fewer
    return runs


@click.group(help=__doc__.partition("\n")[0])
@click.pass_context
def main(context):
    # An installed package has its bytecode, so ours is kept whatever the environment says.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = folder = context.with_resource(
        tempfile.TemporaryDirectory()
    )
    ours(emit(PROGRAMS / "sieve.c", "-O2", folder), 1)


@main.command(help="The programs in benchmarks/programs, as multiples of their native time.")
@click.option("--plot", type=Path, help="Draw the ratios in this file.")
@click.argument("names", nargs=-1)
def peers(plot, names):
    remarks, ratios = [], {}
    sources = [PROGRAMS / f"{name}.c" for name in names] or sorted(PROGRAMS.glob("*.c"))
    with tempfile.TemporaryDirectory() as folder:
        for source, level in product(sources, LEVELS):
            runs, case = race(source, level, folder), f"{source.stem} {level}"
            native = runs.pop("native").seconds
            for peer, run in runs.items():
                if run.failure:
                    remarks.append(f"{peer} cannot run {case}: {run.failure}")
                else:
                    ratios.setdefault(peer, {})[case] = run.seconds / native
    own, is_met = ratios["llpoison"], True
    rows = [[case, *(each.get(case) for each in ratios.values())] for case in own]
    rows.append(["geometric mean", *(geometric_mean(each.values()) for each in ratios.values())])
    print(tabulate(rows, ["times native", *ratios], "github", floatfmt=".0f"), *remarks, sep="\n")
    for peer in ratios.keys() - {"llpoison"}:
        shares = [own[case] / theirs for case, theirs in ratios[peer].items()]
        print(
            f"over {peer}: geometric mean {geometric_mean(shares):.3f}, at most {max(shares):.3f}"
        )
        is_met &= peer == "memcheck" or geometric_mean(shares) <= MOST_OF_INTERPRETER
    for peer in ("valgrind", "llubi"):
        if not tool(peer):
            print(f"{peer} is not on PATH")
    if plot:
        draw(ratios, plot)
    sys.exit(not is_met)


def draw(ratios, path):
    from matplotlib.figure import Figure

    cases, width = list(ratios["llpoison"]), 0.84 / len(ratios)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.subplots()
    for shift, (peer, found) in enumerate(ratios.items()):
        places = [cases.index(case) - 0.42 + width * (shift + 0.5) for case in found]
        bars = axes.bar(places, list(found.values()), width, label=peer, log=True)
        axes.bar_label(bars, fmt="%.0f", size=7)
    axes.set_xticks(range(len(cases)), [case.replace(" ", "\n") for case in cases], size=8)
    axes.set_ylim(bottom=1)
    axes.set_ylabel("times native (lower is faster)")
    figure.legend(ncols=len(ratios), frameon=False, loc="outside upper center")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


@main.command(help="Programs with restrict, unset bit-fields and padding, over their plain twins.")
def twins():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for source, level in product(sorted(PROGRAMS.glob("twins/*.c")), LEVELS):
            twin = emit(source, level, folder, "-DPLAIN")
            rounds, plain = long_run([*OURS, twin], TWIN_SECONDS, 40_000)
            run = ours(emit(source, level, folder), rounds)
            if plain.failure or checked(run, build(source, level, folder), rounds).failure:
                sys.exit(f"{source.name}: {plain.failure or run.failure}")
            rows.append(
                [source.stem, level, plain.seconds, run.seconds, run.seconds / plain.seconds]
            )
    print(tabulate(rows, ["program", "as", "plain, s", "s", "ratio"], "github", floatfmt=".2f"))
    sys.exit(max(row[-1] for row in rows) > MOST_OF_TWIN)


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
            ("rounds of arithmetic.c", 2000, lambda n: [steps, n], False),
            ("the same, with --no-compile", 1, lambda n: ["--no-compile", steps, n], False),
            ("allocations, each freed", 2_000_000, lambda n: [blocks, n, 100], False),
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
