"""The solver pipeline: folding, then numpy, then an SMT solver, each loaded when needed."""

from semantics.solver.budget import Budget
from semantics.solver.quantifiers import Formula, find_solution, is_solution
from semantics.solver.search import find
from semantics.solver.shrinking import lessen, simplest

__all__ = [
    "Budget",
    "Formula",
    "find",
    "find_solution",
    "is_solution",
    "lessen",
    "simplest",
]
