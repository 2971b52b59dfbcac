import random

import z3

from semantics.solver import bitwuzla_solver, integer_solver
from semantics.solver.budget import Budget
from semantics.solver.integer_terms import IntegerTranslation
from semantics.terms import all_of, any_of, apply, evaluate, variable, variables
from tests.semantics.terms.random_terms import Pool


def test_every_real_solution_is_one_in_the_integers():
    for seed in range(40):
        grown = Pool(random.Random(seed), [4, 8, 64]).grow(50)
        translation = IntegerTranslation()
        translation.assume(all_of(each.term.eq(each.values[0]) for each in grown))
        solver = z3.SimpleSolver()
        solver.set("rlimit", 300_000)
        solver.from_string(translation.take_text())
        assert solver.check() != z3.unsat, seed


def test_cases_agree_with_the_whole():
    answers = set()
    for seed in range(40):
        rng = random.Random(seed)
        conditions = [e.term for e in Pool(rng, [2, 4]).grow(60) if e.term.width == 1]
        goal = all_of(any_of(rng.choices(conditions, k=count)) for count in (1, 1, 2, 4))
        if goal.value is None:
            found = integer_solver.solve(goal, Budget(), bitwuzla_solver.solve)
            assert (found is None) == (bitwuzla_solver.solve(goal, Budget()) is None), seed
            assert found is None or evaluate([goal], found) == [1]
            answers.add(found is None)
    assert answers == {False, True}


def test_bounds_need_no_bits():
    base, offset, size = (variable(name, 64) for name in ("base", "offset", "size"))
    fits = base.any() & size.ule(~base) & offset.ule(size) & (size - offset).uge(40)
    differs = apply("table", 8, [base + offset]).ne(apply("table", 8, [size])) & offset.eq(
        size - base
    )
    goal = fits & ((base + offset + 24).eq(0) | differs)
    assert integer_solver.solve(goal, Budget(work=200_000), None) is None


def test_no_solution_is_ruled_out_where_slices_are_exact():
    for seed in range(30):
        pool = Pool(random.Random(seed), [[2, 3], [8, 16, 32], [63, 64]][seed % 3])
        terms = [each.term for each in pool.grow(40)]
        terms += variables(terms)
        values = evaluate(terms, pool.inputs[0])
        goal = all_of(term.eq(value) for term, value in zip(terms, values, strict=True))
        assert integer_solver.may_have_solution(goal, Budget())


def test_a_trip_count_is_divided():
    last, end = variable("last", 64), variable("end", 64)
    known = last.ult(1 << 60) & (last * 9 + 9).eq(end)
    assert not integer_solver.may_have_solution(known & (end - 9).udiv(9).ne(last), Budget())
    assert integer_solver.may_have_solution(known & end.udiv(9).ne(last), Budget())
