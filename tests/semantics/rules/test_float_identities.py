"""Each shortcut gives the number that plain IEEE 754 arithmetic gives."""

import random
from itertools import product

import pytest

from semantics.rules import float_identities as short
from semantics.rules.fast_math import X87, format_of, packed, unpacked
from semantics.terms import const, ite, substitute, variable
from semantics.terms import floats as plain
from semantics.types import DOUBLE, FLOAT, HALF, X86_FP80
from tests.semantics.rules.harness import edges, folded, operation, outcomes, sample

H = format_of(HALF)
X, Y, C = variable("x", 16), variable("y", 16), variable("c", 1)
CONSTANTS = [
    const(16, bits) for bits in (0, 0x8000, 0x3C00, 0xBC00, 0xC000, 0x0400, 0x7800, 0x4200)
]
LEFT = [X, X ^ 0x8000, X.trunc(15).zext(16)]
RIGHT = [Y ^ 0x8000, Y.trunc(15).zext(16), ite(C, CONSTANTS[2], Y), *CONSTANTS]


def assert_same_numbers(fmt, type, ours, theirs, x=X, y=Y):
    rng = random.Random(1)
    for first in [*edges(type), *(sample(rng, type) for _ in range(10))]:
        known = {x: const(x.width, first), y: const(y.width, sample(rng, type))}
        a, b = substitute([ours, theirs], known | {C: const(1, rng.getrandbits(1))})
        assert a.value == b.value or plain.is_nan(fmt, a).value and plain.is_nan(fmt, b).value


@pytest.mark.parametrize("name", ["fadd", "fsub", "fmul", "fdiv", "fma"])
def test_arithmetic(name):
    for a, b in product(LEFT, RIGHT):
        cases = [(a, b, Y), (a, Y, b)] if name == "fma" else [(a, b), (b, a)]
        for operands in cases:
            ours, theirs = (getattr(each, name)(H, *operands) for each in (short, plain))
            assert_same_numbers(H, HALF, ours, theirs)


@pytest.mark.parametrize("name", ["fadd", "fsub", "fmul", "fdiv"])
@pytest.mark.parametrize(("small", "large"), [(HALF, FLOAT), (FLOAT, DOUBLE)], ids=str)
def test_narrowing(name, small, large):
    narrow, wide = format_of(small), format_of(large)
    x, y = variable("x", small.bits), variable("y", small.bits)
    three = plain.from_int(wide, const(8, -3), True)
    for other in (plain.fconvert(narrow, wide, y), three, three + 1):
        result = getattr(short, name)(wide, plain.fconvert(narrow, wide, x), other)
        ours, theirs = (each.fconvert(wide, narrow, result) for each in (short, plain))
        assert (ours is theirs) == (other.value == three.value + 1)
        assert_same_numbers(narrow, small, ours, theirs, x, y)


def test_x86_fp80_agrees_with_the_constant_folder(llvm_tool):
    rng, t = random.Random(2), X86_FP80

    def number():
        special = rng.choice([0, 1, X87.infinity, X87.infinity - 1, 1 << 63, 0x3FFF << 63])
        ordinary = (0x3FFF + rng.randrange(-70, 70)) << 63 | rng.getrandbits(63)
        bits = rng.choice([special, ordinary, ordinary]) | rng.getrandbits(1) << 78
        assert unpacked(X87, packed(X87, const(79, bits))).value == bits
        return packed(X87, const(79, bits)).value

    ops = [operation(name, t, t, t) for name in ("fadd", "fsub", "fmul", "fdiv")]
    ops += [operation("fptrunc", DOUBLE, t), operation("fneg", t, t)]
    cases = [(op, [number() for _ in op.operand_types]) for op in ops for _ in range(30)]
    for case, theirs in zip(cases, folded(llvm_tool("opt"), cases), strict=True):
        assert theirs in outcomes(*case), case
