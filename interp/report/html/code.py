"""Functions as a page shows them: which lines are to blame, and which the other side lacks."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from interp.analysis.code import reachable_functions
from interp.check import Pair, Remark, Verdict
from interp.check.jobs.gathering import instruction_texts
from interp.ir import Function, Module
from interp.report.listings import excerpt, involved

_MOST_LINES = 200


@dataclass(frozen=True, slots=True)
class ListingLine:
    number: int  # 0 where lines are left out
    text: str
    is_blamed: bool
    is_alone: bool


@dataclass(frozen=True, slots=True)
class Listing:
    role: str
    path: str
    lines: list[ListingLine]


def listing(
    role: str, module: Module, function: Function, blamed: Collection[int], twin: Function | None
) -> Listing:
    alone = _lines_alone(function, twin) if twin else set()
    functions = involved(module, function, blamed)
    lines = [line for each in functions for line in excerpt(module, each, blamed, _MOST_LINES)]
    shown = [ListingLine(number, text, number in blamed, number in alone) for number, text in lines]
    return Listing(role, module.path, shown)


def both_listings(pair: Pair, verdicts: Iterable[Verdict]) -> list[Listing]:
    remarks = [r for each in verdicts if each.counterexample for r in each.counterexample.blame]
    sides = (
        ("source", pair.source_module, pair.source, pair.target),
        ("target", pair.target_module, pair.target, pair.source),
    )
    return [
        listing(role, module, function, _blamed_in(module, function, remarks), twin)
        for role, module, function, twin in sides
    ]


def _blamed_in(module: Module, root: Function, remarks: Iterable[Remark]) -> set[int]:
    """Both sides may be in one file, and neither is to show the other's lines."""
    functions = list(reachable_functions(module, root))
    own = {f.span.line for f in functions}
    own |= {each.span.line for f in functions for each in f.instructions()}
    return own & {each.line for each in remarks if each.path == module.path}


def _lines_alone(function: Function, twin: Function) -> set[int]:
    theirs = set(instruction_texts(twin))
    ours = zip(function.instructions(), instruction_texts(function), strict=True)
    return {instruction.span.line for instruction, text in ours if text not in theirs}
