"""What the facts about counters simplify must keep its value wherever they hold."""

import itertools
import random

from interp.check.loops.facts import IndexFacts, Skeletons
from interp.check.loops.solving import CachingSolver
from semantics.solver.pipeline import Budget
from semantics.terms import Assignment, all_of, any_of, evaluate, ite, variable

COUNTER, LAST = variable("loop 1: iterations", 3), variable("loop 1: last", 3)
END, FLAG = variable("end", 5), variable("poison", 1)
UNKNOWNS = COUNTER, LAST, END, FLAG
EVERY = [
    Assignment({each.name: value for each, value in zip(UNKNOWNS, values, strict=True)})
    for values in itertools.product(*(range(each.mask + 1) for each in UNKNOWNS))
]


def test_against_every_input():
    merged = 0
    for seed in range(12):
        rng = random.Random(seed)
        step, last = rng.choice((1, 3, 5)), LAST.zext(5)
        trips = (END - step).udiv(step)
        index = [(COUNTER + rng.randrange(4)).sext(5) for _ in range(2)] + [COUNTER.zext(5)]
        facts = [
            (last * step + step).eq(END),
            ~FLAG | END.eq(rng.randrange(32)),
            COUNTER.ule(rng.randrange(4)),
            (index[2] * 2 + 2).eq(trips + 1 - (trips + 1).urem(2)),
            trips.ule(rng.randrange(4, 12)),
        ]
        known = all_of(rng.sample(facts, rng.randrange(2, 5)))
        terms = [trips, ite(FLAG, index[0], index[1]) - index[2], (trips + 1).urem(2)]
        goal = any_of(each.eq(rng.randrange(4)) for each in terms)
        found, budget = IndexFacts(known, Skeletons(), CachingSolver()), Budget(600)
        found.learn(goal, set(), budget)
        simpler = found.simplified(terms)
        merged += any(a is not b for a, b in zip(terms, simpler, strict=True))
        solutions = [each for each in EVERY if evaluate([known], each)[0]]
        assert all(evaluate(terms, each) == evaluate(simpler, each) for each in solutions)
        if any(evaluate([goal], each)[0] for each in solutions):
            assert found.find(goal, budget) is not None and not found.rule_out(goal, budget)
    assert merged > 6
