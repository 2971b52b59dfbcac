import random
from contextlib import suppress

import pytest

from semantics.errors import Undecided
from semantics.solver.integers import may_have_solution
from semantics.solver.pipeline import Budget
from semantics.terms import all_of, evaluate, postorder, variable
from tests.semantics.terms.random_terms import Pool


@pytest.mark.parametrize("widths", [[2, 3], [8, 16, 32], [63, 64]])
def test_no_solution_is_ruled_out(widths):
    answered = 0
    for seed in range(25):
        pool = Pool(random.Random(seed), widths)
        terms, given = [each.term for each in pool.grow(40)], pool.inputs[seed % len(pool.inputs)]
        terms += [each for each in postorder(terms) if each.op == "var"]
        goal = all_of(t.eq(value) for t, value in zip(terms, evaluate(terms, given), strict=True))
        with suppress(Undecided):
            assert may_have_solution(goal, Budget())
            answered += 1
    assert answered > 20


def test_a_trip_count_is_divided():
    last, end = variable("last", 64), variable("end", 64)
    known = last.ult(1 << 60) & (last * 9 + 9).eq(end)
    assert not may_have_solution(known & (end - 9).udiv(9).ne(last), Budget())
    assert may_have_solution(known & end.udiv(9).ne(last), Budget())
