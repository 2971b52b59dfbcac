"""Bit vectors as a hash-consed graph that simplifies itself while it is built.

`concrete.MEANING` lists the operators. `ladder` decides questions about terms.
"""

from semantics.terms.term import (  # isort: skip  (it loads the simplifier, which needs it whole)
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Term,
    apply,
    const,
    same,
    variable,
)
from semantics.terms.assignment import Assignment, bind, evaluate
from semantics.terms.logic import all_of, any_of, implies, ite
from semantics.terms.slices import concat
from semantics.terms.walk import postorder, rebuild, substitute, variables

__all__ = [
    "CHOICE",
    "FALSE",
    "INPUT",
    "TRUE",
    "UNDEF",
    "Assignment",
    "Term",
    "all_of",
    "any_of",
    "apply",
    "bind",
    "concat",
    "const",
    "evaluate",
    "implies",
    "ite",
    "postorder",
    "rebuild",
    "same",
    "substitute",
    "variable",
    "variables",
]
