"""Having the source choose as the target did may lose a proof, but never a solution."""

import itertools
import random

from interp.check.refinement.instances import without_source_undef
from semantics.choices import Choices
from semantics.terms import FALSE, INPUT, Assignment, ite, postorder, variable, variables
from semantics.terms.assignment import trace

INPUTS = [variable(name, 1) for name in "pq"]


def random_goal(rng, undefs, depth):
    if not depth:
        return rng.choice(undefs * 2 + INPUTS)
    a, b = (random_goal(rng, undefs, depth - 1) for _ in range(2))
    return rng.choice([a & b, a | b, ~a & b, a | ~b, a ^ b, ite(rng.choice(INPUTS), a, b)])


def solutions(goal, universals):
    """The inputs on which some values of the other undefs make it true for all of these."""
    order = postorder([goal])
    others = [v for v in variables([goal]) if v.kinds != INPUT and v not in set(universals)]

    def holds(*values):
        names = (v.name for v in (*INPUTS, *others, *universals))
        return trace(order, Assignment(dict(zip(names, values, strict=True))).look_up)[goal]

    def every(block):
        return itertools.product((0, 1), repeat=len(block))

    return {
        given
        for given in every(INPUTS)
        if any(all(holds(*given, *t, *s) for s in every(universals)) for t in every(others))
    }


def test_no_solution_is_lost():
    proofs = 0
    for seed in range(500):
        rng = random.Random(seed)
        source, target = (
            [side.undef(1, rng.choice("xxy")) for _ in range(count)]
            for side, count in ((Choices("source"), 2), (Choices("target"), 3))
        )
        goal = random_goal(rng, source + target, 3)
        weaker = without_source_undef(goal, {})
        assert set(source).isdisjoint(postorder([weaker]))
        assert solutions(goal, source) <= (left := solutions(weaker, [])), seed
        proofs += not left
    assert proofs > 50


def test_what_both_sides_compute_alike_folds_away():
    x = variable("x", 64)
    ours, theirs = (
        (x ^ side.undef(64, "x")) * (x ^ side.undef(64, "x"))
        for side in (Choices("source"), Choices("target"))
    )
    assert without_source_undef(ours.ne(theirs), {}) is FALSE
