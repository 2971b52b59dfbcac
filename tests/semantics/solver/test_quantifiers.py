import itertools
import random

import pytest

from semantics.errors import Undecided
from semantics.solver import quantifiers, sampling
from semantics.solver.pipeline import Budget, Formula, find_solution, is_solution, simplest
from semantics.terms import (
    CHOICE,
    TRUE,
    UNDEF,
    Assignment,
    apply,
    const,
    evaluate,
    ite,
    postorder,
    variable,
)
from semantics.terms.assignment import trace

WORK = 5_000_000


def random_formula(rng):
    kinds = {"x": 1, "y": 1, "a": CHOICE, "r": UNDEF, "b": UNDEF}
    x, y, a, r, b = (variable(name, 2, kind) for name, kind in kinds.items())

    def expression(leaves, depth):
        if depth == 0:
            return rng.choice([*leaves, *leaves, const(2, rng.randrange(4))])
        p, q = expression(leaves, depth - 1), expression(leaves, rng.randrange(depth))
        return rng.choice(
            [p + q, p - q, p * q, p & q, p | q, p ^ q, p.lshr(q), ite(p.slt(q), p, ~q)]
        )

    source, target = [x, y, a, a, b][: rng.choice([4, 5, 5])], [x, y, r, r][: rng.choice([2, 4, 4])]
    goal = expression(source, 2).ne(expression(target, 2))
    if rng.random() < 0.4:
        goal &= expression(source + target, 1).ule(expression(source, 1))
    given = rng.choice([TRUE, TRUE, a.ne(x), a.uge(y)])
    guesses = [{a: expression([x, y, r, b], 1), b: expression([x, a, r, b], 1)}][: rng.randrange(2)]
    return Formula(goal, [a], [r], [b], given, guesses)


def solutions(formula):
    body = ~formula.given | formula.goal
    order, each = postorder([body]), range(4)

    def holds(*values):
        return trace(order, Assignment(dict(zip("xyarb", values, strict=True))).look_up)[body]

    return {
        (x, y)
        for x, y in itertools.product(each, each)
        if all(any(all(holds(x, y, a, r, b) for b in each) for r in each) for a in each)
    }


@pytest.mark.parametrize(("way", "count"), [("any", 300), ("instances", 40), ("quantifiers", 30)])
def test_agrees_with_brute_force(way, count, monkeypatch):
    if way != "any":
        monkeypatch.setattr(sampling.Enumeration, "is_affordable", lambda self, budget: False)
        monkeypatch.setattr(
            quantifiers, "_ROUNDS_BEFORE_QUANTIFIERS", 0 if way == "quantifiers" else -1
        )
    verdicts = set()
    for seed in range(count):
        formula = random_formula(random.Random(f"{way}{seed}"))
        expected = solutions(formula)
        found = find_solution(formula, Budget(work=WORK))
        verdicts.add(found is None)
        if found is None:
            assert not expected, seed
        else:
            assert set(found.values) <= {"x", "y"}
            assert (found.values.get("x", 0), found.values.get("y", 0)) in expected, seed
        if way == "any":
            assert is_solution(formula, Assignment(), Budget()) == ((0, 0) in expected), seed
    assert verdicts == {True, False}


class Side:
    """One function's view of inputs that may be partly undef."""

    def __init__(self, name, width):
        self.name, self.width, self.undefs, self.frozen = name, width, [], []

    def undef(self):
        self.undefs.append(variable(f"{self.name}.u{len(self.undefs)}", self.width, UNDEF))
        return self.undefs[-1]

    def choice(self):
        self.frozen.append(variable(f"{self.name}.f{len(self.frozen)}", self.width, CHOICE))
        return self.frozen[-1]

    def read(self, name, free):
        mask = variable(f"{name}.mask", self.width, hint=(0, -1, 1))
        return variable(name, self.width) & ~mask | free & mask

    x = property(lambda self: self.read("x", self.undef()))
    y = property(lambda self: self.read("y", self.undef()))
    z = property(lambda self: self.read("z", self.undef()))
    fx = property(lambda self: self.read("x", self.choice()))
    k = property(lambda self: variable("k", self.width))


def twice(value):
    return value + value


def load(address):
    return apply("memory", address.width, [address])


REWRITES = {
    "add to shift": (lambda s: s.x + s.x, lambda t: t.x << 1, True),
    "shift to add": (lambda s: s.x << 1, lambda t: t.x + t.x, False),
    "shift to frozen add": (lambda s: s.x << 1, lambda t: twice(t.fx), True),
    "drop freeze": (lambda s: s.fx, lambda t: t.x, False),
    "add freeze": (lambda s: s.x * s.y, lambda t: t.fx * t.y, True),
    "keep freeze": (lambda s: twice(s.fx) * s.y, lambda t: t.y * (t.fx << 1), True),
    "reassociate": (lambda s: (s.x & s.y) & s.z, lambda t: t.x & (t.y & t.z), True),
    "factor": (lambda s: s.x & s.y | s.x & s.z, lambda t: t.x & (t.y | t.z), True),
    "distribute": (lambda s: s.x & (s.y ^ s.z), lambda t: t.x & t.y ^ t.x & t.z, False),
    "carries": (lambda s: (s.x & s.y) + (s.x | s.y), lambda t: t.x + t.y, True),
    "undef absorbs": (lambda s: s.undef() * 3 + s.x, lambda t: t.y.udiv(t.z), True),
    "undef is even": (lambda s: s.undef() * 6, lambda t: t.k, False),
    "undef remainder": (lambda s: s.undef().urem(7), lambda t: t.k.urem(5), True),
    "undef below": (lambda s: s.undef().urem(s.k | 1), lambda t: t.k | 1, False),
    "frozen poison": (lambda s: s.choice() ^ s.k, lambda t: t.choice() + 5, True),
    "frozen to undef": (lambda s: s.choice(), lambda t: t.undef(), False),
    "select": (lambda s: ite(s.undef().ult(s.k | 1), s.x, s.y), lambda t: t.y, True),
    "maximum": (lambda s: ite(s.x.slt(s.y), s.y, s.x), lambda t: ite(t.y.sle(t.x), t.x, t.y), True),
    "same load": (lambda s: load(s.x + 4) + s.y, lambda t: t.y + load(t.x + 4), True),
    "other load": (lambda s: load(s.x & 255), lambda t: load(t.k | 256), False),
    "divide": (lambda s: s.x.udiv(s.y) + s.x - s.x, lambda t: t.x.udiv(t.y), True),
}


def rewrite(name, width):
    before, after, valid = REWRITES[name]
    source, target = Side("src", width), Side("tgt", width)
    goal = before(source).ne(after(target))
    return Formula(goal, source.frozen, target.undefs, source.undefs), valid


@pytest.mark.parametrize("name", REWRITES)
def test_wide_rewrites_need_no_quantifiers(name):
    formula, valid = rewrite(name, 32)
    budget = Budget(work=WORK)
    found = find_solution(formula, budget)
    assert (found is None) == valid
    assert "quantifiers" not in budget.tried


@pytest.mark.parametrize("name", ["shift to add", "drop freeze", "undef is even"])
def test_refutes_without_the_solver(name):
    budget = Budget(solver=False)
    assert find_solution(rewrite(name, 8)[0], budget) is not None
    assert "z3" not in budget.tried


def test_sampling_never_shows_that_the_source_lacks_a_behaviour():
    u = variable("u", 64, UNDEF)
    needle = 0x1234567 * 0x1234567 + 0x1234567 // 8
    formula = Formula((u * u + u.lshr(3)).ne(needle), inner_universals=[u])
    with pytest.raises(Undecided):
        find_solution(formula, Budget(solver=False))


def test_placements_are_the_sources_to_choose():
    p, a = variable("p", 64), variable("a", 64, CHOICE)
    given = a.ne(p) & (a & 7).eq(0) & a.ne(0)
    assert find_solution(Formula(a.eq(p), [a], given=given), Budget(work=WORK)) is None
    assert find_solution(Formula(a.ne(64) & p.eq(3), [a], given=given), Budget(work=WORK)) is None
    found = find_solution(Formula(a.ne(64), [a], given=given), Budget(work=WORK))
    assert evaluate([p], found) == [64]


def test_simplest_keeps_a_question_solved():
    formula, _ = rewrite("shift to add", 16)
    start = Assignment({"x": 0x1234, "x.mask": 0x0FF0})
    mask = variable("x.mask", 16, hint=(0, -1, 1))
    best = simplest(formula, start, [mask.eq(0), mask.ne(-1)], Budget(work=WORK))
    assert best.values == {"x": 0, "x.mask": 1}
