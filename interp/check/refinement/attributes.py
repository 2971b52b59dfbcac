"""What the two functions' own attributes ask of a comparison."""

from __future__ import annotations

from interp.check.verdict import Pair

_OF_TERMINATION = ("willreturn", "mustprogress")


def mismatch(pair: Pair) -> str:
    """Why the two functions cannot be compared at all, if so."""
    before, after = pair.source.signature, pair.target.signature
    if before != after:
        return f"the source has type {before} and the target {after}"
    if pair.source_module.layout != pair.target_module.layout:
        return "the source and the target have different data layouts"
    for index, (ours, theirs) in enumerate(
        zip(pair.source.parameters, pair.target.parameters, strict=True)
    ):
        if ("byval" in ours.attributes) != ("byval" in theirs.attributes):
            return f"only one side passes argument {index + 1} byval"
    return ""


def added_termination_attributes(pair: Pair) -> list[str]:
    """Those that the target adds. They hold wherever it was seen to return."""
    added = pair.target.attributes.keys() - pair.source.attributes.keys()
    return [name for name in _OF_TERMINATION if name in added]


def adds_noalias_result(pair: Pair) -> bool:
    return "noalias" in pair.target.result_attributes.keys() - pair.source.result_attributes.keys()
