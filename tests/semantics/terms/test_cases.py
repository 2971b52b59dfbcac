import itertools
import random
from operator import sub

from semantics.terms import Assignment, const, evaluate, ite, variable
from semantics.terms.cases import by_cases
from semantics.terms.slices import extract_from_arms

CONDITIONS = [variable(name, 1) for name in "pqr"]
LEAVES = [variable("x", 8), variable("y", 8), const(8, 0), const(8, 5)]
INPUTS = [
    Assignment(dict(zip("pqrxy", values, strict=True)))
    for values in itertools.product((0, 1), (0, 1), (0, 1), (0, 77), (3, 200))
]


def choice(rng, depth=3):
    if not depth or rng.random() < 0.2:
        return rng.choice(LEAVES)
    return ite(rng.choice(CONDITIONS), choice(rng, depth - 1), choice(rng, depth - 1))


def test_computing_by_cases_changes_no_value_that_counts():
    changed = 0
    for seed in range(150):
        rng = random.Random(seed)
        tree, a, b = choice(rng), choice(rng) + choice(rng) + 1, choice(rng)
        exact, loose = (by_cases(tree, [a, b], sub, skips) for skips in (False, True))
        changed += loose is not a - b
        terms = [tree, a - b, exact, loose, tree.extract(2, 3), extract_from_arms(tree, 2, 3)]
        for given in INPUTS:
            chosen, plain, by_arms, skipping, bits, of_arms = evaluate(terms, given)
            assert (by_arms, of_arms) == (plain, bits), seed
            assert skipping == plain or chosen == 0, seed
    assert changed > 50
