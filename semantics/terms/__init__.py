"""Bit vectors as a hash-consed graph that simplifies itself while it is built.

`concrete.MEANING` lists the operators. `semantics.solver` decides questions about terms.
"""

from semantics.terms import simplifier
from semantics.terms.assignment import Assignment, bind, evaluate
from semantics.terms.logic import all_of, any_of, implies, ite
from semantics.terms.slices import concat
from semantics.terms.term import (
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
from semantics.terms.walk import postorder, rebuild, substitute, variables

simplifier.install()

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
