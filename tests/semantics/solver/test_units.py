import itertools
import random

import pytest

from semantics.solver.units import with_units_applied
from semantics.terms import FALSE, Assignment, all_of, any_of, evaluate, postorder, variable
from semantics.terms.assignment import trace
from tests.semantics.terms.random_terms import COMPARISONS, Pool

WIDTH = 4
x, y = variable("x", WIDTH), variable("y", WIDTH)
size, address = variable("size", 64), variable("address", 64)


def bound_or_low_bits(rng):
    term, low = rng.choice([x, x, x + y]), rng.randint(1, WIDTH - 1)
    if rng.random() < 0.5:
        return getattr(term, rng.choice(list(COMPARISONS)))(rng.randrange(1 << WIDTH))
    return (term + rng.randrange(1 << WIDTH)).trunc(low).eq(rng.randrange(1 << low))


def test_bounds_and_low_bits_keep_the_meaning_on_every_input():
    inputs = [
        Assignment({"x": a, "y": b}) for a, b in itertools.product(range(1 << WIDTH), repeat=2)
    ]
    changed = 0
    for seed in range(300):
        rng = random.Random(seed)
        goal = all_of(
            any_of([bound_or_low_bits(rng) for _ in range(count)])
            for count in (1, 1, rng.randint(2, 3), rng.randint(2, 3))
        )
        simpler = with_units_applied(goal)
        changed += simpler is not goal
        order = postorder([goal, simpler])
        for each in inputs:
            values = trace(order, each.look_up)
            assert values.get(goal, goal.value) == values.get(simpler, simpler.value), seed
    assert changed > 100


def test_any_condition_keeps_its_meaning():
    for seed in range(150):
        rng = random.Random(seed)
        pool = Pool(rng, [2, 4])
        conditions = [each for each in pool.grow(60) if each.term.width == 1]
        # Each is turned so that it holds on the first input, or most goals would be false.
        chosen = [
            (each, each.values[0]) for each in rng.sample(conditions, min(5, len(conditions)))
        ]
        simpler = with_units_applied(all_of(each.term.eq(wanted) for each, wanted in chosen))
        for row, assignment in enumerate(pool.inputs):
            expected = all(each.values[row] == wanted for each, wanted in chosen)
            assert evaluate([simpler], assignment) == [expected], seed


def test_the_sext_of_what_is_not_negative_is_its_zext():
    differs = x.sext(8).ne(x.zext(8))
    assert with_units_applied(~x.sign() & differs) is FALSE
    assert evaluate([with_units_applied(x.sign() & differs)], Assignment({"x": 9})) == [1]


@pytest.mark.parametrize(
    ("outside", "is_possible"),
    [
        (size.ult(4) | (address + 4).trunc(2).ne(0), False),
        (size.ult(9) | (address + 4).trunc(2).ne(0), True),
        (size.ult(4) | (address + 2).trunc(2).ne(0), True),
        (size.ult(4) | address.trunc(4).ne(0), True),
    ],
)
def test_an_access_inside_an_aligned_range_needs_no_search(outside, is_possible):
    goal = size.uge(8) & address.trunc(3).eq(0) & outside
    assert (with_units_applied(goal) is not FALSE) == is_possible
