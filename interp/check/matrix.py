"""Which classes of input break a transformation under a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

from interp.check.search import check_pair
from interp.check.verdict import CLASSES, CheckOptions, Pair, Verdict
from semantics.models import Model


@dataclass(frozen=True, slots=True)
class Cell:
    """`breaks` is empty if it holds with all classes on, and None if that is not decided.

    `verdicts` has one for each of `breaks`, or else the one that says it holds or why not.
    """

    name: str
    model: str
    breaks: tuple[str, ...] | None
    verdicts: tuple[Verdict, ...]


def classify(pair: Pair, model: Model, options: CheckOptions | None = None) -> Cell:
    options = options or CheckOptions(explain=False)

    def within(classes: tuple[str, ...], explain: bool = options.explain) -> Verdict:
        return check_pair(pair, model, replace(options, inputs=classes, explain=explain))

    def cell(breaks: tuple[str, ...] | None, *verdicts: Verdict) -> Cell:
        return Cell(pair.name, model.name, breaks, verdicts)

    others = tuple(name for name in CLASSES[1:] if name in options.inputs)
    whole = within(others, explain=False)
    if whole.verdict != "refuted":
        return cell(() if whole.verdict == "holds" else None, whole)
    for size in range(len(others) + 1):
        found = {}
        for classes in combinations(others, size):
            verdict = within(classes)
            if verdict.verdict == "refuted":
                found["+".join(classes) or "values"] = verdict
            elif verdict.verdict != "holds":
                return cell(None, verdict)
        if found:
            return cell(tuple(found), *found.values())
    return cell(
        None, replace(whole, verdict="unknown", reason="the classes gave different answers")
    )
