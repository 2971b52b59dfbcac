"""Deciding whether one function refines another."""

from interp.check.matrix import Cell, classify
from interp.check.search import check_pair
from interp.check.verdict import (
    CLASSES,
    CheckOptions,
    Counterexample,
    Difference,
    Pair,
    Remark,
    Verdict,
)

__all__ = [
    "CLASSES",
    "Cell",
    "CheckOptions",
    "Counterexample",
    "Difference",
    "Pair",
    "Remark",
    "Verdict",
    "check_pair",
    "classify",
]
