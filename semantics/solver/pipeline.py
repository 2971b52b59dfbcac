"""Deciding questions about terms: by folding, then numpy, then z3, each loaded when needed."""

from semantics.solver.budget import Budget
from semantics.solver.refinement import Question, find_unmatched, is_unmatched
from semantics.solver.search import ONLY_SAMPLED, find
from semantics.solver.shrinking import lessen, simplest

__all__ = [
    "ONLY_SAMPLED",
    "Budget",
    "Question",
    "find",
    "find_unmatched",
    "is_unmatched",
    "lessen",
    "simplest",
]
