import random

from semantics.solver import bitwuzla_solver
from semantics.solver.pipeline import Budget
from semantics.solver.sums import Association, addends
from semantics.terms import Assignment, all_of, any_of, evaluate, variable

NAMES = "abcde"


def test_sums_that_share_addends_keep_their_values():
    for seed in range(40):
        rng = random.Random(seed)
        atoms = [variable(name, 8) for name in NAMES]
        sums = list(atoms)
        for _ in range(12):
            factor = rng.choice([1, 1, -1, -1, 3, -4, 128])
            sums.append(rng.choice(sums) * rng.choice([1, -1]) + rng.choice(atoms) * factor)
            sums.append(sums[-1] + rng.randrange(256))
        given = Assignment({name: rng.randrange(256) for name in NAMES})
        # So that the solver's rewriting cannot stand in for the circuit.
        pinned = all_of((v ^ v.lshr(1)).eq(n ^ n >> 1) for v in atoms for n in [given.look_up(v)])
        wrong = any_of(t.ne(n) for t, n in zip(sums, evaluate(sums, given), strict=True))
        assert bitwuzla_solver.solve(pinned & wrong, Budget()) is None, seed


def test_a_sum_is_built_on_one_that_is_needed_anyway():
    size, a, b = (variable(name, 64) for name in ("size", "a", "b"))
    sums = [size - (a - b), a - b]
    assert Association(sums).split(addends(sums[0])) == (addends(b - a), (size, 1))
