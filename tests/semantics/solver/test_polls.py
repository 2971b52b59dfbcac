"""Bitwuzla under a budget of work."""

import pytest

from semantics.errors import Undecided
from semantics.solver.pipeline import Budget, find
from semantics.terms import variable


def test_it_proves_what_is_easy_and_stops_at_the_same_point_each_time():
    x, y = variable("x", 32), variable("y", 32)
    easy = Budget(work=60_000, counts_polls=True)
    assert find(((x | y) - (x & y)).ne(x ^ y), easy) is None and "bitwuzla" in easy.tried
    left = set()
    for _ in range(2):
        budget = Budget(work=60_000, counts_polls=True)
        with pytest.raises(Undecided, match="work budget"):
            find(((x | y) * (x & y) + (x & ~y) * (~x & y)).ne(x * y), budget)
        left.add(budget.remaining_work)
    assert len(left) == 1
