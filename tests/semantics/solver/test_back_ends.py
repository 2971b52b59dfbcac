import random
from itertools import product

import pytest

from semantics.errors import Undecided
from semantics.solver import batch, bitwuzla_solver, z3_solver
from semantics.solver.columns import column
from semantics.solver.pipeline import Budget, find, simplest
from semantics.terms import (
    TRUE,
    Assignment,
    all_of,
    any_of,
    apply,
    const,
    evaluate,
    floats,
    postorder,
    variable,
)
from semantics.terms.lowering import LOWERINGS
from semantics.terms.softfloat import BFLOAT, DOUBLE, FLOAT, FP128, HALF, ROUNDING_MODES, Format
from tests.semantics.terms.random_terms import Pool, interesting

WIDTHS = [[1, 2], [2, 3], [8, 16, 32], [63, 64], [7, 65, 130]]
FORMATS = [HALF, BFLOAT, FLOAT, DOUBLE, FP128]


def assert_unsatisfiable(goal):
    assert z3_solver.solve(goal, Budget()) is None
    assert bitwuzla_solver.solve(goal, Budget()) is None


def assert_back_ends_agree(terms, inputs, solved_rows):
    expected = [evaluate(terms, assignment) for assignment in inputs]
    order = postorder(terms)
    columns = batch.run(
        order, lambda t, _: column([a.look_up(t) for a in inputs], t.width), Budget()
    )
    lowered = [LOWERINGS[t.op](t, *t.args) if t.op in LOWERINGS else t for t in terms]
    for row, (assignment, values) in enumerate(zip(inputs, expected, strict=True)):
        assert [int(columns[t][row % len(columns[t])]) for t in terms] == values
        if row < 40:
            assert evaluate(lowered, assignment) == values
        if row < solved_rows:
            pinned = all_of(v.eq(assignment.look_up(v)) for v in order if v.op == "var")
            wrong = any_of(t.ne(value) for t, value in zip(terms, values, strict=True))
            assert_unsatisfiable(pinned & wrong)


@pytest.mark.parametrize("widths", WIDTHS)
def test_integers(widths):
    for seed in range(40):
        pool = Pool(random.Random(seed), widths)
        assert_back_ends_agree([each.term for each in pool.grow(60)], pool.inputs, seed < 12)


def some_float(rng, fmt):
    one = fmt.infinity >> 1 & fmt.infinity
    near = one + (rng.randrange(-3, 9) << fmt.fraction_bits) + interesting(rng, fmt.fraction_bits)
    choices = [0, fmt.infinity, fmt.nan + 1, near, near, near, interesting(rng, fmt.bits)]
    return rng.choice(choices) | rng.choice([0, fmt.sign_bit])


def float_terms(fmt):
    a, b, c = (variable(name, fmt.bits) for name in "abc")
    binary = floats.fadd, floats.fsub, floats.fmul, floats.fdiv, floats.frem, floats.flt, floats.feq
    terms = [operator(fmt, a, b) for operator in binary]
    terms += [floats.fma(fmt, a, b, c), floats.fsqrt(fmt, a)]
    terms += [floats.fround(fmt, a, mode) for mode in ROUNDING_MODES]
    terms += [floats.fconvert(fmt, other, a) for other in FORMATS]
    for signed in (False, True):
        for width in (1, 8, 70):
            terms += [floats.to_int(fmt, a, width, signed), floats.fits_int(fmt, a, width, signed)]
            terms.append(floats.from_int(fmt, b.resize(width), signed))
    return terms


@pytest.mark.parametrize("fmt", FORMATS)
def test_floats(fmt):
    rng = random.Random(0)
    inputs = [Assignment({name: some_float(rng, fmt) for name in "abc"}) for _ in range(300)]
    assert_back_ends_agree(float_terms(fmt), inputs, 12)


@pytest.mark.parametrize("fmt", [HALF, BFLOAT, FLOAT, DOUBLE])
def test_columns_round_as_softfloat_does_at_ties_and_limits(fmt):
    rng, a, b = random.Random(2), variable("a", fmt.bits), variable("b", fmt.bits)
    terms = float_terms(fmt)
    for width, signed in product((32, 53, 64), (False, True)):
        terms += [floats.to_int(fmt, a, width, signed), floats.fits_int(fmt, a, width, signed)]
        terms.append(floats.from_int(fmt, b.resize(width), signed))
    top = fmt.infinity >> fmt.fraction_bits
    powers = [0, 1, -1, 7, 15, 16, 31, 32, 53, 63, 64, 127, -14, -25, -126, -134, -150, top, -top]

    def number():
        exponent = min(max(top // 2 + rng.choice(powers) + rng.randrange(-1, 2), 0), top)
        dropped = rng.randrange(fmt.fraction_bits + 1)
        fraction = rng.getrandbits(fmt.fraction_bits) >> dropped << dropped
        bits = (exponent << fmt.fraction_bits) + fraction + rng.choice([0, 0, 1, -1])
        return bits % fmt.sign_bit | rng.choice([0, fmt.sign_bit])

    inputs = [Assignment({name: number() for name in "abc"}) for _ in range(600)]
    assert_back_ends_agree(terms, inputs, 0)


def test_float_circuits_match_when_no_solver_can_fold():
    fmt, rng = Format(4, 9), random.Random(1)
    terms = [term for term in float_terms(fmt) if term.width <= 16]
    for _ in range(8):
        assignment = Assignment({name: some_float(rng, fmt) for name in "abc"})
        squared = [(variable(n, 9), value) for n, value in assignment.values.items()]
        pinned = all_of((v ^ v.lshr(1)).eq(value ^ value >> 1) for v, value in squared)
        values = evaluate(terms, assignment)
        wrong = any_of(t.ne(value) for t, value in zip(terms, values, strict=True))
        assert_unsatisfiable(pinned & wrong)


def test_rounds_once():
    just_over_a_tie = const(64, (1 << 60) + (1 << 36) + 1)
    assert floats.from_int(FLOAT, just_over_a_tie, False).value == 0x5D800001


x, y = variable("x", 64), variable("y", 64)
FACTORING = (x.trunc(32).zext(64) * y.trunc(32).zext(64)).eq(4294967291 * 3037000493)


def test_each_stage():
    small = variable("small", 12)
    cases = [
        ((small * small & 3).eq(2), False, "enumeration"),
        ((x + y).eq(7) & x.eq(3), True, "sampling"),
        ((x * 77 ^ x.lshr(9)).eq(123456789 * 77 ^ 123456789 >> 9) & x.ult(1 << 30), True, "z3"),
        (x.eq(y) & apply("f", 8, [x]).ne(apply("f", 8, [y])), False, "z3"),
        (apply("f", 64, [x, TRUE]).eq(y * 3) & (y + x).eq(1 << 41) & (y - x).eq(998), True, "z3"),
        (x.eq(y) & floats.fdiv(DOUBLE, x, y).ne(floats.fdiv(DOUBLE, y, x)), False, "z3"),
    ]
    for goal, solvable, stage in cases:
        budget = Budget(work=20_000_000)
        found = find(goal, budget)
        assert (found is not None, budget.tried[-1]) == (solvable, stage), goal
        assert found is None or evaluate([goal], found) == [1]
        found = find(goal, unlimited := Budget())
        assert (found is not None, unlimited.tried[-1]) == (
            solvable,
            stage.replace("z3", "bitwuzla"),
        )


@pytest.mark.parametrize("limit", [{"seconds": 0.2}, {"work": 100_000}, {"solver": False}])
def test_a_spent_budget_is_no_answer(limit):
    with pytest.raises(Undecided):
        find(FACTORING, Budget(**limit))


def test_simplest_takes_preferences_in_order():
    goal = (x + y).eq(1000) | x.ugt(1 << 40) & y.any()
    start = Assignment({"x": 0x123456789ABC, "y": 0x777})
    best = simplest(goal, start, [y.eq(0), x.eq(0), x.ult(2000)], Budget())
    assert best.values == {"x": 1000, "y": 0}
    assert simplest(goal, start, [], Budget()).values == {"x": x.mask, "y": 1}
    assert simplest(goal, start, [y.eq(0)], Budget(work=0)) == start


def test_a_long_batch_keeps_only_the_columns_that_are_still_needed():
    x = variable("x", 32)
    key = x * 3
    value = looked_up = apply("table", 32, [key])
    for step in range(2000):
        value = (value * x) ^ step
    rows = [0, 1, 77, 2**32 - 1]

    def unknown(term, args):
        return args[0] >> 1 if args else column(rows, 32)

    columns = batch.run(postorder([value]), unknown, Budget())
    assert len(columns) < 100
    assert {x, key, looked_up} <= columns.keys()
    for row, found in zip(rows, columns[value], strict=True):
        expected = row * 3 % 2**32 >> 1
        for step in range(2000):
            expected = expected * row % 2**32 ^ step
        assert found == expected
