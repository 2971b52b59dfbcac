import pickle
import random
import subprocess
import sys
import weakref

import pytest

from semantics.terms import (
    CHOICE,
    FALSE,
    INPUT,
    TRUE,
    UNDEF,
    Assignment,
    apply,
    bind,
    concat,
    const,
    evaluate,
    ite,
    same,
    substitute,
    variable,
)
from tests.semantics.terms.random_terms import Pool

x, y, u = variable("x", 8), variable("y", 8), variable("u", 8, UNDEF)
c, g, p = variable("c", 1), variable("g", 1), variable("p", 32)


@pytest.mark.parametrize("widths", [[2], [3, 4], [4, 8], [8, 16, 32], [7, 64], [64, 65, 130]])
def test_simplifying_keeps_the_meaning(widths):
    for seed in range(60):
        rng = random.Random(seed)
        pool = Pool(rng, widths)
        made = pool.grow(60)
        terms = [each.term for each in made]
        for row, assignment in enumerate(pool.inputs):
            expected = [each.values[row] for each in made]
            assert evaluate(terms, assignment) == expected, seed
            assert not any(v & t.zeros or ~v & t.ones for t, v in zip(terms, expected, strict=True))
        partly = bind(terms, assignment, rng.choice([INPUT, UNDEF, CHOICE | UNDEF]))
        assert evaluate(partly, assignment) == expected, seed


def rejoin(term):
    return concat([term.extract(low, 8) for low in range(0, term.width, 8)])


@pytest.mark.parametrize(
    ("built", "expected"),
    [
        ((u & 0xF8 | 5) & 7, const(8, 5)),
        ((u & 0xF8 | x & 7) & 7, x & 7),
        (u * 2 & 1, const(8, 0)),
        (u.urem(3).ult(3), TRUE),
        ((x & 63).ugt(63), FALSE),
        (x + y + 4 - x, y + 4),
        ((x + y + 1).eq(x + y), FALSE),
        ((x + 1) * 4 + y - (x << 2), y + 4),
        (x & ~x, const(8, 0)),
        (g & c | g & ~c, g),
        (rejoin(p), p),
        (rejoin(p ^ 0xFF0012), p ^ 0xFF0012),
        (rejoin(p.ashr(11)), p.ashr(11)),
        (concat([c.sext(8), g.sext(8), const(8, 0)]).any(), c | g),
        (ite(c, g.sext(8), const(8, 0)), (c & g).sext(8)),
        (ite(~c, x, ite(c, y, u)), ite(c, y, x)),
        (ite(c, const(8, 3), const(8, 9)).eq(9), ~c),
        (x & ~c.sext(8) | u & c.sext(8), ite(c, u, x)),
        (x.udiv(4), x.lshr(2)),
        (x.urem(4), x & 3),
        (True & c, c),
    ],
)
def test_canonical_forms(built, expected):
    assert same(built, expected)


def test_deep_terms_need_no_recursion_and_are_freed():
    term, value = u, 3
    for _ in range(20_000):
        term, value = term * y ^ x, (value * 5 ^ 9) & 255
    assert term.size >= 40_000
    (renamed,) = substitute([term], {u: y - 2})
    assert evaluate([renamed], Assignment({"x": 9, "y": 5})) == [value]
    alive = weakref.ref(term.args[0] if term.args[0].args else term.args[1])
    del term
    assert alive() is None


def test_a_bound_function_reads_its_table():
    table = Assignment(tables={"f": {(2,): 7}})
    (read,) = bind([apply("f", 8, [u], hint=(4,))], table, INPUT)
    assert [evaluate([read], Assignment({"u": n}))[0] for n in (1, 2)] == [4, 7]


def test_identity_survives_pickling():
    assert pickle.loads(pickle.dumps(TRUE)) is TRUE
    assert pickle.loads(pickle.dumps(x + 1)) is x + 1


def test_every_process_builds_alike_and_easy_questions_import_nothing():
    script = (
        "import sys; from semantics.terms import *; from semantics.solver.pipeline import *;"
        "t = sum(variable(n, 8) * variable(n + n, 8) for n in 'abcde');"
        "print(t, find(t.eq(5), Budget())); assert not {'numpy', 'z3'} & set(sys.modules)"
    )
    assert len({subprocess.check_output([sys.executable, "-c", script]) for _ in range(2)}) == 1
