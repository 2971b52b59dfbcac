from itertools import product

from semantics.terms import Assignment, evaluate, variable


def test_a_narrow_sum_is_widened_only_where_it_cannot_wrap():
    count, base = variable("count", 3), variable("base", 8)
    for step, start in product(range(1, 8), range(0, 32, 3)):
        wide = base + (count.zext(5) * step + start).zext(8)
        for value in range(8):
            given = Assignment({"count": value, "base": 250})
            assert evaluate([wide], given) == [(250 + (value * step + start) % 32) % 256]
    lanes = [base + (count.zext(5) * 3 + lane).zext(8) for lane in (1, 2)]
    assert (lanes[1] - lanes[0]).value == 1
