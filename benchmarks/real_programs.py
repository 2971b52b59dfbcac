"""Runs Lua and zlib through `exec`, and measures how the string functions scale.

    python benchmarks/real_programs.py survival LUA ZLIB
    python benchmarks/real_programs.py lua LUA [SCRIPT...]
    python benchmarks/real_programs.py speed LUA
    python benchmarks/real_programs.py scaling

LUA and ZLIB are folders of their sources. Times are the CPU seconds of whole processes.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from tabulate import tabulate

OURS = [sys.executable, "-m", "interp.cli", "exec"]
CLANG = [shutil.which("clang-22") or "clang", "-w", "-g"]
LEVELS = ("-O0", "-O2")
PORTABLE = ("-e", "_port=true _soft=true")
FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
LOOPS = {
    "strtok": 'for (char *p = strtok(text, ","); p; p = strtok(0, ",")) count++;',
    "strtol": "for (char *p = text; *p; p++) count += strtol(p, &p, 10) > 0;",
    "strchr": "for (char *p = text; (p = strchr(p, ',')); p++) count++;",
}


def timed(command, folder=None):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
    return done, spent() - before


def modules(sources, level, folder):
    """The arguments that give `exec` these C files as IR."""
    made = [Path(folder, f"{each.stem}{level}.ll") for each in sources]
    for source, path in zip(sources, made, strict=True):
        flags = [level, "-DZ_HAVE_UNISTD_H", "-S", "-emit-llvm"]
        subprocess.run([*CLANG, *flags, source, "-o", path], check=True)
    return [made[0], *(f"--link={each}" for each in made[1:])]


def fate(record):
    """With where the value came from that it stopped for, or else where it stopped."""
    if "reason" not in record:
        return f"status {record['status']}"
    place = record["origin"][0]["location"] if "origin" in record else record["stack"][0]
    lines = [f"{Path(each['file']).name}:{each['line']}" for each in place["source"]]
    return f"{record['reason']} ({lines[0] if lines else place['function']})"


@click.group()
def main():
    pass


@main.command()
@click.argument("lua", type=FOLDER)
@click.argument("zlib", type=FOLDER)
def survival(lua, zlib):
    """Which models zlib's example and Lua's vararg.lua survive."""
    script = ["--copy-in", "vararg.lua", "--", *PORTABLE, "vararg.lua"]
    programs = {"zlib": (sorted(zlib.glob("*.c")), []), "Lua": ([lua / "onelua.c"], script)}
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (sources, rest) in programs.items():
            for level in LEVELS:
                command = [*OURS, *modules(sources, level, folder), "-m", "all", "--json", *rest]
                for record in map(
                    json.loads, timed(command, lua / "testes")[0].stdout.splitlines()
                ):
                    row = rows.setdefault(record["model"], {"model": record["model"]})
                    row[f"{name} {level}"] = fate(record)
    click.echo(tabulate(rows.values(), "keys", "github"))


@main.command("lua")
@click.argument("lua", type=FOLDER)
@click.argument("scripts", nargs=-1)
def lua_scripts(lua, scripts):
    """Each script of testes/, or each that is named, beside the native build."""
    tests = lua / "testes"
    with tempfile.TemporaryDirectory() as folder:
        for level in LEVELS:
            native, ours = Path(folder, "lua"), modules([lua / "onelua.c"], level, folder)
            subprocess.run([*CLANG, level, lua / "onelua.c", "-lm", "-o", native], check=True)
            for name in scripts or sorted(each.name for each in tests.glob("*.lua")):
                want, quick = timed([native, *PORTABLE, name], tests)
                got, slow = timed([*OURS, *ours, "--copy-in", name, "--", *PORTABLE, name], tests)
                statuses = f"status {got.returncode}, natively {want.returncode}"
                ends = {each.stdout.rstrip().rpartition(b"\n")[2] for each in (want, got)}
                statuses += f"; {'the same' if len(ends) == 1 else 'another'} last line"
                if got.returncode != want.returncode:
                    click.echo(got.stderr[-3000:], err=True)
                click.echo(f"{level} {name}: {statuses}; {slow:.1f} s, natively {quick:.2f} s")


@main.command()
@click.argument("lua", type=FOLDER)
def speed(lua):
    """programs/mixed.lua, natively, under memcheck and under `exec`."""
    script = Path(__file__).parent / "programs" / "mixed.lua"
    with tempfile.TemporaryDirectory() as folder:
        for level in LEVELS:
            native, ours = Path(folder, "lua"), modules([lua / "onelua.c"], level, folder)
            subprocess.run([*CLANG, level, lua / "onelua.c", "-lm", "-o", native], check=True)
            want, quick = timed([native, script])
            peers = {"exec": [*OURS, *ours, "--copy-in", script], "memcheck": ["valgrind", native]}
            for name, command in peers.items():
                got, slow = timed([*command, script])
                assert got.stdout == want.stdout, got.stderr
                click.echo(f"{level} {name}: {slow:.1f} s, {slow / quick:.0f} times {quick:.2f} s")


@main.command()
def scaling():
    """A loop over a text of n numbers, and of ten times as many."""
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdlib", "string"))
    with tempfile.TemporaryDirectory() as folder:
        for name, loop in LOOPS.items():
            source = Path(folder, f"{name}.c")
            source.write_text(f"""{headers}int main(int argc, char **argv) {{
                int n = atoi(argv[1]), count = 0; char *text = calloc(n + 1, 16);
                for (int i = 0; i < n; i++) memcpy(text + 16 * i, "123456789012345,", 16);
                {loop} return count != n; }}""")
            program = [*OURS, *modules([source], "-O0", folder)]
            runs = [timed([*program, str(count)]) for count in (0, 5_000, 50_000)]
            assert not any(done.returncode for done, _ in runs), runs
            idle, few, many = (seconds for _, seconds in runs)
            each = 1e6 * (many - idle) / 50_000
            click.echo(
                f"{name}: {(many - idle) / (few - idle):.1f} times as long; {each:.0f} µs a call"
            )


if __name__ == "__main__":
    main()
