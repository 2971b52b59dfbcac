import itertools
import random

from semantics.solver.abstraction import abstracted
from semantics.solver.pipeline import Budget, find
from semantics.terms import Assignment, evaluate, postorder, softfloat, variable
from semantics.terms.assignment import trace
from semantics.terms.concrete import DIVISIONS
from semantics.terms.floats import operate
from tests.semantics.terms.random_terms import interesting


def test_real_division_is_one_of_the_functions_allowed():
    a, b, wide = variable("a", 12), variable("b", 12), variable("wide", 20)
    rng = random.Random(0)
    for op in DIVISIONS:
        exact = getattr(a, op)(b).zext(20) ^ getattr(wide, op)(wide + 3)
        rough = abstracted(postorder([exact]))
        order = postorder([exact, rough])
        for _ in range(200):
            given = {each: interesting(rng, each.width) for each in (a, b, wide)}
            values = trace(
                order,
                lambda t, args, given=given: (
                    DIVISIONS[t.name[1:]](*args, 20) & t.mask if args else given[t]
                ),
            )
            assert values[rough] == values[exact], (op, given)


def test_a_narrower_unsigned_remainder_is_proved_without_dividing():
    a, b = variable("a", 64), variable("b", 64)
    narrow = a.trunc(32).urem(b.trunc(32)).zext(64)
    goal = a.ult(1 << 32) & b.ult(1 << 32) & a.srem(b).ne(narrow)
    assert find(goal, Budget(work=4_000_000)) is None


def test_a_real_float_sum_is_one_of_the_functions_allowed():
    fmt = softfloat.Format(3, 6)
    exact = operate("fadd", 6, (fmt,), variable("a", 6), variable("b", 6))
    rough = abstracted(postorder([exact]))
    order = postorder([exact, rough])
    for a, b in itertools.product(range(64), repeat=2):
        given = Assignment({"a": a, "b": b})
        (total,) = evaluate([exact], given)
        values = trace(order, lambda t, args, n=total, g=given: n if args else g.look_up(t))
        assert values[rough] == total, (a, b)
