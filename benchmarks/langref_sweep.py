"""Adds each name of the LangRef table to a target, and drops it from one, and counts the verdicts.

    python -m benchmarks.langref_sweep [NAME...]

The expectations are model-labelled, from LangRef. The status is 1 if a verdict is wrong.
"""

import sys
from collections import Counter
from collections.abc import Iterator

from benchmarks.langref.probes import NODES, WORLD, Probe
from benchmarks.langref.rows import all_probes
from interp.check import CheckOptions
from interp.check.jobs.deciding import check_all, worst
from interp.check.pairs import namesakes
from interp.ir import parse_module
from semantics.models import MODELS


def sweep(probe: Probe) -> Iterator[tuple[str, str, str]]:
    """For adding and then dropping: which, the verdict, and `right`, `undecided` or `wrong`."""
    bare, full = (
        parse_module(WORLD + probe.module.replace("§", text) + NODES)
        for text in (probe.without, probe.text)
    )
    ways = ("adding", bare, full, probe.adding), ("dropping", full, bare, probe.dropping)
    for way, source, target, right in ways:
        rows = check_all(
            namesakes(source, target), [MODELS["llvm"]], [CheckOptions(explain=False)], 1
        )
        verdict = worst([each for row in rows for each in row])
        is_decided = verdict in ("holds", "refuted")
        yield (
            way,
            verdict,
            "right" if verdict in right.split() else "wrong" if is_decided else "undecided",
        )


def main(names: list[str]) -> int:
    counts: Counter[str] = Counter()
    for probe in all_probes():
        for way, verdict, grade in sweep(probe) if probe.name in (names or [probe.name]) else ():
            counts[grade] += 1
            if grade != "right":
                where = f"{probe.section.name.lower()}, {probe.position.value}"
                print(
                    f"{grade:10}{way} {probe.name} ({where}): {verdict}, not {getattr(probe, way)}"
                )
                print(probe.module * bool(names), end="")
    print(", ".join(f"{counts[grade]} {grade}" for grade in ("right", "undecided", "wrong")))
    return int(counts["wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
