"""What a survey finds. A *step* is one function that one run of one pass changed."""

from __future__ import annotations

from dataclasses import dataclass, field

from interp.check import Verdict
from interp.check.jobs.deciding import Checked

# How a cause stands under `llvm`: broken there too, not broken there, or not decided there.
TODAY, NEW, UNDECIDED_TODAY = "today", "new", "undecided today"


@dataclass(slots=True)
class SurveyCell:
    """The steps of one pass under one model. The last three compare it with `llvm`."""

    pass_name: str
    model: str
    changed: int = 0
    broken: int = 0
    undecided: int = 0
    bounded: int = 0  # of those that hold, the ones that do so only within bounds
    broken_today: int = 0
    newly_broken: int = 0
    mended: int = 0


@dataclass(frozen=True, slots=True)
class SurveyExample:
    function: str
    location: str  # FILE:LINE of the step that it was made from
    is_shrunk: bool
    checked: Checked = field(repr=False)

    @property
    def verdict(self) -> Verdict:
        return self.checked.verdict

    @property
    def replay(self) -> str:
        return self.checked.replay

    @property
    def files(self) -> tuple[str, ...]:
        pair = self.checked.pair
        return tuple(dict.fromkeys((pair.source_module.path, pair.target_module.path)))


@dataclass(slots=True)
class SurveyCause:
    """The broken steps of one pass that have the same edit, and take the same class of input."""

    pass_name: str
    edit: str
    inputs: str
    standing: str
    broken: dict[str, int] = field(default_factory=dict)  # steps, by model
    mended: dict[str, int] = field(default_factory=dict)
    example: SurveyExample | None = None


@dataclass(slots=True)
class Survey:
    opt: str
    models: tuple[str, ...]
    files: int = 0
    cells: list[SurveyCell] = field(default_factory=list)  # row by row, the front end first
    causes: list[SurveyCause] = field(default_factory=list)
    undecided: dict[str, int] = field(default_factory=dict)  # checks, by reason
    unreadable: list[str] = field(default_factory=list)  # a line for each file that gave no IR
    crashes: list[str] = field(default_factory=list)  # a line for each file on which opt failed
    warnings: list[str] = field(default_factory=list)
    checked: int = 0  # the checks of this run; all others came from the cache

    def rows(self) -> dict[str, list[SurveyCell]]:
        rows: dict[str, list[SurveyCell]] = {}
        for cell in self.cells:
            rows.setdefault(cell.pass_name, []).append(cell)
        return rows

    def causes_of(self, cell: SurveyCell) -> list[SurveyCause]:
        """Those that break a step of this cell, or that its model mends."""
        own = (each for each in self.causes if each.pass_name == cell.pass_name)
        return [each for each in own if cell.model in each.broken or cell.model in each.mended]
