"""Puts ordinary C, C++ and Rust through opt, and lists each function that is not seen to hold.

A refutation here is LLVM's fault or ours. Those with a known cause are counted; any other makes
the exit status 1.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

SOURCES = Path(__file__).with_name("ordinary")
CHECK = [sys.executable, "-m", "interp.cli", "check", "--json"]


def unoptimised(source: Path, to: Path, clang: str) -> None:
    """The IR that the front end hands to the optimiser."""
    if source.suffix == ".rs":
        command = ["rustc", "-O", "-Cno-prepopulate-passes", "-Awarnings", "--emit=llvm-ir"]
    else:
        command = [clang, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
    subprocess.run([*command, source, "-o", to], check=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, default=sorted(SOURCES.iterdir()))
    parser.add_argument("--levels", default="O1,O2,O3")
    parser.add_argument("--clang", default="clang-22")
    parser.add_argument("--opt", default="opt-22")
    options, rest = parser.parse_known_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for source in options.sources:
            unoptimised(source, module := Path(folder, f"{source.name}.ll"), options.clang)
            for level in options.levels.split(","):
                command = [*CHECK, module, "--opt", f"{options.opt} -{level}", *rest]
                done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
                for row in map(json.loads, done.stdout.splitlines()):
                    cause = row.get("cause")
                    counts[f"refuted ({cause})" if cause else row["verdict"]] += 1
                    if row["verdict"] != "holds":
                        why = cause or row.get("reason") or row["counterexample"]["headline"]
                        print(f"{source.name} -{level} {row['name']}: {row['verdict']}: {why}")
    print(", ".join(f"{count} {what}" for what, count in counts.most_common()))
    return 1 if counts["refuted"] or not counts else 0


if __name__ == "__main__":
    sys.exit(main())
